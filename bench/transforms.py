"""Times `fft` against FFTW with measured plans, ducc0 and SciPy, on one thread and 32 MiB.

Usage: transforms.py [PATTERN]    Runs the rows whose label matches. All but SciPy are given `out`.
"""

import re
import sys
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import ducc0
import numpy
import pyfftw
import scipy.fft
from tables import print_rows, speed_up
from timing import best_times

import corewise.native as np

BYTES = 32 << 20
PATTERN = sys.argv[1] if len(sys.argv) > 1 else ""


def contenders(x: Any, axes: tuple[int, ...]) -> list[Callable[[], Any]]:
    is_real = x.dtype.kind == "f"
    name = "rfftn" if is_real else "fftn"
    wanted = getattr(scipy.fft, name)(x, axes=axes)
    ours, our_out = np.array(x), np.empty(wanted.shape, wanted.dtype)
    given, out = (
        pyfftw.empty_aligned(x.shape, x.dtype),
        pyfftw.empty_aligned(wanted.shape, wanted.dtype),
    )
    plan = pyfftw.FFTW(given, out, axes, flags=["FFTW_MEASURE"], planning_timelimit=5)
    given[...] = x
    ducc = ducc0.fft.r2c if is_real else ducc0.fft.c2c
    calls: list[Callable[[], Any]] = [
        lambda: getattr(np.fft, name)(ours, axes=axes, out=our_out),
        lambda: plan.execute() or out,
        lambda: ducc(given, axes=list(axes), out=out),
    ]
    for call in calls:
        if not abs(call() - wanted).max() < 100 * numpy.finfo(x.dtype).eps * abs(wanted).max():
            sys.exit(f"{x.shape}: the results differ")
    return [*calls, lambda: getattr(scipy.fft, name)(x, axes=axes)]


def jobs() -> Iterator[tuple[tuple[int, ...], str, float | None, float | None]]:
    """The lengths and the dtype, and the targets over the better peer and over SciPy."""
    for dtype in ("complex128", "float64"):
        yield from (((n,), dtype, 0.9, 2.5) for n in (8, 15, 16, 32, 60, 64))
        yield from (((n,), dtype, 1.2, None) for n in (128, 256, 512, 1000, 1024))
        yield from (
            (shape, dtype, 0.8, 1)
            for shape in [(2**16,), (2**21,), (1009,), (64, 64), (1024, 1024)]
        )
    yield (16,), "complex64", 0.9, 2.5
    yield from (((n,), "complex64", 1.2, None) for n in (256, 1024))
    yield (2**16,), "complex64", 0.8, 1


def rows() -> Iterator[list[str]]:
    rng = numpy.random.default_rng(0)
    for shape, dtype, over_peers, over_scipy in jobs():
        label = f"{'×'.join(f'{n:,}' for n in shape)}, {dtype}"
        if not re.search(PATTERN, label):
            continue
        count = BYTES // (numpy.dtype(dtype).itemsize * int(numpy.prod(shape)))
        real, imaginary = rng.normal(size=(2, count, *shape))
        x = (real + 1j * imaginary if "complex" in dtype else real).astype(dtype)
        calls = contenders(x, tuple(range(1, x.ndim)))
        ours, fftw, ducc, in_scipy = times = best_times([*map(timeit.Timer, calls)], rounds=15)
        ratios = speed_up(min(fftw, ducc) / ours, over_peers), speed_up(in_scipy / ours, over_scipy)
        yield [label, *(f"{t * 1e3:.1f}" for t in times), *ratios]


if __name__ == "__main__":
    np.set_num_threads(1)
    head = [
        "Length, ms",
        "Corewise",
        "FFTW",
        "ducc0",
        "SciPy",
        "over the better (target)",
        "over SciPy",
    ]
    print_rows(head, [*rows()])
