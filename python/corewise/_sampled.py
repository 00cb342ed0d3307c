"""Functions of sampled values: differences, integrals, interpolation, filters and windows."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

from corewise import _core
from corewise._ndarray import ndarray

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, Axes, Integer, Number

__all__ = [
    "bartlett",
    "blackman",
    "convolve",
    "correlate",
    "ediff1d",
    "gradient",
    "hamming",
    "hanning",
    "i0",
    "interp",
    "kaiser",
    "sinc",
    "trapezoid",
    "unwrap",
]


_Overlap = Literal["full", "same", "valid"]
_NUMBERED_MODES: dict[object, str] = {0: "valid", 1: "same", 2: "full"}


def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Any:
    """The derivative along each axis by central differences, given steps or coordinates."""
    slopes = _core.gradient(f, varargs, axis, edge_order)
    return slopes[0] if len(slopes) == 1 else slopes


def trapezoid(
    y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: Integer = -1
) -> ndarray:
    """The integral of the broken line through the samples."""
    return _core.trapezoid(y, x, dx, axis)


def ediff1d(
    ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None
) -> ndarray:
    """`diff` of the flattened array, between the elements of `to_begin` and those of `to_end`."""
    return _core.ediff1d(ary, to_end, to_begin)


def unwrap(
    p: ArrayLike, discont: float | None = None, axis: Integer = -1, *, period: float = math.tau
) -> ndarray:
    """Adds whole periods, so that no neighbours differ by more than half of one."""
    return _core.unwrap(p, discont, axis, period)


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: Number | None = None,
    right: Number | None = None,
    period: float | None = None,
) -> ndarray:
    """The broken line through the points (xp, fp) at `x`. Without a period, `xp` must increase."""
    return _core.interp(x, xp, fp, left, right, period)


def convolve(a: ArrayLike, v: ArrayLike, mode: _Overlap = "full") -> ndarray:
    """Element k is the sum of `a[i] * v[k - i]`."""
    return _core.convolve(a, v, _NUMBERED_MODES.get(mode, mode))


def correlate(a: ArrayLike, v: ArrayLike, mode: _Overlap = "valid") -> ndarray:
    """Element k is the sum of `a[i + k] * conj(v[i])`."""
    return _core.correlate(a, v, _NUMBERED_MODES.get(mode, mode))


def sinc(x: ArrayLike) -> ndarray:
    """sin(pi x) / (pi x), and 1 at 0."""
    return _core.sinc(x)


def i0(x: ArrayLike) -> ndarray:
    """The modified Bessel function of the first kind and order 0."""
    return _core.i0(x)


def bartlett(M: Integer) -> ndarray:
    """The triangular window of M points."""
    return _core.bartlett(None, int(M))


def blackman(M: Integer) -> ndarray:
    """Blackman's window of M points."""
    return _core.blackman(None, int(M))


def hamming(M: Integer) -> ndarray:
    """Hamming's window of M points."""
    return _core.hamming(None, int(M))


def hanning(M: Integer) -> ndarray:
    """Hann's window of M points."""
    return _core.hanning(None, int(M))


def kaiser(M: Integer, beta: float) -> ndarray:
    """Kaiser's window of M points. A larger `beta` makes it narrower."""
    return _core.kaiser(None, int(M), beta)
