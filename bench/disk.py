"""Times jobs from files to files: on disk within a budget, in NumPy's memory, and in Dask.

Usage: disk.py [PATTERN]    Runs the rows whose "budget: job" matches. Files go to build/bench-disk.

Each job runs in a process of its own, with its inputs in the page cache, and syncs its output.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy
from tables import factor, print_rows

FOLDER = Path(__file__).resolve().parents[1] / "build" / "bench-disk"
MIB = 1 << 20

# The budget in MiB, the job, its size, and the most that it may take of NumPy's time.
ROWS = [
    (256, "matmul", 8192, 1.25),
    (256, "cholesky", 8192, 1.25),
    (256, "solve", 8192, 1.5),
    (256, "stack", 8_000_000, 0.4),
    (256, "lstsq", 2_000_000, 0.5),
    (64, "matmul", 6000, 1.5),
    (64, "cholesky", 6000, 2),
    (64, "solve", 6000, 2.5),
    (64, "stack", 8_000_000, 0.5),
    (64, "lstsq", 2_000_000, None),
]

# With ten times the data, only our memory is of interest.
LARGER = [(64, "stack", 80_000_000), (64, "lstsq", 20_000_000), (64, "cholesky", 19_000)]

JOBS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "matmul": lambda np, a, b: a @ b,
    "cholesky": lambda np, a, b: np.linalg.cholesky(a),
    "solve": lambda np, a, b: np.linalg.solve(a, b),
    "stack": lambda np, a, b: np.linalg.solve(a, b),
    "lstsq": lambda np, a, b: np.linalg.lstsq(a, b)[0],
}


def write_inputs(job: str, n: int) -> None:
    """A slab at a time. Square matrices are positive definite, as Dask's solve needs them."""
    shapes: dict[str, list[tuple[int, ...]]] = {
        "matmul": [(n, n), (n, n)],
        "stack": [(n, 4, 4), (n, 4, 1)],
        "lstsq": [(n, 64), (n,)],
    }
    rng = numpy.random.default_rng(0)
    for name, shape in zip("ab", shapes.get(job, [(n, n), (n,)]), strict=True):
        x = numpy.lib.format.open_memmap(FOLDER / f"{name}.npy", "w+", float, shape)
        for slab in numpy.array_split(x, 100):
            slab[...] = rng.random(slab.shape) - 0.5
            if (job, name) == ("stack", "a"):
                slab += 4 * numpy.eye(4)
        if job in ("cholesky", "solve") and name == "a":
            x += x.T
            x[range(n), range(n)] += 2 * n**0.5
    os.sync()


def is_right(job: str) -> bool:
    """By a residual, on a random vector for results that are matrices."""
    a, b, x = (numpy.load(FOLDER / f"{name}.npy", "r") for name in ("a", "b", "out"))
    v = numpy.random.default_rng(1).random(len(x))
    residuals = {
        "matmul": lambda: x @ v - a @ (b @ v),
        "cholesky": lambda: x @ (v @ x) - a @ v,
        "lstsq": lambda: (a @ x - b) @ a,
        "stack": lambda: a[::7] @ x[::7] - b[::7],
    }
    return bool(abs(residuals.get(job, lambda: a @ x - b)()).max() < 1e-7)


def sync(path: str) -> None:
    with Path(path).open("rb") as file:
        os.fsync(file.fileno())


def with_corewise(job: str, budget: int) -> Callable[[], None]:
    import corewise.disk as np

    np.set_memory_limit(budget)
    np.set_scratch_folder(".")
    return lambda: np.save("out.npy", JOBS[job](np, np.open("a.npy"), np.open("b.npy")))


def with_numpy(job: str, budget: int) -> Callable[[], None]:
    def run() -> None:
        numpy.save("out.npy", JOBS[job](numpy, numpy.load("a.npy"), numpy.load("b.npy")))
        sync("out.npy")

    return run


class Unmapped:
    """A file that is mapped only for each access, so that its pages are not counted as Dask's."""

    def __init__(self, path: str) -> None:
        self.path, mapped = path, numpy.load(path, "r")
        self.shape, self.dtype, self.ndim = mapped.shape, mapped.dtype, mapped.ndim

    def __getitem__(self, box: Any) -> Any:
        return numpy.array(numpy.load(self.path, "r")[box])

    def __setitem__(self, box: Any, values: Any) -> None:
        numpy.load(self.path, "r+")[box] = values


