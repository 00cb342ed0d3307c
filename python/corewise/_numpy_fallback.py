"""The calls that NumPy runs for us, on views of host memory. Each is counted.

Elements on disk or on a GPU, and traced ones, are never handed over.
"""

from __future__ import annotations

import functools
import inspect
import operator
import threading
from collections.abc import Callable
from typing import Any

import numpy

from corewise import _core
from corewise._errors import LinAlgError
from corewise._support import NUMERIC

_lock = threading.Lock()
calls = 0


class _Views:
    """Puts NumPy's arrays in the place of ours, and knows the way back."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.originals: dict[int, tuple[Any, Any]] = {}

    def of(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            views = [self.of(entry) for entry in value]
            # NumPy may change a list in place.
            return value if all(map(operator.is_, views, value)) else type(value)(views)
        if not isinstance(value, _core.Array):
            return value
        if not value.device._is_host and _core.is_eager():
            raise ValueError(
                f"{self.function.__name__}: NumPy runs this function, and needs host memory, "
                f"got an array on {value.device}; use to_device"
            )
        view = numpy.asarray(value)[()] if value._is_scalar else numpy.asarray(value)
        self.originals[id(view)] = view, value
        return view

    def original(self, result: Any) -> Any:
        if type(result) is tuple:
            return tuple(map(self.original, result))
        is_known = isinstance(result, numpy.ndarray) and id(result) in self.originals
        return self.originals[id(result)][1] if is_known else result


def run(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """NumPy's own result. If that is one of the arguments, such as `out`, it is ours again."""
    global calls
    outs = kwargs.get("out")
    if any(getattr(x, "_is_scalar", False) for x in (outs if type(outs) is tuple else (outs,))):
        raise TypeError(f"{function.__name__}: out must be an array, got a scalar")
    if kwargs.get("device") is not None:
        kwargs["device"] = "cpu"
    views = _Views(function)
    args, kwargs = views.of(args), {name: views.of(value) for name, value in kwargs.items()}
    with _lock:
        calls += 1
    try:
        return views.original(function(*args, **kwargs))
    except numpy.linalg.LinAlgError as error:
        raise LinAlgError(str(error)) from error  # The class that the namespace names.


def at_home(value: Any, home: str | None) -> Any:
    """With each plain numeric array in it as ours."""
    if type(value) is numpy.ndarray and value.dtype.char in NUMERIC:
        can_stay_as_it_is = not (value.dtype.isnative and value.flags.aligned)
        if can_stay_as_it_is and _core.Device(home)._is_host:
            return value
        return _core.adopt(value, home, True)
    if type(value) in (tuple, list):
        return type(value)(at_home(entry, home) for entry in value)
    return value


def instead_of(ours: Any, refusal: object) -> Callable[..., Any]:
    """What answers a call that one of our functions has refused as `NotNumeric`."""

    def call(*args: Any, **kwargs: Any) -> Any:
        twin = getattr(ours, "_numpy_twin", None)
        if (
            twin is None
            or not _core.Device(kwargs.get("device"))._is_host
            or _core.holds_opaque((args, *kwargs.values()))
        ):
            raise TypeError(str(refusal))
        result = run(twin, *args, **kwargs)
        is_an_argument = any(result is x for x in (*args, *kwargs.values()))
        return result if is_an_argument else at_home(result, kwargs.get("device"))

    return call


def keeps_its_class(array: numpy.typing.NDArray[Any]) -> bool:
    """Whether its class has a meaning that NumPy must keep, as a matrix or a quantity does."""
    is_derived = type(type(array)) is type(_core.HostArray) and not isinstance(array, _core.Array)
    overrides = type(array).__array_function__ is not numpy.ndarray.__array_function__
    is_foreign = overrides and not isinstance(array, _core.Array)
    is_special = is_derived or is_foreign or isinstance(array, numpy.matrix)
    return is_special and _core.is_eager() and _core.Device()._is_host


_OPERATORS = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "truediv",
    "floor_divide": "floordiv",
    "remainder": "mod",
    "pow": "pow",
    "matmul": "matmul",
    "bitwise_and": "and",
    "bitwise_or": "or",
    "bitwise_xor": "xor",
    "bitwise_left_shift": "lshift",
    "bitwise_right_shift": "rshift",
}
_COMPARISONS = {
    "equal": ("eq", "eq"),
    "not_equal": ("ne", "ne"),
    "less": ("lt", "gt"),
    "less_equal": ("le", "ge"),
    "greater": ("gt", "lt"),
    "greater_equal": ("ge", "le"),
}


def operate(ufunc: str, ours: _core.Array, other: Any, is_right: bool, in_place: bool) -> Any:
    """An operator on our array and something that is not numeric."""
    if _core.holds_opaque(ours) or other is None or isinstance(other, str | bytes):
        return NotImplemented
    name, reflected = _COMPARISONS.get(ufunc) or (_OPERATORS[ufunc], "r" + _OPERATORS[ufunc])
    if not is_right and not in_place and type(other) not in (numpy.ndarray, list, tuple):
        # The other class has the first word, before NumPy would apply it to each element.
        answer = getattr(type(other), f"__{reflected}__", lambda *_: NotImplemented)(other, ours)
        if answer is not NotImplemented:
            return answer
    method = reflected if is_right else f"i{name}" if in_place else name
    return run(_method(f"__{method}__"), ours, other)


@functools.cache
def _method(name: str) -> Callable[..., Any]:
    def call(array: Any, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(array, name)(*args, **kwargs)

    call.__name__ = name
    return call


def bound(function: Callable[..., Any], home: Any, twin: Callable[..., Any] | None) -> Any:
    """`function`, making arrays on the back end `home`. NumPy's `twin` gets what is not numeric."""
    made = _core.bound_function(function, home, inspect.isbuiltin(twin))
    functools.update_wrapper(made, function)
    vars(made)["_numpy_twin"] = twin
    return made


def bound_method(function: Callable[..., Any], name: str) -> Any:
    """The same for a method, whose home is that of its array."""
    return bound(function, ..., _method(name) if hasattr(numpy.ndarray, name) else None)


def _forward(self: Any, name: str) -> Any:
    return getattr(vars(self).get("__wrapped__"), name)


# To `inspect`, `help` and `pickle`, it is the function that it wraps.
for _kind in _core.bound_classes:
    _kind.__getattr__ = _forward
    _kind.__reduce__ = lambda self: self.__qualname__
    _kind.__repr__ = lambda self: f"<function {self.__module__}.{self.__qualname__}>"
