"""Functions that make arrays."""

from __future__ import annotations

import os
from typing import IO, TYPE_CHECKING, Any, Literal

import numpy

from corewise import _core, _exchange
from corewise._ndarray import as_array, ndarray
from corewise._support import diagonal_offset

if TYPE_CHECKING:
    from corewise._typing import (
        ArrayLike,
        DeviceLike,
        DTypeLike,
        Integer,
        Number,
        Order,
        Shape,
    )

__all__ = [
    "arange",
    "array",
    "asarray",
    "ascontiguousarray",
    "copy",
    "diag",
    "empty",
    "empty_like",
    "eye",
    "from_dlpack",
    "full",
    "full_like",
    "identity",
    "linspace",
    "load",
    "meshgrid",
    "ones",
    "ones_like",
    "save",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]


def asarray(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: Order | None = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
) -> ndarray:
    """An array of `a`, sharing the memory of a NumPy array or a buffer where it can.

    Another library's array on a GPU is shared too, and stays there unless `device` is given.
    `copy=True` always copies, and `copy=False` raises ValueError rather than copy.
    """
    if dtype is not None:
        dtype = _core.dtype(dtype)
    if not isinstance(a, _core.Array) and not hasattr(a, "__cuda_array_interface__"):
        try:
            host = numpy.asarray(a, dtype, order, copy=copy)
        except (TypeError, ValueError):
            if copy is False or not _core.holds_opaque(a):
                raise
            return asarray(_core.stack_opaque(a, dtype), dtype, order, device=device)
        return _core.adopt(host, device, copy is not False)
    if dtype is not None and getattr(a, "_is_traced_number", False):
        return full((), a, dtype)  # Unlike a cast, this refuses a number that does not fit.
    x = as_array(a)
    if device is not None:
        if copy is False and x.device != _core.Device(device) and not _is_shared(x, device):
            raise ValueError(f"asarray: needs a copy from {x.device} to {device}, got copy=False")
        x = x.to_device(device)
    converted = x.astype(x.dtype if dtype is None else dtype, order or "K", copy=bool(copy))
    if copy is False and converted is not x:
        raise ValueError(f"asarray: needs a copy of this {x.dtype} array, got copy=False")
    return converted.copy() if converted._is_scalar else converted


def _is_shared(x: ndarray, device: DeviceLike) -> bool:
    """Whether that back end can use the memory that holds `x`."""
    return x._is_traced or (x._is_on_host and empty(0, device=device)._is_on_host)


def array(
    object: ArrayLike,
    dtype: DTypeLike = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    ndmin: int = 0,
    device: DeviceLike = None,
) -> ndarray:
    """As `asarray`, but by default a copy, and with at least `ndmin` dimensions."""
    x = asarray(object, dtype, order, device=device, copy=copy)
    return x if x.ndim >= ndmin else _core.expand_dims(x, range(ndmin - x.ndim))


def ascontiguousarray(a: ArrayLike, dtype: DTypeLike = None) -> ndarray:
    """`a` in row-major order and with at least one dimension, copied only if need be."""
    return array(a, dtype, copy=None, order="C", ndmin=1)


def copy(a: ArrayLike, order: Order = "K") -> ndarray:
    """New elements with the same values."""
    return _core.copy(a, order)


def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> ndarray:
    """An array over the memory of any object with `__dlpack__`, which it keeps alive."""
    if isinstance(x, _core.Array):
        return asarray(x[...], device=device, copy=copy)
    return _exchange.from_foreign_dlpack(x, device, copy)


def empty(
    shape: Shape, dtype: DTypeLike = None, order: Order = "C", *, device: DeviceLike = None
) -> ndarray:
    """An array whose elements hold no particular values. The default dtype is float64."""
    return _core.empty(device, shape, dtype, order)


def zeros(
    shape: Shape, dtype: DTypeLike = None, order: Order = "C", *, device: DeviceLike = None
) -> ndarray:
    """An array of zeros. The default dtype is float64."""
    return _core.zeros(device, shape, dtype, order)


def ones(
    shape: Shape, dtype: DTypeLike = None, order: Order = "C", *, device: DeviceLike = None
) -> ndarray:
    """An array of ones. The default dtype is float64."""
    return _core.ones(device, shape, dtype, order)


def full(
    shape: Shape,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
) -> ndarray:
    """An array of `fill_value`, by default in that value's dtype."""
    result = empty(
        shape, as_array(fill_value).dtype if dtype is None else dtype, order, device=device
    )
    result[...] = fill_value
    return result


