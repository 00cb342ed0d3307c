"""What the lowest modules need from the highest. `corewise/__init__.py` sets both.

An array names its namespace, which holds the array's class, and hands calls to `corewise.dask`,
which is written with arrays.
"""

from collections.abc import Callable
from types import ModuleType

namespace: Callable[[str], ModuleType]
"""The namespace of the back end of that name."""

dask: Callable[[], ModuleType]
"""The module `corewise.dask`."""
