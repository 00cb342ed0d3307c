"""Choosing, adding, removing and overwriting elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from corewise import _core
from corewise._ndarray import as_array, ndarray
from corewise._support import deliver

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, Axes, IndexMode, Integer

__all__ = [
    "choose",
    "compress",
    "delete",
    "extract",
    "insert",
    "packbits",
    "place",
    "put",
    "put_along_axis",
    "putmask",
    "select",
    "trim_zeros",
    "unpackbits",
]


def _positions(x: ndarray, obj: Any, axis: Integer | None) -> Any:
    if not isinstance(obj, slice):
        return obj
    extent = x.size if axis is None else x.swapaxes(0, axis).shape[0]
    return _core.arange(x.device, *obj.indices(extent), int)


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: Integer | None = None) -> ndarray:
    """A copy with `values` before the positions `obj`, by default of the flattened array."""
    x = as_array(arr)
    return _core.insert(x, _positions(x, obj, axis), values, axis)


def delete(arr: ArrayLike, obj: Any, axis: Integer | None = None) -> ndarray:
    """A copy without the slices at the positions `obj`, by default of the flattened array."""
    x = as_array(arr)
    return _core.delete(x, _positions(x, obj, axis), axis)


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axes = None) -> Any:
    """Without the zeros at the front, the back or both. A list stays one."""
    ends = trim.lower()
    if ends not in ("fb", "bf", "f", "b"):
        raise ValueError(f"trim_zeros: trim must be fb, f or b, got {trim!r}")
    trimmed = _core.trim_zeros(filt, "f" in ends, "b" in ends, axis)
    is_flat_list = isinstance(filt, list | tuple) and trimmed.ndim == 1
    return cast("Any", type(filt))(trimmed.tolist()) if is_flat_list else trimmed


def compress(
    condition: ArrayLike, a: ArrayLike, axis: Integer | None = None, out: ndarray | None = None
) -> ndarray:
    """The slices for which a vector of conditions holds, by default of the flattened array."""
    return deliver("compress", _core.compress(condition, a, axis), out)


def extract(condition: ArrayLike, arr: ArrayLike) -> ndarray:
    """The elements for which the condition holds, as a vector."""
    return _core.extract(condition, arr)


def choose(
    a: ArrayLike, choices: Any, out: ndarray | None = None, mode: IndexMode = "raise"
) -> ndarray:
    """Each element from the choice that `a` names for it."""
    return deliver("choose", _core.choose(a, choices, mode), out, "unsafe")


def select(
    condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0
) -> ndarray:
    """Each element from the first choice whose condition holds."""
    return _core.select(condlist, choicelist, default)


def put(a: ndarray, ind: ArrayLike, v: ArrayLike, mode: IndexMode = "raise") -> None:
    """Writes the values, over and over, at those places of the row-major order."""
    _core.put(a, ind, v, mode)


def putmask(a: ndarray, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where the mask holds, element i gets value i. Too few values are used over and over."""
    _core.putmask(a, mask, values)


def place(arr: ndarray, mask: ArrayLike, vals: ArrayLike) -> None:
    """The i-th element for which the mask holds gets value i, and so on over and over."""
    _core.place(arr, mask, vals)


def put_along_axis(
    arr: ndarray, indices: ArrayLike, values: ArrayLike, axis: Integer | None
) -> None:
    """Writes to the elements that `take_along_axis` would read."""
    if axis is not None:
        _core.put_along_axis(arr, indices, values, axis)
    elif (places := as_array(indices)).ndim == 1:
        put(arr, places, _core.broadcast_to(values, places.shape))
    else:
        raise ValueError(f"put_along_axis: without an axis, wants a vector, got {places.shape}")


def packbits(a: ArrayLike, /, axis: Integer | None = None, bitorder: str = "big") -> ndarray:
    """A uint8 for each eight integers or bool, with a bit for each that is not zero."""
    return _core.packbits(a, axis, bitorder)


def unpackbits(
    a: ArrayLike,
    /,
    axis: Integer | None = None,
    count: Integer | None = None,
    bitorder: str = "big",
) -> ndarray:
    """The bits of each uint8. A negative `count` is how many to leave off."""
    return _core.unpackbits(a, axis, count, bitorder)
