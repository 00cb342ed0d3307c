"""Other libraries' arrays as ours, by DLPack and `__cuda_array_interface__`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from corewise import _core
from corewise._lending import CPU, CUDA, CUDA_MANAGED, DEFAULT_STREAM

if TYPE_CHECKING:
    from corewise._ndarray import ndarray
    from corewise._typing import DeviceLike


def from_foreign_dlpack(x: Any, device: DeviceLike, copy: bool | None) -> ndarray:
    """An array on a GPU stays there, unless `device` is given."""
    kind, ordinal = x.__dlpack_device__() if hasattr(x, "__dlpack_device__") else (CPU, 0)
    if kind not in (CUDA, CUDA_MANAGED):
        try:
            return _core.adopt(numpy.from_dlpack(x, copy=copy), device, copy is not False)
        except ValueError as error:
            raise BufferError(f"from_dlpack: {error}") from error
    try:
        capsule = x.__dlpack__(stream=DEFAULT_STREAM, max_version=(1, 0))
    except TypeError:  # The producer is older than DLPack 1.
        capsule = x.__dlpack__(stream=DEFAULT_STREAM)
    shared = _core.borrow_capsule(capsule)
    moved = shared.to_device(f"cuda:{ordinal}" if device is None else device)
    if moved.device == shared.device:
        return shared.copy("K") if copy else shared
    if copy is False and shared.size != 0:
        raise BufferError(f"from_dlpack: needs a copy from {shared.device} to {moved.device}")
    return moved


def from_cuda_interface(owner: Any) -> ndarray:
    interface = owner.__cuda_array_interface__
    dtype, stream = numpy.dtype(interface["typestr"]), interface.get("stream")
    if interface.get("mask") is not None or not dtype.isnative or stream == 0:
        raise ValueError(
            "__cuda_array_interface__: wants no mask, native byte order and a stream other than 0, "
            f"got {interface}"
        )
    address, is_read_only = interface["data"]
    shape, strides = interface["shape"], interface.get("strides") or ()
    producer = 0 if stream in (None, DEFAULT_STREAM) else stream
    return _core.borrow(owner, address, dtype, not is_read_only, shape, strides, producer)


_core.set_cuda_borrower(from_cuda_interface)
