"""DLPack and `__cuda_array_interface__`. NumPy does the work for host memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from corewise import _core

if TYPE_CHECKING:
    from corewise._ndarray import ndarray
    from corewise._typing import DeviceLike

_CPU, _CUDA, _OPENCL, _OTHER, _CUDA_MANAGED = 1, 2, 4, 12, 13
_DEFAULT_STREAM = 1  # CUDA's legacy one, which is ours.


def dlpack_device(x: ndarray) -> tuple[int, int]:
    """DLPack's code for the kind of device, and the device's number."""
    family, _, ordinal = x.device.name.partition(":")
    kind = _CPU if x._is_on_host else {"cuda": _CUDA, "opencl": _OPENCL}.get(family, _OTHER)
    return kind, int(ordinal or 0)


def to_dlpack(
    x: ndarray,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A capsule over memory on the host or on cuda. `dl_device=(1, 0)` copies any to the host."""
    kind, ordinal = dlpack_device(x)
    if kind == _CPU:
        return numpy.asarray(x.to_device("native")).__dlpack__(
            stream=stream, max_version=max_version, dl_device=dl_device, copy=copy
        )
    if dl_device == (_CPU, 0) and copy is not False:
        capsule = to_dlpack(x.to_device("native"), stream=stream, max_version=max_version)
        _core.mark_copied(capsule)
        return capsule
    if kind != _CUDA or dl_device not in (None, (kind, ordinal)):
        raise BufferError(f"__dlpack__: cannot share this array on {x.device}; use to_device")
    if stream is not None and (stream == 0 or stream < -1):
        raise ValueError(f"__dlpack__: stream must be None, -1 or positive, got {stream}")
    x = x.copy("K") if copy else x
    if not x.flags.writeable and (max_version or (0, 0)) < (1, 0):
        raise BufferError("__dlpack__: a read-only array needs a max_version of at least (1, 0)")
    if stream not in (None, -1, _DEFAULT_STREAM):
        _core.lend(x, stream)
    capsule = _core.lend_tensor(x, ordinal).__dlpack__(max_version=max_version)
    if copy:
        _core.mark_copied(capsule)
    return capsule


def from_foreign_dlpack(x: Any, device: DeviceLike, copy: bool | None) -> ndarray:
    """An array on a GPU stays there, unless `device` is given."""
    kind, ordinal = x.__dlpack_device__() if hasattr(x, "__dlpack_device__") else (_CPU, 0)
    if kind not in (_CUDA, _CUDA_MANAGED):
        try:
            return _core.adopt(numpy.from_dlpack(x, copy=copy), device, copy is not False)
        except ValueError as error:
            raise BufferError(f"from_dlpack: {error}") from error
    try:
        capsule = x.__dlpack__(stream=_DEFAULT_STREAM, max_version=(1, 0))
    except TypeError:  # The producer is older than DLPack 1.
        capsule = x.__dlpack__(stream=_DEFAULT_STREAM)
    shared = _core.borrow_capsule(capsule)
    moved = shared.to_device(f"cuda:{ordinal}" if device is None else device)
    if moved.device == shared.device:
        return shared.copy("K") if copy else shared
    if copy is False and shared.size != 0:
        raise BufferError(f"from_dlpack: needs a copy from {shared.device} to {moved.device}")
    return moved


def cuda_interface(x: ndarray) -> dict[str, Any]:
    """Version 3 of `__cuda_array_interface__`. Only an array on cuda has it."""
    if dlpack_device(x)[0] != _CUDA:
        raise AttributeError(f"__cuda_array_interface__: wants an array on cuda, got {x.device}")
    return {
        "version": 3,
        "shape": x.shape,
        "typestr": x.dtype.str,
        "data": (_core.lend(x, 0) if x.size else 0, not x.flags.writeable),
        "strides": None if x.flags.c_contiguous else x.strides,
        "stream": _DEFAULT_STREAM,
    }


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
    producer = 0 if stream in (None, _DEFAULT_STREAM) else stream
    return _core.borrow(owner, address, dtype, not is_read_only, shape, strides, producer)
