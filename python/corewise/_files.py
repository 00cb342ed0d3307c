"""Arrays in `.npy` and `.npz` files."""

from __future__ import annotations

import os
import zipfile
from typing import IO, TYPE_CHECKING, Any

import numpy
from numpy.lib.npyio import NpzFile

from corewise import _core, _numpy_fallback
from corewise._ndarray import as_array
from corewise._support import NUMERIC

if TYPE_CHECKING:
    from corewise._typing import ArrayLike

__all__ = ["load", "save"]

_PATHS = (str, bytes, os.PathLike)


class _Archive(NpzFile):
    _home: str

    def __getitem__(self, key: str) -> Any:
        return _numpy_fallback.at_home(super().__getitem__(key), self._home)


def _is_numpys_to_read(path: Any) -> bool:
    """Whether it is an archive, or a sound file of strings, dates or records."""
    if zipfile.is_zipfile(os.fsdecode(path)):
        return True
    try:
        dtype = numpy.lib.format.open_memmap(os.fsdecode(path), "r").dtype
    except Exception:  # Our own message names the cause.
        return False
    return _core.Device()._is_host and dtype.char not in NUMERIC


def load(
    file: str | bytes | os.PathLike[Any] | IO[bytes],
    mmap_mode: Any = None,
    allow_pickle: bool = False,
    **options: Any,
) -> Any:
    """Reads a `.npy` file, or opens a `.npz` archive. A damaged file is a ValueError."""
    if isinstance(file, _PATHS) and not (mmap_mode or allow_pickle or options):
        try:
            return _core.load(None, os.fsencode(file))
        except ValueError:
            if not _is_numpys_to_read(file):
                raise
    loaded = _numpy_fallback.run(numpy.load, file, mmap_mode, allow_pickle, **options)
    if type(loaded) is NpzFile:
        loaded.__class__ = _Archive
        vars(loaded)["_home"] = _core.Device().name
    return _numpy_fallback.at_home(loaded, None)


def save(
    file: str | bytes | os.PathLike[Any] | IO[bytes], arr: ArrayLike, allow_pickle: bool = True
) -> None:
    """Writes a `.npy` file. A path gets that suffix, and holds the old file or all the new one."""
    if isinstance(file, _PATHS):
        _core.save(os.fsencode(file), arr)
    else:
        numpy.save(file, numpy.asarray(as_array(arr).to_device("native")))
