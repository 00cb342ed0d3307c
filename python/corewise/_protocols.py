"""NumPy's functions, called on our arrays.

What Corewise has runs here and gives our arrays. For the rest NumPy itself gets views of the host
memory, and gives its own arrays.
"""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy

from corewise import _backends, _core, _numpy_fallback
from corewise._support import dask_support

_SUBMODULES = {
    "numpy": None,
    "numpy.fft": "fft",
    "numpy.linalg": "linalg",
    "numpy.lib.stride_tricks": None,
}
_REAL = "?bBhHiIlLqQfd"


@functools.cache
def _counterpart(device: _core.Device, function: Any) -> Any:
    """Ours of that name on that back end, or None."""
    if (source := getattr(function, "__module__", None)) not in _SUBMODULES:
        return None
    module = _backends.backend(device)
    if submodule := _SUBMODULES[source]:
        module = getattr(module, submodule)
    ours = vars(module).get(function.__name__)
    return None if ours is function or hasattr(ours, "_is_plumbing") else ours


def _for_scipys(self: _core.Array, ufunc: Any, operands: tuple[Any, ...]) -> Any:
    """Ours in `special` for one of SciPy's ufuncs, or None. Dtypes that we lack stay with SciPy."""
    name = ufunc.__name__
    if getattr(sys.modules.get("scipy.special._ufuncs"), name, None) is not ufunc:
        return None
    special = _backends.backend(self.device).special
    ours = getattr(special, "digamma" if name == "psi" else name, None)
    is_real = all(type(x) in (int, float) or _letter_of(x) in _REAL for x in operands)
    return ours if is_real or _core.holds_opaque(operands) else None


def _letter_of(operand: Any) -> str:
    return str(getattr(getattr(operand, "dtype", None), "char", "O"))


def array_ufunc(self: _core.Array, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
    others: list[Any] = [
        *filter(_core.overrides_ufuncs, (*inputs, *kwargs.get("out", ()), kwargs.get("where")))
    ]
    if others:
        # Dask has passed if it did not know our type yet.
        if (dask := dask_support()) and dask.has_all(map(type, others)):
            return others[0].__array_ufunc__(ufunc, method, *inputs, **kwargs)
        return NotImplemented
    ours = ufunc if isinstance(ufunc, _core.Gufunc) else _counterpart(self.device, ufunc)
    ours = ours or _for_scipys(self, ufunc, (*inputs, *kwargs.get("out", ())))
    if isinstance(ours, _core.Gufunc) and hasattr(ours, method):
        return getattr(ours, method)(*inputs, **kwargs)
    return _numpy_fallback.run(getattr(ufunc, method), *inputs, **kwargs)


def _takes(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def _overrides_functions(kind: Any) -> bool:
    """Whether it has a protocol of its own, which is neither ours nor NumPy's."""
    return kind.__array_function__ not in (array_function, numpy.ndarray.__array_function__)


def _is_dasks_pair(dtype: object) -> bool:
    """Dask's `argmax` asks for such records. If it is refused, it keeps our arrays in a dict."""
    return isinstance(dtype, list) and [field[0] for field in dtype] == ["vals", "arg"]


def _is_only_numpys_transform(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """NumPy's `fftn` and its like take None for a length, and an axis twice. Ours refuse both."""
    if function.__module__ != "numpy.fft" or function.__name__[-1] not in "2n":
        return False
    given = dict(zip(("a", "s", "axes"), args, strict=False)) | kwargs
    lengths, axes = (numpy.ravel(() if x is None else x) for x in map(given.get, ("s", "axes")))
    return None in lengths or len(set(axes % max(numpy.ndim(given["a"]), 1))) < len(axes)


def array_function(
    self: _core.Array,
    function: Any,
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    if any(map(_overrides_functions, types)):
        if (dask := dask_support()) and dask.has_any(types):
            return dask.array_function(function, types, args, kwargs)
        return NotImplemented
    if function is numpy.empty_like and _is_dasks_pair(kwargs.get("dtype")):
        raise TypeError("empty_like: Corewise has no records")
    if ours := _counterpart(self.device, function):
        try:
            return ours(*args, **kwargs)
        except (TypeError, ValueError) as error:
            is_ours = isinstance(error, ValueError) or _takes(ours, args, kwargs)
            if is_ours and not _is_only_numpys_transform(function, args, kwargs):
                raise
    # Past NumPy's dispatch, which would ask again about arrays that lie in some other container.
    return _numpy_fallback.run(getattr(function, "_implementation", function), *args, **kwargs)
