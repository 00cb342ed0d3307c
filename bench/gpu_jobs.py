"""What gpu.py times. Sizes follow `items`, the count of the smallest matrices."""

import functools
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy
import plain_numpy
from bodies import KALMAN, kalman, tracks
from example_jobs import example

Function = Callable[..., Any]
Form = Callable[[Any], Function]
"""Takes a library's namespace, and gives the job as a function of that library's arrays."""


@dataclass
class Job:
    title: str
    operands: Callable[[], list[Any]]
    form: Form
    own_forms: dict[str, Form] = field(default_factory=dict)
    """For the libraries that spell it otherwise."""
    target: float | None = None
    """The speed-up over the fastest peer."""
    stacks: int = 0
    """How many of the last operands are stacks, of which NumPy need check only a few items."""
    answer: Callable[[Any], Any] = lambda result: result[0] if isinstance(result, tuple) else result
    """The part of a result that does not depend on the signs of vectors."""
    tolerance: float = 1e-8


@functools.lru_cache(maxsize=1)
def positive_matrices(count: int, n: int, dtype: str) -> Any:
    a = numpy.random.default_rng(0).uniform(-1, 1, (count, n, n)).astype(dtype)
    return a + a.mT + 2 * n * numpy.eye(n, dtype=dtype)


def routine(name: str, count: int, n: int, target: float | None, dtype: str = "float64") -> Job:
    def operands() -> list[Any]:
        a = positive_matrices(count, n, dtype)
        return {"solve": [a, a[..., :1].copy()], "matmul": [a, a.copy()]}.get(name, [a])

    def form(np: Any) -> Any:
        return getattr(np if name == "matmul" else np.linalg, name)

    kind = "" if dtype == "float64" else f", {dtype}"
    job = Job(f"`{name}`, {count:,} of {n}×{n}{kind}", operands, form, target=target, stacks=2)
    job.tolerance = 1e-8 if dtype == "float64" else 1e-3
    if name in ("solve", "inv", "cholesky"):
        # These do not wait to see whether a matrix has failed, and nor do CuPy's.
        job.own_forms["PyTorch"] = lambda torch: getattr(torch.linalg, f"{name}_ex")
    if name in ("svd", "qr"):
        job.answer = lambda result: abs(result[1])
    return job


def kalman_update(items: int) -> Job:
    def on_stacks(np: Any) -> Function:
        def update(x: Any, P: Any, z: Any, H: Any, R: Any) -> Any:
            HP = H @ P
            K = np.linalg.solve(HP @ H.mT + R, HP).mT
            return x + (K @ (z[..., None] - H @ x[..., None]))[..., 0], P - K @ HP

        return update

    return Job(
        f"Kalman update, {items:,} items",
        lambda: tracks(numpy.random.default_rng(0), items),
        on_stacks,
        {"Corewise": lambda np: np.gufunc(KALMAN)(kalman(np, None))},
        target=10,
        stacks=5,
    )


