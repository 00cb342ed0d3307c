"""The methods that all kinds of array share.

Every function's module imports this one, so the methods call the extension and not the functions.
"""

from __future__ import annotations

import builtins
import math
import operator
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy

from corewise import _backends, _core, _hooks, _lending, _numpy_fallback, _protocols
from corewise._flags import Flags
from corewise._flat import Flat
from corewise._support import (
    as_array,
    as_positions,
    check_sort_kind,
    clip_bounds,
    clipped,
    deliver,
    diagonal_offset,
    ranks_from,
    written,
)
from corewise._variance import spread

if TYPE_CHECKING:
    from corewise._core import ndarray
    from corewise._typing import (
        ArrayLike,
        Axes,
        Casting,
        DeviceLike,
        DTypeLike,
        IndexMode,
        Integer,
        Number,
        Order,
    )

_API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
_conjugate = _core.Gufunc(_core.operation("conj"), None)


class Methods(_core.Array):
    __array_priority__ = 1.0  # Of mixed chunks, Dask gives the type that ranks highest.

    device = _core.Array.device  # NumPy's class comes first among the bases, and has its own.

    @property
    def flags(self) -> Flags:
        """`c_contiguous`, `f_contiguous` and `writeable`. In host memory, all of NumPy's."""
        return Flags(self)

    @property
    def real(self) -> ndarray:
        """A view of the real parts."""
        return _core.number_part(self, False) if self._is_scalar else _core.real(self)

    @real.setter
    def real(self, value: ArrayLike) -> None:
        self._assign_part(_core.real, value)

    @property
    def imag(self) -> ndarray:
        """A view of the imaginary parts, or zeros for a real array."""
        return _core.number_part(self, True) if self._is_scalar else _core.imag(self)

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
        """The elements as a vector. Writing to it changes a row-major array, or any host array."""
        if self._flags[0]:
            return self.ravel()
        if isinstance(self, numpy.ndarray) and _core.is_eager():
            return cast("ndarray", Flat(self))
        return _core.broadcast_to(self.ravel(), self.size)

    @flat.setter
    def flat(self, values: ArrayLike) -> None:
        source = _core.call_on(self.device, as_array, (values,), {})
        if source.size != 0:
            self[...] = _core.resize(source, self.shape)

    def conj(self) -> ndarray:
        """The complex conjugate. A real array is its own."""
        if self.dtype.kind != "c":
            return cast("ndarray", self)
        if self._is_traced_number:
            return self.real - 1j * self.imag
        return cast("ndarray", _conjugate(self))

    conjugate = conj

    def copy(self, order: Order = "C") -> ndarray:
        """New elements with the same values."""
        return self[()] if self._is_scalar else _core.copy(self, order)

    def astype(
        self,
        dtype: DTypeLike,
        order: Order = "K",
        casting: Casting = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> ndarray:
        """The elements as another dtype. Without `copy`, the array itself if nothing changes."""
        if not copy and _core.dtype(dtype) == self.dtype:
            result = cast("ndarray", self)
        else:
            result = _core.astype(self, dtype, casting)
            result = result[()] if self._is_scalar else result
        if order in ("K", None):
            return result
        c, f, _ = result._flags
        return result if {"C": c, "F": f, "A": c or f}.get(order) else result.copy(order)

    def view(self, dtype: DTypeLike = None, type: type | None = None) -> ndarray:
        """The same bytes, as another dtype or class. What no array of ours can be is NumPy's."""
        if isinstance(dtype, builtins.type) and issubclass(dtype, numpy.ndarray):
            dtype, type = None, dtype
        wanted = self.dtype if dtype is None else numpy.dtype(dtype)
        if isinstance(self, numpy.ndarray):
            return cast("ndarray", numpy.ndarray.view(self, wanted, type or _core.HostArray))
        if type not in (None, _core.HostArray) or wanted.kind not in "biufc" or not wanted.isnative:
            return cast("ndarray", numpy.asarray(self).view(wanted, type or numpy.ndarray))
        result = _core.view_as(self[...], wanted)
        return result[()] if self._is_scalar else result

    def reshape(self, *shape: Any, order: Order = "C", copy: bool | None = None) -> ndarray:
        """As the function, with the shape as a tuple or as separate extents."""
        extents = shape[0] if len(shape) == 1 else shape
        if order != "C" and _is_column_wise("reshape", self, order):
            return _core.reshape(self.T, numpy.atleast_1d(extents)[::-1], copy).T
        return _core.reshape(self, extents, copy)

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
        self,
        axis: Integer = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
    ) -> None:
        """Sorts in place."""
        check_sort_kind("sort", kind, stable, order)
        self[...] = _core.sort(self, operator.index(axis), False)

    def partition(
        self, kth: ArrayLike, axis: Integer = -1, kind: str = "introselect", order: None = None
    ) -> None:
        """Partitions in place."""
        self[...] = _core.partition(self, ranks_from("partition", kth, kind, order), axis)

    def compress(
        self, condition: ArrayLike, axis: Integer | None = None, out: ndarray | None = None
    ) -> ndarray:
        """The slices for which a vector of conditions holds."""
        return deliver("compress", _core.compress(condition, self, axis), out)

    def choose(
        self, *choices: Any, out: ndarray | None = None, mode: IndexMode = "raise"
    ) -> ndarray:
        """As the function, with the choices as a sequence or one by one."""
        listed = choices[0] if len(choices) == 1 else choices
        return deliver("choose", _core.choose(self, listed, mode), out, "unsafe")

    def put(self, indices: ArrayLike, values: ArrayLike, mode: IndexMode = "raise") -> None:
        """Writes the values, over and over, at those places of the row-major order."""
        _core.put(self, indices, values, mode)

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> ndarray:
        """The same values on another back end; shared, not copied, if both use one memory."""
        if stream is not None:
            raise ValueError(f"to_device: takes no stream, got {stream!r}")
        wants_any_host = isinstance(device, str) and device == "cpu"
        if self.device == _core.Device(device) or (wants_any_host and self._is_on_host):
            return cast("ndarray", self)
        return _core.to_device(self[...] if self._is_on_host else self, device)

    def item(self, *index: Any) -> Any:
        """As a Python number: the only element, or the one at that index or flat position."""
        if len(index) == 1 and not isinstance(index[0], tuple):
            return _core.number_of(self.flat[index[0]])
        return _core.number_of(self[index[0] if len(index) == 1 else index])

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return self._on_host().tolist()

    def tobytes(self, order: Order = "C") -> bytes:
        """The bytes of the elements."""
        return self._on_host().tobytes(order)

    def tofile(self, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Writes the elements as raw bytes or, with `sep`, as text."""
        _numpy_fallback.run(numpy.ndarray.tofile, self._on_host(), fid, sep, format)

    def _on_host(self) -> numpy.typing.NDArray[Any]:
        return numpy.asarray(self if self._is_on_host else self.to_device("native"))

    def _as_number(self, function: str) -> Any:
        if self.ndim != 0:
            raise TypeError(f"{function}: wants an array of no dimensions, got shape {self.shape}")
        return _core.number_of(self)

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self._as_number("round")) if ndigits is None else self.round(ndigits)

    def __trunc__(self) -> int:
        return int(self)

    def __contains__(self, value: ArrayLike) -> bool:
        return bool(as_array(self == value).any())

    def __divmod__(self, other: ArrayLike) -> tuple[ndarray, ndarray]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[ndarray, ndarray]:
        return other // self, other % self

    def __copy__(self) -> ndarray:
        return self[()] if self._is_scalar else self.copy("K")

    def __deepcopy__(self, memo: object) -> ndarray:
        return self.__copy__()

    def __sizeof__(self) -> int:
        """With its distinct elements, which is how Dask weighs a chunk."""
        extents = (n for n, stride in zip(self.shape, self.strides, strict=True) if stride != 0)
        return object.__sizeof__(self) + min(self.size, math.prod(extents)) * self.itemsize

    def __dask_tokenize__(self) -> object:
        return _hooks.dask().token_of(self)

    __dlpack__ = _lending.to_dlpack
    __dlpack_device__ = _lending.dlpack_device

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in _API_VERSIONS:
            raise ValueError(
                f"api_version must be one of {', '.join(_API_VERSIONS)}, got {api_version!r}"
            )
        return _backends.backend(self.device)

    __array_ufunc__ = _protocols.array_ufunc
    __array_function__ = _protocols.array_function

    # These are functions too, whose first parameter is `a`.

    def sum(
        a,
        axis: Axes = None,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        initial: Number | None = None,
        where: ArrayLike = True,
    ) -> ndarray:
        """As the function `sum`."""
        return written(_core.sum(a, (axis, dtype, out, keepdims, initial, where)), out)

    def prod(
        a,
        axis: Axes = None,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        initial: Number | None = None,
        where: ArrayLike = True,
    ) -> ndarray:
        """As the function `prod`."""
        return written(_core.prod(a, (axis, dtype, out, keepdims, initial, where)), out)

    def max(
        a,
        axis: Axes = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        initial: Number | None = None,
        where: ArrayLike = True,
    ) -> ndarray:
        """As the function `max`."""
        return written(_core.max(a, (axis, None, out, keepdims, initial, where)), out)

    def min(
        a,
        axis: Axes = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        initial: Number | None = None,
        where: ArrayLike = True,
    ) -> ndarray:
        """As the function `min`."""
        return written(_core.min(a, (axis, None, out, keepdims, initial, where)), out)

    def all(
        a,
        axis: Axes = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
    ) -> ndarray:
        """As the function `all`."""
        return written(_core.all(a, (axis, None, out, keepdims, None, where)), out)

    def any(
        a,
        axis: Axes = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
    ) -> ndarray:
        """As the function `any`."""
        return written(_core.any(a, (axis, None, out, keepdims, None, where)), out)

    def mean(
        a,
        axis: Axes = None,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
    ) -> ndarray:
        """As the function `mean`."""
        return written(_core.mean(a, (axis, dtype, out, keepdims, None, where)), out)

    def var(
        a,
        axis: Axes = None,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
        mean: ArrayLike | None = None,
        correction: float | None = None,
    ) -> ndarray:
        """As the function `var`."""
        options = (axis, dtype, out, keepdims, None, where)
        return spread("var", a, options, ddof, correction, mean)

    def std(
        a,
        axis: Axes = None,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
        mean: ArrayLike | None = None,
        correction: float | None = None,
    ) -> ndarray:
        """As the function `std`."""
        options = (axis, dtype, out, keepdims, None, where)
        return spread("std", a, options, ddof, correction, mean)

    def cumsum(
        a, axis: Integer | None = None, dtype: DTypeLike = None, out: ndarray | None = None
    ) -> ndarray:
        """As the function `cumsum`."""
        return written(_core.cumsum(a, (axis, dtype, out, False)), out)

    def cumprod(
        a, axis: Integer | None = None, dtype: DTypeLike = None, out: ndarray | None = None
    ) -> ndarray:
        """As the function `cumprod`."""
        return written(_core.cumprod(a, (axis, dtype, out, False)), out)

    def argmax(
        a, axis: Integer | None = None, out: ndarray | None = None, *, keepdims: bool = False
    ) -> ndarray:
        """As the function `argmax`."""
        return deliver("argmax", _core.argmax(a, axis, keepdims), out)

    def argmin(
        a, axis: Integer | None = None, out: ndarray | None = None, *, keepdims: bool = False
    ) -> ndarray:
        """As the function `argmin`."""
        return deliver("argmin", _core.argmin(a, axis, keepdims), out)

    def argsort(
        a,
        axis: Integer | None = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
        descending: bool = False,
    ) -> ndarray:
        """As the function `argsort`."""
        check_sort_kind("argsort", kind, stable, order)
        if axis is None:
            a, axis = _core.ravel(a), 0
        return _core.argsort(a, axis, descending)

    def argpartition(
        a, kth: ArrayLike, axis: Integer | None = -1, kind: str = "introselect", order: None = None
    ) -> ndarray:
        """As the function `argpartition`."""
        if axis is None:
            a, axis = _core.ravel(a), 0
        return _core.argpartition(a, ranks_from("argpartition", kth, kind, order), axis)

    def nonzero(a) -> tuple[ndarray, ...]:
        """As the function `nonzero`."""
        return _core.nonzero(a)

    def searchsorted(
        a, v: ArrayLike, side: Literal["left", "right"] = "left", sorter: ArrayLike | None = None
    ) -> ndarray:
        """As the function `searchsorted`."""
        return _core.searchsorted(a, v, side, sorter)

    def ravel(a, order: Order = "C") -> ndarray:
        """As the function `ravel`."""
        if order == "K":
            return _core.ravel(a.transpose(sorted(range(a.ndim), key=lambda i: -abs(a.strides[i]))))
        return _core.ravel(a.T if _is_column_wise("ravel", a, order) else a)

    def squeeze(a, axis: Axes = None) -> ndarray:
        """As the function `squeeze`."""
        return _core.squeeze(a, axis)

    def swapaxes(a, axis1: Integer, axis2: Integer) -> ndarray:
        """As the function `swapaxes`."""
        return _core.swapaxes(a, axis1, axis2)

    def diagonal(a, offset: Integer = 0, axis1: Integer = 0, axis2: Integer = 1) -> ndarray:
        """As the function `diagonal`."""
        return _core.diagonal(a, diagonal_offset(offset), axis1, axis2)

    def repeat(a, repeats: ArrayLike, axis: Integer | None = None) -> ndarray:
        """As the function `repeat`."""
        return _core.repeat(a, repeats, axis)

    def take(
        a,
        indices: ArrayLike,
        axis: Integer | None = None,
        out: ndarray | None = None,
        mode: IndexMode = "raise",
    ) -> ndarray:
        """As the function `take`."""
        return deliver("take", _core.take(a, as_positions(indices), axis, mode), out)

    def clip(
        a,
        min: ArrayLike | None = None,
        max: ArrayLike | None = None,
        out: ndarray | None = None,
        *,
        a_min: ArrayLike | None = None,
        a_max: ArrayLike | None = None,
        **kwargs: Any,
    ) -> ndarray:
        """As the function `clip`."""
        return clipped(a, *clip_bounds(min, max, a_min, a_max), out, kwargs)

    def round(a, decimals: Integer = 0, out: ndarray | None = None) -> ndarray:
        """As the function `round`."""
        return deliver("round", _core.round(a, decimals), out)

    def dot(a, b: ArrayLike, out: ndarray | None = None) -> ndarray:
        """As the function `dot`."""
        return deliver("dot", _core.dot(a, b), out)

    def trace(
        a,
        offset: Integer = 0,
        axis1: Integer = 0,
        axis2: Integer = 1,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
    ) -> ndarray:
        """As the function `trace`."""
        return deliver("trace", _core.trace(a, diagonal_offset(offset), axis1, axis2, dtype), out)


def _is_column_wise(function: str, x: Methods, order: Order) -> bool:
    """Whether that order reads `x` with the first index changing fastest."""
    if order not in ("C", "F", "A"):
        raise ValueError(f"{function}: order must be one of C, F, A, got {order!r}")
    return order == "F" or (order == "A" and x.flags.f_contiguous and not x.flags.c_contiguous)
