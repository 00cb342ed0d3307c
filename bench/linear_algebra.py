"""Times linalg on native and blas against NumPy, whose wheel has a current OpenBLAS.

Usage: linear_algebra.py THREADS [PATTERN]    Runs the rows whose "table: label" matches.
"""

# ruff: noqa: E402

import os
import sys

# Before the libraries start their pools.
THREADS = int(sys.argv[1])
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-THREADS:])
os.environ.update(OPENBLAS_NUM_THREADS=str(THREADS), COREWISE_NUM_THREADS=str(THREADS))

import itertools
import re
import time
import timeit
from collections.abc import Iterator
from typing import Any

import numpy
from tables import factor, print_rows, speed_up
from timing import best_times

import corewise

PATTERN = sys.argv[2] if len(sys.argv) > 2 else ""
rng = numpy.random.default_rng(0)
native, blas = corewise.backend("native"), corewise.backend("blas")

# For each routine, its call and something that its result must share with NumPy's.
ROUTINES = {
    "matmul": ("a @ s", "r"),
    "a @ a.T": ("a @ a.mT", "r"),
    "matvec": ("np.matvec(a, b)", "r"),
    "solve": ("la.solve(a, b)", "r"),
    "inv": ("la.inv(a)", "r"),
    "slogdet": ("la.slogdet(a)", "r[1]"),
    "cholesky": ("la.cholesky(s)", "r"),
    "qr": ("la.qr(a)", "r[0]"),
    "eigh": ("la.eigh(s)", "(r[1] * r[0][..., None, :]) @ r[1].conj().mT"),
    "eigvalsh": ("la.eigvalsh(s)", "r"),
    "svd": ("la.svd(a)", "(r[0] * r[1][..., None, :]) @ r[2]"),
    "svdvals": ("la.svdvals(a)", "r"),
    "lstsq": ("la.lstsq(a, b)", "r[0]"),
    "eig": ("la.eig(a)", "np.sort(abs(r[0]))"),
}


def matrices(shape: tuple[int, ...], dtype: str = "float64") -> dict[str, Any]:
    a = rng.normal(size=shape)
    if "complex" in dtype:
        a = a + 1j * rng.normal(size=shape)
    s = a.conj().mT @ a / shape[-1] + numpy.eye(shape[-1])
    return {
        "a": a.astype(dtype),
        "s": s.astype(dtype),
        "b": rng.normal(size=shape[-2]).astype(dtype),
    }


def timers(code: str, shared: str, given: dict[str, Any], *libraries: Any) -> list[timeit.Timer]:
    """One for each library and last for NumPy, after comparing their results."""
    scopes = [
        {"np": np, "la": np.linalg, **{name: np.array(x) for name, x in given.items()}}
        for np in (*libraries, numpy)
    ]
    *ours, wanted = (numpy.asarray(eval(shared, s | {"r": eval(code, s)})) for s in scopes)
    single = wanted.dtype in ("float32", "complex64")
    for got in ours:
        if not abs(got - wanted).max() <= (0.05 if single else 1e-7) * abs(wanted).max():
            sys.exit(f"{code}: the results differ")
    # An idle OpenBLAS thread spins for a tenth of a second, on a core that the next one needs.
    rest = (lambda: time.sleep(0.15)) if THREADS > 1 else "pass"
    return [timeit.Timer(code, rest, globals=scope) for scope in scopes]


def is_chosen(table: str, label: str) -> bool:
    return re.search(PATTERN, f"{table}: {label}") is not None


def large() -> Iterator[list[str]]:
    targets = {"matmul": 0.85, "solve": 0.7, "cholesky": 0.7, "qr": 0.7, "eigh": 0.4, "svd": 0.4}
    rows = [(name, "float64") for name in ROUTINES]
    rows += itertools.product(("matmul", "solve", "eigh"), ("float32", "complex128"))
    for name, dtype in rows:
        iterates = re.match("eig|svd|lstsq", name)
        n = 500 if name == "eig" else 1000 if iterates or dtype == "complex128" else 2000
        label = f"`{name}` {n}" + ("" if dtype == "float64" else f", {dtype}")
        if is_chosen("Large", label):
            calls = timers(*ROUTINES[name], matrices((n, n), dtype), native, blas)
            ours, vendor, theirs = times = best_times(calls, rounds=5)
            target = targets.get(name) if dtype == "float64" else None
            ratios = speed_up(theirs / ours, target), speed_up(theirs / vendor, 0.95)
            yield [label, *(f"{t * 1e3:,.1f}" for t in times), *ratios]


def exact() -> Iterator[list[str]]:
    for dtype in ("int64", "int32", "int8", "bool"):
        if is_chosen("Exact", label := f"`matmul` 500, {dtype}"):
            a, b = rng.integers(-9, 9, (2, 500, 500))
            # NumPy ends a sum of bools at its first true term, so those are rare.
            given = {"a": a, "b": b} if dtype != "bool" else {"a": a == 0, "b": b == 0}
            given = {name: x.astype(dtype) for name, x in given.items()}
            ours, theirs = best_times(timers("a @ b", "r.astype(float)", given, native), rounds=3)
            yield [label, f"{ours * 1e3:,.1f}", f"{theirs * 1e3:,.1f}", speed_up(theirs / ours)]


