"""Steps that several of the public functions share."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, cast

from corewise import _core

if TYPE_CHECKING:
    from corewise._ndarray import ndarray
    from corewise._typing import ArrayLike, Integer


def as_array(value: ArrayLike) -> ndarray:
    if isinstance(value, _core.Array):
        return cast("ndarray", value)
    return _core.adopt(value, None, True)


def diagonal_offset(k: Integer) -> int:
    """Within 64 bits. No array has a diagonal that far out, so nothing changes."""
    return max(-(2**63), min(operator.index(k), 2**63 - 1))


def written(result: ndarray, out: Any) -> ndarray:
    """The caller's own `out`, if the result was written into one."""
    return result if out is None else cast("ndarray", out)


def deliver(function: str, result: ndarray, out: Any) -> ndarray:
    """Copies the result into `out`, if there is one."""
    if out is None:
        return result
    if getattr(out, "shape", result.shape) != result.shape:
        raise ValueError(f"{function}: out needs shape {result.shape}, got {out.shape}")
    _core.copyto(out, result, "same_kind")
    return written(result, out)
