"""The objects that make arrays from what stands between their brackets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy

from corewise import _core, _numpy_fallback
from corewise._errors import NotNumeric
from corewise._ndarray import as_array, ndarray
from corewise._support import number_or_array

__all__ = ["c_", "mgrid", "ogrid", "r_"]


class Bracketed:
    def __init__(self, name: str, make: Callable[[Any], Any], doc: str, home: str | None = None):
        self._name, self._make, self.__doc__ = name, make, doc
        self._call = _numpy_fallback.bound(make, home, getattr(numpy, name).__getitem__)

    def on(self, backend: str) -> Bracketed:
        return Bracketed(self._name, self._make, str(self.__doc__), backend)

    def __getitem__(self, key: Any) -> Any:
        return self._call(key)

    def __repr__(self) -> str:
        return f"corewise.{self._name}"


def _points(span: slice) -> ndarray:
    """An imaginary step is a number of points, of which the last is the stop."""
    start, step = span.start or 0, 1 if span.step is None else span.step
    if isinstance(step, complex | numpy.complexfloating):
        return _core.linspace(None, start, span.stop, int(abs(complex(step))), None, True, 0)
    ends = [number_or_array(x) for x in (start, span.stop, step)]
    return _core.arange(None, *ends, _core.result_type(ends))


def _open_grid(key: Any) -> Any:
    if isinstance(key, slice):
        return _points(key)
    lines = [_points(span) for span in key]
    dtype = _core.result_type(lines)
    last = len(lines) - 1
    return tuple(
        line.astype(dtype)[(*[None] * axis, ..., *[None] * (last - axis))]
        for axis, line in enumerate(lines)
    )


def _dense_grid(key: Any) -> ndarray:
    if isinstance(key, slice):
        return _points(key)
    return _core.stack(_core.broadcast_arrays(_open_grid(key)), 0)


def _joined(key: Any, settings: tuple[int, ...]) -> ndarray:
    """`settings` are the axis, the least number of dimensions, and where a part's own axes go."""
    entries = list(key) if isinstance(key, tuple) else [key]
    if entries and isinstance(entries[0], str):
        if not isinstance(key, tuple) or key[0] in ("r", "c"):
            raise NotNumeric(f"r_: only NumPy makes a matrix, got the directive {entries[0]!r}")
        try:
            given = tuple(map(int, entries.pop(0).split(",")))
        except ValueError:
            raise ValueError(f"r_: wants a directive of integers, got {key[0]!r}") from None
        settings = given + settings[len(given) :]
    if any(isinstance(entry, str) for entry in entries):
        raise ValueError("r_: a directive must be the first entry")
    axis, least, place = settings
    parts = [_points(x) if isinstance(x, slice) else number_or_array(x) for x in entries]
    dtype = _core.result_type(parts)

    def shaped(part: Any) -> ndarray:
        x = as_array(part).astype(dtype, copy=False)
        added = max(least - x.ndim, 0)
        before = place % (added + 1)
        return x[(*[None] * before, ..., *[None] * (added - before))]

    return _core.concat([shaped(part) for part in parts], axis)


def _rows(key: Any) -> ndarray:
    return _joined(key, (0, 1, -1))


def _columns(key: Any) -> ndarray:
    return _joined(key, (-1, 2, 0))


mgrid = Bracketed("mgrid", _dense_grid, "`mgrid[0:5, 0:1:3j]` stacks the coordinates of a grid.")
ogrid = Bracketed("ogrid", _open_grid, "As `mgrid`, as a tuple of arrays that broadcast.")
r_ = Bracketed(
    "r_", _rows, "`r_[0, a, 2:5]` joins numbers, arrays and ranges along the first axis."
)
c_ = Bracketed("c_", _columns, "As `r_` along the last axis, with a vector as a column.")
