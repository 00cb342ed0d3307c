"""NumPy's functions, called on our arrays.

What Corewise has runs here and gives our arrays. For the rest NumPy itself gets views of the host
memory, and gives its own arrays.
"""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Collection
from typing import Any

import numpy

from corewise import _backends, _core
from corewise._support import dask_support

_SUBMODULES = {"numpy": "", "numpy.linalg": "linalg.", "numpy.lib.stride_tricks": ""}


def _counterpart(array: _core.Array, function: Any) -> Any:
    """Ours of that name on the array's back end, or None."""
    prefix = _SUBMODULES.get(getattr(function, "__module__", ""))
    if prefix is None:
        return None
    try:
        return operator.attrgetter(prefix + function.__name__)(_backends.backend(array.device))
    except AttributeError:
        return None


def _in_numpy(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    originals = {}

    def viewed(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(viewed, value))
        if not isinstance(value, _core.Array):
            return value
        view = numpy.asarray(value)
        originals[id(view)] = value
        return view

    outs = kwargs.get("out")
    if any(getattr(x, "_is_scalar", False) for x in (outs if type(outs) is tuple else (outs,))):
        raise TypeError(f"{function.__name__}: out must be an array, got a scalar")
    views = viewed(args), {name: viewed(value) for name, value in kwargs.items()}
    if not originals:
        return NotImplemented  # They lie in some other container, and NumPy would ask again.
    result = function(*views[0], **views[1])
    return originals.get(id(result), result) if "out" in kwargs else result


def array_ufunc(self: _core.Array, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
    others: list[Any] = [
        *filter(_core.overrides_ufuncs, (*inputs, *kwargs.get("out", ()), kwargs.get("where")))
    ]
    if others:
        # Dask has passed if it did not know our type yet.
        if (dask := dask_support()) and dask.has_all(map(type, others)):
            return others[0].__array_ufunc__(ufunc, method, *inputs, **kwargs)
        return NotImplemented
    ours = ufunc if isinstance(ufunc, _core.Gufunc) else _counterpart(self, ufunc)
    if isinstance(ours, _core.Gufunc) and hasattr(ours, method):
        return getattr(ours, method)(*inputs, **kwargs)
    return _in_numpy(getattr(ufunc, method), inputs, kwargs)


def _takes(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def array_function(
    self: _core.Array,
    function: Any,
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    if not all(issubclass(kind, _core.Array | numpy.ndarray) for kind in types):
        if (dask := dask_support()) and dask.has_any(types):
            return dask.array_function(function, types, args, kwargs)
        return NotImplemented
    if ours := _counterpart(self, function):
        try:
            return ours(*args, **kwargs)
        except TypeError:
            if _takes(ours, args, kwargs):
                raise
    return _in_numpy(function, args, kwargs)
