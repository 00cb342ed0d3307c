"""What `ndarray.flags` gives."""

from typing import Any

import numpy

from corewise import _core

_NAMES = ("c_contiguous", "f_contiguous", "writeable")
_LETTERS = dict(zip("CFW", _NAMES, strict=True))


class Flags:
    """NumPy's flags for an array in host memory, and three of them, read-only, for any other."""

    __slots__ = ("_array",)
    _array: Any

    def __init__(self, array: _core.Array) -> None:
        object.__setattr__(self, "_array", array)

    def _of_numpy(self) -> Any:
        return vars(numpy.ndarray)["flags"].__get__(self._array)

    def __getattr__(self, name: str) -> Any:
        if name != "_array" and isinstance(self._array, numpy.ndarray):
            return getattr(self._of_numpy(), name)
        if name not in _NAMES:
            raise AttributeError(f"flags: this array has {', '.join(_NAMES)}, got {name!r}")
        return self._array._flags[_NAMES.index(name)]

    def __setattr__(self, name: str, value: bool) -> None:
        if not isinstance(self._array, numpy.ndarray):
            raise AttributeError("flags: only those of a host array can be set")
        setattr(self._of_numpy(), name, value)

    def __getitem__(self, name: str) -> Any:
        if isinstance(self._array, numpy.ndarray):
            return self._of_numpy()[name.upper()]
        return dict(zip(_NAMES, self._array._flags, strict=True))[_LETTERS.get(name, name.lower())]

    def __setitem__(self, name: str, value: bool) -> None:
        setattr(self, _LETTERS.get(name, name.lower()), value)

    def __eq__(self, other: object) -> bool:
        return all(getattr(self, name) == getattr(other, name, None) for name in _NAMES)

    def __hash__(self) -> int:
        return hash(self._array._flags)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Flags, (self._array,)

    def __repr__(self) -> str:
        return f"Flags({', '.join(f'{name}={getattr(self, name)}' for name in _NAMES)})"