def with_dask(job: str, budget: int) -> Callable[[], None]:
    """With chunks of about a thirtieth of the budget, and one BLAS thread for each of Dask's."""
    da: Any = __import__("dask.array").array
    __import__("scipy.linalg")

    def run() -> None:
        a, b = Unmapped("a.npy"), Unmapped("b.npy")
        side = (1024 if budget > 64 * MIB else 500) if job not in ("stack", "lstsq") else -1
        rows = side if side > 0 else budget // 32 // (a.dtype.itemsize * numpy.prod(a.shape[1:]))
        x, y = (da.from_array(z, (int(rows), side, -1)[: z.ndim], name=False) for z in (a, b))
        if job == "stack":
            result = da.map_blocks(numpy.linalg.solve, x, y, chunks=y.chunks, dtype=y.dtype)
        elif job == "cholesky":
            result = da.linalg.cholesky(x, lower=True)
        else:
            result = JOBS[job](da, x, y)
        numpy.lib.format.open_memmap("out.npy", "w+", result.dtype, result.shape)
        da.store(result, Unmapped("out.npy"), lock=False)
        sync("out.npy")

    return run


CONTENDERS = {"Corewise": with_corewise, "NumPy": with_numpy, "Dask": with_dask}


def peak_memory() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def work(contender: str, job: str, budget: str) -> None:
    run = CONTENDERS[contender](job, int(budget) * MIB)
    idle, start = peak_memory(), time.perf_counter()
    run()
    seconds = time.perf_counter() - start
    moved = sys.modules["corewise"].counters() if contender == "Corewise" else {}
    print(json.dumps({"seconds": seconds, "memory": peak_memory() - idle, **moved}))


def measure(contender: str, job: str, budget: int) -> dict[str, float]:
    (FOLDER / "out.npy").unlink(missing_ok=True)
    os.sync()
    environment = os.environ | ({"OPENBLAS_NUM_THREADS": "1"} if contender == "Dask" else {})
    command = [sys.executable, "-B", str(Path(__file__).resolve()), contender, job, str(budget)]
    figures = json.loads(subprocess.check_output(command, cwd=FOLDER, env=environment))
    if not is_right(job):
        sys.exit(f"{job}: the result of {contender} is wrong")
    return dict(figures)


def label(budget: int, job: str, n: int) -> str:
    sizes = {"stack": f"`solve`, {n:,} of 4×4", "lstsq": f"`lstsq`, {n:,} × 64"}
    return f"{sizes.get(job, f'`{job}`, {n}²')}, in {budget} MiB"


def larger_rows(pattern: str) -> Iterator[list[str]]:
    for budget, job, n in LARGER:
        if re.search(pattern, f"larger: {job}"):
            write_inputs(job, n)
            run = measure("Corewise", job, budget)
            yield [label(budget, job, n), f"{run['seconds']:.1f}", f"{run['memory']:,.0f}"]


def rows(pattern: str) -> Iterator[list[str]]:
    for budget, job, n, target in ROWS:
        if not re.search(pattern, f"{budget}: {job}"):
            continue
        write_inputs(job, n)
        rounds = [[measure(name, job, budget) for name in CONTENDERS] for _ in range(2)]
        ours, plain, dask = (
            min(runs, key=lambda run: run["seconds"]) for runs in zip(*rounds, strict=True)
        )
        ratio = ours["seconds"] / plain["seconds"]
        verdict = f" ({target}×{'' if ratio <= target else ', missed'})" if target else ""
        yield [
            label(budget, job, n),
            *(f"{run['seconds']:.1f}" for run in (ours, plain, dask)),
            f"**{factor(ratio)}**{verdict}",
            *(f"{run['memory']:,.0f}" for run in (ours, plain, dask)),
            *(f"{ours[counter] / MIB:,.0f}" for counter in ("bytes_read", "bytes_written")),
        ]


def main(pattern: str = "") -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    times, memories = ([f"{name}, {unit}" for name in CONTENDERS] for unit in ("s", "MiB"))
    head = ["Job", *times, "over NumPy (target)", *memories, "read, MiB", "written, MiB"]
    try:
        print_rows(head, [*rows(pattern)])
        print_rows(["Ten times the data", "s", "MiB"], [*larger_rows(pattern)])
    finally:
        for path in FOLDER.iterdir():
            path.unlink()


if __name__ == "__main__":
    work(*sys.argv[1:]) if len(sys.argv) == 4 else main(*sys.argv[1:])
