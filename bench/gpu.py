"""Times a device's stacks against CuPy and PyTorch, where those can use a GPU.

Usage: gpu.py [BACKEND [ITEMS]]    By default cuda, and a million of the smallest matrices.
"""

import functools
import importlib
import importlib.util
import sys
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy
from bodies import KALMAN, kalman, tracks
from tables import print_rows, speed_up
from timing import best_times

import corewise

BACKEND = sys.argv[1] if len(sys.argv) > 1 else "cuda"
ITEMS = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
CALLS = 5  # Between waits, so that the queue stays full.
ours: Any = corewise.backend(BACKEND)
rng = numpy.random.default_rng(0)


@dataclass
class Library:
    np: Any
    upload: Callable[[Any], Any]
    download: Callable[[Any], Any]


def libraries() -> dict[str, Library]:
    found = {
        "Corewise": Library(ours, ours.asarray, lambda x: numpy.asarray(x.to_device("native")))
    }
    if BACKEND.startswith("cuda") and importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        found["CuPy"] = Library(cupy, cupy.asarray, cupy.asnumpy)
    if BACKEND.startswith("cuda") and importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        found["PyTorch"] = Library(
            torch, lambda x: torch.tensor(x).cuda(), lambda x: x.cpu().numpy()
        )
    return found


LIBRARIES = libraries()


def routine(name: str) -> Callable[..., Any]:
    """It gives a result that does not depend on the signs of vectors."""

    def call(np: Any, *operands: Any) -> Any:
        result = getattr(np if name == "matmul" else np.linalg, name)(*operands)
        return result[{"eigh": 0, "svd": 1}[name]] if isinstance(result, tuple) else result

    return call


traced_kalman = ours.gufunc(KALMAN)(kalman(ours, None))


def kalman_update(np: Any, x: Any, P: Any, z: Any, H: Any, R: Any) -> Any:
    if np is ours:
        return traced_kalman(x, P, z, H, R)[0]
    HP = H @ P
    K = np.linalg.solve(HP @ H.mT + R, HP).mT
    return (x + (K @ (z[..., None] - H @ x[..., None]))[..., 0], P - K @ HP)[0]


def seconds(function: Callable[..., Any], given: list[Any], calls: int = CALLS) -> dict[str, float]:
    """For each library that can run it. Results are compared with NumPy's on the first items."""
    wanted = function(numpy, *(x[:100] for x in given))
    timers = {}
    for name, library in LIBRARIES.items():
        call = functools.partial(function, library.np, *map(library.upload, given))
        try:
            got = library.download(call()[:100])
        except (RuntimeError, MemoryError) as error:
            if library.np is ours:
                raise
            print(f"{name} has failed: {error}", file=sys.stderr)
            continue
        numpy.testing.assert_allclose(got, wanted, 1e-8, 1e-8, err_msg=name)

        def run(call: Callable[[], Any] = call) -> None:
            result = [call() for _ in range(calls)][-1]
            float(result[(0,) * result.ndim])

        timers[name] = timeit.Timer(run)
    return {
        name: t / calls for name, t in zip(timers, best_times([*timers.values()], 2), strict=True)
    }


def row(label: str, times: dict[str, float], target: float, share: str = "") -> list[str]:
    own, *peers = times.values()
    shown = [f"{times[name] * 1e3:,.3f}" if name in times else "" for name in LIBRARIES]
    return [label, *shown, speed_up(min(peers) / own, target) if peers else "", share]


def main() -> None:
    print(corewise.backends()[BACKEND.partition(":")[0]].details, end="\n\n")
    block = rng.random((ITEMS, 32))
    bandwidth = 2 * block.nbytes / seconds(lambda np, x: np.negative(x), [block])["Corewise"]
    print(f"A pass over {block.nbytes >> 20} MiB moves {bandwidth / 1e9:,.0f} GB/s.\n")
    rows = []
    for n in (3, 4, 8, 16, 32):
        count = ITEMS if n <= 4 else max(ITEMS * 16 // n**2, 1)
        a = rng.uniform(-1, 1, (count, n, n))
        a = a + a.mT + 2 * n * numpy.eye(n)
        for name in ("solve", "inv", "cholesky", "eigh", "svd", "matmul"):
            given = {"solve": [a, a[..., :1].copy()], "matmul": [a, a.copy()]}.get(name, [a])
            times = seconds(routine(name), given, 1 if name in ("eigh", "svd") else CALLS)
            target = {"eigh": 10, "svd": 10, "matmul": 0.9}.get(name, 3) if n <= 4 else 0.9
            moved = sum(x.nbytes for x in given) + given[-1].nbytes
            share = (
                "" if name in ("eigh", "svd") else f"{moved / times['Corewise'] / bandwidth:.0%}"
            )
            rows.append(row(f"`{name}`, {count:,} of {n}×{n}", times, target, share))
    rows.append(
        row(f"Kalman update, {ITEMS:,} items", seconds(kalman_update, tracks(rng, ITEMS)), 10)
    )
    order = 4 * round(ITEMS**0.5)
    rows.append(
        row(
            f"`matmul`, {order}²",
            seconds(routine("matmul"), [*rng.random((2, 1, order, order))]),
            0.95,
        )
    )
    print_rows(["float64, ms", *LIBRARIES, "over the faster (target)", "of that bandwidth"], rows)


if __name__ == "__main__":
    main()
