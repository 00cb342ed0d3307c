"""NumPy, with Corewise's gufuncs and loops as Python's own loops, and its derivatives as
differences: slow, and plainly right.

Benchmarks and tests run a program's source on it, to learn what the results must be.
"""

import math
import types
from collections.abc import Callable
from typing import Any

import numpy


def _solve_triangular(a: Any, b: Any, lower: bool = False) -> Any:
    return numpy.linalg.solve(numpy.tril(a) if lower else numpy.triu(a), b)


def _expm(a: Any) -> Any:
    """By Taylor's series, on a small part of each matrix."""
    halvings = int(numpy.linalg.norm(a, 1, (-2, -1)).max()).bit_length()
    term = total = numpy.eye(a.shape[-1])
    for k in range(1, 20):
        term = term @ a / (k * 2**halvings)
        total = total + term
    return numpy.linalg.matrix_power(total, 2**halvings)


linalg = types.SimpleNamespace(**vars(numpy.linalg), solve_triangular=_solve_triangular, expm=_expm)
special = types.SimpleNamespace(erf=numpy.vectorize(math.erf), gammaln=numpy.vectorize(math.lgamma))


def __getattr__(name: str) -> Any:
    return getattr(numpy, name)


def _leafwise(function: Callable[..., Any], *trees: Any) -> Any:
    first = trees[0]
    if isinstance(first, dict):
        return {key: _leafwise(function, *(tree[key] for tree in trees)) for key in first}
    if isinstance(first, tuple | list):
        return type(first)(_leafwise(function, *parts) for parts in zip(*trees, strict=True))
    return None if first is None else function(*trees)


def gufunc(signature: str) -> Callable[[Callable[..., Any]], Any]:
    def decorate(body: Callable[..., Any]) -> Any:
        def call(*operands: Any, **keywords: Any) -> Any:
            stacked = numpy.vectorize(lambda *item: body(*item, **keywords), signature=signature)
            return stacked(*operands)

        return call

    return decorate


def scan(
    f: Callable[..., Any],
    init: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
) -> Any:
    lengths = [] if length is None else [length]
    _leafwise(lambda x: lengths.append(len(x)), xs)
    carry, ys = init, [None] * lengths[0]
    for i in range(len(ys))[:: -1 if reverse else 1]:
        carry, y = f(carry, _leafwise(lambda x, i=i: x[i], xs))
        ys[i] = _leafwise(numpy.array, y)
    return carry, _leafwise(lambda *rows: numpy.stack(rows), *ys)


def fori_loop(lower: int, upper: int, body: Callable[..., Any], state: Any) -> Any:
    state = _leafwise(numpy.array, state)
    for i in range(lower, upper):
        state = body(i, state)
    return state


def while_loop(
    condition: Callable[..., Any], body: Callable[..., Any], state: Any, max_iterations: int
) -> Any:
    state = _leafwise(numpy.array, state)
    for _ in range(max_iterations):
        if not condition(state):
            break
        state = body(state)
    return state


def cond(
    chosen: Any, if_true: Callable[..., Any], if_false: Callable[..., Any], *operands: Any
) -> Any:
    return (if_true if chosen else if_false)(*operands)


def fuse(function: Callable[..., Any]) -> Callable[..., Any]:
    return function


def jacobian(f: Callable[..., Any]) -> Callable[..., Any]:
    """For the first argument, by central differences of the fourth order."""

    def call(tree: Any, *others: Any) -> Any:
        point = _leafwise(lambda x: numpy.array(x, float), tree)

        def slope(x: Any, index: tuple[int, ...]) -> Any:
            center, step, values = x[index], 1e-3, []
            for distance in (-2, -1, 1, 2):
                x[index] = center + distance * step
                values.append(numpy.array(f(point, *others)))
            x[index] = center
            return (values[0] - 8 * values[1] + 8 * values[2] - values[3]) / (12 * step)

        def block(x: Any) -> Any:
            slopes = numpy.stack([slope(x, index) for index in numpy.ndindex(x.shape)], -1)
            return slopes.reshape(slopes.shape[:-1] + x.shape)

        return _leafwise(block, point)

    return call


grad = jacfwd = jacrev = jacobian


def value_and_grad(f: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: (f(*arguments), grad(f)(*arguments))


def hessian(f: Callable[..., Any]) -> Callable[..., Any]:
    return jacobian(jacobian(f))


def _curve_fits(model: Callable[..., Any], points: Any, observed: Any, guess: Any) -> Any:
    import scipy.optimize  # Here, since `./dev gpu` may have no SciPy.

    fits = [scipy.optimize.curve_fit(model, points, y, guess) for y in observed]
    return tuple(map(numpy.array, zip(*fits, strict=True)))


optimize = types.SimpleNamespace(curve_fit=_curve_fits)
