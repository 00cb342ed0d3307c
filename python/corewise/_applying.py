"""Functions that call a Python function on parts of an array."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy

from corewise import _core, _numpy_fallback
from corewise._errors import NotNumeric
from corewise._ndarray import as_array, ndarray

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, DTypeLike, Integer

__all__ = ["apply_along_axis", "apply_over_axes", "fromfunction", "piecewise"]


def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: DTypeLike = float,
    like: object = None,
    **kwargs: Any,
) -> Any:
    """The function of one array of positions for each axis."""
    return function(*_core.indices(None, tuple(shape), dtype), **kwargs)


def piecewise(
    x: ArrayLike, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any
) -> ndarray:
    """Each function or number where its condition holds, and one more where none does.

    A function gets only its own elements, except in a traced body, where it gets all.
    """
    values = as_array(x)[...]
    masks = as_array(condlist).astype(bool)
    masks = masks[None] if masks.ndim == 0 or (masks.ndim == 1 and values.ndim != 0) else masks
    if len(funclist) - len(masks) not in (0, 1):
        raise ValueError(
            f"piecewise: with {len(masks)} condition(s), either {len(masks)} or"
            f" {len(masks) + 1} functions are expected, got {len(funclist)}"
        )
    result = _core.empty_like(values, None)
    result[...] = 0
    for mask, piece in zip([*masks, ~masks.any(0)], funclist, strict=False):
        if not callable(piece):
            result[mask] = piece
        elif mask._is_traced:
            result[...] = _core.where(mask, piece(values, *args, **kw), result)
        elif (own := values[mask]).size != 0:
            result[mask] = piece(own, *args, **kw)
    return result


def apply_along_axis(
    func1d: Callable[..., Any], axis: Integer, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Any:
    """Calls the function on each line along the axis. `vmap` makes one kernel of that."""
    lines = _core.moveaxis(arr, axis, -1)
    loop = lines.shape[:-1]
    if 0 in loop:
        raise ValueError(f"apply_along_axis: needs at least one line, got a loop of {loop}")
    results = [func1d(lines[index], *args, **kwargs) for index in numpy.ndindex(loop)]
    try:
        first = as_array(results[0])
    except NotNumeric:
        answers = iter(results)  # So that the function is not called again.
        return _numpy_fallback.run(numpy.apply_along_axis, lambda _: next(answers), axis, arr)
    stacked = as_array(results).astype(first.dtype, copy=False).reshape(loop + first.shape)
    place = operator.index(axis) % lines.ndim
    own_axes = range(len(loop), stacked.ndim)
    return _core.moveaxis(stacked[...], own_axes, range(place, place + first.ndim))


def apply_over_axes(func: Callable[[ndarray, int], ArrayLike], a: ArrayLike, axes: Any) -> ndarray:
    """`a = func(a, axis)` for one axis after another, each kept with size 1."""
    x = as_array(a)
    for axis in numpy.atleast_1d(axes).tolist():
        result = as_array(func(x, axis + x.ndim if axis < 0 else axis))
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(f"apply_over_axes: wants {x.ndim} dimensions, got {result.shape}")
        x = result if result.ndim == x.ndim else _core.expand_dims(result, axis)
    return x
