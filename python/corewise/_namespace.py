"""Makes a back end's namespace: the same names, with new arrays made on that back end."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from corewise import _api, _backends, _core
from corewise._functions import WITH_HOME
from corewise._inspection import __array_api_version__, __array_namespace_info__
from corewise._ufunc import ufunc


def _at_home(function: Callable[..., Any], home: Callable[[], _core.Device]) -> Callable[..., Any]:
    if function in WITH_HOME:
        return functools.wraps(function)(
            lambda *args, **kwargs: WITH_HOME[function](home().name, *args, **kwargs)
        )

    @functools.wraps(function)
    def bound(*args: Any, **kwargs: Any) -> Any:
        return _core.call_on(home(), function, args, kwargs)

    return bound


def populate(module_name: str, backend: str, own: Iterable[str] = ()) -> None:
    """Replaces the names that the module took from `_api`. An unavailable back end fails on use."""
    home = functools.cache(lambda: _core.Device(backend))
    made: dict[int, Any] = {}

    def counterpart(value: Any, module: str, name: str) -> Any:
        if id(value) in made:
            return made[id(value)]
        if isinstance(value, ufunc):
            result: Any = ufunc(value, module, backend)
        elif (
            inspect.isfunction(value)
            and value.__module__.startswith("corewise")
            and name not in _backends.__all__
        ):
            result = _at_home(value, home)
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

    public = {name: value for name, value in vars(_api).items() if not name.startswith("_")}
    namespace = sys.modules[module_name]
    fill(namespace, public | {"__array_namespace_info__": __array_namespace_info__})
    vars(namespace).update(__all__=[*public, *own], __path__=[])


def for_plugin(backend: str) -> ModuleType:
    """The namespace of a back end that was registered from outside, and so has no module."""
    namespace = ModuleType(f"corewise._plugin_{backend}", f"All of Corewise, on {backend}.")
    vars(namespace).update(
        __array_api_version__=__array_api_version__, __version__=_core.__version__
    )
    sys.modules[namespace.__name__] = namespace
    populate(namespace.__name__, backend)
    return namespace
