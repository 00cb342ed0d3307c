"""Steps that several of the public functions share."""

from __future__ import annotations

import importlib
import operator
import sys
from typing import TYPE_CHECKING, Any, cast

import numpy

from corewise import _core

if TYPE_CHECKING:
    from corewise._ndarray import ndarray
    from corewise._typing import ArrayLike, Integer


def as_array(value: ArrayLike) -> ndarray:
    if isinstance(value, _core.Array):
        # A view of a traced number is an array, with a dtype of its own.
        return cast("ndarray", value[...] if value._is_traced_number else value)
    return _core.adopt(value, None, True)


def by_numpy(function: str, a: ArrayLike, b: ArrayLike, *args: Any, **kwargs: Any) -> ndarray:
    """NumPy's function of that name, on two arrays in host memory. A number `b` stays weak."""
    x = as_array(a)
    y = b if type(b) in (int, float) else numpy.asarray(b)
    result = getattr(numpy, function)(numpy.asarray(x), y, *args, **kwargs)
    return _core.adopt(result, x.device, True)


def dask_support() -> Any:
    """The module corewise.dask if the program uses Dask's arrays, else None.

    Importing it registers our chunk type, so this is called wherever the two first meet.
    """
    is_loaded = hasattr(sys.modules.get("dask.array"), "register_chunk_type")
    return importlib.import_module("corewise.dask") if is_loaded else None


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
