"""Functions that build a larger array out of copies."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy

from corewise import _core
from corewise._errors import NotNumeric
from corewise._ndarray import as_array, ndarray
from corewise._support import deliver

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, Axes, Casting, DTypeLike, Integer, Shape

__all__ = [
    "append",
    "block",
    "column_stack",
    "concat",
    "concatenate",
    "dstack",
    "hstack",
    "pad",
    "repeat",
    "resize",
    "roll",
    "row_stack",
    "stack",
    "tile",
    "vstack",
]


def _joined(
    function: str,
    join: Callable[[Any], ndarray],
    arrays: Any,
    out: ndarray | None,
    dtype: DTypeLike,
    casting: Casting,
) -> ndarray:
    if out is None and dtype is None and casting == "same_kind":
        return join(arrays)
    if out is not None and dtype is not None and out.dtype != dtype:
        raise TypeError(f"{function}: takes out or dtype, got {out.dtype} and {numpy.dtype(dtype)}")
    parts = [as_array(part) for part in arrays]
    if dtype is None:
        dtype = _core.result_type(parts) if out is None else out.dtype
    return deliver(function, join([_core.astype(part, dtype, casting) for part in parts]), out)


def concat(
    arrays: Sequence[ArrayLike] | ndarray,
    axis: Integer | None = 0,
    out: ndarray | None = None,
    *,
    dtype: DTypeLike = None,
    casting: Casting = "same_kind",
) -> ndarray:
    """A copy of the arrays end to end along an axis, or with None flattened."""
    return _joined("concat", lambda parts: _core.concat(parts, axis), arrays, out, dtype, casting)


concatenate = concat


def stack(
    arrays: Sequence[ArrayLike] | ndarray,
    axis: Integer = 0,
    out: ndarray | None = None,
    *,
    dtype: DTypeLike = None,
    casting: Casting = "same_kind",
) -> ndarray:
    """A copy of arrays of one shape, side by side along a new axis."""
    if out is not None and dtype is not None:
        raise TypeError("stack: takes out or dtype, got both")
    return _joined("stack", lambda parts: _core.stack(parts, axis), arrays, out, dtype, casting)


def hstack(
    tup: Sequence[ArrayLike] | ndarray, *, dtype: DTypeLike = None, casting: Casting = "same_kind"
) -> ndarray:
    """As `concat` along the second axis, or for vectors the only one."""
    return _joined("hstack", _core.hstack, tup, None, dtype, casting)


def vstack(
    tup: Sequence[ArrayLike] | ndarray, *, dtype: DTypeLike = None, casting: Casting = "same_kind"
) -> ndarray:
    """As `concat` along the first axis, with a vector as a row."""
    return _joined("vstack", _core.vstack, tup, None, dtype, casting)


row_stack = vstack


def dstack(tup: Sequence[ArrayLike] | ndarray) -> ndarray:
    """As `concat` along the third axis, after `atleast_3d`."""
    return _core.dstack(tup)


def column_stack(tup: Sequence[ArrayLike] | ndarray) -> ndarray:
    """As `concat` along the second axis, with a vector as a column."""
    return _core.column_stack(list(tup))


def block(arrays: Any) -> ndarray:
    """Joins the innermost lists along the last axis, those around them along the one before."""
    return _core.block(arrays)


def append(arr: ArrayLike, values: ArrayLike, axis: Integer | None = None) -> ndarray:
    """A copy with `values` at the end of an axis, by default of the flattened array."""
    return _core.append(arr, values, axis)


def repeat(a: ArrayLike, repeats: ArrayLike, axis: Integer | None = None) -> ndarray:
    """A copy with each slice along `axis`, or each element, repeated so often."""
    return _core.repeat(a, repeats, axis)


def tile(A: ArrayLike, reps: Shape) -> ndarray:
    """A copy of the whole array, repeated so often along each axis."""
    return _core.tile(A, reps)


def resize(a: ArrayLike, new_shape: Shape) -> ndarray:
    """The elements, over and over, in that shape."""
    return _core.resize(a, new_shape)


def roll(a: ArrayLike, shift: Any, axis: Axes = None) -> ndarray:
    """A copy, shifted cyclically along those axes or as a flattened array."""
    x = as_array(a)
    if getattr(shift, "_is_traced", False) and shift.ndim == 0 and not isinstance(axis, Sequence):
        extent = x.size if axis is None else x.swapaxes(0, axis).shape[0]
        places = _core.arange(x.device, 0, extent, 1, int) - shift
        return _core.take(x, places, axis, "wrap").reshape(x.shape)
    if type(shift) is int and shift.bit_length() > 62:
        shift %= max(x.size, 1)
    return _core.roll(x, shift, axis)


_PAD_KEYWORDS = {
    "constant": "constant_values",
    "linear_ramp": "end_values",
    **dict.fromkeys(("maximum", "mean", "median", "minimum"), "stat_length"),
    **dict.fromkeys(("reflect", "symmetric"), "reflect_type"),
}


def _pairs(given: Any, ndim: int) -> list[list[Any]]:
    """From one number, a pair, or a pair for each axis."""
    if given is None or type(given) in (int, float):
        return [[given, given]] * ndim
    values = as_array(given).tolist() if isinstance(given, _core.Array) else given
    return cast("list[list[Any]]", numpy.broadcast_to(values, (ndim, 2)).tolist())


def pad(
    array: ArrayLike,
    pad_width: Any,
    mode: str | Callable[..., object] = "constant",
    *,
    constant_values: ArrayLike = 0,
    **kwargs: Any,
) -> ndarray:
    """A copy with a margin. Widths and values are one number, a pair, or a pair for each axis.

    The modes and their keywords `end_values`, `stat_length` and `reflect_type` are NumPy's.
    """
    x = as_array(array)
    if isinstance(pad_width, dict):
        by_axis = {axis % x.ndim: _pairs(width, 1)[0] for axis, width in pad_width.items()}
        pad_width = [by_axis.get(axis, (0, 0)) for axis in range(x.ndim)]
    if callable(mode):
        raise NotNumeric("pad: only NumPy calls a function for each line")
    if mode != "constant" and as_array(constant_values).any():
        kwargs["constant_values"] = constant_values
    if unknown := kwargs.keys() - {_PAD_KEYWORDS.get(mode)}:
        raise ValueError(f"pad: unsupported keyword arguments for mode {mode!r}, got {unknown}")
    if kwargs.get("reflect_type") == "odd":
        mode = f"odd {mode}"
    values = kwargs.get("end_values", constant_values)
    lengths = kwargs.get("stat_length")
    settings = (_pairs(given, x.ndim) for given in (pad_width, values, lengths))
    return _core.pad(x, [(*a, *b, *c) for a, b, c in zip(*settings, strict=True)], mode)
