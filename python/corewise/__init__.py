"""NumPy's names and rules, on the back end of your choice.

    import corewise.native as np

Compute follows data: a namespace decides only where new arrays are made. This one makes them on the
back end that `use` or COREWISE_BACKEND names.
"""

import functools as _functools
from importlib import import_module as _import_module
from types import ModuleType as _ModuleType

from corewise import _hooks, _namespace, _support, _threadpoolctl  # noqa: F401
from corewise._api import *  # noqa: F403
from corewise._core import __version__ as __version__
from corewise._inspection import (
    __array_api_version__ as __array_api_version__,
    __array_namespace_info__ as __array_namespace_info__,
)
from corewise._numpys_names import *  # noqa: F403


@_functools.cache
def _load_namespace(backend: str) -> _ModuleType:
    if backend in ("native", "blas", "disk", "cuda", "opencl"):
        return _import_module(f"corewise.{backend}")
    return _namespace.for_plugin(backend)


_namespace.populate_top()
_hooks.namespace = _load_namespace
_hooks.dask = lambda: _import_module("corewise.dask")
_support.dask_support()
