"""The reductions and scans that leave out NaN."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from corewise import _core
from corewise._ndarray import ndarray
from corewise._statistics import by_method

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


def nansum(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False
) -> ndarray:
    """As `sum`, leaving out NaN."""
    return _core.nansum(a, (axis, dtype, None, keepdims, None, True))


def nanmean(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False
) -> ndarray:
    """As `mean`, leaving out NaN."""
    return _core.nanmean(a, (axis, dtype, None, keepdims, None, True))


def nanmax(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """As `max`, but NaN only if nothing else is there."""
    return _core.nanmax(a, (axis, None, None, keepdims, None, True))


def nanmin(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """As `min`, but NaN only if nothing else is there."""
    return _core.nanmin(a, (axis, None, None, keepdims, None, True))


def nanprod(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False
) -> ndarray:
    """As `prod`, leaving out NaN."""
    return _core.nanprod(a, (axis, dtype, None, keepdims, None, True))


def nancumsum(a: ArrayLike, axis: Integer | None = None, dtype: DTypeLike = None) -> ndarray:
    """As `cumsum`, with NaN as 0."""
    return _core.nancumsum(a, (axis, dtype, None, False))


def nancumprod(a: ArrayLike, axis: Integer | None = None, dtype: DTypeLike = None) -> ndarray:
    """As `cumprod`, with NaN as 1."""
    return _core.nancumprod(a, (axis, dtype, None, False))


def nanvar(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
) -> ndarray:
    """As `var`, leaving out NaN."""
    return _core.nanvar(a, (axis, dtype, None, keepdims, None, True), ddof)


def nanstd(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
) -> ndarray:
    """As `std`, leaving out NaN."""
    return _core.nanstd(a, (axis, dtype, None, keepdims, None, True), ddof)


def nanargmax(a: ArrayLike, axis: Integer | None = None, *, keepdims: bool = False) -> ndarray:
    """As `argmax`, leaving out NaN."""
    return _core.nanargmax(a, axis, keepdims)


def nanargmin(a: ArrayLike, axis: Integer | None = None, *, keepdims: bool = False) -> ndarray:
    """As `argmin`, leaving out NaN."""
    return _core.nanargmin(a, axis, keepdims)


def nanquantile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> ndarray:
    """As `quantile`, leaving out NaN."""
    return by_method("nanquantile", a, q, axis, method, keepdims)


def nanpercentile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> ndarray:
    """As `nanquantile`, with `q` from 0 to 100."""
    return by_method("nanpercentile", a, q, axis, method, keepdims)


def nanmedian(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> ndarray:
    """As `median`, leaving out NaN."""
    return _core.nanmedian(a, axis, keepdims)
