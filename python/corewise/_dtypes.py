"""Data types. They are NumPy's own, and may also be spelled as strings or as Python types."""

from __future__ import annotations

import builtins
import dataclasses
from typing import TYPE_CHECKING, Any

import numpy
from numpy import (
    bool,
    bool_,
    cdouble,
    complex64,
    complex128,
    complexfloating,
    csingle,
    double,
    dtype,
    float16,
    float32,
    float64,
    floating,
    generic,
    half,
    inexact,
    int8,
    int16,
    int32,
    int64,
    int_,
    integer,
    intp,
    issubdtype,
    number,
    signedinteger,
    single,
    uint,
    uint8,
    uint16,
    uint32,
    uint64,
    unsignedinteger,
)

from corewise import _core
from corewise._ndarray import as_array, ndarray

if TYPE_CHECKING:
    from corewise._typing import (
        ArrayLike,
        Casting,
        DeviceLike,
        DType,
        DTypeLike,
        Number,
    )

__all__ = [
    "astype",
    "bool",
    "bool_",
    "can_cast",
    "cdouble",
    "complex128",
    "complex64",
    "complexfloating",
    "csingle",
    "double",
    "dtype",
    "finfo",
    "float16",
    "float32",
    "float64",
    "floating",
    "generic",
    "half",
    "iinfo",
    "inexact",
    "int16",
    "int32",
    "int64",
    "int8",
    "int_",
    "integer",
    "intp",
    "isdtype",
    "issubdtype",
    "number",
    "promote_types",
    "result_type",
    "signedinteger",
    "single",
    "uint",
    "uint16",
    "uint32",
    "uint64",
    "uint8",
    "unsignedinteger",
]


def _dtype_of(value: Any) -> DType:
    """Of an array, or the one that the value spells."""
    is_array = isinstance(value, _core.Array | numpy.ndarray | numpy.generic)
    return _core.dtype(value.dtype if is_array else value)


@dataclasses.dataclass(frozen=True)
class _FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    smallest_subnormal: float
    dtype: DType

    @property
    def tiny(self) -> float:
        return self.smallest_normal

    def __getattr__(self, name: str) -> Any:
        """The other fields of NumPy's, such as `resolution` and `nmant`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return numpy.asarray(getattr(numpy.finfo(self.dtype), name)).item()


@dataclasses.dataclass(frozen=True)
class _IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: DType


def finfo(type: DTypeLike | ndarray, /) -> _FloatInfo:
    """The limits of a floating-point dtype, or of a complex one's parts, as Python numbers."""
    return _FloatInfo(*_core.finfo(_dtype_of(type)))


def iinfo(type: DTypeLike | ndarray, /) -> _IntegerInfo:
    """The limits of an integer dtype."""
    return _IntegerInfo(*_core.iinfo(_dtype_of(type)))


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> builtins.bool:
    """Whether `dtype` is that dtype, of that kind (such as "integral"), or any of several."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if isinstance(kind, str):
        return _core.isdtype(dtype, kind)
    return _core.dtype(dtype) == _core.dtype(kind)


def can_cast(from_: DTypeLike | ndarray, to: DTypeLike, casting: Casting = "safe") -> builtins.bool:
    """Whether the casting rule allows that conversion."""
    return _core.can_cast(_dtype_of(from_), to, casting)


def result_type(*arrays_and_dtypes: DTypeLike | Number) -> DType:
    """The dtype that the arguments promote to. Python numbers count only with their kind."""
    return _core.result_type(
        [
            value
            if type(value) in (builtins.bool, int, float, complex)
            or getattr(value, "_is_traced_number", False)
            else _core.empty(None, 0, _dtype_of(value), "C")
            for value in arrays_and_dtypes
        ]
    )


def promote_types(type1: DTypeLike, type2: DTypeLike, /) -> DType:
    """The smallest dtype that both cast to safely."""
    return result_type(_core.dtype(type1), _core.dtype(type2))


def astype(
    x: ArrayLike, dtype: DTypeLike, /, *, copy: builtins.bool = True, device: DeviceLike = None
) -> ndarray:
    """The elements as another dtype. Without `copy`, `x` itself if nothing changes."""
    x = as_array(x)
    return (x if device is None else x.to_device(device)).astype(dtype, copy=copy)