def small_matrices(items: int) -> Iterator[Job]:
    for n in (3, 4, 8, 16, 32):
        count = items if n <= 4 else max(items * 16 // n**2, 1)
        for name in ("solve", "inv", "cholesky", "eigh", "svd", "matmul"):
            target = {"eigh": 10, "svd": 10, "matmul": 0.9}.get(name, 3) if n <= 4 else 0.9
            yield routine(name, count, n, target)
    yield kalman_update(items)


def large_matrices(items: int) -> Iterator[Job]:
    for n in (64, 128, 512):
        for name in ("solve", "cholesky", "qr", "eigh", "svd")[: 3 if n == 512 else 5]:
            # The peers take these a matrix at a time.
            elements = items if name in ("qr", "svd") and n < 512 else items * 8
            yield routine(name, max(elements // n**2, 2), n, None)
    order = 2 * round(items**0.5)
    for name in ("solve", "cholesky", "qr", "eigh"):
        yield routine(name, 1, order, None)
    yield routine("svd", 1, order // 2, None)
    yield routine("matmul", 1, 2 * order, 0.95)


def arrays(items: int) -> Iterator[Job]:
    side = 4 * round(items**0.5)
    count = side * side

    @functools.cache
    def given(name: str) -> Any:
        rng = numpy.random.default_rng(list(name.encode()))
        if name in ("x", "y"):
            return rng.random((side, side))
        if name == "single":
            return given("x").astype("float32")
        return rng.integers(0, {"places": count, "bins": 1000}[name], count)

    def job(title: str, names: str, function: Function, in_torch: Function | None = None) -> Job:
        return Job(
            title,
            lambda: [given(name) for name in names.split()],
            lambda np: functools.partial(function, np),
            {"PyTorch": lambda torch: functools.partial(in_torch, torch)} if in_torch else {},
            tolerance=1e-4 if "single" in names else 1e-8,
        )

    def add_at(np: Any, x: Any, bins: Any) -> Any:
        totals = np.zeros(1000)
        np.add.at(totals, bins, x.ravel())
        return totals

    def index_add(_: Any, x: Any, bins: Any) -> Any:
        return x.new_zeros(1000).index_add_(0, bins, x.ravel())

    def assign(np: Any, x: Any, places: Any) -> Any:
        marks = np.zeros_like(x).ravel()
        marks[places] = 1
        return marks

    yield job("`x + y`", "x y", lambda np, x, y: x + y)
    yield job("`x + y.T`", "x y", lambda np, x, y: x + y.T)
    yield job("`exp(x)`, float32", "single", lambda np, x: np.exp(x))
    yield job("`x.sum()`", "x", lambda np, x: x.sum())
    yield job("`x.sum(0)`", "x", lambda np, x: x.sum(0))
    yield job("`x.sum(1)`", "x", lambda np, x: x.sum(1))
    yield job("`x.argmax()`", "x", lambda np, x: x.argmax())
    yield job("`cumsum` of all", "x", lambda np, x: x.ravel().cumsum(0))
    yield job("`x.cumsum(1)`", "x", lambda np, x: x.cumsum(1))
    yield job("`sort` of all", "x", lambda np, x: np.sort(x.ravel()))
    yield job("`sort` of rows", "x", lambda np, x: np.sort(x))
    yield job("`x[places]`", "x places", lambda np, x, places: x.ravel()[places])
    yield job("`x[places] = 1`", "x places", assign)
    yield job("`x[x > 0.5]`", "x", lambda np, x: x[x > 0.5])
    yield job("`add.at`, 1,000 bins", "x bins", add_at, index_add)
    yield job("`bincount`, 1,000 bins", "bins", lambda np, bins: np.bincount(bins))
    yield job("`x @ y[0]`", "x y", lambda np, x, y: x @ y[0])
    yield job("`x[0] + y[0]`, one small call", "x y", lambda np, x, y: x[0] + y[0])


def transforms_and_functions(items: int) -> Iterator[Job]:
    count = 4 * items

    def job(title: str, shape: tuple[int, ...], function: Function, dtype: str = "float64") -> Job:
        def operands() -> list[Any]:
            return [numpy.random.default_rng(0).uniform(0.1, 1, shape).astype(dtype)]

        return Job(title.format(*shape), operands, function, stacks=1)

    for n in (16, 256, 1009, 4096):
        shape = max(count // n, 2), n
        yield job("`fft`, {:,} of {:,}", shape, lambda np: np.fft.fft, "complex128")
    yield job("`rfft`, {:,} of {:,}", (max(count // 256, 2), 256), lambda np: np.fft.rfft)
    side = round(items**0.5)
    yield job("`fft2`, {:,} of {:,}×{:,}", (4, side, side), lambda np: np.fft.fft2, "complex128")
    for name in ("erf", "gammaln"):
        yield job(f"`{name}`, {{:,}}", (count,), operator.attrgetter(f"special.{name}"))
    for n in (3, 8, 16, 32):
        stack = max(items * 9 // n**2, 2), n, n
        expm = job("`expm`, {:,} of {}×{}", stack, lambda np: np.linalg.expm)
        expm.own_forms["PyTorch"] = lambda torch: torch.linalg.matrix_exp
        yield expm
    for n in (3, 8):
        # Few, since the peers take them a matrix at a time.
        eig = job("`eig`, {:,} of {}×{}", (max(items // 500, 2), n, n), lambda np: np.linalg.eig)
        eig.answer = lambda result: (abs(result[0]) ** 2).sum(-1)
        yield eig


def _example(title: str, name: str, function: str, *sizes: int, stacks: int = 1) -> Job:
    """A gufunc of examples/jobs/. JAX runs the same source."""
    return Job(
        title.format(*sizes),
        lambda: example(name, plain_numpy)["sample"](*sizes),
        lambda np: example(name, np)[function],
        stacks=stacks,
        tolerance=1e-5,
    )


def programs(items: int) -> Iterator[Job]:
    count = max(items // 20, 2)
    yield _example(
        "Kalman filter and smoother, {:,} × 100", "kalman_smoother", "smooth", count, stacks=2
    )
    yield _example("Lorenz ensemble, {:,} × 1,000", "lorenz", "path", count)
    yield _example("Hidden Markov, {:,} × {}", "hidden_markov", "log_likelihood", count, 500)
    yield _example("Levenberg-Marquardt, {:,} × 256", "peak_fits", "fit", count)


def derivatives(items: int) -> Iterator[Job]:
    """The check is of the derivative, which is the last result, against differences."""
    for job in (
        _example("Hyperelastic tangent, {:,}", "hyperelastic", "stress_and_tangent", items),
        _example("Bundle adjustment, {:,}", "bundle_adjustment", "linearized", items, stacks=3),
        _example(
            "Gradient of a Kalman likelihood, {:,} × 100",
            "kalman_likelihood",
            "with_gradient",
            max(items // 20, 2),
            stacks=2,
        ),
    ):
        job.answer = operator.itemgetter(-1)
        yield job
