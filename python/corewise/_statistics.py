"""Reductions, over all axes unless they are told otherwise, and scans."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from corewise import _core
from corewise._ndarray import as_array, ndarray
from corewise._support import deliver, written
from corewise._variance import spread

if TYPE_CHECKING:
    from corewise._typing import (
        ArrayLike,
        Axes,
        DTypeLike,
        Integer,
        Number,
    )

__all__ = [
    "all",
    "amax",
    "amin",
    "any",
    "average",
    "corrcoef",
    "count_nonzero",
    "cov",
    "cumprod",
    "cumsum",
    "cumulative_prod",
    "cumulative_sum",
    "diff",
    "max",
    "mean",
    "median",
    "min",
    "percentile",
    "prod",
    "quantile",
    "std",
    "sum",
    "var",
]


def sum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """The sum, taken pairwise. Small integers and bool accumulate in 64 bits."""
    return written(_core.sum(a, (axis, dtype, out, keepdims, initial, where)), out)


def prod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """The product. Small integers and bool accumulate in 64 bits."""
    return written(_core.prod(a, (axis, dtype, out, keepdims, initial, where)), out)


def max(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """The largest element. NaN wins."""
    return written(_core.max(a, (axis, None, out, keepdims, initial, where)), out)


def min(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """The smallest element. NaN wins."""
    return written(_core.min(a, (axis, None, out, keepdims, initial, where)), out)


amax = max
amin = min


def all(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """Whether every element is true."""
    return written(_core.all(a, (axis, None, out, keepdims, None, where)), out)


def any(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """Whether some element is true."""
    return written(_core.any(a, (axis, None, out, keepdims, None, where)), out)


def mean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """The arithmetic mean; of integers, as float64."""
    return written(_core.mean(a, (axis, dtype, out, keepdims, None, where)), out)


def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> ndarray:
    """How many elements are not zero."""
    return _core.count_nonzero(a, (axis, None, None, keepdims, None, True))


def var(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> ndarray:
    """The variance, dividing by the number of elements less `ddof` or `correction`.

    The deviations are from `mean`, if that is given.
    """
    options = (axis, dtype, out, keepdims, None, where)
    return spread("var", a, options, ddof, correction, mean)


def std(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> ndarray:
    """The square root of `var`."""
    options = (axis, dtype, out, keepdims, None, where)
    return spread("std", a, options, ddof, correction, mean)


def median(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> ndarray:
    """The middle element, or the mean of the two. The input is never overwritten."""
    return deliver("median", _core.median(a, axis, keepdims), out)


def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    *,
    method: str = "linear",
    keepdims: bool = False,
    weights: ArrayLike | None = None,
) -> ndarray:
    """For each `q` from 0 to 1, whose axes come first, by any of NumPy's methods."""
    return deliver("quantile", _core.quantile(a, q, axis, keepdims, method, weights), out)


def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    *,
    method: str = "linear",
    keepdims: bool = False,
    weights: ArrayLike | None = None,
) -> ndarray:
    """As `quantile`, with `q` from 0 to 100."""
    return deliver("percentile", _core.percentile(a, q, axis, keepdims, method, weights), out)


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: Integer | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    include_initial: bool = False,
) -> ndarray:
    """The running sum. `include_initial` puts a zero in front."""
    return written(_core.cumulative_sum(x, (axis, dtype, out, include_initial)), out)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: Integer | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    include_initial: bool = False,
) -> ndarray:
    """The running product. `include_initial` puts a one in front."""
    return written(_core.cumulative_prod(x, (axis, dtype, out, include_initial)), out)


def cumsum(
    a: ArrayLike, axis: Integer | None = None, dtype: DTypeLike = None, out: ndarray | None = None
) -> ndarray:
    """The running sum along an axis, by default of the flattened array."""
    return written(_core.cumsum(a, (axis, dtype, out, False)), out)


def cumprod(
    a: ArrayLike, axis: Integer | None = None, dtype: DTypeLike = None, out: ndarray | None = None
) -> ndarray:
    """The running product along an axis, by default of the flattened array."""
    return written(_core.cumprod(a, (axis, dtype, out, False)), out)


def diff(
    a: ArrayLike,
    n: Integer = 1,
    axis: Integer = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> ndarray:
    """Each element less the one before it, `n` times over."""
    return _core.diff(a, n, axis, prepend, append)


def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean. With `returned`, also the sum of the weights."""
    x = as_array(a)
    try:
        result = _core.average(x, axis, weights, keepdims)
    except ValueError as error:
        if str(error).endswith("sum to zero"):
            raise ZeroDivisionError(str(error)) from None
        raise
    if not returned:
        return result
    shares = x if weights is None else as_array(weights)
    total = _core.empty_like(result, None)
    if weights is None:
        total[...] = x.size / (result.size or 1)
    else:
        total[...] = (
            shares.sum(axis, keepdims=keepdims) if shares.shape == x.shape else shares.sum()
        )
    return result, total[()]


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike = None,
) -> ndarray:
    """The covariance of each variable with each. A variable is a row, or else a column."""
    taken = (0 if bias else 1) if ddof is None else ddof
    return _core.cov(m, (y, rowvar, taken, fweights, aweights, dtype))[...]


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike = None
) -> ndarray:
    """Pearson's correlation coefficient of each variable with each."""
    return _core.corrcoef(x, (y, rowvar, 1, None, None, dtype))
