"""The class of every ufunc and gufunc."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy

from corewise import _core, _numpy_fallback
from corewise._errors import NotNumeric
from corewise._ndarray import as_array, ndarray
from corewise._support import dask_support, written

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, Axes, DTypeLike, Integer, Number

_KEYWORDS = {
    "where": True,
    "dtype": None,
    "signature": None,
    "casting": "same_kind",
    "order": "K",
    "subok": True,
}
_CORE_KEYWORDS = {"axes": None, "axis": None, "keepdims": False, "errors": "raise"}
_Method = TypeVar("_Method", bound=Callable[..., Any])
OWN_KEYWORDS = frozenset({"out", *_KEYWORDS, *_CORE_KEYWORDS})


def _or_in_numpy(method: _Method) -> _Method:
    @functools.wraps(method)
    def call(self: ufunc, /, *args: Any, **kwargs: Any) -> Any:
        try:
            return method(self, *args, **kwargs)
        except NotNumeric as refusal:
            twin = SimpleNamespace(_numpy_twin=getattr(self._numpy_twin, method.__name__, None))
            instead = _numpy_fallback.instead_of(twin, refusal)
        return _core.call_on(_core.Device(self._home), instead, args, kwargs)

    return cast(_Method, call)


class ufunc(_core.Gufunc):
    """A function of core arrays that broadcasts over the other axes, in one launch.

    It takes NumPy's keywords. `where` also masks a gufunc's loop, and `errors="nan"` fills failed
    matrices with NaN instead of raising LinAlgError.
    """

    def __init__(
        self, operation: _core.Operation, module: str = "corewise", home: str | None = None
    ) -> None:
        super().__init__(operation, home)
        self._home = home
        self._key = self._name
        self.__module__ = module
        # Other libraries know a ufunc by the name that NumPy's has.
        self.__name__: str = (
            getattr(numpy, self._name).__name__ if hasattr(numpy, self._name) else self._name
        )
        self.__doc__ = f"{self.__name__}{self.__signature__}\n\n{self._summary}"
        if self.signature:
            self.__doc__ += f" The cores are {self.signature}."

    @property
    def signature(self) -> str | None:
        """The core dimensions, such as "(m,n),(n)->(m)". None if it is elementwise."""
        return self._signature if self._signature.strip("(),->") else None

    @property
    def _numpy_twin(self) -> Any:
        """NumPy's of the same name, which gets the calls that are not numeric."""
        twin = vars(numpy.linalg if self.signature and self._name not in dir(numpy) else numpy)
        return twin.get(self.__name__) if type(self) is ufunc else None

    @property
    def nargs(self) -> int:
        """The number of inputs and outputs."""
        return self.nin + self.nout

    @property
    def types(self) -> list[str]:
        """The dtypes of each loop, such as "dd->d", in the order that promotion tries them."""
        letters = ("".join(dtype.char for dtype in loop) for loop in self._loops)
        return [f"{loop[: self.nin]}->{loop[self.nin :]}" for loop in letters]

    @property
    def ntypes(self) -> int:
        """The number of loops."""
        return len(self._loops)

    @property
    def __signature__(self) -> inspect.Signature:
        parameter = inspect.Parameter
        inputs = ["x"] if self.nin == 1 else [f"x{i + 1}" for i in range(self.nin)]
        keywords = _KEYWORDS | (_CORE_KEYWORDS if self.signature else {})
        return inspect.Signature(
            [
                *(parameter(name, parameter.POSITIONAL_ONLY) for name in inputs),
                parameter("out", parameter.POSITIONAL_OR_KEYWORD, default=None),
                *(
                    parameter(name, parameter.KEYWORD_ONLY, default=value)
                    for name, value in keywords.items()
                ),
            ]
        )

    def resolve_dtypes(self, dtypes: tuple[Any, ...], **options: Any) -> Any:
        """The dtypes in which a call would compute, as NumPy's ufunc of this name gives them."""
        if not isinstance(self._numpy_twin, numpy.ufunc):
            raise TypeError(f"{self.__name__}: resolve_dtypes is only for NumPy's ufuncs")
        return cast("Any", self._numpy_twin).resolve_dtypes(dtypes, **options)

    @_or_in_numpy
    def reduce(
        self,
        array: ArrayLike,
        axis: Axes = 0,
        dtype: DTypeLike = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Number | None = None,
        where: ArrayLike = True,
    ) -> Any:
        """Combines the elements along `axis`, or with None along all axes."""
        out = _single(out)
        if _any_override(array, out):
            given = {
                "axis": axis,
                "dtype": dtype,
                "out": out,
                "keepdims": keepdims,
                "initial": initial,
                "where": where,
            }
            return self._defer(
                "reduce",
                (array,),
                {
                    key: value
                    for key, value in given.items()
                    if key == "axis" or value is not _DEFAULTS[key]
                },
            )
        x = self._operand("reduce", array)
        axes = None if x.ndim == 0 and axis in (0, -1) else axis
        options = (axes, dtype, out, keepdims, initial, where)
        return written(_core.call_on(x.device, _core.reduce, (self, x, options), {}), out)

    @_or_in_numpy
    def accumulate(
        self, array: ArrayLike, axis: Integer = 0, dtype: DTypeLike = None, out: Any = None
    ) -> Any:
        """The running results of `reduce` along one axis."""
        out = _single(out)
        if _any_override(array, out):
            return self._defer("accumulate", (array,), {"axis": axis, "dtype": dtype, "out": out})
        x = self._operand("accumulate", array)
        return written(_core.accumulate(self, x, (axis, dtype, out, False)), out)

    @_or_in_numpy
    def reduceat(
        self,
        array: ArrayLike,
        indices: ArrayLike,
        axis: Integer = 0,
        dtype: DTypeLike = None,
        out: Any = None,
    ) -> Any:
        """`reduce` of each run of slices from one index to the next, or to the end."""
        out = _single(out)
        if _any_override(array, indices, out):
            keywords = {"axis": axis, "dtype": dtype, "out": out}
            return self._defer("reduceat", (array, indices), keywords)
        x = self._operand("reduceat", array)
        arguments = (self, x, indices, (axis, dtype, out, False))
        return written(_core.call_on(x.device, _core.reduceat, arguments, {}), out)

    @_or_in_numpy
    def outer(self, a: ArrayLike, b: ArrayLike, /, **keywords: Any) -> Any:
        """The ufunc on every pair of elements. The axes of `a` come first."""
        if _any_override(a, b):
            return self._defer("outer", (a, b), keywords)
        if self.signature:
            raise TypeError(
                f"{self.__name__}: outer needs an elementwise ufunc, got {self.signature}"
            )
        if self.nin != 2:
            raise ValueError(f"{self.__name__}: outer needs a ufunc of two inputs, got {self.nin}")
        x, y = self._operand("outer", a), self._operand("outer", b)
        return self(x[(..., *[None] * y.ndim)], y, **keywords)

    @_or_in_numpy
    def at(self, a: ndarray, indices: Any, b: ArrayLike | None = None, /) -> None:
        """`a[indices] = f(a[indices], b)` one index after another, so a repeat counts again."""
        if _any_override(a, indices, b):
            self._defer("at", (a, indices) if b is None else (a, indices, b), {})
        else:
            beside = a.device if isinstance(a, _core.Array) else _core.Device("native")
            _core.call_on(beside, _core.at, (self, a, indices, b), {})

    def _operand(self, method: str, value: ArrayLike) -> ndarray:
        if self.signature:
            raise RuntimeError(
                f"{self.__name__}: {method} needs an elementwise ufunc, got {self.signature}"
            )
        return _core.call_on(_core.Device(self._home), as_array, (value,), {})

    def _defer(self, method: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Offers the call to each overriding type, subclasses first, as NumPy's protocol has it."""
        keywords = dict(keywords)
        inputs, outs = arguments, keywords.pop("out", None)
        if method == "__call__" and len(arguments) > self.nin:
            inputs, outs = arguments[: self.nin], arguments[self.nin :]
        outs = outs if isinstance(outs, tuple) else (outs,)
        if any(out is not None for out in outs):
            keywords["out"] = outs
        others = {
            type(x): x
            for x in reversed((*inputs, *outs, keywords.get("where")))
            if _any_override(x)
        }
        if method == "__call__" and (dask := dask_support()) and dask.has_all(others):
            return dask.apply(self, inputs, keywords)
        waiting = list(reversed(others))
        while waiting:
            kind = next(
                a for a in waiting if not any(a is not b and issubclass(b, a) for b in waiting)
            )
            waiting.remove(kind)
            if kind.__array_ufunc__ is None:
                break
            result = others[kind].__array_ufunc__(self, method, *inputs, **keywords)
            if result is not NotImplemented:
                return result
        names = ", ".join(type(x).__name__ for x in inputs)
        raise TypeError(f"{self.__name__}: no operand's __array_ufunc__ takes {method} on {names}")

    def __repr__(self) -> str:
        return f"<ufunc '{self.__name__}'>"

    def __reduce__(self) -> Any:
        if getattr(sys.modules.get(self.__module__), self.__name__, None) is self:
            return self.__name__
        return builtin, (self._key,)


@functools.cache
def builtin(key: str) -> ufunc:
    """Any row of the table of built-ins. Stored pickles name this function."""
    made = ufunc(_core.operation(key))
    made._key = key
    return made


_DEFAULTS = {"dtype": None, "out": None, "keepdims": False, "initial": None, "where": True}


def _single(out: Any) -> Any:
    return out[0] if isinstance(out, tuple) and len(out) == 1 else out


def _any_override(*values: object) -> bool:
    return any(map(_core.overrides_ufuncs, values))


def registered(prefix: str, module: str) -> dict[str, ufunc]:
    """The registry's gufuncs under `prefix`, such as "linalg", by each of their names."""
    made: dict[str, ufunc] = {}
    named = {}
    for path, operation in _core.operations().items():
        own_prefix, _, name = path.rpartition(".")
        if own_prefix == prefix:
            if operation._name not in made:
                made[operation._name] = ufunc(operation, module)
            named[name] = made[operation._name]
    return named
