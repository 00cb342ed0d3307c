"""Functions that rearrange elements. They give views unless they say otherwise."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, cast

import numpy

from corewise import _core
from corewise._ndarray import as_array, as_positions, ndarray
from corewise._support import deliver, diagonal_offset

if TYPE_CHECKING:
    from corewise._typing import (
        ArrayLike,
        Axes,
        Casting,
        DTypeLike,
        Integer,
        Order,
        Shape,
    )

__all__ = [
    "append",
    "array_split",
    "atleast_1d",
    "atleast_2d",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "column_stack",
    "concat",
    "concatenate",
    "copyto",
    "diagonal",
    "expand_dims",
    "flip",
    "hstack",
    "matrix_transpose",
    "moveaxis",
    "ndim",
    "pad",
    "permute_dims",
    "ravel",
    "repeat",
    "reshape",
    "roll",
    "shape",
    "size",
    "sliding_window_view",
    "split",
    "squeeze",
    "stack",
    "swapaxes",
    "take",
    "take_along_axis",
    "tile",
    "transpose",
    "unstack",
    "vstack",
]


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The extent of each axis."""
    return as_array(a).shape


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return as_array(a).ndim


def size(a: ArrayLike, axis: Integer | None = None) -> int:
    """The number of elements, in all or along one axis."""
    return as_array(a).size if axis is None else as_array(a).shape[axis]


def reshape(a: ArrayLike, shape: Shape, order: Order = "C", *, copy: bool | None = None) -> ndarray:
    """A view if the strides allow one, else a copy; `copy` insists. One extent may be -1."""
    if order != "C":
        return as_array(a).reshape(shape, order=order, copy=copy)
    return _core.reshape(a, shape, copy)


def ravel(a: ArrayLike, order: Order = "C") -> ndarray:
    """The elements as one contiguous vector, copied only if need be."""
    return as_array(a).ravel(order)


def transpose(a: ArrayLike, axes: Axes = None) -> ndarray:
    """The axes in the given order, by default reversed."""
    return _core.transpose(a, axes)


permute_dims = transpose


def matrix_transpose(x: ArrayLike, /) -> ndarray:
    """The last two axes swapped."""
    return _core.matrix_transpose(x)


def swapaxes(a: ArrayLike, axis1: Integer, axis2: Integer) -> ndarray:
    """Two axes swapped."""
    return _core.swapaxes(a, axis1, axis2)


def moveaxis(a: ArrayLike, source: Shape, destination: Shape) -> ndarray:
    """Some axes in new places, and the others in their old order."""
    return _core.moveaxis(a, source, destination)


def expand_dims(a: ArrayLike, axis: Shape = 0) -> ndarray:
    """With axes of size 1 at those places of the result."""
    return _core.expand_dims(a, axis)


def squeeze(a: ArrayLike, axis: Axes = None) -> ndarray:
    """Without those axes of size 1, by default all of them."""
    return _core.squeeze(a, axis)


def atleast_1d(a: ArrayLike, /) -> ndarray:
    """`a`, with an axis if it has none."""
    return _core.atleast_1d(a)


def atleast_2d(a: ArrayLike, /) -> ndarray:
    """`a`, with a vector or a number as a row."""
    return _core.atleast_2d(a)


def flip(m: ArrayLike, axis: Axes = None) -> ndarray:
    """Reversed along those axes, by default all."""
    return _core.flip(m, axis)


def unstack(x: ArrayLike, /, *, axis: Integer = 0) -> tuple[ndarray, ...]:
    """The slices along an axis."""
    return _core.unstack(x, axis)


def array_split(ary: ArrayLike, indices_or_sections: Shape, axis: int = 0) -> list[ndarray]:
    """The pieces between those indices, or so many pieces of nearly equal size."""
    return list(_core.array_split(ary, indices_or_sections, axis))


def split(ary: ArrayLike, indices_or_sections: Shape, axis: int = 0) -> list[ndarray]:
    """As `array_split`, but a number of pieces must divide the axis."""
    return list(_core.split(ary, indices_or_sections, axis))


def broadcast_to(array: ArrayLike, shape: Shape) -> ndarray:
    """A read-only view of that shape."""
    return _core.broadcast_to(array, shape)


def broadcast_arrays(*arrays: ArrayLike) -> tuple[ndarray, ...]:
    """All in their common shape. Those that had another are read-only."""
    return _core.broadcast_arrays([as_array(x)[...] for x in arrays])


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    """The shape that all of them broadcast to."""
    return functools.reduce(_core.broadcast_shapes, shapes, cast("tuple[int, ...]", ()))


