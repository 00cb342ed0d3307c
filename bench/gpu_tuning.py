"""Times a device with other sizes at which its kernels hand over, and names the best setting.

Usage: gpu_tuning.py [BACKEND [ITEMS]]    As for gpu.py.
"""

import functools
import json
import os
import statistics
import subprocess
import sys
import timeit
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy
from tables import print_rows
from timing import best_times

import corewise

BACKEND = sys.argv[1] if len(sys.argv) > 1 else "cuda"
ITEMS = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
VARIABLE = "COREWISE_GPU_TUNING"
# For each size: the values to try, and the routines and orders that they move.
TRIALS = {
    "thread_bytes": ([400, 800, 1100], {"solve": [8], "inv": [6, 7], "eigh": [5, 6], "svd": [5]}),
    "group_bytes": ([7000, 18000, 27000], {name: [12, 32] for name in ("solve", "inv", "eigh")}),
    "factor_order": ([32, 48, 64], {"solve": [40, 56, 72], "cholesky": [40, 56, 72]}),
    "product_order": ([8, 12, 24], {"matmul": [12, 16, 24]}),
    "iteration_order": ([16, 64], {"eigh": [24, 48]}),
    "transform_length": ([8, 16, 64], {"fft": [16, 32, 64]}),
}
if not BACKEND.startswith("cuda"):
    del TRIALS["iteration_order"]  # No vendor's solver takes over.
WORTHWHILE = 0.95  # A smaller gain may be noise.


def wait_for(routine: Any, given: list[Any]) -> None:
    result = routine(*given)
    first = result[0] if isinstance(result, tuple) else result
    assert numpy.isfinite(first[(0,) * first.ndim].item())


def call_of(np: Any, name: str, n: int, items: int) -> tuple[Any, list[Any]]:
    rng = np.random.default_rng(0)
    if name == "fft":
        return np.fft.fft, [rng.random((max(items * 8 // n, 64), n)) + 1j]
    a = rng.random((max(items * 16 // n**2, 64), n, n))
    a = a + a.mT + 2 * n * np.eye(n)
    given = {"solve": [a, a[..., :1].copy()], "matmul": [a, a.copy()]}.get(name, [a])
    return getattr(np.linalg, name), given


def milliseconds(size: str, items: int) -> dict[str, float]:
    """Of the routines that this size moves, with the setting of this process."""
    times = {}
    for name, orders in TRIALS[size][1].items():
        for n in orders:
            run = functools.partial(wait_for, *call_of(corewise.backend(BACKEND), name, n, items))
            run()
            times[f"`{name}` {n}"] = 1e3 * best_times([timeit.Timer(run)], 2)[0]
    return times


def trial(size: str, value: int | None, items: int) -> dict[str, float]:
    """In a process of its own, since the setting is read once."""
    done = subprocess.run(
        [sys.executable, "-B", __file__, BACKEND, str(items), size],
        env=os.environ | {VARIABLE: "" if value is None else f"{size}={value}"},
        stdout=subprocess.PIPE,
        check=True,
    )
    return dict(json.loads(done.stdout))


def main() -> None:
    settings = [(size, value) for size, (values, _) in TRIALS.items() for value in [None, *values]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # It fills the cache of kernels.
        list(pool.map(lambda setting: trial(setting[0], setting[1], 1), settings))
    chosen = []
    for size, (values, _) in TRIALS.items():
        usual = trial(size, None, ITEMS)
        others = {value: trial(size, value, ITEMS) for value in values}
        rows = [[row, *(f"{t[row]:.3f}" for t in (usual, *others.values()))] for row in usual]
        print_rows([f"`{size}`, ms", "default", *map(str, values)], rows)
        ratio, best = min(
            (statistics.geometric_mean(times[row] / usual[row] for row in usual), value)
            for value, times in others.items()
        )
        if ratio < WORTHWHILE:
            chosen.append(f"{size}={best}")
    print(f"Best here: {VARIABLE}={','.join(chosen)}" if chosen else "The defaults are best here.")


if __name__ == "__main__":
    print(json.dumps(milliseconds(sys.argv[3], ITEMS))) if len(sys.argv) > 3 else main()