def stacks() -> Iterator[list[str]]:
    for name, m, n, target in [
        ("svd", 3, 3, 10),
        ("svd", 8, 8, 3),
        ("svd", 32, 32, None),
        ("qr", 4, 4, 10),
        ("qr", 32, 9, None),
        ("lstsq", 32, 9, 10),
        ("eig", 3, 3, None),
    ]:
        if is_chosen("Stacks", label := f"`{name}` {m}×{n}"):
            count = 2_000_000 // (m * n * (10 if name in ("lstsq", "eig") else 1))
            code, shared = ROUTINES[name]
            if name == "lstsq":
                code = f"{code} if np.__name__ != 'numpy' else [[la.lstsq(x, b)[0] for x in a]]"
            times = best_times(timers(code, shared, matrices((count, m, n)), native), rounds=5)
            yield [
                label,
                *(f"{t / count * 1e9:,.0f}" for t in times),
                speed_up(times[1] / times[0], target),
            ]


def skinny() -> Iterator[list[str]]:
    """Against a copy that moves as many bytes as the product must."""
    for code, a, b in [
        ("a @ b", (4_000_000, 3), (3, 3)),
        ("a @ b", (1_000_000, 16), (16, 4)),
        ("a @ b", (4, 4), (4, 3_000_000)),
        ("a.T @ b", (2_000_000, 4), (2_000_000, 4)),
        ("a @ b", (1_000_000, 16), (16,)),
        ("np.matvec(a, b)", (3, 3), (4_000_000, 3)),
        ("np.matvec(a, b)", (8, 8), (2_000_000, 8)),
        ("np.matvec(a, b)", (32, 32), (500_000, 32)),
    ]:
        if is_chosen("Skinny", label := f"`{code}`, {a} and {b}"):
            given = {"a": rng.normal(size=a), "b": rng.normal(size=b)}
            moved = sum(x.size for x in (*given.values(), eval(code, given | {"np": numpy})))
            copy = timeit.Timer(native.ones(moved // 2).copy)
            ours, theirs, copying = best_times([*timers(code, "r", given, native), copy], rounds=5)
            times = (f"{t * 1e3:,.1f}" for t in (ours, theirs, copying))
            yield [label, *times, speed_up(theirs / ours), factor(ours / copying)]


def kernel_of(np: Any, code: str, given: dict[str, Any]) -> str:
    scope = {"np": np, "la": np.linalg, **{name: np.asarray(x) for name, x in given.items()}}
    return str(re.findall(r"(\w+) runs it", np.explain(eval, code, scope))[0])


def sweep() -> Iterator[list[str]]:
    """Every n to 512 is asked for its kernel, and timed on both sides of each change."""
    shown = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512)
    for name, stacked, np in itertools.product(
        ("matmul", "solve", "cholesky", "qr", "eigh", "svd"), (False, True), (native, blas)
    ):
        label = f"`{name}`, {'stack' if stacked else 'one'}, {np.zeros(0).device}"
        if not is_chosen("Sweep", label):
            continue
        code, shared = ROUTINES[name]

        def count(n: int, stacked: bool = stacked) -> tuple[int, ...]:
            return (min(max(2**18 // n**2, 32 if n <= 128 else 2), 4096),) if stacked else ()

        def unset(n: int) -> dict[str, Any]:
            return {"a": (a := numpy.empty((*count(n), n, n))), "s": a.copy(), "b": numpy.empty(n)}

        kernels = [kernel_of(np, code, unset(n)) for n in range(1, 513)]
        steps = []
        for n in (n for n in range(1, 512) if kernels[n - 1] != kernels[n]):
            calls = [timers(code, shared, matrices((*count(n), k, k)), np)[0] for k in (n, n + 1)]
            before, after = best_times(calls)
            steps.append(f"{n + 1}: {factor(after / before)}")
        leads = []
        for n in shown:
            ours, theirs = best_times(
                timers(code, shared, matrices((*count(n), n, n)), np), rounds=3
            )
            leads.append(f"{theirs / ours:.1f}")
        yield [label, *leads, ", ".join(steps)]


def main() -> None:
    print(
        f"{THREADS} threads, NumPy {numpy.__version__}", *corewise.backends().items(), "", sep="\n"
    )
    print_rows(
        ["Large, ms", "native", "blas", "NumPy", "native (target)", "blas (target)"], [*large()]
    )
    print_rows(["Exact, ms", "native", "NumPy", "speed-up"], [*exact()])
    print_rows(["Stacks, ns per matrix", "native", "NumPy", "speed-up (target)"], [*stacks()])
    print_rows(["Skinny, ms", "native", "NumPy", "copy", "speed-up", "over the copy"], [*skinny()])
    orders = [f"{2**i}" for i in range(10)]
    print_rows(
        ["Sweep, speed-up at n", *orders, "time at a new kernel's first n, over n - 1"], [*sweep()]
    )


if __name__ == "__main__":
    main()
