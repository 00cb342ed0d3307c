"""Evenly spaced numbers."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

from corewise import _core
from corewise._ndarray import ndarray
from corewise._support import number_or_array

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, DeviceLike, DTypeLike, Integer, Number

__all__ = ["arange", "geomspace", "linspace", "logspace"]


def arange(
    start: Number = 0,
    stop: Number | None = None,
    step: Number | None = 1,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    like: object = None,
) -> ndarray:
    """From `start` in steps, short of `stop`. A lone argument is the stop."""
    if stop is None:
        start, stop = 0, start
    return _core.arange(device, start, stop, 1 if step is None else step, dtype)


def _on(device: DeviceLike, end: ArrayLike) -> Any:
    """A single number in host memory goes wherever the result is to be."""
    given = _core.call_on(_core.Device(device), number_or_array, (end,), {})
    is_movable = isinstance(given, _core.Array) and not given._is_traced
    moves = is_movable and (device is not None or (given.ndim == 0 and given._is_on_host))
    return given.to_device(_core.Device(device)) if moves else given


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: Integer = 50,
    endpoint: bool = True,
    retstep: bool = False,
    *,
    dtype: DTypeLike = None,
    axis: Integer = 0,
    device: DeviceLike = None,
) -> Any:
    """`num` evenly spaced numbers. Without `endpoint` the last is one step short of `stop`."""
    first, last = _on(device, start), _on(device, stop)
    values = _core.linspace(device, first, last, num, dtype, endpoint, axis)
    if not retstep:
        return values
    steps = operator.index(num) - bool(endpoint)
    return values, (1.0 * last - first) / steps if steps > 0 else math.nan


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: Integer = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike = None,
    axis: Integer = 0,
) -> ndarray:
    """`base` to the power of each value of `linspace`."""
    return _core.logspace(None, _on(None, start), _on(None, stop), num, dtype, endpoint, base, axis)


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: Integer = 50,
    endpoint: bool = True,
    dtype: DTypeLike = None,
    axis: Integer = 0,
) -> ndarray:
    """A geometric progression between ends that are not zero."""
    return _core.geomspace(None, _on(None, start), _on(None, stop), num, dtype, endpoint, axis)
