"""Looks for cliffs: the time, first call and working memory of traced bodies, over their size.

Usage: sweeps.py [PATTERN [LARGEST]]    Runs the bodies that match, up to that size.
"""

# ruff: noqa: E402

import os

os.environ.update(OPENBLAS_NUM_THREADS="1", COREWISE_NUM_THREADS="1")

import functools
import itertools
import multiprocessing
import re
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
import plain_numpy
from tables import factor, print_rows
from timing import best_times

import corewise.native as corewise

LARGEST_STEP = 1.5


def softmax(np: Any, x: Any) -> Any:
    weights = np.exp(x - x.max())
    return weights / weights.sum()


def potential(np: Any, points: Any) -> Any:
    """Of softened gravity. Its temporaries are far larger than its operands."""
    x, y, z = (axis[:, None] - axis for axis in points.T)
    return np.sum(1 / np.sqrt(x * x + y * y + z * z + 0.01), axis=1)


def ridge(np: Any, a: Any) -> Any:
    return np.linalg.solve(a @ a.T + np.eye(len(a)), a[0])


def resonator(np: Any, signal: Any) -> Any:
    def step(past: Any, x: Any) -> Any:
        y = x + 1.6 * past[0] - 0.8 * past[1]
        return (y, past[0]), y

    return np.scan(step, (0.0, 0.0), signal)[1]


@dataclass
class Sweep:
    title: str
    signature: str
    body: Callable[[Any, Any], Any]
    core: Callable[[int], tuple[int, ...]]
    sizes: list[int]
    power: int
    """An item is n to this power units of work."""
    units: int
    """The work of a stack, at every size."""

    def gufunc(self, np: Any) -> Any:
        return np.gufunc(self.signature)(functools.partial(self.body, np))

    def stack(self, n: int, times: int = 1) -> Any:
        count = times * max(8, self.units // n**self.power)
        return numpy.random.default_rng(0).standard_normal((count, *self.core(n)))


LENGTHS = [16, 24, 32, 48, 64, 128, 256, 384, 512, 513, 768, 1024, 2048, 3072, 4096]
ORDERS = [8, 10, 12, 14, 16, 17, 20, 22, 23, 28, 32, 33, 40, 48, 56, 64]
STEPS = [16, 32, 64, 128, 256, 512, 513, *(2**k for k in range(10, 20)), 10**6]
SWEEPS = [
    Sweep("Softmax of n", "(n)->(n)", softmax, lambda n: (n,), LENGTHS, 1, 2**22),
    Sweep("Potential of n points", "(n,3)->(n)", potential, lambda n: (n, 3), ORDERS, 2, 2**23),
    Sweep("Ridge regression of order n", "(n,n)->(n)", ridge, lambda n: (n, n), ORDERS, 3, 2**26),
    Sweep("Scan of n steps", "(n)->(n)", resonator, lambda n: (n,), STEPS, 1, 8 * 10**6),
]


def times_of(sweep: Sweep, sizes: list[int]) -> tuple[list[float], list[float]]:
    """Nanoseconds for a unit of work, and seconds for the first call, which waits for the compiler.

    The sizes take turns, so that noise makes no step.
    """
    gufunc, timers, units, first_calls = sweep.gufunc(corewise), [], [], []
    for n in sizes:
        stack = corewise.array(sweep.stack(n))
        wanted = sweep.gufunc(plain_numpy)(numpy.asarray(stack[-1]))
        started = time.perf_counter()
        got = gufunc(stack)[-1]
        first_calls.append(time.perf_counter() - started)
        numpy.testing.assert_allclose(got, wanted, 1e-9, 1e-9, err_msg=sweep.title)
        timers.append(timeit.Timer(functools.partial(gufunc, stack), timer=time.process_time))
        units.append(len(stack) * n**sweep.power)
    times = [1e9 * seconds / work for seconds, work in zip(best_times(timers), units, strict=True)]
    return times, first_calls


def mebibytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def working_memory(which: int, n: int, times: int) -> float:
    """How far a call takes a new process's peak beyond its operand and its result, in MiB."""
    sweep = SWEEPS[which]
    # NumPy draws with no temporaries, which would raise the peak or be reused by the call.
    gufunc, stack = sweep.gufunc(corewise), corewise.asarray(sweep.stack(n, times))
    before = mebibytes("VmRSS")
    result = gufunc(stack)
    return max(0.0, float(mebibytes("VmHWM") - before - result.nbytes / 2**20))


def summary(sweep: Sweep, largest: int) -> list[str]:
    sizes = [n for n in sweep.sizes if n <= largest]
    times, first_calls = times_of(sweep, sizes)
    print_rows(
        [sweep.title, *map(str, sizes)],
        [
            ["ns a unit", *(f"{t:.3g}" for t in times)],
            ["first call, s", *(f"{t:.1f}" for t in first_calls)],
        ],
    )
    steps = [max(a / b, b / a) for a, b in itertools.pairwise(times)]
    at = steps.index(max(steps))
    verdict = f"{LARGEST_STEP}×" + (", missed" if steps[at] > LARGEST_STEP else "")
    cases = [
        (SWEEPS.index(sweep), n, k) for k in (1, 10) for n in (sizes[len(sizes) // 2], sizes[-1])
    ]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        memory = pool.starmap(working_memory, cases, chunksize=1)
    return [
        sweep.title,
        f"{sizes[0]} to {sizes[-1]:,}",
        f"**{factor(steps[at])}** ({verdict})",
        f"{sizes[at]:,} to {sizes[at + 1]:,}",
        f"{max(first_calls):.1f}",
        f"{max(memory[:2]):.0f}",
        f"{max(memory[2:]):.0f}",
    ]


def main(pattern: str = "", largest: str = "1000000") -> None:
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["COREWISE_CACHE_DIR"] = empty_cache
        rows = [summary(each, int(largest)) for each in SWEEPS if re.search(pattern, each.title)]
    head = ["Sweep", "n", "largest step (target)", "at", "longest first call, s"]
    print_rows([*head, "working MiB", "at ten times the stack"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
