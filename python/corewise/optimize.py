"""Solvers for stacks of small problems, with SciPy's names and arguments.

The function is written for one item, and traced, so its Jacobian is exact. Leading axes of the
start and the data broadcast, and each item stops on its own. One that fails says so in `success`
and `status`, and raises nothing. Results are differentiable, and a body may call the solvers.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy

from corewise import _core
from corewise._creation import asarray
from corewise._functions import _check_callable
from corewise._mistakes import keeping_advice
from corewise._trees import flatten

if TYPE_CHECKING:
    from corewise._ndarray import ndarray
    from corewise._typing import ArrayLike

__all__ = ["CurveFitResult", "OptimizeResult", "curve_fit", "least_squares", "root"]

_Result = TypeVar("_Result")
_LOSSES = "linear", "soft_l1", "huber", "cauchy", "arctan"
_UNBOUNDED = -math.inf, math.inf


class OptimizeResult(dict[str, Any]):
    """A dict whose entries are also attributes. Each has the stack's axes first.

    All solvers give `x`, `cost`, `success`, `status`, `nfev` and the count of steps `nit`.
    """

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class _Fitted(NamedTuple):
    popt: ndarray
    pcov: ndarray


class CurveFitResult(_Fitted):
    """The pair `(popt, pcov)`, which also has the attributes of an `OptimizeResult`."""


def _result_of(fields: dict[str, Any]) -> OptimizeResult:
    return OptimizeResult(fields, njev=fields["nfev"], nit=fields["nfev"] - 1)


def _device_among(*values: Any) -> _core.Device:
    ours = (x for x in flatten(values)[0] if isinstance(x, _core.Array) and not x._is_traced)
    return next((x.device for x in ours), _core.Device())


def _placed(value: Any, device: _core.Device) -> ndarray:
    return asarray(value, device=None if isinstance(value, _core.Array) else device)


def _one_of(name: str, keyword: str, given: Any, choices: Sequence[Any]) -> int:
    if given not in choices:
        raise ValueError(f"{name}: {keyword} must be one of {tuple(choices)}, got {given!r}")
    return choices.index(given)


def _as_scipy_or_on_stacks(
    solve: Callable[[Sequence[int]], _Result], arrays: Sequence[ndarray], start: ndarray
) -> _Result:
    """A call that SciPy takes means what it does there. In any other, items of data are vectors."""
    whole, vectors = [x.ndim for x in arrays], [min(x.ndim, 1) for x in arrays]
    if start.ndim > 1 or whole == vectors:
        return solve(vectors)
    try:
        return solve(whole)
    except (ValueError, TypeError, IndexError):
        pass  # If the fault lies in the function, it shows again.
    return solve(vectors)


def _solve(
    solver: Callable[..., dict[str, Any]],
    fun: Callable[..., Any],
    x0: ArrayLike,
    args: Sequence[Any],
    core_ndims: Sequence[int] | None,
    options: dict[str, Any],
) -> OptimizeResult:
    """Arrays among `args` are data, and anything else reaches the function as it is."""
    device = _device_among(args, x0)
    places = [i for i, x in enumerate(args) if isinstance(x, _core.Array | numpy.ndarray)]
    arrays, start = [_placed(args[i], device) for i in places], _placed(x0, device)

    def traced(x: ndarray, cores: Sequence[ndarray]) -> Any:
        given = dict(zip(places, cores, strict=True))
        with keeping_advice():
            return fun(x, *(given.get(i, arg) for i, arg in enumerate(args)))

    def solve(ranks: Sequence[int]) -> OptimizeResult:
        data = list(zip(arrays, ranks, strict=True))
        return _result_of(_core.call_on(device, solver, (traced, start, data, options), {}))

    if core_ndims is None:
        return _as_scipy_or_on_stacks(solve, arrays, start)
    if len(core_ndims) != len(args):
        raise ValueError(
            f"{solver.__name__}: core_ndims needs an entry for each of the {len(args)} args, got"
            f" {len(core_ndims)}"
        )
    return solve([core_ndims[i] for i in places])


def _solver_options(
    name: str,
    bounds: Any,
    method: str | None,
    ftol: float | None = 1e-8,
    xtol: float | None = 1e-8,
    gtol: float | None = 1e-8,
    x_scale: Any = None,
    loss: str = "linear",
    f_scale: float = 1.0,
    max_nfev: int | None = None,
) -> dict[str, Any]:
    _one_of(name, "method", method or "trf", ("trf", "dogbox", "lm"))
    pair = (bounds.lb, bounds.ub) if hasattr(bounds, "lb") else tuple(bounds)
    if len(pair) != 2:
        raise ValueError(f"{name}: bounds wants a pair (lower, upper), got {len(pair)} entries")
    is_plain = not any(isinstance(x, _core.Array) for x in flatten(pair)[0])
    if is_plain and numpy.any(numpy.greater(*pair)):
        raise ValueError(f"{name}: each lower bound must be at most its upper one, got {pair}")
    return {
        "lower": pair[0],
        "upper": pair[1],
        "ftol": ftol or 0.0,
        "xtol": xtol or 0.0,
        "gtol": gtol or 0.0,
        "x_scale": None if isinstance(x_scale, str) and x_scale == "jac" else x_scale,
        "loss": _one_of(name, "loss", loss, _LOSSES),
        "f_scale": f_scale,
        "max_nfev": max_nfev,
    }


def least_squares(
    fun: Callable[..., Any],
    x0: ArrayLike,
    jac: Any = None,
    bounds: Any = _UNBOUNDED,
    method: str = "trf",
    ftol: float | None = 1e-8,
    xtol: float | None = 1e-8,
    gtol: float | None = 1e-8,
    x_scale: Any = None,
    loss: str = "linear",
    f_scale: float = 1.0,
    *,
    max_nfev: int | None = None,
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    core_ndims: Sequence[int] | None = None,
) -> OptimizeResult:
    """The `x` within `bounds` that minimises the sum of the squares of `fun(x, *args, **kwargs)`.

    The unknowns lie along the last axis of `x0`. One item of each array in `args` is its last axis
    too, unless `core_ndims` gives other numbers of axes, or SciPy would take the call as it is.
    Every `method` is Levenberg and Marquardt's, and `jac` is not needed. The result also has `fun`,
    `jac`, `grad`, `optimality` and `active_mask`.
    """
    name = "least_squares"
    _check_callable(name, fun)
    options = _solver_options(
        name, bounds, method, ftol, xtol, gtol, x_scale, loss, f_scale, max_nfev
    )
    function = lambda *given: fun(*given, **(kwargs or {}))  # noqa: E731
    return _solve(_core.least_squares, function, x0, tuple(args), core_ndims, options)


def _count_parameters(f: Callable[..., Any]) -> int:
    listed = inspect.signature(f).parameters.values()
    count = sum(x.kind in (x.POSITIONAL_ONLY, x.POSITIONAL_OR_KEYWORD) for x in listed) - 1
    if count < 1:
        raise ValueError("curve_fit: cannot tell how many parameters the model has; give p0")
    return count


def _feasible_start(count: int, lower: Any, upper: Any) -> Any:
    """SciPy's: the middle of two bounds, 1 past a single one, and otherwise 1."""
    low, high = (numpy.broadcast_to(numpy.asarray(x, float), count) for x in (lower, upper))
    has_low, has_high = numpy.isfinite(low), numpy.isfinite(high)
    low, high = numpy.where(has_low, low, 0), numpy.where(has_high, high, 0)
    return numpy.select(
        [has_low & has_high, has_low, has_high], [(low + high) / 2, low + 1, high - 1], 1
    )