def diagonal(a: ArrayLike, offset: Integer = 0, axis1: Integer = 0, axis2: Integer = 1) -> ndarray:
    """A read-only view in which the two axes give way to a last one, along a diagonal."""
    return _core.diagonal(a, diagonal_offset(offset), axis1, axis2)


def sliding_window_view(x: ArrayLike, window_shape: Shape, axis: Axes = None) -> ndarray:
    """A read-only view of every window of that shape. The window's own axes come last."""
    return _core.sliding_window_view(x, window_shape, axis)


def concat(
    arrays: Sequence[ArrayLike] | ndarray,
    axis: Integer | None = 0,
    out: ndarray | None = None,
    *,
    dtype: DTypeLike = None,
) -> ndarray:
    """A copy of the arrays end to end along an axis, or with None flattened."""
    if dtype is not None:
        if out is not None and out.dtype != dtype:
            raise TypeError(f"concat: takes out or dtype, got {out.dtype} and {numpy.dtype(dtype)}")
        arrays = [_core.astype(array, dtype, "same_kind") for array in arrays]
    return deliver("concat", _core.concat(arrays, axis), out)


concatenate = concat


def stack(
    arrays: Sequence[ArrayLike] | ndarray, axis: Integer = 0, out: ndarray | None = None
) -> ndarray:
    """A copy of arrays of one shape, side by side along a new axis."""
    return deliver("stack", _core.stack(arrays, axis), out)


def hstack(tup: Sequence[ArrayLike] | ndarray) -> ndarray:
    """As `concat` along the second axis, or for vectors the only one."""
    return _core.hstack(tup)


def vstack(tup: Sequence[ArrayLike] | ndarray) -> ndarray:
    """As `concat` along the first axis, with a vector as a row."""
    return _core.vstack(tup)


def column_stack(tup: Sequence[ArrayLike] | ndarray) -> ndarray:
    """As `concat` along the second axis, with a vector as a column."""
    return _core.column_stack(list(tup))


def append(arr: ArrayLike, values: ArrayLike, axis: Integer | None = None) -> ndarray:
    """A copy with `values` at the end of an axis, by default of the flattened array."""
    return _core.append(arr, values, axis)


def repeat(a: ArrayLike, repeats: ArrayLike, axis: Integer | None = None) -> ndarray:
    """A copy with each slice along `axis`, or each element, repeated so often."""
    return _core.repeat(a, repeats, axis)


def tile(A: ArrayLike, reps: Shape) -> ndarray:
    """A copy of the whole array, repeated so often along each axis."""
    return _core.tile(A, reps)


def roll(a: ArrayLike, shift: Shape, axis: Axes = None) -> ndarray:
    """A copy, shifted cyclically along those axes or as a flattened array."""
    return _core.roll(a, shift, axis)


def pad(
    array: ArrayLike,
    pad_width: ArrayLike,
    mode: Literal["constant", "edge", "reflect", "symmetric", "wrap"] = "constant",
    *,
    constant_values: ArrayLike = 0,
) -> ndarray:
    """A copy with a margin. Widths and values are one number, a pair, or a pair for each axis."""
    x = as_array(array)
    if mode != "constant" and as_array(constant_values).any():
        raise ValueError(f"pad: takes constant_values only in mode constant, got mode {mode!r}")
    widths, values = (
        broadcast_to(given, (x.ndim, 2)).tolist() for given in (pad_width, constant_values)
    )
    return _core.pad(
        x, [(*width, *value) for width, value in zip(widths, values, strict=True)], mode
    )


def take(
    a: ArrayLike, indices: ArrayLike, axis: Integer | None = None, out: ndarray | None = None
) -> ndarray:
    """A copy of the slices at those indices along an axis, by default of the flattened array."""
    return deliver("take", _core.take(a, as_positions(indices), axis), out)


def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: Integer | None = -1) -> ndarray:
    """A copy that picks from each lane along `axis` by the same lane of `indices`."""
    if axis is None:
        arr, axis = ravel(arr), 0
    return _core.take_along_axis(arr, indices, axis)


def copyto(dst: ndarray, src: ArrayLike, casting: Casting = "same_kind") -> None:
    """Writes `src`, broadcast and cast, into `dst`. They may overlap."""
    _core.copyto(dst, src, casting)
