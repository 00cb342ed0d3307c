"""Everyday NumPy functions that are short compositions of the others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy

from corewise import _core
from corewise._ndarray import ndarray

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
    return _core.logspace(None, start, stop, num, dtype, endpoint, base)


def fliplr(m: ArrayLike) -> ndarray:
    """A view with the second axis reversed."""
    return _core.fliplr(m)


def flipud(m: ArrayLike) -> ndarray:
    """A view with the first axis reversed."""
    return _core.flipud(m)


def ix_(*args: ArrayLike) -> tuple[ndarray, ...]:
    """Vectors of positions or of bool, shaped so that together they index a block."""
    return _core.ix_(args)


def unravel_index(indices: ArrayLike, shape: Sequence[int] | int) -> tuple[ndarray, ...]:
    """For each axis, the positions that places in the row-major order of `shape` stand for."""
    return _core.unravel_index(indices, shape)


def fill_diagonal(a: ndarray, val: ArrayLike) -> None:
    """Writes the values, over and over, on the main diagonal of a matrix or a cube."""
    _core.fill_diagonal(a, val)


def angle(z: ArrayLike, deg: bool = False) -> ndarray:
    """The argument of each complex number, in radians or degrees."""
    return _core.angle(z, deg)


def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> ndarray:
    """With NaN as `nan`, and by default the infinities as the largest finite numbers."""
    return _core.nan_to_num(x, copy, nan, posinf, neginf)


def ptp(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> ndarray:
    """The largest element less the smallest."""
    return _core.ptp(a, axis, keepdims)


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> ndarray:
    """How often each of 0, 1, 2 and so on occurs in a vector, or the sum of its weights."""
    return _core.bincount(x, weights, minlength)


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: Number | None = None,
    right: Number | None = None,
) -> ndarray:
    """The broken line through the points (xp, fp) at `x`. `xp` must increase."""
    return _core.interp(x, xp, fp, left, right)


def inner(a: ArrayLike, b: ArrayLike, /) -> ndarray:
    """Sums products over the last axis of each."""
    return _core.inner(a, b)


def vdot(a: ArrayLike, b: ArrayLike, /) -> ndarray:
    """The dot product of the flattened arrays, conjugating the first."""
    return _core.vdot(a, b)
