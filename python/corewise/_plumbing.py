"""The names that are NumPy's own: files, text, printing, testing, legacy random numbers and so on.

A function among them is one call of NumPy's, whose numeric arrays are then put on the namespace's
back end. Its submodules are made the same way, when they are first imported.
"""

from __future__ import annotations

import functools
import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import inspect
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy

from corewise import _core, _numpy_fallback

# To call one of these on an array is to ask for its elements, wherever they lie.
_WRITERS = ("array2string", "array_repr", "array_str", "savetxt", "savez", "savez_compressed")
# These hold types and settings, and make no arrays.
_UNCHANGED = ("ctypeslib", "dtypes", "exceptions", "f2py", "typing", "version")

_sources: dict[str, tuple[str, str | None]] = {}
"""For each of our modules that stands for one of NumPy's, that one's name and the back end."""


def _fetched(value: Any) -> Any:
    return value.to_device("native") if type(value) is _core.OpaqueArray else value


def _function(function: Callable[..., Any], home: str | None) -> Callable[..., Any]:
    @functools.wraps(function, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True  # For pytest, as in numpy.testing.
        if getattr(function, "__name__", "") in _WRITERS:
            args, kwargs = tuple(map(_fetched, args)), {k: _fetched(x) for k, x in kwargs.items()}
        return _numpy_fallback.at_home(_numpy_fallback.run(function, *args, **kwargs), home)

    vars(call)["_is_plumbing"] = True
    return call


def _with_results_at_home(kind: type, methods: Sequence[str], home: str | None) -> type:
    """A subclass that still recognises the instances of NumPy's class."""

    class Recognising(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, kind) if cls is made else super().__instancecheck__(value)

    members = {name: _function(getattr(kind, name), home) for name in methods}
    made = Recognising(kind.__name__, (kind,), members | {"__doc__": kind.__doc__})
    return made


def _counterpart(value: Any, module: str, name: str) -> Any:
    source, home = _sources[module]
    if isinstance(value, ModuleType):
        is_below = value.__name__ == f"{source}.{name}" or name == "emath"
        return importlib.import_module(f"{module}.{name}") if is_below else value
    if value is numpy.random.RandomState:
        draws = [name for name in vars(value) if name in numpy.random.__all__]
        made: Any = _with_results_at_home(value, draws, home)
    elif value is numpy.vectorize:
        made = _with_results_at_home(value, ["__call__"], home)
    elif inspect.isroutine(value) and not isinstance(value, numpy.ufunc):
        made = _function(value, home)
    else:
        return value
    made.__module__, made.__qualname__ = module, name
    return made


def lend(module: ModuleType, source: str, home: str | None) -> None:
    """Gives the module every name of NumPy's module `source` that it lacks, at its first use."""

    def look_up(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        value = getattr(importlib.import_module(source), name)
        return vars(module).setdefault(name, _counterpart(value, module.__name__, name))

    _sources[module.__name__] = source, home
    vars(module).update(__getattr__=look_up)
    vars(module).setdefault("__path__", [])


class _Submodules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Lets `from corewise.native.testing import assert_allclose` and its like be imported."""

    @staticmethod
    def _source_of(name: str) -> str | None:
        parent, _, own = name.rpartition(".")
        if parent not in _sources:
            return None
        source = f"{_sources[parent][0]}.{own}"
        return "numpy.lib.scimath" if source == "numpy.emath" else source

    def find_spec(self, name: str, *_: Any, **__: Any) -> importlib.machinery.ModuleSpec | None:
        source = self._source_of(name)
        try:
            exists = source is not None and importlib.util.find_spec(source) is not None
        except ModuleNotFoundError:  # Its parent is no package.
            exists = False
        return importlib.machinery.ModuleSpec(name, self) if exists else None

    def exec_module(self, module: ModuleType) -> None:
        parent, _, own = module.__name__.rpartition(".")
        original = importlib.import_module(str(self._source_of(module.__name__)))
        if own in _UNCHANGED or own.startswith("_"):
            sys.modules[module.__name__] = original
            return
        lend(module, original.__name__, _sources[parent][1])
        names = getattr(original, "__all__", [x for x in vars(original) if not x.startswith("_")])
        vars(module).update(__all__=names, __doc__=original.__doc__, __dir__=lambda: list(names))


sys.meta_path.append(_Submodules())
