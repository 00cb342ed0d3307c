"""The exceptions that Python has no class for. The extension looks them up here."""

from collections.abc import Sequence

import numpy
from numpy.exceptions import AxisError

__all__ = ["AxisError", "BackendError", "LinAlgError"]


class BackendError(RuntimeError):
    """A back end is unavailable, or has no kernel for the call."""


class LinAlgError(numpy.linalg.LinAlgError):
    """Some matrices of a stack failed. `indices` holds one index tuple for each."""

    def __init__(self, message: str = "", indices: Sequence[tuple[int, ...]] = ()) -> None:
        super().__init__(message)
        self.indices = list(indices)


class NotNumeric(TypeError):
    """Strings, dates, records, objects or masks. A namespace then hands the call to NumPy."""


class BufferRefused(BufferError, ValueError):
    """A host array is read-only, or not contiguous. The second base is what NumPy raises."""


class ValuesNeeded(BaseException):
    """Ends `explain` where a value is read. It is no Exception, so handlers let it pass."""
