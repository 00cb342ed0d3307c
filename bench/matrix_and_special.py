"""Times the matrix functions, `eig` and `special` against SciPy, NumPy and JAX, on one thread.

Usage: matrix_and_special.py [PATTERN]    Runs the rows whose label matches.

Ours get 32 MiB of input. A peer that loops in Python gets the first few thousand items.
"""

# ruff: noqa: E402

import os
import sys

# Before the libraries start their pools.
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-1:])
os.environ.update(OPENBLAS_NUM_THREADS="1", COREWISE_NUM_THREADS="1", JAX_ENABLE_X64="1")

import functools
import re
import timeit
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import numpy
import scipy.linalg
import scipy.special
from tables import print_rows, speed_up
from timing import best_times

import corewise.native as np

BYTES = 32 << 20
PATTERN = sys.argv[1] if len(sys.argv) > 1 else ""
rng = numpy.random.default_rng(0)


class Peer(NamedTuple):
    name: str
    function: Callable[[Any], Any]
    target: float | None
    items: int | None = None


def matrices(n: int, dtype: str = "float64") -> Any:
    """Their eigenvalues fill the unit disc."""
    count = BYTES // (n * n * numpy.dtype(dtype).itemsize) if n < 100 else 1
    real, imaginary = rng.normal(size=(2, count, n, n)) / n**0.5
    return (real + 1j * imaginary) / 2**0.5 if "complex" in dtype else real


def shifted(n: int, dtype: str = "float64") -> Any:
    """With no eigenvalue near the negative axis."""
    a = matrices(n, dtype)
    return a + numpy.eye(n) * (numpy.linalg.norm(a, 2, axis=(1, 2)) + 0.5)[:, None, None]


def comparable(result: Any) -> Any:
    """Of a factorisation, the magnitudes of its eigenvalues in order."""
    if not isinstance(result, tuple | list):
        return numpy.asarray(result)
    first = numpy.asarray(result[0])
    return numpy.sort(abs(first if first.ndim == 2 else numpy.linalg.eigvals(first)))


def compare(label: str, ours: Any, make: Callable[[], Any], *peers: Peer) -> Iterator[list[str]]:
    if not re.search(PATTERN, label):
        return
    x = make()
    given = np.array(x)
    for peer in peers:
        part = jax.numpy.asarray(x[: peer.items]) if peer.name == "JAX" else x[: peer.items]
        got, wanted = comparable(ours(given[: peer.items])), comparable(peer.function(part))
        if not abs(got - wanted).max() <= 1e-9 * abs(wanted).max():
            sys.exit(f"{label}: the results differ from those of {peer.name}")
        calls = [functools.partial(ours, given), functools.partial(peer.function, part)]
        mine, theirs = best_times([*map(timeit.Timer, calls)], rounds=3)
        mine, theirs = mine / len(x), theirs / len(part)
        times = [
            f"{t * 1e3:,.0f} ms" if t > 0.01 else f"{t * 1e9:,.{int(t < 1e-7)}f}"
            for t in (mine, theirs)
        ]
        yield [label, times[0], peer.name, times[1], speed_up(theirs / mine, peer.target)]


def matrix_rows() -> Iterator[list[str]]:
    la, expm = np.linalg, jax.jit(jax.vmap(jax.scipy.linalg.expm))
    for n, dtype, over_scipy, over_jax in [
        (3, "float64", 100, 10),
        (4, "complex128", 25, 10),
        (8, "complex128", 8, None),
    ]:
        yield from compare(
            f"`expm` {n}×{n}, {dtype}",
            la.expm,
            functools.partial(matrices, n, dtype),
            Peer("SciPy", scipy.linalg.expm, over_scipy, 5000),
            Peer("JAX", lambda a: expm(a).block_until_ready(), over_jax, 20_000),
        )
    for name, items in [("logm", 100), ("sqrtm", 20_000)]:
        peer = Peer("SciPy", getattr(scipy.linalg, name), 10, items)
        yield from compare(f"`{name}` 3×3", getattr(la, name), lambda: shifted(3), peer)
    for n, target in [(3, 10), (8, 4), (32, None), (500, 0.8)]:
        peer = Peer("NumPy", numpy.linalg.eig, target, 200_000 // n**2 + 1)
        yield from compare(f"`eig` {n}×{n}", la.eig, functools.partial(matrices, n), peer)
    for dtype in ("float64", "complex128"):
        for name in ("expm", "logm", "sqrtm", "schur"):
            make = functools.partial(shifted if name in ("logm", "sqrtm") else matrices, 500, dtype)
            peer = Peer("SciPy", getattr(scipy.linalg, name), 0.8)
            yield from compare(f"`{name}` 500×500, {dtype}", getattr(la, name), make, peer)


def special_rows() -> Iterator[list[str]]:
    for name, low, high, target in [
        ("erf", -3, 3, 3),
        ("gammaln", 0, 10, 3),
        ("gammaln", 0, 1000, 3),
        ("gamma", 0, 10, None),
        ("digamma", 0, 10, None),
        ("log_ndtr", -5, 5, None),
        ("ndtri", 0, 1, None),
        ("expit", -5, 5, None),
        ("i0e", 0, 20, None),
    ]:
        make = functools.partial(rng.uniform, low, high, BYTES // 8)
        peer = Peer("SciPy", getattr(scipy.special, name), target)
        yield from compare(f"`{name}`, {low} to {high:,}", getattr(np.special, name), make, peer)
    for name, n, target in [("logsumexp", 8, 3), ("logsumexp", 64, 3), ("softmax", 8, None)]:
        yield from compare(
            f"`{name}`, rows of {n}",
            functools.partial(getattr(np.special, name), axis=-1),
            functools.partial(rng.normal, size=(BYTES // (8 * n), n)),
            Peer("SciPy", functools.partial(getattr(scipy.special, name), axis=-1), target),
        )


if __name__ == "__main__":
    for title, rows in [("ns for a matrix", matrix_rows), ("ns for a number or row", special_rows)]:
        print_rows([title, "Corewise", "Peer", "its time", "speed-up (target)"], [*rows()])
