"""The handling of keywords that functions and the methods of `ndarray` share."""

from __future__ import annotations

import operator
import sys
from typing import TYPE_CHECKING, Any, TypeVar, cast

from corewise import _core, _hooks

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, Integer

_Array = TypeVar("_Array", bound=_core.Array)


def dask_support() -> Any:
    """The module corewise.dask if the program uses Dask's arrays, else None.

    Importing it registers our chunk type, so this is called wherever the two first meet.
    """
    is_loaded = hasattr(sys.modules.get("dask.array"), "register_chunk_type")
    return _hooks.dask() if is_loaded else None


def diagonal_offset(k: Integer) -> int:
    """Within 64 bits. No array has a diagonal that far out, so nothing changes."""
    return max(-(2**63), min(operator.index(k), 2**63 - 1))


def written(result: _Array, out: Any) -> _Array:
    """The caller's own `out`, if the result was written into one."""
    return result if out is None else cast("_Array", out)


def deliver(function: str, result: _Array, out: Any) -> _Array:
    """Copies the result into `out`, if there is one."""
    if out is None:
        return result
    if getattr(out, "shape", result.shape) != result.shape:
        raise ValueError(f"{function}: out needs shape {result.shape}, got {out.shape}")
    _core.copyto(out, result, "same_kind")
    return written(result, out)


def correction_of(function: str, ddof: float, correction: float | None) -> float:
    if correction is None:
        return ddof
    if ddof not in (0, correction):
        raise ValueError(f"{function}: takes ddof or correction, got {ddof} and {correction}")
    return correction


def check_sort_kind(function: str, kind: str | None, stable: bool | None) -> None:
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