def empty_like(
    prototype: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "K",
    *,
    shape: Shape | None = None,
    device: DeviceLike = None,
) -> ndarray:
    """As `empty`, by default with the shape, dtype, layout and back end of `prototype`."""
    x = as_array(prototype)
    if order == "K" and shape is None and device is None:
        return _core.empty_like(x, dtype)
    if order in ("K", "A"):
        keeps_layout = (
            order == "A" or shape is None or len(_core.broadcast_shapes(shape, ())) == x.ndim
        )
        order = "F" if keeps_layout and x.flags.f_contiguous and not x.flags.c_contiguous else "C"
    shape = x.shape if shape is None else shape
    return empty(shape, x.dtype if dtype is None else dtype, order, device=device or x.device)


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "K",
    *,
    shape: Shape | None = None,
    device: DeviceLike = None,
) -> ndarray:
    """As `full`, by default with the shape, dtype, layout and back end of `a`."""
    result = empty_like(a, dtype, order, shape=shape, device=device)
    result[...] = fill_value
    return result


def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "K",
    *,
    shape: Shape | None = None,
    device: DeviceLike = None,
) -> ndarray:
    """Zeros, by default with the shape, dtype, layout and back end of `a`."""
    return full_like(a, 0, dtype, order, shape=shape, device=device)


def ones_like(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "K",
    *,
    shape: Shape | None = None,
    device: DeviceLike = None,
) -> ndarray:
    """Ones, by default with the shape, dtype, layout and back end of `a`."""
    return full_like(a, 1, dtype, order, shape=shape, device=device)


def eye(
    N: Integer,
    M: Integer | None = None,
    k: Integer = 0,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
) -> ndarray:
    """An N by M matrix with ones on the diagonal that is `k` above the main one."""
    return _core.eye(device, N, N if M is None else M, diagonal_offset(k), dtype)


def identity(n: Integer, dtype: DTypeLike = None, *, device: DeviceLike = None) -> ndarray:
    """The identity matrix of order `n`."""
    return eye(n, dtype=dtype, device=device)


def arange(
    start: Number = 0,
    stop: Number | None = None,
    step: Number | None = 1,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
) -> ndarray:
    """From `start` in steps, short of `stop`. A lone argument is the stop."""
    if stop is None:
        start, stop = 0, start
    return _core.arange(device, start, stop, 1 if step is None else step, dtype)


def linspace(
    start: Number,
    stop: Number,
    num: Integer = 50,
    endpoint: bool = True,
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
) -> ndarray:
    """`num` evenly spaced numbers. Without `endpoint` the last is one step short of `stop`."""
    if dtype is None:
        dtype = _core.result_type([start, stop, 1.0])
    if not any(getattr(end, "_is_traced", False) for end in (start, stop)):
        return _core.linspace(device, start, stop, num, dtype, endpoint)
    counts = _core.linspace(device, 0, num, num, _core.result_type([start, stop, 1.0]), False)
    values = counts * ((1.0 * stop - start) / max(len(counts) - endpoint, 1)) + start
    if endpoint and len(counts) > 1:
        values[-1] = stop
    return (values // 1 if numpy.dtype(dtype).kind in "iu" else values).astype(dtype)


def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> tuple[ndarray, ...]:
    """For each vector, its values spread over the grid that all of them span."""
    return _core.meshgrid(arrays, indexing)


def tril(m: ArrayLike, k: Integer = 0) -> ndarray:
    """A copy of a stack of matrices with zeros above diagonal `k`."""
    return _core.tril(m, diagonal_offset(k))


def triu(m: ArrayLike, k: Integer = 0) -> ndarray:
    """A copy of a stack of matrices with zeros below diagonal `k`."""
    return _core.triu(m, diagonal_offset(k))


def diag(v: ArrayLike, k: Integer = 0) -> ndarray:
    """The matrix with a vector on diagonal `k`, or a read-only view of that of a matrix."""
    return _core.diag(v, diagonal_offset(k))


def load(file: str | bytes | os.PathLike[Any] | IO[bytes]) -> ndarray:
    """Reads a `.npy` file. Any content but a numeric array is a ValueError that names the cause."""
    if isinstance(file, str | bytes | os.PathLike):
        return _core.load(None, os.fsencode(file))
    return asarray(numpy.lib.format.read_array(file))


def save(file: str | bytes | os.PathLike[Any] | IO[bytes], arr: ArrayLike) -> None:
    """Writes a `.npy` file. A path gets that suffix, and holds the old file or all the new one."""
    if isinstance(file, str | bytes | os.PathLike):
        _core.save(os.fsencode(file), arr)
    else:
        numpy.save(file, numpy.asarray(as_array(arr).to_device("native")))
