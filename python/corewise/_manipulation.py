"""Functions that rearrange elements. They give views unless they say otherwise."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

from numpy.lib.array_utils import normalize_axis_tuple

from corewise import _core
from corewise._errors import NotNumeric
from corewise._ndarray import as_array, ndarray
from corewise._support import as_positions, deliver, diagonal_offset

if TYPE_CHECKING:
    from corewise._typing import (
        ArrayLike,
        Axes,
        Casting,
        IndexMode,
        Integer,
        Order,
        Shape,
    )

__all__ = [
    "array_split",
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "copyto",
    "diagonal",
    "dsplit",
    "expand_dims",
    "flip",
    "hsplit",
    "matrix_transpose",
    "moveaxis",
    "ndim",
    "permute_dims",
    "ravel",
    "reshape",
    "rollaxis",
    "rot90",
    "shape",
    "size",
    "sliding_window_view",
    "split",
    "squeeze",
    "swapaxes",
    "take",
    "take_along_axis",
    "transpose",
    "unstack",
    "vsplit",
]


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The extent of each axis."""
    return as_array(a).shape


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return as_array(a).ndim


def size(a: ArrayLike, axis: Axes = None) -> int:
    """The number of elements, in all or along some axes."""
    x = as_array(a)
    if axis is None:
        return x.size
    return math.prod(x.shape[i] for i in normalize_axis_tuple(cast("Any", axis), x.ndim))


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


def _one_or_each(function: Callable[..., ndarray], arrays: Sequence[ArrayLike]) -> Any:
    return function(arrays[0]) if len(arrays) == 1 else tuple(map(function, arrays))


def atleast_1d(a: ArrayLike, /, *more: ArrayLike) -> Any:
    """`a`, with an axis if it has none. Several arrays give a tuple."""
    return _one_or_each(_core.atleast_1d, (a, *more))


def atleast_2d(a: ArrayLike, /, *more: ArrayLike) -> Any:
    """`a`, with a vector or a number as a row. Several arrays give a tuple."""
    return _one_or_each(_core.atleast_2d, (a, *more))


def atleast_3d(a: ArrayLike, /, *more: ArrayLike) -> Any:
    """As `atleast_2d`, with a last axis of size 1 if that gives only two."""
    return _one_or_each(_core.atleast_3d, (a, *more))


def rollaxis(a: ArrayLike, axis: Integer, start: Integer = 0) -> ndarray:
    """With `axis` moved to lie before the one that was at `start`."""
    return _core.rollaxis(a, axis, start)


def rot90(m: ArrayLike, k: Integer = 1, axes: Shape = (0, 1)) -> ndarray:
    """Turned by `k` right angles, from the first of two axes toward the second."""
    return _core.rot90(m, k, axes)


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


def hsplit(ary: ArrayLike, indices_or_sections: Shape) -> list[ndarray]:
    """`split` along the axis that `hstack` joins."""
    return list(_core.hsplit(ary, indices_or_sections))


def vsplit(ary: ArrayLike, indices_or_sections: Shape) -> list[ndarray]:
    """`split` along the axis that `vstack` joins."""
    return list(_core.vsplit(ary, indices_or_sections))


def dsplit(ary: ArrayLike, indices_or_sections: Shape) -> list[ndarray]:
    """`split` along the axis that `dstack` joins."""
    return list(_core.dsplit(ary, indices_or_sections))


def broadcast_to(array: ArrayLike, shape: Shape, subok: bool = False) -> ndarray:
    """A read-only view of that shape."""
    return _core.broadcast_to(array, shape)


def broadcast_arrays(*arrays: ArrayLike, subok: bool = False) -> tuple[ndarray, ...]:
    """All in their common shape. Those that had another are read-only."""
    return _core.broadcast_arrays([as_array(x)[...] for x in arrays])


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    """The shape that all of them broadcast to."""
    return functools.reduce(_core.broadcast_shapes, shapes, cast("tuple[int, ...]", ()))


def diagonal(a: ArrayLike, offset: Integer = 0, axis1: Integer = 0, axis2: Integer = 1) -> ndarray:
    """A read-only view in which the two axes give way to a last one, along a diagonal."""
    return _core.diagonal(a, diagonal_offset(offset), axis1, axis2)


def sliding_window_view(
    x: ArrayLike,
    window_shape: Shape,
    axis: Axes = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> ndarray:
    """A read-only view of every window of that shape. The window's own axes come last."""
    if writeable:
        raise NotNumeric("sliding_window_view: only NumPy's views may be written through overlaps")
    return _core.sliding_window_view(x, window_shape, axis)


def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: Integer | None = None,
    out: ndarray | None = None,
    mode: IndexMode = "raise",
) -> ndarray:
    """A copy of the slices at those indices along an axis, by default of the flattened array."""
    return deliver("take", _core.take(a, as_positions(indices), axis, mode), out)


def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: Integer | None = -1) -> ndarray:
    """A copy that picks from each lane along `axis` by the same lane of `indices`."""
    if axis is None:
        arr, axis = ravel(arr), 0
    return _core.take_along_axis(arr, indices, axis)


def copyto(
    dst: ndarray, src: ArrayLike, casting: Casting = "same_kind", where: ArrayLike = True
) -> None:
    """Writes `src`, broadcast and cast, into `dst`. They may overlap."""
    if where is True:
        _core.copyto(dst, src, casting)
        return
    mask = as_array(where)
    if mask.dtype != bool and hasattr(where, "dtype"):
        raise TypeError(f"copyto: where must be bool, got {mask.dtype}")
    values = _core.empty_like(dst, None)
    _core.copyto(values, src, casting)
    _core.putmask(dst, _core.broadcast_to(mask, dst.shape), values)
