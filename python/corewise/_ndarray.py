"""The array class. Its attributes, operators and indexing are in the extension."""

from __future__ import annotations

import dataclasses
import functools
import importlib
import math
import operator
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy

from corewise import (
    _backends,
    _core,
    _exchange,
    _manipulation,
    _math,
    _protocols,
    _searching,
    _statistics,
    _ufuncs,
)

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, Casting, DeviceLike, DTypeLike, Integer, Order

_API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


_Method = TypeVar("_Method", bound=Callable[..., Any])


def _beside_self(function: _Method) -> _Method:
    """As a method, it puts the lists and NumPy arrays that it converts on the array's back end."""

    @functools.wraps(function)
    def method(self: ndarray, *args: Any, **kwargs: Any) -> Any:
        return _core.call_on(self.device, function, (self, *args), kwargs)

    return cast(_Method, method)


@dataclasses.dataclass(frozen=True)
class Flags:
    c_contiguous: bool
    f_contiguous: bool
    writeable: bool

    def __getitem__(self, name: str) -> bool:
        return dataclasses.asdict(self)[name.lower()]  # type: ignore[no-any-return]


class ndarray(_core.Array):
    """A strided view of elements on some back end. Make one with `asarray`, `zeros` and the like.

    Where NumPy gives a scalar, this is an array of no dimensions that acts as one: it is a copy,
    can be hashed and formatted, and `+=` on it makes a new object.
    """

    __slots__ = ()
    __module__ = "corewise"
    __array_priority__ = 1.0  # Of mixed chunks, Dask gives the type that ranks highest.

    sum = _statistics.sum
    prod = _statistics.prod
    max = _statistics.max
    min = _statistics.min
    all = _statistics.all
    any = _statistics.any
    mean = _statistics.mean
    var = _statistics.var
    std = _statistics.std
    cumsum = _statistics.cumsum
    cumprod = _statistics.cumprod
    argmax = _searching.argmax
    argmin = _searching.argmin
    argsort = _searching.argsort
    nonzero = _searching.nonzero
    searchsorted = _beside_self(_searching.searchsorted)
    ravel = _manipulation.ravel
    squeeze = _manipulation.squeeze
    swapaxes = _manipulation.swapaxes
    diagonal = _manipulation.diagonal
    repeat = _beside_self(_manipulation.repeat)
    take = _beside_self(_manipulation.take)
    clip = _beside_self(_math.clip)
    round = _math.round
    dot = _beside_self(_math.dot)
    trace = _math.trace

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes in all elements."""
        return self.size * self.itemsize

    @property
    def flags(self) -> Flags:
        """`c_contiguous`, `f_contiguous` and `writeable`, none of which can be changed."""
        return Flags(*self._flags)

    @property
    def real(self) -> ndarray:
        """A view of the real parts."""
        return self._number_part(False) if self._is_traced_number else _core.real(self)

    @real.setter
    def real(self, value: ArrayLike) -> None:
        self._assign_part(_core.real, value)

    @property
    def imag(self) -> ndarray:
        """A view of the imaginary parts, or zeros for a real array."""
        return self._number_part(True) if self._is_traced_number else _core.imag(self)

    @imag.setter
    def imag(self, value: ArrayLike) -> None:
        if self.dtype.kind != "c":
            raise TypeError(
                f"imag: only a complex array has imaginary parts to set, got {self.dtype}"
            )
        self._assign_part(_core.imag, value)

    def _assign_part(self, part: Callable[[ndarray], ndarray], value: ArrayLike) -> None:
        whole = self[...]  # Of a scalar, this is a copy.
        part(whole)[...] = value
        if self._is_scalar:
            self[...] = whole

    @property
    def flat(self) -> ndarray:
        """The elements as a vector: a view if the array is row-major, else a read-only copy."""
        return self.ravel() if self._flags[0] else _core.broadcast_to(self.ravel(), self.size)

    def conj(self) -> ndarray:
        """The complex conjugate. A real array is its own."""
        if self.dtype.kind != "c":
            return self
        if self._is_traced_number:
            return self.real - 1j * self.imag
        return cast("ndarray", _ufuncs._named["conj"](self))

    conjugate = conj

    def copy(self, order: Order = "C") -> ndarray:
        """New elements with the same values."""
        return _core.copy(self, order)

    def astype(
        self,
        dtype: DTypeLike,
        order: Order = "K",
        casting: Casting = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> ndarray:
        """The elements as another dtype. Without `copy`, the array itself if nothing changes."""
        unchanged = not copy and _core.dtype(dtype) == self.dtype
        result = self if unchanged else _core.astype(self, dtype, casting)
        c, f, _ = result._flags
        return result if {"K": True, "C": c, "F": f, "A": c or f}.get(order) else result.copy(order)

    def view(self, dtype: DTypeLike = None) -> ndarray:
        """The same bytes, by default as the same dtype. As raw bytes or text, they are NumPy's."""
        if dtype is not None and numpy.dtype(dtype).kind not in "biufc":
            return cast("ndarray", numpy.asarray(self).view(dtype))
        return self[...] if dtype is None else _core.view_as(self, dtype)

    def reshape(self, *shape: Any, order: Order = "C", copy: bool | None = None) -> ndarray:
        """As the function, with the shape as a tuple or as separate extents."""
        return _manipulation.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy=copy)

    def transpose(self, *axes: Any) -> ndarray:
        """As the function, with the axes as a tuple or one by one."""
        return _core.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self, order: Order = "C") -> ndarray:
        """A copy of the elements as a vector."""
        return self.copy(order).ravel("K")

    def fill(self, value: ArrayLike) -> None:
        """Sets every element."""
        self[...] = value

    def sort(
        self, axis: Integer = -1, kind: str | None = None, *, stable: bool | None = None
    ) -> None:
        """Sorts in place."""
        self[...] = _searching.sort(self, operator.index(axis), kind, stable=stable)

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> ndarray:
        """The same values on another back end; shared, not copied, if both use one memory."""
        if stream is not None:
            raise ValueError(f"to_device: takes no stream, got {stream!r}")
        if self.device == device:
            return self
        return _core.to_device(self[...] if self._is_on_host else self, device)

    def item(self, *index: Any) -> Any:
        """As a Python number: the only element, or the one at that index or flat position."""
        if len(index) == 1 and not isinstance(index[0], tuple):
            return self.reshape(-1)[index]._number()
        return self[index[0] if len(index) == 1 else index]._number()

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return self._on_host().tolist()

    def tobytes(self, order: Order = "C") -> bytes:
        """The bytes of the elements."""
        return self._on_host().tobytes(order)

    def _on_host(self) -> numpy.typing.NDArray[Any]:
        return numpy.asarray(self.to_device("native"))

    def _as_number(self, function: str) -> Any:
        if self.ndim != 0:
            raise TypeError(f"{function}: wants an array of no dimensions, got shape {self.shape}")
        return self._number()

    def __int__(self) -> int:
        return int(self._as_number("int"))

    def __float__(self) -> float:
        return float(self._as_number("float"))

    def __complex__(self) -> complex:
        return complex(self._as_number("complex"))

    def __index__(self) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer is an index, got {self.dtype}")
        return int(self._as_number("index"))

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self._as_number("round")) if ndigits is None else self.round(ndigits)

    def __trunc__(self) -> int:
        return int(self)

    def __format__(self, specification: str) -> str:
        return format(self._as_number("format"), specification) if specification else str(self)

    def __hash__(self) -> int:
        if not self._is_scalar:
            raise TypeError("unhashable type: 'corewise.ndarray'")
        return hash(self._number())

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("len: an array of no dimensions has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[ndarray]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: ArrayLike) -> bool:
        return bool(_statistics.any(self == value))

    def __delitem__(self, key: Any) -> None:
        raise ValueError("the elements of an array cannot be deleted")

    def __divmod__(self, other: ArrayLike) -> tuple[ndarray, ndarray]:
        return self // other, self % other

    def __rdivmod__(self, other: ArrayLike) -> tuple[ndarray, ndarray]:
        if self._is_traced_number:  # Operators keep it a number.
            return self.__rfloordiv__(other), self.__rmod__(other)
        return _math.divmod(other, self)

    def __copy__(self) -> ndarray:
        return self[()] if self._is_scalar else self.copy("K")

    def __deepcopy__(self, memo: object) -> ndarray:
        return self.__copy__()

    def __reduce__(self) -> tuple[Callable[..., ndarray], tuple[Any, ...]]:
        # NumPy pickles the elements, and under protocol 5 does so without a copy.
        return _unpickle, (self._on_host(), self.device.name, self._is_scalar)

    def __sizeof__(self) -> int:
        """With its distinct elements, which is how Dask weighs a chunk."""
        extents = (n for n, stride in zip(self.shape, self.strides, strict=True) if stride != 0)
        return super().__sizeof__() + min(self.size, math.prod(extents)) * self.itemsize

    def __dask_tokenize__(self) -> object:
        return importlib.import_module("corewise.dask").token_of(self)

    def __array__(
        self, dtype: DTypeLike = None, copy: bool | None = None
    ) -> numpy.typing.NDArray[Any]:
        return numpy.asarray(memoryview(self), dtype, copy=copy)

    __dlpack__ = _exchange.to_dlpack
    __dlpack_device__ = _exchange.dlpack_device
    __cuda_array_interface__ = property(_exchange.cuda_interface)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in _API_VERSIONS:
            raise ValueError(
                f"api_version must be one of {', '.join(_API_VERSIONS)}, got {api_version!r}"
            )
        return _backends.backend(self.device)

    __array_ufunc__ = _protocols.array_ufunc
    __array_function__ = _protocols.array_function


def _unpickle(elements: numpy.typing.NDArray[Any], device: str, is_scalar: bool) -> ndarray:
    """Stored pickles name this function, so it keeps its place and its arguments."""
    array = _core.adopt(elements, device, True)
    return array[()] if is_scalar else array


_core.set_ndarray_class(ndarray)
