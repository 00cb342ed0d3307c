"""The Array API's questions about the library."""

from __future__ import annotations

from typing import TYPE_CHECKING

from corewise import _core
from corewise._backends import backends
from corewise._dtypes import isdtype

if TYPE_CHECKING:
    from corewise._typing import DeviceLike, DType

__array_api_version__ = "2025.12"

_STANDARD_DTYPES = (
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float32",
    "float64",
    "complex64",
    "complex128",
)


class Info:
    def __init__(self, device: _core.Device) -> None:
        self._device = device

    def capabilities(self) -> dict[str, bool | int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> _core.Device:
        return self._device

    def devices(self) -> tuple[_core.Device, ...]:
        return tuple(_core.Device(name) for name, info in backends().items() if info.available)

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, DType]:
        _core.Device(device)
        names = {
            "real floating": "float64",
            "complex floating": "complex128",
            "integral": "int64",
            "indexing": "int64",
        }
        return {kind: _core.dtype(name) for kind, name in names.items()}

    def dtypes(
        self, *, device: DeviceLike = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        _core.Device(device)
        return {
            name: _core.dtype(name)
            for name in _STANDARD_DTYPES
            if kind is None or isdtype(name, kind)
        }


def __array_namespace_info__() -> Info:
    """Capabilities, devices and dtypes, as the Array API defines them."""
    return Info(_core.Device())
