"""Times one Dask graph on our chunks and on NumPy's, on two workers that already hold them."""

import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

import dask.array as da
import numpy
from dask.distributed import Client, wait
from tables import print_rows, speed_up

import corewise

CHUNK = 250_000


def fresh_name() -> str:
    """Or the scheduler would answer with the results of the run before."""
    return f"run-{uuid.uuid4().hex}"


def solve(a: Any, b: Any) -> Any:
    return da.map_blocks(numpy.linalg.solve, a, b, chunks=b.chunks, meta=b._meta, name=fresh_name())


def eigh(a: Any, b: Any) -> Any:
    """Both factors are computed, and the eigenvectors are kept."""
    return da.map_blocks(lambda x: numpy.linalg.eigh(x)[1], a, meta=a._meta, name=fresh_name())


def seconds(graph: Callable[..., Any], operands: list[Any]) -> tuple[float, Any]:
    """With the first results, whose signs may differ."""
    start = time.perf_counter()
    result = graph(*operands).persist()
    wait(result)
    return time.perf_counter() - start, abs(numpy.asarray(result[:1000].compute()))


def best_times(graph: Callable[..., Any], n: int, count: int, chunk: int) -> list[float]:
    """Ours, then NumPy's."""
    rng = da.random.default_rng(0)
    a, b = (rng.random((count, n, k), chunks=(chunk, n, k)) for k in (n, 1))
    times, results = [], []
    for adopt in (corewise.asarray, numpy.asarray):
        held = [x.map_blocks(adopt).persist() for x in (a + 4 * numpy.eye(n), b)]
        wait(held)
        runs = [seconds(graph, held) for _ in range(3)]
        times.append(min(run[0] for run in runs))
        results.append(runs[0][1])
        del held
    numpy.testing.assert_allclose(results[0], results[1], atol=1e-8)
    return times


def rows() -> Iterator[list[str]]:
    for graph, n, count, chunk, target in [
        (solve, 4, 20_000_000, CHUNK, 5),
        (solve, 4, 2_000_000, CHUNK, None),
        (eigh, 3, 20_000_000, CHUNK, 5),
        (eigh, 3, 2_000_000, CHUNK, None),
        (solve, 4, 100_000, 100, None),
    ]:
        ours, theirs = best_times(graph, n, count, chunk)
        label = f"`{graph.__name__}`, {count:,} of {n}×{n}"
        figures = f"{count // chunk:,}", f"{ours:.2f}", f"{theirs:.2f}"
        yield [label, *figures, speed_up(theirs / ours, target)]


if __name__ == "__main__":
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        print_rows(
            ["Two workers, s", "chunks", "Corewise", "NumPy", "speed-up (target)"], [*rows()]
        )
