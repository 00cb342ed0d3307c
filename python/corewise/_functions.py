"""Functions written with ordinary array operations, and run as fused kernels.

A body is traced: it runs once, on arrays that have shapes and dtypes but no values. So it must not
read a value, or change an array that it did not make. What it closes over is copied at that moment,
except a generator of ours, which gives fresh numbers to each item, round and call.
"""

from __future__ import annotations

import functools
import inspect
import sys
import types
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy

from corewise import _core
from corewise._captures import Watch
from corewise._parameters import Parameters, packed
from corewise._ufunc import ufunc
from corewise._variants import Variants, results_of
from corewise.random import Generator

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


def _like(model: Any, values: tuple[Any, ...]) -> Any:
    """The values as one, or as the kind of tuple that `model` is."""
    if not isinstance(model, tuple):
        return values[0]
    return getattr(model, "_make", tuple)(values)


def _look_up(module: str, path: str) -> object:
    found: object = sys.modules.get(module)
    for name in path.split("."):
        found = getattr(found, name, None)
    return found


def _global_name_of(wrapper: Any) -> str | None:
    """If a decorator has put it in the place of its body, which then has no name to be found by."""
    # Workers have no __main__ of ours, and cloudpickle can send them the body itself.
    if wrapper.__module__ == "__main__" and "cloudpickle" in sys.modules:
        return None
    paths = wrapper.__name__, getattr(wrapper, "__qualname__", "")
    return next((path for path in paths if _look_up(wrapper.__module__, path) is wrapper), None)


def _count_inputs(signature: str) -> int:
    return _core.traced_gufunc(signature, "gufunc", gufunc).nin


class TracedGufunc(ufunc):
    """A gufunc made by `gufunc`. `__wrapped__` is its body."""

    _caller_level = 3

    def __new__(cls, signature: str, body: Callable[..., Any], home: str | None = None) -> Any:
        """Chooses the subclass here, since stored pickles name this class for any body."""
        parameters = Parameters(_name_of(body), body, _count_inputs(signature))
        parameters.check(signature)
        if parameters.instance is not None:
            return super().__new__(GufuncMethod)
        return super().__new__(GufuncWithKeywords if parameters.extra else cls)

    def __init__(self, signature: str, body: Callable[..., Any], home: str | None = None) -> None:
        name = _name_of(body)
        watch = Watch(name)

        def traced(*arguments: ndarray) -> tuple[Any, ...]:
            with watch.tracing(body):
                return results_of(name, body(*arguments))

        self._traced = traced
        self._operations = [_core.traced_gufunc(signature, name, traced)]
        super().__init__(self._operations[0], home=home)
        functools.update_wrapper(self, body, updated=())
        self.__name__ = name
        self._body = body
        self._watch, self._has_captures = watch, True

    def _check_captures(self) -> None:
        """The extension calls this before each call."""
        if self._watch.has_new_generator():
            untraced = _core.traced_gufunc(self._signature, self._name, self._traced)
            self._operations = [untraced, self._operations[0]]  # A thread may be in the old one.
            self._become(untraced)
        self._watch.check(self._caller_level)

    def __reduce__(self) -> Any:
        return _global_name_of(self) or (TracedGufunc, (self._signature, self._body, self._home))


class GufuncWithKeywords(TracedGufunc):
    """One whose body has parameters past its inputs."""

    _caller_level = 4

    def __init__(self, signature: str, body: Callable[..., Any], home: str | None = None) -> None:
        super().__init__(signature, body, home)
        self._parameters = Parameters(self.__name__, body, self.nin)

    @functools.cached_property
    def _variants(self) -> Variants:
        """Made at the first call, when the functions that the body calls have been defined."""
        return Variants(self, self._body, self._parameters.instance)

    @property
    def __signature__(self) -> inspect.Signature:
        own = super().__signature__
        # The constructor asks before the body is known.
        return self._parameters.added_to(own) if "_parameters" in vars(self) else own

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if not keywords and len(arguments) == self._parameters.plain_count:
            return super().__call__(*arguments)
        try:
            arguments, given, options = self._parameters.split(arguments, keywords)
            if not given:
                return super().__call__(*arguments, **options)
            outs = options.get("out")
            outs = outs if isinstance(outs, tuple) else (outs,)
            if any(map(_core.overrides_ufuncs, (*arguments, *outs, options.get("where")))):
                return self._defer("__call__", arguments, options | packed(given))
            return self._variants.call(arguments, given, options)
        except (TypeError, ValueError) as error:
            self._parameters.note_clashes(error, keywords)
            raise


class GufuncMethod(GufuncWithKeywords):
    """One whose body takes an instance or a class first, and which binds as a function does."""

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)


def gufunc(signature: str) -> Callable[[Callable[..., Any]], ufunc]:
    """A decorator that makes a gufunc of a function that takes the arrays of one item.

    The function returns an array, or a tuple with one for each output. It is traced once for each
    set of dtypes and core sizes. Dimensions that only outputs have take their sizes from it.

    Its further parameters are passed by keyword, and all items share them. Another number or array
    there needs no new trace. In a class, a function that takes `self` first makes a method.
    """
    return _gufunc(None, signature)


def _gufunc(home: str | None, signature: str) -> Callable[[Callable[..., Any]], ufunc]:
    _count_inputs(signature)  # A bad signature is refused here, not at first use.

    def decorate(body: Any) -> Any:
        if isinstance(body, classmethod):
            return classmethod(decorate(body.__func__))
        _check_callable("gufunc", body)
        return TracedGufunc(signature, body, home)

    return decorate


def _is_static(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_static, value))
    return value is None or isinstance(value, int | str | type | numpy.dtype | Generator)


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
            flat = results_of(_name_of(function), result)
            models[len(flat)] = _like(result, (None,) * len(flat))
            return flat

        self.models = models
        self.traced = traced
        self.fused = _core.Fused(_name_of(function), traced)


def fuse(function: _Function) -> _Function:
    """The same function, with each elementwise chain, and a reduction at its end, as one pass.

    It is traced once for each set of dtypes, shapes and strides, and of the values of any arguments
    that are integers, strings, dtypes, generators, None or tuples of those.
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
        if watch.has_new_generator():
            variant_for.cache_clear()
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
