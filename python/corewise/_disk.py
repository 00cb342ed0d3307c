"""What only the disk back end has: opening arrays, and its settings."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, Protocol

import numpy

from corewise import _core

if TYPE_CHECKING:
    from corewise._ndarray import ndarray
    from corewise._typing import Integer

__all__ = [
    "flush",
    "get_memory_limit",
    "get_scratch_folder",
    "get_tile_device",
    "open",
    "progress_bar",
    "set_memory_limit",
    "set_progress",
    "set_scratch_folder",
    "set_tile_device",
]

_Path = str | bytes | os.PathLike[Any]


class Sliceable(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> Any: ...
    def __getitem__(self, box: Any, /) -> Any: ...


def open(source: _Path | Sliceable, mode: Literal["r", "r+"] = "r") -> ndarray:
    """A `.npy` file, or any array that takes slices, such as Zarr's or h5py's. No data are read.

    With "r+", writing to the array changes the source: `open(target, "r+")[...] = result`.
    """
    if mode not in ("r", "r+"):
        raise ValueError(f'open: mode must be "r" or "r+", got {mode!r}')
    if isinstance(source, str | bytes | os.PathLike):
        return _core.open_file(os.fsencode(source), mode == "r+")
    wanted = ["shape", "dtype", "__getitem__", *(["__setitem__"] if mode == "r+" else [])]
    if isinstance(source, _core.Array) or not all(hasattr(source, name) for name in wanted):
        raise TypeError(
            f"open: wants a path, or another library's array with {', '.join(wanted)},"
            f" got {type(source).__name__}"
        )
    store: Any = source
    shape, dtype = source.shape, source.dtype

    def access(box: tuple[slice, ...], host: ndarray, writing: bool) -> None:
        view = numpy.asarray(host)
        holds_box = len(store.shape) == len(box) and all(
            part.stop <= extent for part, extent in zip(box, store.shape, strict=True)
        )
        if not holds_box or store.dtype != dtype:
            raise ValueError(
                f"open: the array has changed its shape or dtype, from {shape} and {dtype} to"
                f" {store.shape} and {store.dtype}"
            )
        if writing:
            store[box] = view.copy()  # The tile is gone after this call, and a store may keep it.
            return
        values = store[box]
        if numpy.ma.is_masked(values):
            raise ValueError("open: would lose the mask of a MaskedArray; open its filled()")
        if (values := numpy.asarray(values)).shape != view.shape:
            raise ValueError(
                f"open: the array has changed its shape: {box} gave shape {values.shape}"
            )
        view[...] = values

    chunks = getattr(source, "chunks", None)
    is_regular = isinstance(chunks, tuple) and all(isinstance(extent, int) for extent in chunks)
    return _core.open_sliceable(
        shape, dtype, mode == "r+", access, _identity_of(source), chunks if is_regular else ()
    )


def _identity_of(source: Any) -> str:
    """Equal for handles on one dataset. Empty for one that may share its elements with anything."""
    library = type(source).__module__.partition(".")[0]
    if library == "h5py" and hasattr(source, "id") and not (source.is_virtual or source.external):
        return f"hdf5 {hash(source.id)}"
    if library == "zarr" and type(getattr(source, "store", None)).__name__ == "LocalStore":
        folder = (source.store.root / source.path).stat()
        return f"zarr {folder.st_dev} {folder.st_ino}"
    return ""


def flush(x: ndarray) -> None:
    """Waits until all that was written to an opened file is on the medium, or raises OSError."""
    if not isinstance(x, _core.Array):
        raise TypeError(f"flush: wants an array of Corewise, got {type(x).__name__}")
    _core.flush(x)


def set_memory_limit(size: Integer) -> None:
    """The bytes that all work on disk arrays shares: by default COREWISE_MEMORY_LIMIT or 1 GiB."""
    _core.set_memory_limit(size)


def get_memory_limit() -> int:
    """The bytes of memory that all work on disk arrays shares."""
    return _core.get_memory_limit()


def set_scratch_folder(path: _Path) -> None:
    """Where large results go: by default COREWISE_SCRATCH_DIR, else TMPDIR, else /var/tmp."""
    _core.set_scratch_folder(os.fsencode(path))


def get_scratch_folder() -> str:
    """Where large results go."""
    return os.fsdecode(_core.get_scratch_folder())


def set_tile_device(device: _core.Device | str) -> None:
    """The back end that computes the tiles: by default blas if it is found, else native."""
    _core.set_tile_device(_core.Device(device))


def get_tile_device() -> _core.Device:
    """The back end that computes the tiles."""
    return _core.get_tile_device()


def set_progress(report: Callable[[str, float, bool], object] | None) -> None:
    """Has `report(name, done, ended)` called after each tile, with `done` from 0 to 1.

    What it raises stops the work. None turns reports off; the default is `progress_bar`.
    """
    if report is not None and not callable(report):
        raise TypeError(f"set_progress: wants a function or None, got {type(report).__name__}")
    _core.set_progress(report)


_bars: list[Any] = []


def progress_bar(name: str, done: float, ended: bool) -> None:
    """Shows a tqdm bar for work that takes over a second, on a terminal or in a notebook."""
    if not _bars:
        if "ipykernel" not in sys.modules and not (sys.stderr and sys.stderr.isatty()):
            return
        from tqdm.auto import tqdm

        layout = "{l_bar}{bar}| {elapsed}<{remaining}"
        _bars.append(tqdm(desc=name, total=1000, delay=1, leave=False, bar_format=layout))
    _bars[0].update(int(1000 * done) - _bars[0].n)
    if ended:
        _bars.pop().close()


set_progress(progress_bar)