def curve_fit(
    f: Callable[..., Any],
    xdata: ArrayLike,
    ydata: ArrayLike,
    p0: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    absolute_sigma: bool = False,
    check_finite: bool | None = None,
    bounds: Any = _UNBOUNDED,
    method: str | None = None,
    jac: Any = None,
    *,
    full_output: bool = False,
    nan_policy: str | None = None,
    **options: Any,
) -> Any:
    """`(popt, pcov)`: the parameters that bring `f(xdata, *popt)` nearest the last axis of `ydata`.

    The pair also has `success`, `cost`, `status`, `nfev` and `nit`. `sigma` has standard deviations
    that broadcast with `ydata`; if it is square and has another shape, covariances. All items share
    `xdata` if the model takes it whole. An item that is not finite fails, unless `nan_policy` is
    "omit". `options` are those of `least_squares`, and `maxfev`.
    """
    name = "curve_fit"
    _check_callable(name, f)
    if "maxfev" in options:
        options["max_nfev"] = options.pop("maxfev") or None
    for unknown in options.keys() - inspect.signature(_solver_options).parameters.keys():
        raise TypeError(f"{name}: got an unexpected keyword argument '{unknown}'")
    settings = _solver_options(name, bounds, method, **options)
    if p0 is None:
        p0 = _feasible_start(_count_parameters(f), settings["lower"], settings["upper"])
    device = _device_among(ydata, xdata, p0)
    x, y, start = (_placed(given, device) for given in (xdata, ydata, p0))
    spread = None if sigma is None else _placed(sigma, device)
    is_matrix = spread is not None and y.shape != spread.shape == 2 * y.shape[-1:]
    settings |= {
        "sigma": None if is_matrix else spread,
        "covariance": spread if is_matrix else None,
        "absolute_sigma": absolute_sigma,
        "omit_nan": _one_of(name, "nan_policy", nan_policy, (None, "omit")) == 1,
        "with_residuals": full_output,
    }

    def traced(points: ndarray, p: ndarray) -> Any:
        with keeping_advice():
            return f(points, *p)

    def solve(ranks: Sequence[int]) -> OptimizeResult:
        given = traced, (x, ranks[0]), y, start, settings
        return _result_of(_core.call_on(device, _core.curve_fit, given, {}))

    found = _as_scipy_or_on_stacks(solve, [x], start[(0,) * (start.ndim - 1)])
    if full_output:
        info = OptimizeResult(found, fvec=found.fun)
        return found.x, found.pcov, info, "Each item has its own status.", found.status
    pair = CurveFitResult(found.x, found.pop("pcov"))
    vars(pair).update(found)
    return pair


def root(
    fun: Callable[..., Any],
    x0: ArrayLike,
    args: Any = (),
    method: str = "hybr",
    jac: Any = None,
    tol: float | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    core_ndims: Sequence[int] | None = None,
) -> OptimizeResult:
    """The `x` at which `fun(x, *args)` is zero, for as many equations as unknowns.

    Stacks are as for `least_squares`. Both of the methods "hybr" and "lm" are Powell's dogleg.
    `options` may hold `xtol` and `maxfev`. The result also has `fun`.
    """
    _check_callable("root", fun)
    _one_of("root", "method", method, ("hybr", "lm"))
    settings = {"xtol": 1.49012e-8 if tol is None else tol, "maxfev": None}
    for key, value in (options or {}).items():
        _one_of("root", "an option", key, tuple(settings))
        settings[key] = value or settings[key]
    # With jac=True, SciPy's function returns its Jacobian too.
    function = (lambda *given: fun(*given)[0]) if jac is True else fun
    data = args if isinstance(args, tuple) else (args,)
    return _solve(_core.root, function, x0, data, core_ndims, settings)
