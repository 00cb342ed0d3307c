"""Times a device against CuPy, PyTorch and JAX, where those can use a GPU.

Usage: gpu.py [BACKEND [ITEMS [PATTERN]]]    By default cuda, a million of the smallest matrices,
                                             and all tables. The pattern chooses tables or rows.
"""

import functools
import importlib
import importlib.util
import os
import re
import sys
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import gpu_jobs
import numpy
import plain_numpy
from gpu_jobs import Job
from program_peers import jax_as_corewise
from tables import print_rows, speed_up
from timing import best_times

import corewise

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

TABLES = {
    "Small matrices": (gpu_jobs.small_matrices, ["CuPy", "PyTorch"]),
    "Large matrices": (gpu_jobs.large_matrices, ["CuPy", "PyTorch"]),
    "Arrays": (gpu_jobs.arrays, ["CuPy", "PyTorch"]),
    "Transforms and functions": (gpu_jobs.transforms_and_functions, ["CuPy", "PyTorch"]),
    "Programs": (gpu_jobs.programs, ["JAX"]),
    "Derivatives": (gpu_jobs.derivatives, ["JAX"]),
}
MODULES = {"CuPy": "cupy", "PyTorch": "torch", "JAX": "jax"}
CHECKED_ITEMS = 8
FEW_ITEMS = 4096
CALLS = 10  # Of a short job, between waits, so that the queue stays full.
SHORT = 0.005


@dataclass
class Library:
    np: Any
    upload: Callable[[Any], Any]
    download: Callable[[Any], Any]
    wait_for: Callable[[Any], Any]


@functools.cache
def library(name: str, backend: str) -> Library:
    if name == "Corewise":
        ours: Any = corewise.backend(backend)
        return Library(
            ours,
            ours.asarray,
            lambda x: numpy.asarray(x.to_device("native")),
            lambda x: x[(0,) * x.ndim].item(),
        )
    if name == "JAX":
        np = jax_as_corewise()
        return Library(np, np.asarray, numpy.asarray, np.jax.block_until_ready)
    peer = importlib.import_module(MODULES[name])
    if name == "CuPy":
        return Library(peer, peer.asarray, peer.asnumpy, lambda x: x.device.synchronize())
    return Library(
        peer,
        lambda x: peer.from_numpy(x).cuda(),
        lambda x: x.cpu().numpy(),
        lambda _: peer.cuda.synchronize(),
    )


def few_of(stack: Any) -> Any:
    return stack[:: max(len(stack) // CHECKED_ITEMS, 1)]


def expected(job: Job, operands: list[Any]) -> Any:
    first_stack = len(operands) - job.stacks
    few = [few_of(x) if i >= first_stack else x for i, x in enumerate(operands)]
    return job.answer(job.form(plain_numpy)(*few))


def checked_timer(
    job: Job, name: str, backend: str, operands: list[Any], wanted: Any
) -> tuple[Any, int]:
    """Checks the library's result. Gives a timer, and the count of calls that it makes."""
    own = library(name, backend)
    call = functools.partial(job.own_forms.get(name, job.form)(own.np), *map(own.upload, operands))
    got = job.answer(call())
    got = own.download(few_of(got) if job.stacks else got)
    error = abs(got - wanted).max() / abs(wanted).max()
    assert error < job.tolerance, f"{job.title}: {name} is wrong by {error}"

    def run(calls: int) -> None:
        for _ in range(calls):
            result = call()
        own.wait_for(result[0] if isinstance(result, tuple) else result)

    start = time.perf_counter()
    run(1)
    calls = CALLS if time.perf_counter() - start < SHORT else 1
    return timeit.Timer(functools.partial(run, calls)), calls


def row(job: Job, names: list[str], backend: str) -> list[str]:
    operands = job.operands()
    wanted = expected(job, operands)
    timers = {}
    for name in names:
        try:
            timers[name] = checked_timer(job, name, backend, operands, wanted)
        except (RuntimeError, MemoryError, AttributeError) as error:  # Or it lacks the function.
            if name == "Corewise":
                raise
            print(f"{job.title}: {name} has failed: {str(error)[:100]}", file=sys.stderr)
    best = best_times([timer for timer, _ in timers.values()], 2)
    times = {name: t / calls for (name, (_, calls)), t in zip(timers.items(), best, strict=True)}
    own, *peers = times.values()
    shown = [f"{times[name] * 1e3:,.3f}" if name in times else "fails" for name in names]
    return [job.title, *shown, speed_up(min(peers) / own, job.target) if peers else ""]


def compile_kernels(jobs: list[Job], backend: str) -> None:
    """On all cores, which takes a fraction of the time that the rows would need one by one."""
    own = library("Corewise", backend)

    def call(job: Job) -> None:
        job.own_forms.get("Corewise", job.form)(own.np)(*map(own.upload, job.operands()))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(call, jobs))


def chosen_jobs(table: str, items: int, pattern: str) -> list[tuple[Job, Job]]:
    """Each with its like for few items, which has the same kernels."""
    jobs = TABLES[table][0]
    pairs = zip(jobs(items), jobs(min(items, FEW_ITEMS)), strict=True)
    return [pair for pair in pairs if re.search(pattern, f"{table}: {pair[0].title}")]


def main(backend: str = "cuda", items: str = "1000000", pattern: str = "") -> None:
    print(corewise.backends()[backend.partition(":")[0]].details, end="\n\n")
    chosen = {table: chosen_jobs(table, int(items), pattern) for table in TABLES}
    compile_kernels([small for pairs in chosen.values() for _, small in pairs], backend)
    for table, (_, peers) in TABLES.items():
        names = ["Corewise"]
        if backend.startswith("cuda"):
            names += [name for name in peers if importlib.util.find_spec(MODULES[name])]
        rows = [row(job, names, backend) for job, _ in chosen[table]]
        print_rows([f"{table}, ms", *names, "over the fastest (target)"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
