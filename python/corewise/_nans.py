"""The reductions and scans that leave out NaN."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from corewise import _core
from corewise._ndarray import as_array, ndarray
from corewise._searching import where
from corewise._statistics import by_numpy
from corewise._ufuncs import _named

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, Axes, DTypeLike, Integer

__all__ = [
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nanpercentile",
    "nanprod",
    "nanquantile",
    "nanstd",
    "nansum",
    "nanvar",
]


def _replaced(a: ArrayLike, value: float) -> ndarray:
    x = as_array(a)
    return where(x == x, x, value) if x.dtype.kind in "fc" else x


def nansum(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False
) -> ndarray:
    """As `sum`, leaving out NaN."""
    x = as_array(a)
    return x.sum(axis, dtype, keepdims=keepdims, where=x == x)


def nanmean(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False
) -> ndarray:
    """As `mean`, leaving out NaN."""
    x = as_array(a)
    return x.mean(axis, dtype, keepdims=keepdims, where=x == x)


def nanmax(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """As `max`, but NaN only if nothing else is there."""
    return _named["fmax"].reduce(a, axis, keepdims=keepdims)


def nanmin(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """As `min`, but NaN only if nothing else is there."""
    return _named["fmin"].reduce(a, axis, keepdims=keepdims)


def nanprod(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False
) -> ndarray:
    """As `prod`, leaving out NaN."""
    return _replaced(a, 1).prod(axis, dtype, keepdims=keepdims)


def nancumsum(a: ArrayLike, axis: Integer | None = None, dtype: DTypeLike = None) -> ndarray:
    """As `cumsum`, with NaN as 0."""
    return _replaced(a, 0).cumsum(axis, dtype)


def nancumprod(a: ArrayLike, axis: Integer | None = None, dtype: DTypeLike = None) -> ndarray:
    """As `cumprod`, with NaN as 1."""
    return _replaced(a, 1).cumprod(axis, dtype)


def nanvar(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
) -> ndarray:
    """As `var`, leaving out NaN."""
    x = as_array(a)
    return x.var(axis, dtype, None, ddof, keepdims, where=x == x)


def nanstd(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
) -> ndarray:
    """As `std`, leaving out NaN."""
    x = as_array(a)
    return x.std(axis, dtype, None, ddof, keepdims, where=x == x)


def _with_some_number(function: str, a: ArrayLike, axis: Integer | None) -> ndarray:
    x = as_array(a)
    if x.size and (x != x).all(axis).any():
        raise ValueError(f"{function}: wants a number in each slice, got one of nothing but NaN")
    return x


def nanargmax(a: ArrayLike, axis: Integer | None = None, *, keepdims: bool = False) -> ndarray:
    """As `argmax`, leaving out NaN."""
    x = _with_some_number("nanargmax", a, axis)
    return _replaced(x, -math.inf).argmax(axis, keepdims=keepdims)


def nanargmin(a: ArrayLike, axis: Integer | None = None, *, keepdims: bool = False) -> ndarray:
    """As `argmin`, leaving out NaN."""
    x = _with_some_number("nanargmin", a, axis)
    return _replaced(x, math.inf).argmin(axis, keepdims=keepdims)


def nanquantile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> ndarray:
    """As `quantile`, leaving out NaN."""
    if method != "linear":
        return by_numpy("nanquantile", a, q, axis, method=method, keepdims=keepdims)
    return _core.nanquantile(a, q, axis, keepdims)


def nanpercentile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> ndarray:
    """As `nanquantile`, with `q` from 0 to 100."""
    fraction = q / 100 if isinstance(q, int | float) else as_array(q) / 100
    return nanquantile(a, fraction, axis, method=method, keepdims=keepdims)


def nanmedian(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> ndarray:
    """As `median`, leaving out NaN."""
    return _core.nanmedian(a, axis, keepdims)
