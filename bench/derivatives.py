"""Times the jobs of examples/jobs/ that take derivatives, on one thread.

Usage: derivatives.py [PATTERN [PEERS]]    Runs the rows, and the peers, that match.
"""

# ruff: noqa: E402

import os
import tempfile

# Before the libraries start their pools. JAX obeys only the affinity mask.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", COREWISE_NUM_THREADS="1")
CACHE = tempfile.TemporaryDirectory()  # So that a first call compiles.
os.environ["COREWISE_CACHE_DIR"] = CACHE.name

import re
import sys
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import derivative_peers as peers
import numpy
import plain_numpy
from example_jobs import example
from program_peers import Calls, same_source_in_jax
from tables import print_rows, speed_up
from timing import best_times

import corewise.native as corewise

Form = Callable[[list[Any]], Calls]
STEPS = 100


@dataclass
class Peer:
    name: str
    form: Form
    target: float
    """Our speed-up."""
    share: float = 1
    """Of the items, which is all that it is given."""
    is_checked: bool = True


@dataclass
class Job:
    title: str
    operands: Callable[[], list[Any]]
    form: Form
    peers: list[Peer]
    tolerance: float = 1e-8


def on_corewise(function: Callable[..., Any], operands: list[Any]) -> Calls:
    return [partial(function, *map(corewise.array, operands))]


def ours(name: str, function: str, *first: Any) -> Form:
    return lambda given: on_corewise(partial(example(name, corewise)[function], *first), given)


def sample(name: str, *sizes: Any) -> Callable[[], list[Any]]:
    return lambda: example(name, plain_numpy)["sample"](*sizes)


def filter_by_hand(operands: list[Any]) -> Calls:
    hand, make = example("kalman_smoother", corewise), example("extended_kalman", corewise)
    return on_corewise(make["filter_for"](hand["move"], hand["observe"]), operands)


def fits(title: str, name: str) -> Job:
    def in_scipy(operands: list[Any]) -> Calls:
        return [partial(example("pixel_fits", plain_numpy)["fit"], name, *operands)]

    return Job(
        f"`curve_fit`, 100,000 {title}",
        lambda: [example("pixel_fits", plain_numpy)["sample"](name, 100_000)],
        ours("pixel_fits", "fit", name),
        [
            Peer("SciPy", in_scipy, 200, share=0.01),
            Peer("JAX", partial(peers.fits_in_jax, name), 5),
        ],
        1e-4,
    )


JOBS = [
    Job(
        "Hyperelastic stress and tangent, 100,000",
        sample("hyperelastic", 100_000),
        ours("hyperelastic", "stress_and_tangent"),
        [
            Peer("CasADi", peers.hyperelastic_in_casadi, 1.2),
            Peer("JAX", peers.hyperelastic_in_jax, 12),
        ],
    ),
    Job(
        "Bundle adjustment, 100,000",
        sample("bundle_adjustment", 100_000),
        ours("bundle_adjustment", "linearized"),
        [Peer("CasADi", peers.bundle_in_casadi, 2), Peer("JAX", peers.bundle_in_jax, 15)],
    ),
    Job(
        "Extended Kalman filter, 2,000 × 100",
        sample("kalman_smoother", 2000),
        ours("extended_kalman", "track"),
        [Peer("Jacobians by hand", filter_by_hand, 0.83)],
    ),
    Job(
        "Gradient of a Kalman likelihood, 2,000 × 100",
        sample("kalman_likelihood", 2000),
        ours("kalman_likelihood", "with_gradient"),
        [
            Peer("JAX", peers.likelihood_in_jax, 8),
            Peer(
                "The likelihood alone",
                ours("kalman_likelihood", "likelihood"),
                0.2,
                is_checked=False,
            ),
        ],
    ),
    fits("decays", "decay"),
    fits("spots", "spot"),
    Job(
        f"Perceptron, {STEPS} steps on 256 rows",
        sample("perceptron", 256),
        ours("perceptron", "train", STEPS),
        [
            Peer("JAX", partial(peers.training_in_jax, STEPS), 0.8),
            Peer("PyTorch", partial(peers.training_in_torch, STEPS), 0.8),
        ],
        1e-4,
    ),
    Job(
        "Gaussian process, 1,000 points",
        sample("gaussian_process", 1000),
        ours("gaussian_process", "with_gradient"),
        [
            Peer("JAX", partial(same_source_in_jax, "gaussian_process", "with_gradient"), 0.8),
            Peer("PyTorch", peers.process_in_torch, 0.8),
        ],
    ),
]


def check(job: Job, peer: Peer, got: Any, wanted: Any) -> None:
    outputs = (x if isinstance(x, tuple) else (x,) for x in (got, wanted))
    for theirs, own in (
        map(numpy.ravel, map(numpy.asarray, x)) for x in zip(*outputs, strict=True)
    ):
        error = abs(theirs - own[: len(theirs)]).max() / abs(own).max()
        assert error < job.tolerance, f"{job.title}: {peer.name} differs by {error}"


def rows_of(job: Job, chosen: str) -> list[list[str]]:
    operands = job.operands()
    (own,) = job.form(operands)
    start = time.perf_counter()
    wanted = own()
    first_call = time.perf_counter() - start
    calls = [
        (peer, call)
        for peer in job.peers
        if re.search(chosen, peer.name)
        for call in peer.form([x[: round(len(x) * peer.share)] for x in operands])
    ]
    for peer, call in calls:
        got = call()
        if peer.is_checked:
            check(job, peer, got, wanted)
    timers = [timeit.Timer(x, timer=time.process_time) for x in (own, *(call for _, call in calls))]
    ours_took, *times = best_times(timers, rounds=5)
    rows = []
    for peer in job.peers:
        if took := [t / x.share for (x, _), t in zip(calls, times, strict=True) if x is peer]:
            rows.append(
                [peer.name, f"{min(took) * 1e3:,.1f}", speed_up(min(took) / ours_took, peer.target)]
            )
    lead = [job.title, f"{first_call:.1f}", f"{ours_took * 1e3:,.1f}"]
    return [[*(lead if i == 0 else [""] * 3), *row] for i, row in enumerate(rows or [[""] * 3])]


def main(pattern: str = "", chosen: str = "") -> None:
    rows = [row for job in JOBS if re.search(pattern, job.title) for row in rows_of(job, chosen)]
    print_rows(["Job", "First call, s", "ms", "Peer", "Its ms", "Over that (target)"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
