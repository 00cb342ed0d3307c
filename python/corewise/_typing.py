"""The types of arguments. Only type checkers import this."""

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy
import numpy.typing

from corewise import _core

ArrayLike: TypeAlias = numpy.typing.ArrayLike
DType: TypeAlias = _core.DType
DTypeLike: TypeAlias = _core.DTypeLike
DeviceLike: TypeAlias = _core.DeviceLike
Integer: TypeAlias = SupportsIndex
Number: TypeAlias = complex | numpy.number[Any] | _core.Array
Shape: TypeAlias = Integer | Sequence[Integer]
Axes: TypeAlias = Shape | None
Order: TypeAlias = Literal["C", "F", "A", "K"]
IndexMode: TypeAlias = Literal["raise", "wrap", "clip"]
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
