"""Times the entry for stacks of exported C against the library's own kernel, on one thread.

Usage: exported_c.py [ROWS]
"""

import ctypes
import re
import shutil
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy
from example_jobs import example
from tables import print_rows, speed_up
from timing import best_times

import corewise.native as np

TARGET = 0.8
COMPILERS = [name for name in ("gcc", "clang") if shutil.which(name)]
Row = tuple[str, Any, list[Any]]


@np.gufunc("(n),(n,n),(m),(n,n),(n,n),(m,n),(m,m)->(n),(n,n)")
def kalman_step(x: Any, P: Any, z: Any, F: Any, Q: Any, H: Any, R: Any) -> Any:
    x, P = F @ x, F @ P @ F.T + Q
    K = np.linalg.solve(H @ P @ H.T + R, H @ P).T
    return x + K @ (z - H @ x), P - K @ (H @ P)


@np.gufunc("(t),(t)->(2)")
def fit(y: Any, t: Any) -> Any:
    return np.optimize.curve_fit(lambda t, a, k: a * np.exp(-k * t), t, y, p0=(1, 1)).x


def rows() -> Iterator[Row]:
    rng, count = np.random.default_rng(0), 4096
    root = rng.normal(size=(count, 6, 6))
    tracks = [root[:, 0].copy(), root @ root.mT + np.eye(6), root[:, 1, :3].copy()]
    model = [np.eye(6) + 0.1 * np.eye(6, k=3), 0.01 * np.eye(6), np.eye(3, 6), 0.5 * np.eye(3)]
    yield "Kalman step", kalman_step, tracks + model
    yield "Kalman step, float32", kalman_step, [x.astype("f") for x in tracks + model]
    filtered = example("kalman_smoother", np)["sample"](256)
    yield "Extended Kalman filter, 100 steps", example("extended_kalman", np)["track"], filtered
    solid = example("hyperelastic", np)
    yield "Stress and tangent", solid["stress_and_tangent"], solid["sample"](count)
    t, (a, k) = np.linspace(0, 2, 16), rng.uniform(0.5, 2, (2, count, 1))
    yield "`curve_fit`, 16 points", fit, [a * np.exp(-k * t), t]
    yield "`solve`, 6×6", np.linalg.solve, [tracks[1], root[..., :1].copy()]
    yield "`eigvalsh`, 3×3", np.linalg.eigvalsh, [tracks[1][:, :3, :3].copy()]


def built(folder: str, compiler: str, operands: list[Any], count: int) -> Callable[[], int]:
    library = f"{folder}/{compiler}.so"
    flags = ["-std=c99", "-O2", "-march=native", "-shared", "-fPIC"]
    subprocess.run([compiler, *flags, f"{folder}/timed.c", "-lm", "-o", library], check=True)
    (size,) = re.findall(r"STACK_WORKSPACE_BYTES (\d+)", Path(folder, "timed.h").read_text())
    workspace, entry = ctypes.create_string_buffer(int(size)), ctypes.CDLL(library).timed_stack
    pointers = [ctypes.c_void_p(numpy.asarray(x).ctypes.data) for x in operands]
    return lambda: int(entry(ctypes.c_size_t(count), *pointers, None, workspace))


def measured(title: str, function: Any, inputs: list[Any]) -> list[str]:
    results = function(*inputs)
    wanted = results if isinstance(results, tuple) else (results,)
    count = len(wanted[0])
    got = [np.zeros_like(x) for x in wanted]
    with tempfile.TemporaryDirectory() as folder:
        np.export_c(function, *inputs, name="timed", directory=folder)
        calls = [built(folder, compiler, inputs + got, count) for compiler in COMPILERS]
    for call in calls:
        assert call() == 0
        for x, y in zip(got, wanted, strict=True):
            assert abs(x - y).max() <= np.finfo(x.dtype).eps ** 0.5 * abs(y).max(), title
    own = timeit.Timer(lambda: function(*inputs, out=wanted))
    while "until" in np.explain(function, *inputs):
        own.timeit(1)
    ours, *exported = best_times([own, *map(timeit.Timer, calls)], rounds=15)
    return [title, f"{1e9 * ours / count:.1f}", *(speed_up(ours / x, TARGET) for x in exported)]


if __name__ == "__main__":
    np.set_num_threads(1)
    pattern = sys.argv[1] if len(sys.argv) > 1 else ""
    print_rows(
        ["Exported C", "The library, ns an item", *COMPILERS],
        [measured(*row) for row in rows() if re.search(pattern, row[0])],
    )
