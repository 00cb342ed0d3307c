"""The handling of keywords that functions and the methods of `ndarray` share."""

from __future__ import annotations

import operator
import sys
from typing import TYPE_CHECKING, Any, TypeVar, cast

from corewise import _core, _hooks
from corewise._errors import NotNumeric

if TYPE_CHECKING:
    from corewise._core import ndarray
    from corewise._typing import ArrayLike, Integer

NUMERIC = "?bBhHiIlLqQefdFD"
"""The letters of our dtypes."""

_Array = TypeVar("_Array", bound=_core.Array)
_minimum = _core.Gufunc(_core.operation("minimum"), None)


def dask_support() -> Any:
    """The module corewise.dask if the program uses Dask's arrays, else None.

    Importing it registers our chunk type, so this is called wherever the two first meet.
    """
    if serializer := getattr(sys.modules.get("distributed.protocol"), "dask_serialize", None):
        serializer.register(_core.HostArray, _leave_to_pickle)
    is_loaded = hasattr(sys.modules.get("dask.array"), "register_chunk_type")
    return _hooks.dask() if is_loaded else None


def _leave_to_pickle(*_: Any) -> None:
    """A worker would send a host array as one of NumPy's, and so lose its back end."""
    raise NotImplementedError


def diagonal_offset(k: Integer) -> int:
    """Within 64 bits. No array has a diagonal that far out, so nothing changes."""
    return max(-(2**63), min(operator.index(k), 2**63 - 1))


def written(result: _Array, out: Any) -> _Array:
    """The caller's own `out`, if the result was written into one."""
    return result if out is None else cast("_Array", out)


def deliver(function: str, result: _Array, out: Any, casting: str = "same_kind") -> _Array:
    """Copies the result into `out`, if there is one."""
    if out is None:
        return result
    if getattr(out, "shape", result.shape) != result.shape:
        raise ValueError(f"{function}: out needs shape {result.shape}, got {out.shape}")
    _core.copyto(out, result, casting)
    return written(result, out)


def check_sort_kind(
    function: str, kind: str | None, stable: bool | None, order: object = None
) -> None:
    check_no_fields(function, order)
    if kind is None:
        return
    letter = kind[:1].lower() if isinstance(kind, str) else ""
    if letter not in ("q", "h", "m", "s"):
        raise ValueError(
            f"{function}: kind must be quicksort, heapsort, mergesort or stable, got {kind!r}"
        )
    if stable is not None and stable != (letter in "ms"):
        raise ValueError(f"{function}: takes kind or stable, got {kind!r} and {stable}")


def clip_bounds(
    min: ArrayLike | None, max: ArrayLike | None, a_min: ArrayLike | None, a_max: ArrayLike | None
) -> tuple[ArrayLike | None, ArrayLike | None]:
    if a_min is None and a_max is None:
        return min, max
    for name, bound, synonym in (("min", min, a_min), ("max", max, a_max)):
        if bound is not None and synonym is not None:
            raise ValueError(f"clip: takes {name} or a_{name}, got both")
    return min if a_min is None else a_min, max if a_max is None else a_max


def clipped(a: ArrayLike, low: Any, high: Any, out: Any, keywords: dict[str, Any]) -> ndarray:
    """`keywords` are those of a ufunc."""
    x = as_array(a)
    # An integer past 64 bits clips no integer.
    if x.dtype.kind in "iu":
        low = None if type(low) is int and low < -(2**63) else low
        high = None if type(high) is int and high >= 2**64 else high
    result = _core.clip(x, low, high)
    if not keywords:
        return deliver("clip", result, out)
    return cast("ndarray", _minimum(result, result, out=out, **keywords))


def as_array(value: ArrayLike) -> ndarray:
    """Ours as it is, and anything else on the default back end."""
    if isinstance(value, _core.Array):
        # A view of a traced number is an array, with a dtype of its own.
        return cast("ndarray", value[...] if value._is_traced_number else value)
    return _core.adopt(value, None, True)


def as_positions(indices: ArrayLike) -> ndarray:
    """For `take`, to which an empty list and bool are integers."""
    x = as_array(indices)
    return x.astype(int) if x.size == 0 or x.dtype == bool else x


def ranks_from(function: str, kth: ArrayLike, kind: str, order: object) -> list[int]:
    check_no_fields(function, order)
    if kind != "introselect":
        raise ValueError(f"{function}: kind must be introselect, got {kind!r}")
    ranks = as_array(kth)
    if ranks.ndim > 1 or ranks.dtype == bool:
        raise ValueError(f"{function}: wants kth as an integer or a vector of them, got {kth!r}")
    return cast("list[int]", ranks.reshape(-1).tolist())


def check_no_fields(function: str, order: object) -> None:
    if order is not None:
        raise NotNumeric(f"{function}: only records have fields to order by, got {order!r}")


def number_or_array(value: ArrayLike) -> Any:
    """A Python number stays weak."""
    return value if type(value) in (bool, int, float, complex) else as_array(value)
