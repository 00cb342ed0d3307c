"""A gufunc, fixed for the dtypes and core sizes of some examples: compiled now, or written as C."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy

from corewise import _core
from corewise._captures import Watch
from corewise._functions import GufuncWithKeywords, TracedGufunc, _check_callable, _name_of
from corewise._ndarray import as_array
from corewise._ufunc import OWN_KEYWORDS, ufunc
from corewise._variants import results_of

if TYPE_CHECKING:
    from corewise._typing import ArrayLike

__all__ = ["compile", "export_c"]


class ExportedFiles(NamedTuple):
    source: Path
    header: Path


class CompiledGufunc(ufunc):
    """What `compile` returns. A pickle of it holds the gufunc that it was made from."""

    def __init__(self, general: ufunc, examples: tuple[ArrayLike, ...]) -> None:
        operation = _core.call_on(
            _core.Device(general._home), _core.compile, (general, examples), {}
        )
        super().__init__(operation, home=general._home)
        self.__name__, self.__doc__ = general.__name__, general.__doc__
        self._general = general  # The extension holds its body only weakly.

    def __reduce__(self) -> Any:
        return operator.getitem, ((self._general,), 0)


def _one_item(example: ArrayLike, core: str) -> ArrayLike:
    """An array like one core of the stack."""
    stack = as_array(example)
    first = max(stack.ndim - len(re.findall(r"\w+", core)), 0)
    return numpy.empty(stack.shape[first:], stack.dtype)


def _as_gufunc(
    user: str, function: Any, examples: tuple[ArrayLike, ...], keywords: dict[str, Any]
) -> ufunc:
    """One that takes only its inputs."""
    _check_callable(user, function)
    if own := sorted(OWN_KEYWORDS.intersection(keywords)):
        raise TypeError(f"{user}: wants keywords for the body, got {own[0]}, which is for a call")
    if isinstance(function, TracedGufunc):
        function._check_captures()
    if isinstance(function, ufunc) and not (keywords or isinstance(function, GufuncWithKeywords)):
        return function

    def body(*inputs: Any) -> Any:
        return function(*inputs, **keywords)

    def traced(*inputs: Any) -> tuple[Any, ...]:
        with Watch(body.__name__).tracing(body):
            return results_of(body.__name__, body(*inputs))

    body.__name__ = _name_of(function)
    unbound = getattr(function, "__func__", function)
    if isinstance(unbound, ufunc):
        return TracedGufunc(unbound._signature, body, unbound._home)
    # A function such as `linalg.eigh` stands for a gufunc, whose outputs its keywords may change.
    cores = re.findall(r"\(.*?\)", getattr(function, "signature", ""))[: len(examples)]
    item = tuple(map(_one_item, examples, cores)) if cores else examples
    inputs, outputs = _core.gufunc_for_item(body.__name__, traced, item)._signature.split("->")
    return TracedGufunc(f"{','.join(cores) or inputs}->{outputs}", body, _core.Device().name)


def compile(function: Callable[..., Any], /, *examples: ArrayLike, **keywords: Any) -> ufunc:
    """Does all tracing and compiling now, and returns a gufunc for stacks of any length.

    That refuses other dtypes and core sizes than the examples have. If `function` is no gufunc, the
    examples are one item. The keywords are for its body, and are fixed from here on.
    """
    return CompiledGufunc(_as_gufunc("compile", function, examples, keywords), examples)


def export_c(
    function: Callable[..., Any],
    /,
    *examples: ArrayLike,
    name: str,
    directory: str | os.PathLike[str] = ".",
    **keywords: Any,
) -> ExportedFiles:
    """Writes a gufunc as `name.c` and `name.h`, in C99 that needs only libm. Returns the paths.

    The other arguments are as for `compile`. An example with no axis of the stack, beside one that
    has such an axis, is shared by all items of a stack.
    """
    if not isinstance(name, str):
        raise TypeError(f"export_c: wants a string as the name, got {type(name).__name__}")
    gufunc = _as_gufunc("export_c", function, examples, keywords)
    _core.export_c(gufunc, examples, name, os.fsencode(directory))
    return ExportedFiles(Path(directory, f"{name}.c"), Path(directory, f"{name}.h"))
