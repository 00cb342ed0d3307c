"""NumPy's names and rules, on the back end of your choice.

    import corewise.native as np

Compute follows data: a namespace decides only where new arrays are made. This one makes them on the
back end that `use` or COREWISE_BACKEND names.
"""

from corewise import _support, _threadpoolctl  # noqa: F401
from corewise._api import *  # noqa: F403
from corewise._core import __version__ as __version__
from corewise._inspection import __array_namespace_info__ as __array_namespace_info__

__array_api_version__ = "2025.12"

_support.dask_support()
