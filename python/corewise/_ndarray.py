"""The classes of arrays, which the extension makes and this module completes.

`bindings/array_classes.hpp` describes the three kinds. `ndarray` is that of host arrays, and to
`isinstance` it stands for all three.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy

from corewise import _core, _lending, _numpy_fallback
from corewise._flat import Flat
from corewise._methods import Methods
from corewise._support import NUMERIC, as_array as as_array

if TYPE_CHECKING:
    from corewise._typing import DTypeLike, Order, Shape

_Class = TypeVar("_Class", bound=type)


class _ArrayClass(_core.ArrayClass):
    """The metaclass of `ndarray`."""

    def __new__(
        cls, name: str, bases: tuple[type, ...], members: dict[str, Any], **more: Any
    ) -> Any:
        # A program's subclass counts on NumPy to keep its class through every operation.
        bases = tuple(numpy.ndarray if _stands_for_all(base) else base for base in bases)
        return super().__new__(cls, name, bases, members, **more)

    def __subclasscheck__(cls, other: type) -> bool:
        if not _stands_for_all(cls):
            return super().__subclasscheck__(other)
        return isinstance(other, _ArrayClass) or issubclass(other, (_core.Array, Flat))

    def __instancecheck__(cls, value: object) -> bool:
        return cls.__subclasscheck__(type(value)) or (_stands_for_all(cls) and _is_lent(value))


def _is_lent(value: object) -> bool:
    """Whether it is an array that a namespace gives as NumPy's, since ours cannot be like it."""
    return isinstance(value, numpy.ndarray) and (
        value.dtype.char not in NUMERIC or isinstance(value, numpy.ma.MaskedArray)
    )


def _stands_for_all(kind: type) -> bool:
    return "_home" in vars(kind) and isinstance(kind, _ArrayClass)


def _completes(*classes: type, but: tuple[str, ...] = ()) -> Callable[[_Class], _Class]:
    """Gives them the members of the decorated class, in whose place the first then stands."""

    def complete(template: _Class) -> _Class:
        members = {name: x for kind in template.__mro__[-3::-1] for name, x in vars(kind).items()}
        for name, member in members.items():
            if name in ("__dict__", "__module__", "__weakref__", "__annotations__", *but):
                continue
            if inspect.isfunction(member) and not name.startswith("_"):
                member = _numpy_fallback.bound_method(member, name)
            for kind in classes:
                setattr(kind, name, member)
        return cast(_Class, classes[0])

    return complete


class _Stored(Methods):
    def __reduce__(self) -> tuple[Callable[..., ndarray], tuple[Any, ...]]:
        # NumPy pickles the elements, and under protocol 5 does so without a copy.
        return _unpickle, (self._on_host(), self.device.name, self._is_scalar)


_core.set_host_metaclass(_ArrayClass)


@_completes(_core.HostArray)
class ndarray(_Stored):
    """A strided view of elements on some back end. Make one with `asarray`, `zeros` and the like.

    In host memory it is also a `numpy.ndarray`. Where NumPy gives a scalar, a result is one of
    NumPy's scalars that also has all these methods, and counts as an instance of this class.
    """

    _home: str | None = None

    def __new__(
        cls,
        shape: Shape,
        dtype: DTypeLike = float,
        buffer: Any = None,
        offset: int = 0,
        strides: Shape | None = None,
        order: Order | None = None,
    ) -> Any:
        make: Any = numpy.ndarray.__new__
        if not _stands_for_all(cls):
            return make(cls, shape, dtype, buffer, offset, strides, order)
        # native and blas share this class, and an array on native follows any other operand.
        home = cls._home or ("native" if _core.Device()._is_host else None)
        if buffer is None and strides is None and numpy.dtype(dtype).char in NUMERIC:
            return _core.empty(home, shape, dtype, order or "C")
        return make(_core.HostArray, shape, dtype, buffer, offset, strides, order)

    def __str__(self) -> str:
        return str(numpy.asarray(self))

    def __repr__(self) -> str:
        return repr(numpy.asarray(self))

    def setflags(
        self, write: bool | None = None, align: bool | None = None, uic: bool | None = None
    ) -> None:
        """Makes a host array read-only, or writeable again."""
        if write:
            _core.restore_writeable(self)
        cast("Any", numpy.ndarray).setflags(self, write, align, uic)

    def resize(self, *new_shape: Any, refcheck: bool = True) -> None:
        """Gives a host array another size, in new memory. Its views keep the old elements."""
        this: Any = self
        resized = numpy.array(self)
        resized.resize(*new_shape, refcheck=False)
        if resized.size == self.size and self.flags.c_contiguous:
            this.shape = resized.shape
        elif this.base is not None or this.flags.owndata:
            # NumPy refuses a view, and knows whether memory that it owns is in use.
            numpy.ndarray.resize(this, *new_shape, refcheck=refcheck and this.base is not None)
        else:
            this.__setstate__(resized.__reduce__()[2])  # The old memory lasts as long as `self`.


def class_on(backend: str) -> type:
    """`ndarray` for a namespace that is not in host memory. It makes arrays there."""
    members = {
        name: member
        for kind in (_core.OpaqueArray, ndarray)
        for name, member in vars(kind).items()
        if name != "__array_finalize__"
    }
    where = {"_home": backend, "__module__": f"corewise.{backend}"}
    return type.__new__(_ArrayClass, "ndarray", (), members | where)


class _NoNumPyArray(_Stored):
    @property
    def T(self) -> ndarray:
        """A view with the axes reversed."""
        return self[()] if self._is_scalar else _core.transpose(self, None)

    @property
    def mT(self) -> ndarray:
        """A view with the last two axes swapped."""
        return _core.matrix_transpose(self)

    def __array__(
        self, dtype: DTypeLike = None, copy: bool | None = None
    ) -> numpy.typing.NDArray[Any]:
        if not self.device._is_host and _core.is_eager():
            raise ValueError(
                f"numpy.asarray: needs host memory, got an array on {self.device}; use to_device"
            )
        return numpy.asarray(memoryview(self[...]), dtype, copy=copy)


@_completes(*_core.host_scalars, but=("__doc__", "item", "tolist"))
class _Scalar(_NoNumPyArray):
    def __repr__(self) -> str:
        return repr(self._on_host()[()])  # NumPy would name our class.


@_completes(_core.OpaqueArray)
class _Opaque(_NoNumPyArray):
    """An `ndarray` on disk, on a GPU, or in a traced function."""

    base = None
    __cuda_array_interface__ = property(_lending.cuda_interface)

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

    def __format__(self, specification: str) -> str:
        return format(self._as_number("format"), specification) if specification else str(self)

    def __hash__(self) -> int:
        if not self._is_scalar:
            raise TypeError("unhashable type: 'corewise.ndarray'")
        return hash(_core.number_of(self))

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("len: an array of no dimensions has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[ndarray]:
        return map(self.__getitem__, range(len(self)))


def _unpickle(elements: numpy.typing.NDArray[Any], device: str, is_scalar: bool) -> ndarray:
    """Stored pickles name this function, so it keeps its place and its arguments."""
    array = _core.adopt(elements, device, True)
    return array[()] if is_scalar else array
