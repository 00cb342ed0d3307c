"""The reductions and scans that leave out NaN."""

from __future__ import annotations

from typing import TYPE_CHECKING

from corewise import _core
from corewise._ndarray import ndarray
from corewise._support import deliver, written
from corewise._variance import spread

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, Axes, DTypeLike, Integer, Number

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
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    *,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """As `sum`, leaving out NaN."""
    return written(_core.nansum(a, (axis, dtype, out, keepdims, initial, where)), out)


def nanprod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    *,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """As `prod`, leaving out NaN."""
    return written(_core.nanprod(a, (axis, dtype, out, keepdims, initial, where)), out)


def nanmean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    *,
    keepdims: bool = False,
    where: ArrayLike = True,
) -> ndarray:
    """As `mean`, leaving out NaN."""
    return written(_core.nanmean(a, (axis, dtype, out, keepdims, None, where)), out)


def nanmax(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    *,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """As `max`, but NaN only if nothing else is there."""
    return written(_core.nanmax(a, (axis, None, out, keepdims, initial, where)), out)


def nanmin(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    *,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """As `min`, but NaN only if nothing else is there."""
    return written(_core.nanmin(a, (axis, None, out, keepdims, initial, where)), out)


def nancumsum(
    a: ArrayLike, axis: Integer | None = None, dtype: DTypeLike = None, out: ndarray | None = None
) -> ndarray:
    """As `cumsum`, with NaN as 0."""
    return written(_core.nancumsum(a, (axis, dtype, out, False)), out)


def nancumprod(
    a: ArrayLike, axis: Integer | None = None, dtype: DTypeLike = None, out: ndarray | None = None
) -> ndarray:
    """As `cumprod`, with NaN as 1."""
    return written(_core.nancumprod(a, (axis, dtype, out, False)), out)


def nanvar(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> ndarray:
    """As `var`, leaving out NaN."""
    options = (axis, dtype, out, keepdims, None, where)
    return spread("nanvar", a, options, ddof, correction, mean)


def nanstd(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> ndarray:
    """As `std`, leaving out NaN."""
    options = (axis, dtype, out, keepdims, None, where)
    return spread("nanstd", a, options, ddof, correction, mean)


def nanargmax(
    a: ArrayLike, axis: Integer | None = None, out: ndarray | None = None, *, keepdims: bool = False
) -> ndarray:
    """As `argmax`, leaving out NaN."""
    return deliver("nanargmax", _core.nanargmax(a, axis, keepdims), out)


def nanargmin(
    a: ArrayLike, axis: Integer | None = None, out: ndarray | None = None, *, keepdims: bool = False
) -> ndarray:
    """As `argmin`, leaving out NaN."""
    return deliver("nanargmin", _core.nanargmin(a, axis, keepdims), out)


def nanquantile(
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
    """As `quantile`, leaving out NaN."""
    return deliver("nanquantile", _core.nanquantile(a, q, axis, keepdims, method, weights), out)


def nanpercentile(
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
    """As `nanquantile`, with `q` from 0 to 100."""
    return deliver("nanpercentile", _core.nanpercentile(a, q, axis, keepdims, method, weights), out)


def nanmedian(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    *,
    keepdims: bool = False,
) -> ndarray:
    """As `median`, leaving out NaN."""
    return deliver("nanmedian", _core.nanmedian(a, axis, keepdims), out)
