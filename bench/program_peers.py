"""The jobs of whole_programs.py as a user of JAX, Numba or NumPy would write them for speed.

Each takes the name of an example, that of its gufunc, and the operands. It returns a call for each
way to write the job, of which the fastest counts.
"""

import functools
import importlib
import math
import types
from collections.abc import Callable
from operator import itemgetter
from typing import Any

import numpy
import plain_numpy
from example_jobs import example

Calls = list[Callable[[], Any]]


@functools.cache
def jax_as_corewise() -> Any:
    """`jax.numpy` with Corewise's further names. A gufunc is `jit` of `vmap`."""
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    own = {
        "jax": jax,
        "random": numpy.random,
        "gufunc": lambda text: lambda body: jax.jit(jax.numpy.vectorize(body, signature=text)),
        "scan": jax.lax.scan,
        "fuse": jax.jit,
        "linalg": types.SimpleNamespace(
            **vars(jax.numpy.linalg), solve_triangular=jax.scipy.linalg.solve_triangular
        ),
        **{x: getattr(jax, x) for x in ("grad", "value_and_grad", "jacfwd", "jacrev", "hessian")},
        "while_loop": lambda test, body, state, **_: jax.lax.while_loop(test, body, state),
    }
    return types.SimpleNamespace(**vars(jax.numpy) | own)


def on_jax(function: Callable[..., Any], operands: list[Any]) -> Calls:
    np = jax_as_corewise()
    held = [np.asarray(x) for x in operands]
    return [lambda: np.jax.block_until_ready(function(*held))]


def same_source_in_jax(name: str, function: str, operands: list[Any]) -> Calls:
    return on_jax(example(name, jax_as_corewise())[function], operands)


def noisy_lorenz_in_jax(name: str, _: str, operands: list[Any]) -> Calls:
    """With the noise drawn in each step, or all of it first."""
    np = jax_as_corewise()
    jax, lorenz = np.jax, example(name, np)
    steps, scale = lorenz["STEPS"], lorenz["NOISE"] * lorenz["DT"] ** 0.5

    def step(state: Any, noise: Any) -> Any:
        state = lorenz["advance"](state) + scale * noise
        return state, state

    def drawing_first(start: Any, key: Any) -> Any:
        return np.scan(step, start, jax.random.normal(key, (steps, 3)))[1]

    def drawing_in_steps(start: Any, key: Any) -> Any:
        keys = jax.random.split(key, steps)
        return np.scan(lambda x, key: step(x, jax.random.normal(key, (3,))), start, keys)[1]

    keys = jax.random.split(jax.random.PRNGKey(0), len(operands[0]))
    forms = (drawing_first, drawing_in_steps)
    return [call for f in forms for call in on_jax(jax.jit(jax.vmap(f)), [*operands, keys])]


def njit(function: Callable[..., Any]) -> Any:
    return importlib.import_module("numba").njit(fastmath=True, error_model="numpy")(function)


def lorenz_in_numba(name: str, function: str, operands: list[Any]) -> Calls:
    """On scalars, since small arrays would be allocated in each step."""
    dt, steps, noise = itemgetter("DT", "STEPS", "NOISE")(example(name, plain_numpy))
    scale = noise * dt**0.5 if function == "noisy_path" else 0.0

    @njit
    def slope(x: float, y: float, z: float) -> Any:
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    @njit
    def fill(starts: Any, rng: Any, paths: Any) -> Any:
        for member in range(len(starts)):
            x, y, z = starts[member]
            for t in range(steps):
                a = slope(x, y, z)
                b = slope(x + dt / 2 * a[0], y + dt / 2 * a[1], z + dt / 2 * a[2])
                c = slope(x + dt / 2 * b[0], y + dt / 2 * b[1], z + dt / 2 * b[2])
                d = slope(x + dt * c[0], y + dt * c[1], z + dt * c[2])
                x += dt / 6 * (a[0] + 2 * b[0] + 2 * c[0] + d[0])
                y += dt / 6 * (a[1] + 2 * b[1] + 2 * c[1] + d[1])
                z += dt / 6 * (a[2] + 2 * b[2] + 2 * c[2] + d[2])
                if scale:
                    x += scale * rng.standard_normal()
                    y += scale * rng.standard_normal()
                    z += scale * rng.standard_normal()
                paths[member, t, 0], paths[member, t, 1], paths[member, t, 2] = x, y, z
        return paths

    (starts,), rng = operands, numpy.random.default_rng(0)
    return [lambda: fill(starts, rng, numpy.empty((len(starts), steps, 3)))]


def peak_fits_in_numba(_name: str, _function: str, operands: list[Any]) -> Calls:
    """It adds up the normal equations in one loop, and never stores the Jacobian."""

    @njit
    def cost(p: Any, t: Any, observed: Any) -> float:
        total = 0.0
        for i in range(len(t)):
            u = (t[i] - p[1]) / p[2]
            total += (observed[i] - p[0] * math.exp(-u * u / 2) - p[3] - p[4] * t[i]) ** 2
        return total

    @njit
    def step_from(p: Any, t: Any, observed: Any, damping: float) -> Any:
        normal, gradient = numpy.zeros((5, 5)), numpy.zeros(5)
        for i in range(len(t)):
            u = (t[i] - p[1]) / p[2]
            bell = math.exp(-u * u / 2)
            shift = p[0] / p[2] * bell * u
            row = bell, shift, shift * u, 1.0, t[i]
            residual = observed[i] - p[0] * bell - p[3] - p[4] * t[i]
            for j in range(5):
                gradient[j] += row[j] * residual
                for k in range(j + 1):
                    normal[j, k] += row[j] * row[k]
        for j in range(5):
            normal[j, j] *= 1 + damping
            for k in range(j):
                normal[k, j] = normal[j, k]
        return numpy.linalg.solve(normal, gradient)

    @njit
    def fit(guess: Any, t: Any, spectra: Any) -> Any:
        fitted = numpy.empty((len(spectra), 5))
        for i, observed in enumerate(spectra):
            p, best, damping = guess, cost(guess, t, observed), 1e-3
            for _ in range(50):
                step = step_from(p, t, observed, damping)
                tried = cost(p + step, t, observed)
                if tried < best:
                    p, best, damping = p + step, tried, damping / 10
                else:
                    damping *= 10
                if numpy.abs(step).max() <= 1e-6:
                    break
            fitted[i] = p
        return fitted

    return [lambda: fit(*operands)]


def moving_average_in_numpy(name: str, _: str, operands: list[Any]) -> Calls:
    """A loop over time, on the series as they lie or on a copy with time first."""
    (x,), weight = operands, example(name, plain_numpy)["WEIGHT"]

    def average(order: Any) -> Any:
        y = x.copy(order)
        for i in range(1, x.shape[1]):
            y[:, i] = weight * y[:, i] + (1 - weight) * y[:, i - 1]
        return y

    return [functools.partial(average, order) for order in "CF"]


def indexing_in_numpy(_name: str, _function: str, operands: list[Any]) -> Calls:
    table, readings = operands
    return [lambda: table[readings]]
