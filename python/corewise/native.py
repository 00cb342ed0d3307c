"""All of Corewise, making its arrays on the CPU back end that needs no other library."""

from corewise import _namespace
from corewise._api import *  # noqa: F403
from corewise._core import __version__ as __version__
from corewise._inspection import (
    __array_api_version__ as __array_api_version__,
    __array_namespace_info__ as __array_namespace_info__,
)
from corewise._numpys_names import *  # noqa: F403

_namespace.populate(__name__, "native")
