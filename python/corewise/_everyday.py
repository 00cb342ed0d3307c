"""Everyday NumPy functions that are short compositions of the others."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from corewise import _core
from corewise._ndarray import ndarray
from corewise._support import deliver

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, Axes

__all__ = [
    "angle",
    "fill_diagonal",
    "fliplr",
    "flipud",
    "inner",
    "iscomplex",
    "iscomplexobj",
    "isfortran",
    "isneginf",
    "isposinf",
    "isreal",
    "isrealobj",
    "isscalar",
    "nan_to_num",
    "ptp",
    "real_if_close",
    "vdot",
]


def isscalar(element: object) -> bool:
    """Whether it is a number or a string, or stands where NumPy gives a scalar."""
    return element._is_scalar if isinstance(element, _core.Array) else numpy.isscalar(element)


def fliplr(m: ArrayLike) -> ndarray:
    """A view with the second axis reversed."""
    return _core.fliplr(m)


def flipud(m: ArrayLike) -> ndarray:
    """A view with the first axis reversed."""
    return _core.flipud(m)


def fill_diagonal(a: ndarray, val: ArrayLike, wrap: bool = False) -> None:
    """Writes the values, over and over, on the main diagonal of a matrix or a cube."""
    _core.fill_diagonal(a, val, wrap)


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


def ptp(
    a: ArrayLike, axis: Axes = None, out: ndarray | None = None, *, keepdims: bool = False
) -> ndarray:
    """The largest element less the smallest."""
    return deliver("ptp", _core.ptp(a, axis, keepdims), out)


def inner(a: ArrayLike, b: ArrayLike, /) -> ndarray:
    """Sums products over the last axis of each."""
    return _core.inner(a, b)


def vdot(a: ArrayLike, b: ArrayLike, /) -> ndarray:
    """The dot product of the flattened arrays, conjugating the first."""
    return _core.vdot(a, b)


def isneginf(x: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Whether each element is minus infinity."""
    return deliver("isneginf", _core.isneginf(x), out)


def isposinf(x: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Whether each element is plus infinity."""
    return deliver("isposinf", _core.isposinf(x), out)


def isreal(x: ArrayLike) -> ndarray:
    """Whether each imaginary part is zero."""
    return _core.isreal(x)


def iscomplex(x: ArrayLike) -> ndarray:
    """Whether each imaginary part is not zero."""
    return _core.iscomplex(x)


def real_if_close(a: ArrayLike, tol: float = 100) -> ndarray:
    """The real parts if all imaginary ones are below `tol`, which from 1 on counts in epsilons."""
    return _core.real_if_close(a, tol)


def iscomplexobj(x: Any) -> bool:
    """Whether its dtype is complex."""
    return x.dtype.kind == "c" if isinstance(x, _core.Array) else numpy.iscomplexobj(x)


def isrealobj(x: Any) -> bool:
    """Whether its dtype is not complex."""
    return not iscomplexobj(x)


def isfortran(a: ndarray) -> bool:
    """Whether it is column-major, and not also row-major."""
    return bool(a.flags.f_contiguous and not a.flags.c_contiguous)
