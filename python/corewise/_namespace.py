"""Makes a back end's namespace: the same names, with new arrays made on that back end."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

import numpy

from corewise import _api, _backends, _core, _ndarray, _numpy_fallback, _plumbing
from corewise._functions import WITH_HOME
from corewise._grids import Bracketed
from corewise._inspection import __array_api_version__, __array_namespace_info__
from corewise._ufunc import ufunc

OURS = {name: value for name, value in vars(_api).items() if not name.startswith("_")}
NUMPYS = sorted({name for name in numpy.__all__ if not name.startswith("_")} - OURS.keys())
_WITH_NUMPYS_NAMES = ("fft", "lib", "lib.stride_tricks", "linalg", "random")


def _at_home(function: Callable[..., Any], backend: str | None, twin: Any) -> Any:
    if function not in WITH_HOME or backend is None:
        return _numpy_fallback.bound(function, backend, twin)
    return functools.wraps(function)(
        lambda *args, **kwargs: WITH_HOME[function](_core.Device(backend).name, *args, **kwargs)
    )


def _is_function(value: Any, name: str) -> bool:
    is_ours = inspect.isfunction(value) and value.__module__.startswith("corewise")
    return is_ours and name not in _backends.__all__


def _twin(path: str, name: str) -> Any:
    """NumPy's function of that name, at the top, in fft or in linalg."""
    modules = {"": numpy, "fft": numpy.fft, "linalg": numpy.linalg}
    return vars(modules[path]).get(name) if path in modules else None


def _finish(namespace: ModuleType, backend: str | None, own: Iterable[str]) -> None:
    for path in _WITH_NUMPYS_NAMES:
        _plumbing.lend(sys.modules[f"{namespace.__name__}.{path}"], f"numpy.{path}", backend)
    vars(namespace).update(
        __all__=[*OURS, *own, *NUMPYS], __dir__=lambda: sorted({*vars(namespace), *NUMPYS})
    )
    _plumbing.lend(namespace, "numpy", backend)


def populate(module_name: str, backend: str, own: Iterable[str] = ()) -> None:
    """Replaces the names that the module took from `_api`, and adds NumPy's own.

    An unavailable back end fails on use.
    """
    made: dict[int, Any] = {}

    def counterpart(value: Any, module: str, name: str) -> Any:
        if id(value) in made:
            return made[id(value)]
        if isinstance(value, ufunc):
            result: Any = ufunc(value, module, backend)
        elif isinstance(value, Bracketed):
            result = value.on(backend)
        elif value is _ndarray.ndarray and backend not in ("native", "blas"):
            result = _ndarray.class_on(backend)
        elif _is_function(value, name):
            result = _at_home(value, backend, _twin(module[len(module_name) + 1 :], name))
            result.__module__, result.__qualname__ = module, name
        elif isinstance(value, ModuleType) and value.__name__.startswith("corewise."):
            result = sys.modules[f"{module}.{name}"] = ModuleType(f"{module}.{name}", value.__doc__)
            vars(result).update(__all__=value.__all__, __path__=[])
            fill(result, {inner: getattr(value, inner) for inner in value.__all__})
        else:
            result = value
        return made.setdefault(id(value), result)

    def fill(module: ModuleType, names: dict[str, Any]) -> None:
        # Submodules last, so that a function is named after its place at the top.
        for name, value in sorted(names.items(), key=lambda item: inspect.ismodule(item[1])):
            setattr(module, name, counterpart(value, module.__name__, name))

    namespace = sys.modules[module_name]
    fill(namespace, OURS | {"__array_namespace_info__": __array_namespace_info__})
    _finish(namespace, backend, own)


def populate_top() -> None:
    """The same for `corewise` itself, which has no back end of its own."""
    namespace = sys.modules["corewise"]
    made: dict[int, Any] = {}
    for name, value in OURS.items():
        if _is_function(value, name) and (twin := _twin("", name)):
            if id(value) not in made:
                made[id(value)] = _at_home(value, None, twin)
                made[id(value)].__module__, made[id(value)].__qualname__ = "corewise", name
            setattr(namespace, name, made[id(value)])
    _finish(namespace, None, ())


def for_plugin(backend: str) -> ModuleType:
    """The namespace of a back end that was registered from outside, and so has no module."""
    namespace = ModuleType(f"corewise._plugin_{backend}", f"All of Corewise, on {backend}.")
    vars(namespace).update(
        __array_api_version__=__array_api_version__, __version__=_core.__version__
    )
    sys.modules[namespace.__name__] = namespace
    populate(namespace.__name__, backend)
    return namespace
