"""Everyday NumPy functions that are a few lines over the others, and so exist only in Python."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy

from corewise import _core
from corewise._creation import linspace, zeros
from corewise._dtypes import finfo
from corewise._manipulation import broadcast_to, flip, ravel
from corewise._math import dot, tensordot
from corewise._ndarray import as_array, ndarray
from corewise._searching import searchsorted, where
from corewise._ufuncs import _named

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, Axes, DTypeLike, Integer, Number

__all__ = [
    "angle",
    "bincount",
    "fill_diagonal",
    "fliplr",
    "flipud",
    "inner",
    "interp",
    "isscalar",
    "ix_",
    "logspace",
    "nan_to_num",
    "ptp",
    "unravel_index",
    "vdot",
]


def _apply(ufunc: str, *operands: ArrayLike) -> ndarray:
    result: ndarray = _named[ufunc](*operands)
    return result


def isscalar(element: object) -> bool:
    """Whether it is a number or a string, or stands where NumPy gives a scalar."""
    return element._is_scalar if isinstance(element, _core.Array) else numpy.isscalar(element)


def logspace(
    start: Number,
    stop: Number,
    num: Integer = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike = None,
) -> ndarray:
    """`base` to the power of each value of `linspace`."""
    powers = _apply("pow", base, linspace(start, stop, num, endpoint))
    return powers if dtype is None else powers.astype(dtype)


def fliplr(m: ArrayLike) -> ndarray:
    """A view with the second axis reversed."""
    return flip(m, 1)


def flipud(m: ArrayLike) -> ndarray:
    """A view with the first axis reversed."""
    return flip(m, 0)


def ix_(*args: ArrayLike) -> tuple[ndarray, ...]:
    """Vectors of positions or of bool, shaped so that together they index a block."""
    grids = []
    for axis, vector in enumerate(map(as_array, args)):
        if vector.ndim != 1:
            raise ValueError(f"ix_: wants vectors, got shape {vector.shape}")
        as_mask = vector.dtype == bool or vector.size == 0
        positions = _core.flatnonzero(vector) if as_mask else vector
        grids.append(positions[(*[None] * axis, ..., *[None] * (len(args) - axis - 1))])
    return tuple(grids)


def unravel_index(indices: ArrayLike, shape: Sequence[int] | int) -> tuple[ndarray, ...]:
    """For each axis, the positions that places in the row-major order of `shape` stand for."""
    rest = as_array(indices).astype(int, casting="same_kind")
    extents = _core.broadcast_shapes(shape, ())
    if ((rest < 0) | (rest >= math.prod(extents))).any():
        raise ValueError(f"unravel_index: wants places within shape {shape}, got {rest}")
    positions = []
    for extent in reversed(extents):
        rest, position = divmod(rest, extent)
        positions.append(position)
    return tuple(reversed(positions))


def fill_diagonal(a: ndarray, val: ArrayLike) -> None:
    """Writes the values, over and over, on the main diagonal of a matrix or a cube."""
    if a.ndim < 2 or (a.ndim > 2 and len(set(a.shape)) != 1):
        raise ValueError(f"fill_diagonal: wants a matrix or a cube, got shape {a.shape}")
    places, values = _core.arange(None, 0, min(a.shape), 1, None), ravel(val)
    a[(places,) * a.ndim] = values[places % values.size]


def angle(z: ArrayLike, deg: bool = False) -> ndarray:
    """The argument of each complex number, in radians or degrees."""
    x = as_array(z)
    radians = _apply("atan2", x.imag if x.dtype.kind == "c" else 0, x.real)
    return _apply("rad2deg", radians) if deg else radians


def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> ndarray:
    """With NaN as `nan`, and by default the infinities as the largest finite numbers."""
    result = as_array(x)
    result = result.copy("K") if copy or result._is_scalar else result
    parts = {"f": [result], "c": [result.real, result.imag]}.get(result.dtype.kind, [])
    for part in parts:
        masks = part != part, part == numpy.inf, part == -numpy.inf
        part[masks[0]] = nan
        part[masks[1]] = finfo(part).max if posinf is None else posinf
        part[masks[2]] = finfo(part).min if neginf is None else neginf
    return result


def ptp(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> ndarray:
    """The largest element less the smallest."""
    x = as_array(a)
    return x.max(axis, keepdims=keepdims) - x.min(axis, keepdims=keepdims)


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> ndarray:
    """How often each of 0, 1, 2 and so on occurs in a vector, or the sum of its weights."""
    bins = as_array(x)
    bins = bins.astype(int, casting="same_kind" if bins.size else "unsafe", copy=False)
    if bins.ndim != 1 or bins.min(initial=minlength) < 0:
        raise ValueError(
            f"bincount: wants a vector and a minlength, none below 0, got {bins} and {minlength}"
        )
    if weights is not None and as_array(weights).shape not in ((), bins.shape):
        raise ValueError(
            f"bincount: weights needs shape {bins.shape}, got {as_array(weights).shape}"
        )
    counts = zeros(
        max(int(bins.max(initial=-1)) + 1, minlength),
        int if weights is None else float,
        device=bins.device,
    )
    _named["add"].at(
        counts,
        bins,
        1
        if weights is None
        else broadcast_to(weights, bins.shape).astype(float, casting="same_kind"),
    )
    return counts


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: Number | None = None,
    right: Number | None = None,
) -> ndarray:
    """The broken line through the points (xp, fp) at `x`. `xp` must increase."""
    at, knots, values = as_array(x).astype(float), as_array(xp).astype(float), as_array(fp)
    values = values.astype(_core.result_type([values, knots]))
    if knots.ndim != 1 or knots.size == 0 or knots.shape != values.shape:
        raise ValueError(
            f"interp: wants two vectors of one length, got {knots.shape} and {values.shape}"
        )
    if knots.size == 1:
        line = broadcast_to(values[0], at.shape)
    elif values.dtype.kind == "c":
        line = zeros(at.shape, values.dtype, device=at.device)
        line.real, line.imag = (_on_segments(at, knots, y) for y in (values.real, values.imag))
    else:
        line = _on_segments(at, knots, values)
    line = where(at < knots[0], values[0] if left is None else left, line)
    return where(at > knots[-1], values[-1] if right is None else right, line)[()]


def _on_segments(at: ndarray, knots: ndarray, values: ndarray) -> ndarray:
    low = searchsorted(knots[1:], at, "right")
    high = (low + 1).clip(max=knots.size - 1)
    x0, x1, y0, y1 = knots[low], knots[high], values[low], values[high]
    slope = (y1 - y0) / (x1 - x0)
    line = where(at == x0, y0, slope * (at - x0) + y0)
    is_finite = _named["isfinite"]
    if not line._is_traced and is_finite(line).all() and is_finite(knots[-1] - knots[0]):
        return line
    # An infinity at one end gives NaN when the line is drawn from there, but not from the other.
    line = where(line == line, line, slope * (at - x1) + y1)
    line = where((line != line) & (y0 == y1), y0, line)
    # Between finite points only a difference or the slope can have overflowed.
    share = (at / 2 - x0 / 2) / (x1 / 2 - x0 / 2)
    weighted = y0 * (1 - share) + y1 * share
    has_overflowed = ~is_finite(line) | (~is_finite(x1 - x0) & is_finite(x0) & is_finite(x1))
    line = where(has_overflowed & is_finite(weighted), weighted, line)
    return where(at != at, at, where(at == x0, y0, line))


def inner(a: ArrayLike, b: ArrayLike, /) -> ndarray:
    """Sums products over the last axis of each."""
    x, y = as_array(a), as_array(b)
    return tensordot(x, y, (-1, -1)) if x.ndim and y.ndim else dot(x, y)


def vdot(a: ArrayLike, b: ArrayLike, /) -> ndarray:
    """The dot product of the flattened arrays, conjugating the first."""
    return _apply("vecdot", ravel(a), ravel(b))
