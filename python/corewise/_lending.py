"""Our arrays to other libraries, by DLPack and `__cuda_array_interface__`.

NumPy makes the capsules of host memory.
"""

from typing import Any

import numpy

from corewise import _core

CPU, CUDA, OPENCL, OTHER, CUDA_MANAGED = 1, 2, 4, 12, 13
DEFAULT_STREAM = 1  # CUDA's legacy one, which is ours.


def dlpack_device(x: _core.Array) -> tuple[int, int]:
    """DLPack's code for the kind of device, and the device's number."""
    family, _, ordinal = x.device.name.partition(":")
    kind = CPU if x._is_on_host else {"cuda": CUDA, "opencl": OPENCL}.get(family, OTHER)
    return kind, int(ordinal or 0)


def to_dlpack(
    x: _core.Array,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A capsule over memory on the host or on cuda. `dl_device=(1, 0)` copies any to the host."""
    kind, ordinal = dlpack_device(x)
    if kind == CPU:
        return numpy.asarray(x).__dlpack__(
            stream=stream, max_version=max_version, dl_device=dl_device, copy=copy
        )
    if dl_device == (CPU, 0) and copy is not False:
        capsule = to_dlpack(_core.to_device(x, "native"), stream=stream, max_version=max_version)
        _core.mark_copied(capsule)
        return capsule
    if kind != CUDA or dl_device not in (None, (kind, ordinal)):
        raise BufferError(f"__dlpack__: cannot share this array on {x.device}; use to_device")
    if stream is not None and (stream == 0 or stream < -1):
        raise ValueError(f"__dlpack__: stream must be None, -1 or positive, got {stream}")
    x = _core.copy(x, "K") if copy else x
    _, _, is_writeable = x._flags
    if not is_writeable and (max_version or (0, 0)) < (1, 0):
        raise BufferError("__dlpack__: a read-only array needs a max_version of at least (1, 0)")
    if stream not in (None, -1, DEFAULT_STREAM):
        _core.lend(x, stream)
    capsule = _core.lend_tensor(x, ordinal).__dlpack__(max_version=max_version)
    if copy:
        _core.mark_copied(capsule)
    return capsule


def cuda_interface(x: _core.Array) -> dict[str, Any]:
    """Version 3 of `__cuda_array_interface__`. Only an array on cuda has it."""
    if dlpack_device(x)[0] != CUDA:
        raise AttributeError(f"__cuda_array_interface__: wants an array on cuda, got {x.device}")
    is_row_major, _, is_writeable = x._flags
    return {
        "version": 3,
        "shape": x.shape,
        "typestr": x.dtype.str,
        "data": (_core.lend(x, 0) if x.size else 0, not is_writeable),
        "strides": None if is_row_major else x.strides,
        "stream": DEFAULT_STREAM,
    }
