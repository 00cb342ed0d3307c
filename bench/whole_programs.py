"""Times the jobs of examples/jobs/ that are whole programs in one gufunc, on one thread.

Usage: whole_programs.py [PATTERN [LIBRARIES]]    Runs the rows, and the libraries, that match.

So `whole_programs.py Lorenz Corewise` takes seconds, and needs neither JAX nor Numba.
"""

# ruff: noqa: E402

import os

# Before the libraries start their pools. JAX obeys only the affinity mask.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", COREWISE_NUM_THREADS="1")

import re
import sys
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy
import plain_numpy
import program_peers as peers
from example_jobs import example
from tables import print_rows, speed_up
from timing import best_times

import corewise.native as corewise

LIBRARIES = ["Corewise", "JAX", "Numba", "NumPy"]
Form = Callable[[str, str, list[Any]], peers.Calls]


@dataclass
class Job:
    title: str
    example: str
    function: str
    sizes: tuple[int, ...]
    peers: dict[str, Form]
    target: float
    """The speed-up over the fastest peer."""
    shared: int = 0
    """How many of the first operands all items share."""


JAX: dict[str, Form] = {"JAX": peers.same_source_in_jax}
LORENZ = JAX | {"Numba": peers.lorenz_in_numba}
NOISY = LORENZ | {"JAX": peers.noisy_lorenz_in_jax}
PEAKS = JAX | {"Numba": peers.peak_fits_in_numba}
AVERAGE: dict[str, Form] = {"NumPy": peers.moving_average_in_numpy}
TABLE: dict[str, Form] = {"NumPy": peers.indexing_in_numpy}
MARKOV, LOOKUP = ("hidden_markov", "log_likelihood"), ("table_lookup", "calibrate")
JOBS = [
    Job("Kalman filter and smoother, 2,000 × 100", "kalman_smoother", "smooth", (2000,), JAX, 12),
    Job("Lorenz ensemble, 1,000 × 1,000", "lorenz", "path", (1000,), LORENZ, 3),
    Job("Lorenz ensemble with noise", "lorenz", "noisy_path", (1000,), NOISY, 3),
    Job("Moving average, 4,000 × 512", "moving_average", "average", (4000,), AVERAGE, 4),
    Job("Hidden Markov, 2,000 × 500", *MARKOV, (2000, 500), JAX, 3, shared=3),
    Job("Hidden Markov, 8 × 20,000", *MARKOV, (8, 20_000), JAX, 1, shared=3),
    Job("Hidden Markov, 1 × 100,000", *MARKOV, (1, 100_000), JAX, 0.8, shared=3),
    Job("Levenberg-Marquardt, 2,000 × 256", "peak_fits", "fit", (2000,), PEAKS, 2.5, shared=2),
    Job("Table of 500, 2,000,000 items", *LOOKUP, (2_000_000, 500), TABLE, 0.8, shared=1),
    Job("Table of a million", *LOOKUP, (2_000_000, 10**6), TABLE, 0.8, shared=1),
]


def in_corewise(name: str, function: str, operands: list[Any]) -> peers.Calls:
    gufunc, held = example(name, corewise)[function], [corewise.array(x) for x in operands]
    return [lambda: gufunc(*held)]


def check_noise(title: str, paths: Any) -> None:
    """What each step adds must be standard normal, and unrelated to its neighbours on any axis."""
    lorenz = example("lorenz", plain_numpy)
    noise = paths[:, 1:] - lorenz["advance"](paths[:, :-1].T).T
    noise /= lorenz["NOISE"] * lorenz["DT"] ** 0.5
    products = [(noise * numpy.roll(noise, 1, axis)).mean() for axis in range(3)]
    errors = [noise.mean(), (noise.var() - 1) / 2**0.5, ((noise**4).mean() - 3) / 96**0.5]
    numpy.testing.assert_allclose([*errors, *products], 0, 0, 5 / noise.size**0.5, err_msg=title)


def check(job: Job, operands: list[Any], results: list[Any]) -> None:
    """All must agree on every item, and with plain NumPy on a few."""
    if job.function == "noisy_path":
        for paths in results:
            check_noise(job.title, numpy.asarray(paths))
        return
    count = job.sizes[0]
    few = sorted({0, count // 2, count - 1})
    items = [x[few] if i >= job.shared else x for i, x in enumerate(operands)]
    wanted = example(job.example, plain_numpy)[job.function](*items)
    outputs = [x if isinstance(x, tuple) else (x,) for x in (wanted, *results)]
    for plain, first, *others in (map(numpy.asarray, x) for x in zip(*outputs, strict=True)):
        for got, expected in [(first[few], plain), *((other, first) for other in others)]:
            numpy.testing.assert_allclose(got, expected, 1e-6, 1e-5, err_msg=job.title)


def row_of(job: Job, libraries: str) -> list[str]:
    operands = example(job.example, plain_numpy)["sample"](*job.sizes)
    calls = [
        (library, call)
        for library, form in {"Corewise": in_corewise, **job.peers}.items()
        if re.search(libraries, library)
        for call in form(job.example, job.function, operands)
    ]
    if calls:
        check(job, operands, [call() for _, call in calls])
    times = best_times([timeit.Timer(call, timer=time.process_time) for _, call in calls], rounds=5)
    best: dict[str, float] = {}
    for (library, _), seconds in zip(calls, times, strict=True):
        best[library] = min(seconds, best.get(library, seconds))
    cells = [f"{best[name] * 1e3:,.1f}" if name in best else "" for name in LIBRARIES]
    ours = best.pop("Corewise", None)
    lead = speed_up(min(best.values()) / ours, job.target) if ours and best else ""
    return [job.title, *cells, lead]


def main(pattern: str = "", libraries: str = "") -> None:
    rows = [row_of(job, libraries) for job in JOBS if re.search(pattern, job.title)]
    print_rows(["Program, ms", *LIBRARIES, "over the fastest (target)"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
