"""The types of arguments. Only type checkers import this."""

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy
import numpy.typing

from corewise._core import Device
from corewise._ndarray import ndarray

ArrayLike: TypeAlias = numpy.typing.ArrayLike
DType: TypeAlias = numpy.dtype[Any]
DTypeLike: TypeAlias = numpy.typing.DTypeLike | None
DeviceLike: TypeAlias = Device | str | None
Integer: TypeAlias = SupportsIndex
Number: TypeAlias = complex | numpy.number[Any] | ndarray
Shape: TypeAlias = Integer | Sequence[Integer]
Axes: TypeAlias = Shape | None
Order: TypeAlias = Literal["C", "F", "A", "K"]
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
