"""Choosing a back end, and asking what the library does."""

from __future__ import annotations

import contextlib
import importlib.util
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from corewise import _core, _hooks, _numpy_fallback
from corewise._core import Device

__all__ = [
    "BackendInfo",
    "Device",
    "backend",
    "backends",
    "counters",
    "explain",
    "free_cached_memory",
    "get_num_threads",
    "set_cache_dir",
    "set_cache_size",
    "set_compiler",
    "set_num_threads",
    "use",
]


def _offer_packaged_blas() -> None:
    """Finds the library of corewise[blas] without importing its package, which would load it."""
    spec = importlib.util.find_spec("scipy_openblas32")
    if spec and spec.origin:
        _core.offer_blas(bytes(Path(spec.origin).parent / "lib" / "libscipy_openblas.so"))


def _offer_packaged_cuda() -> None:
    """The wheels of corewise[cuda] share one folder, and each of corewise[cuda12] has its own."""
    spec = importlib.util.find_spec("nvidia")
    for root in (spec and spec.submodule_search_locations) or ():
        for package in ("cu13", "cuda_nvrtc", "cublas", "cufft", "cusolver"):
            if (folder := Path(root) / package / "lib").is_dir():
                _core.offer_cuda(bytes(folder))


def _offer_packaged_compiler() -> None:
    """That of corewise[compiler]."""
    spec = importlib.util.find_spec("ziglang")
    if spec and spec.origin:
        _core.offer_compiler(bytes(Path(spec.origin).with_name("zig")))


_offer_packaged_blas()
_offer_packaged_compiler()
_offer_packaged_cuda()


class BackendInfo(NamedTuple):
    available: bool
    reason: str
    """Why it is not available."""
    details: str
    """What it runs on; for native, the instruction set."""


def backends() -> dict[str, BackendInfo]:
    """Every back end, by name."""
    return {name: BackendInfo(*info) for name, info in _core.backends().items()}


def backend(name: Device | str) -> ModuleType:
    """The namespace of a back end chosen at run time. "auto" is the best one available."""
    return _hooks.namespace(Device(name).name)


@contextlib.contextmanager
def use(name: Device | str) -> Iterator[ModuleType]:
    """Within the block, top-level `corewise` makes this thread's arrays on that back end."""
    with contextlib.closing(_core.Scope(Device(name))):
        yield backend(name)


def explain(function: Callable[..., object], /, *args: Any, **kwargs: Any) -> str:
    """The kernel that each operation of the call would run, and why those before it declined.

    No kernel runs, so the text ends where the function reads a value. `source=True` adds each
    trace, and the source of each generated kernel.
    """
    source = kwargs.pop("source") if isinstance(kwargs.get("source"), bool) else False
    return _core.explain(lambda: function(*args, **kwargs), source)


def counters() -> dict[str, int]:
    """Running totals for the process: launches, compiles, bytes moved, and calls of NumPy."""
    return _core.counters() | {"numpy_calls": _numpy_fallback.calls}


def free_cached_memory(device: Device | str) -> int:
    """Gives back the memory that a GPU keeps from freed arrays, and returns its bytes.

    Other libraries can then have it. On any other device it returns 0.
    """
    return _core.free_cached_memory(Device(device))


def get_num_threads() -> int:
    """How many threads one call may use."""
    return _core.get_num_threads()


def set_num_threads(count: int) -> None:
    """From 1 to 1024. The default is COREWISE_NUM_THREADS, else the cores that may be used."""
    _core.set_num_threads(count)


def _encoded(function: str, path: str | os.PathLike[str] | None) -> bytes:
    if not isinstance(path, str | os.PathLike | None):
        raise TypeError(f"{function}: wants a string, a path or None, got {type(path).__name__}")
    return os.fsencode(path or "")


def set_compiler(compiler: str | os.PathLike[str] | None) -> None:
    """The C compiler for kernels that are not compiled yet: a name, a path, or "none".

    It takes the place of COREWISE_COMPILER, until it is set to None.
    """
    _core.set_compiler(_encoded("set_compiler", compiler))


def set_cache_dir(path: str | os.PathLike[str] | None) -> None:
    """The folder of compiled kernels, in place of COREWISE_CACHE_DIR until it is set to None."""
    _core.set_cache_dir(_encoded("set_cache_dir", path))


def set_cache_size(size: int) -> None:
    """The most bytes that the folder of kernels may hold, in place of COREWISE_CACHE_SIZE."""
    _core.set_cache_size(size)
