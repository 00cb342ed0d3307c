"""Functions written with ordinary array operations, and run as fused kernels.

A body is traced: it runs once, on arrays that have shapes and dtypes but no values. So it must not
read a value, draw random numbers, or change an array that it did not make. What it closes over is
copied at that moment.
"""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy

from corewise import _core
from corewise._captures import Watch
from corewise._ufunc import ufunc

if TYPE_CHECKING:
    from corewise._ndarray import ndarray
    from corewise._typing import ArrayLike

__all__ = ["evaluate", "fuse", "gufunc"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _name_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _check_callable(user: str, function: object) -> None:
    if not callable(function):
        raise TypeError(f"{user}: wants a function, got {type(function).__name__}")


def _flat(name: str, result: Any) -> tuple[Any, ...]:
    if result is None:
        raise TypeError(f"{name}: the body returned None; return the results, and take no output")
    return tuple(result) if isinstance(result, tuple) else (result,)


def _like(model: Any, values: tuple[Any, ...]) -> Any:
    """The values as one, or as the kind of tuple that `model` is."""
    if not isinstance(model, tuple):
        return values[0]
    return getattr(model, "_make", tuple)(values)


class TracedGufunc(ufunc):
    """A gufunc made by `gufunc`. `__wrapped__` is its body."""

    def __init__(self, signature: str, body: Callable[..., Any], home: str | None = None) -> None:
        name = _name_of(body)
        watch = Watch(name)

        def traced(*arguments: ndarray) -> tuple[Any, ...]:
            with watch.tracing(body):
                return _flat(name, body(*arguments))

        self._traced = traced
        super().__init__(_core.traced_gufunc(signature, name, traced), home=home)
        functools.update_wrapper(self, body, updated=())
        self.__name__ = name
        self._body = body
        self._check_captures, self._has_captures = watch.check, True
        if inspect.isfunction(body):
            try:
                inspect.signature(body).bind(*range(self.nin))
            except TypeError as error:
                raise TypeError(
                    f"{name}: signature {signature} has {self.nin} inputs, but the body cannot"
                    f" take them: {error}"
                ) from None

    def __reduce__(self) -> Any:
        # A decorator has put it in the place of its body, which then has no name to be found by.
        has_name = getattr(sys.modules.get(self.__module__), self.__name__, None) is self
        # Workers have no __main__ of ours, and cloudpickle can send them the body itself.
        if has_name and (self.__module__ != "__main__" or "cloudpickle" not in sys.modules):
            return self.__name__
        return TracedGufunc, (self._signature, self._body, self._home)


def gufunc(signature: str) -> Callable[[Callable[..., Any]], ufunc]:
    """A decorator that makes a gufunc of a function that takes the arrays of one item.

    The function returns an array, or a tuple with one for each output. It is traced once for each
    set of dtypes and core sizes. Dimensions that only outputs have take their sizes from it.
    """
    return _gufunc(None, signature)


def _gufunc(home: str | None, signature: str) -> Callable[[Callable[..., Any]], ufunc]:
    # A bad signature is refused here, not at first use.
    _core.traced_gufunc(signature, "gufunc", gufunc)

    def decorate(body: Callable[..., Any]) -> ufunc:
        _check_callable("gufunc", body)
        return TracedGufunc(signature, body, home)

    return decorate


def _is_static(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_static, value))
    return value is None or isinstance(value, int | str | type | numpy.dtype)


def _types_of(value: object) -> Any:
    """Tells apart static arguments that are equal, such as True and 1."""
    if isinstance(value, tuple):
        return type(value), *map(_types_of, value)
    return type(value)


class _Variant:
    """A function with its static arguments fixed. `...` marks the place of each other one."""

    def __init__(
        self,
        function: Callable[..., Any],
        watch: Watch,
        names: tuple[str, ...],
        template: tuple[Any, ...],
    ) -> None:
        # How each number of results is packed. Traces for other shapes may return other numbers.
        models: dict[int, Any] = {}

        def traced(*operands: ndarray) -> tuple[Any, ...]:
            remaining = iter(operands)
            values = [next(remaining) if value is ... else value for value in template]
            split = len(values) - len(names)
            with watch.tracing(function):
                result = function(*values[:split], **dict(zip(names, values[split:], strict=True)))
            flat = _flat(_name_of(function), result)
            models[len(flat)] = _like(result, (None,) * len(flat))
            return flat

        self.models = models
        self.traced = traced
        self.fused = _core.Fused(_name_of(function), traced)


def fuse(function: _Function) -> _Function:
    """The same function, with each elementwise chain, and a reduction at its end, as one pass.

    It is traced once for each set of dtypes, shapes and strides, and of the values of any arguments
    that are integers, strings, dtypes, None or tuples of those.
    """
    return _fuse(None, function)


def _fuse(home: str | None, function: _Function) -> _Function:
    _check_callable("fuse", function)
    watch = Watch(_name_of(function))
    device = None if home is None else _core.Device(home)

    @functools.lru_cache(256)
    def variant_for(names: tuple[str, ...], template: tuple[Any, ...], _: Hashable) -> _Variant:
        return _Variant(function, watch, names, template)

    @functools.wraps(function)
    def fused(*args: Any, **kwargs: Any) -> Any:
        watch.check(stacklevel=3)
        values = (*args, *kwargs.values())
        template = tuple(value if _is_static(value) else ... for value in values)
        variant = variant_for(tuple(kwargs), template, _types_of(template))
        operands = tuple(x for x, own in zip(values, template, strict=True) if own is ...)
        if device is None:
            results = variant.fused(*operands)
        else:
            results = _core.call_on(device, variant.fused, operands, {})
        return _like(variant.models[len(results)], results)

    return cast(_Function, fused)


WITH_HOME: dict[Any, Callable[..., Any]] = {gufunc: _gufunc, fuse: _fuse}
"""What these two make runs later, so a namespace gives them its back end to keep."""


def evaluate(text: str, /, **arrays: ArrayLike) -> ndarray:
    """The value of an expression in Python's syntax, fused: `evaluate("2*a + sin(b)", a=a, b=b)`.

    It may call the ufuncs and gufuncs with one result, `where`, `clip` and the reductions.
    """
    return _core.evaluate(text, arrays)
