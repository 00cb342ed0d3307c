"""Functions that make arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy

from corewise import _core, _exchange
from corewise._errors import NotNumeric
from corewise._ndarray import as_array, ndarray
from corewise._support import diagonal_offset

if TYPE_CHECKING:
    from corewise._typing import (
        ArrayLike,
        DeviceLike,
        DTypeLike,
        Integer,
        Order,
        Shape,
    )

__all__ = [
    "array",
    "asanyarray",
    "asarray",
    "asarray_chkfinite",
    "ascontiguousarray",
    "asfortranarray",
    "copy",
    "diag",
    "diagflat",
    "empty",
    "empty_like",
    "eye",
    "from_dlpack",
    "full",
    "full_like",
    "identity",
    "meshgrid",
    "ones",
    "ones_like",
    "tri",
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
    like: object = None,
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
    return converted[...] if converted._is_scalar else converted


def _is_shared(x: ndarray, device: DeviceLike) -> bool:
    """Whether that back end can use the memory that holds `x`."""
    return x._is_traced or (x._is_on_host and empty(0, device=device)._is_on_host)


def array(
    object: ArrayLike,
    dtype: DTypeLike = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int | None = None,
    device: DeviceLike = None,
    like: Any = None,
) -> ndarray:
    """As `asarray`, but by default a copy, and with at least `ndmin` dimensions."""
    if ndmax is not None:
        raise NotNumeric("array: ndmax is for arrays of objects")
    if subok:
        _check_no_subclass("array", object)
    x = asarray(object, dtype, order, device=device, copy=copy)
    return x if x.ndim >= ndmin else _core.expand_dims(x, range(ndmin - x.ndim))


def _check_no_subclass(function: str, a: Any) -> None:
    if isinstance(a, numpy.ndarray) and type(a) not in (numpy.ndarray, ndarray):
        raise NotNumeric(f"{function}: would lose the class {type(a).__name__}")


def asanyarray(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: Order | None = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
    like: object = None,
) -> ndarray:
    """As `asarray`, but in host memory a subclass of NumPy's array, such as a masked one, stays."""
    _check_no_subclass("asanyarray", a)
    return asarray(a, dtype, order, device=device, copy=copy)


def asarray_chkfinite(a: ArrayLike, dtype: DTypeLike = None, order: Order | None = None) -> ndarray:
    """As `asarray`, but it refuses NaN and infinities."""
    x = asarray(a, dtype, order)
    if not numpy.isfinite(x).all():
        raise ValueError("asarray_chkfinite: the array must not contain infs or NaNs")
    return x


def asfortranarray(a: ArrayLike, dtype: DTypeLike = None, *, like: object = None) -> ndarray:
    """`a` in column-major order and with at least one dimension, copied only if need be."""
    return array(a, dtype, copy=None, order="F", ndmin=1)


def ascontiguousarray(a: ArrayLike, dtype: DTypeLike = None, *, like: object = None) -> ndarray:
    """`a` in row-major order and with at least one dimension, copied only if need be."""
    return array(a, dtype, copy=None, order="C", ndmin=1)


def copy(a: ArrayLike, order: Order = "K", subok: bool = False) -> ndarray:
    """New elements with the same values."""
    return _core.copy(a, order)


def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> ndarray:
    """An array over the memory of any object with `__dlpack__`, which it keeps alive."""
    if isinstance(x, _core.Array):
        return asarray(x[...], device=device, copy=copy)
    return _exchange.from_foreign_dlpack(x, device, copy)


def empty(
    shape: Shape,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
    like: object = None,
) -> ndarray:
    """An array whose elements hold no particular values. The default dtype is float64."""
    return _core.empty(device, shape, dtype, order)


def zeros(
    shape: Shape,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
    like: object = None,
) -> ndarray:
    """An array of zeros. The default dtype is float64."""
    return _core.zeros(device, shape, dtype, order)


def ones(
    shape: Shape,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
    like: object = None,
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
    like: object = None,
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
    subok: bool = True,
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
    subok: bool = True,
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
    subok: bool = True,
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
    subok: bool = True,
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
    order: Order = "C",
    *,
    device: DeviceLike = None,
    like: object = None,
) -> ndarray:
    """An N by M matrix with ones on the diagonal that is `k` above the main one."""
    matrix = _core.eye(device, N, N if M is None else M, diagonal_offset(k), dtype)
    return matrix if order == "C" else matrix.copy(order)


def identity(
    n: Integer, dtype: DTypeLike = None, *, device: DeviceLike = None, like: object = None
) -> ndarray:
    """The identity matrix of order `n`."""
    return eye(n, dtype=dtype, device=device)


def meshgrid(
    *arrays: ArrayLike,
    copy: bool = True,
    sparse: bool = False,
    indexing: Literal["xy", "ij"] = "xy",
) -> tuple[ndarray, ...]:
    """For each vector, its values spread over the grid that all of them span."""
    if copy and not sparse:
        return _core.meshgrid(arrays, indexing)
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be one of xy, ij, got {indexing!r}")
    lines = []
    for i, vector in enumerate(arrays):
        axis = 1 - i if indexing == "xy" and i < 2 <= len(arrays) else i
        line = _core.reshape(vector, [-1 if j == axis else 1 for j in range(len(arrays))], None)
        lines.append(line.copy() if copy else line)
    return tuple(lines) if sparse else _core.broadcast_arrays(lines)


def tril(m: ArrayLike, k: Integer = 0) -> ndarray:
    """A copy of a stack of matrices with zeros above diagonal `k`."""
    return _core.tril(m, diagonal_offset(k))


def triu(m: ArrayLike, k: Integer = 0) -> ndarray:
    """A copy of a stack of matrices with zeros below diagonal `k`."""
    return _core.triu(m, diagonal_offset(k))


def diag(v: ArrayLike, k: Integer = 0) -> ndarray:
    """The matrix with a vector on diagonal `k`, or a read-only view of that of a matrix."""
    return _core.diag(v, diagonal_offset(k))


def diagflat(v: ArrayLike, k: Integer = 0) -> ndarray:
    """The matrix with all elements of `v` on diagonal `k`."""
    return _core.diagflat(v, diagonal_offset(k))


def tri(
    N: Integer,
    M: Integer | None = None,
    k: Integer = 0,
    dtype: DTypeLike = float,
    *,
    like: object = None,
) -> ndarray:
    """An N by M matrix with ones on and below diagonal `k`."""
    return _core.tri(None, N, M, diagonal_offset(k), dtype)
