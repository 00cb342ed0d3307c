"""vmap: a function of one item, applied along an axis of its arguments in one kernel."""

from __future__ import annotations

import contextlib
import functools
import inspect
import operator
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy

from corewise import _core
from corewise._captures import _Capture, _captures, _refusing_draws
from corewise._fingerprints import Fingerprints
from corewise._functions import WITH_HOME, _check_callable, _name_of
from corewise._mistakes import keeping_advice
from corewise._trees import LEAF, Structure, flatten, is_list_of_numbers

__all__ = ["vmap"]

_MOST_VARIANTS = 64
_MOST_SHARED = 16
"""A kernel takes 32 operands, so further arguments that are not mapped become its constants."""


def _axis_of_each(axes: Any, tree: Structure, keyword: str, path: str) -> list[int | None]:
    """For each leaf. An axis or None in the place of a container holds for all that is in it."""
    _, own = flatten(axes, lambda entry: entry is None or entry is not axes)
    if own == LEAF:
        return [axes if axes is None else operator.index(axes)] * len(tree.paths(path))
    if tree == LEAF or set(own.keys) != set(tree.keys):
        raise ValueError(f"vmap: {keyword} has {own} for {path}, which is {tree}")
    return [
        axis
        for key, child in zip(tree.keys, tree.children, strict=True)
        for axis in _axis_of_each(axes[key], child, keyword, f"{path}[{key!r}]")
    ]


def _check_axes(keyword: str, axes: Any) -> None:
    for axis in flatten(axes)[0]:
        if isinstance(axis, bool) or not hasattr(axis, "__index__"):
            raise TypeError(
                f"vmap: {keyword} wants integers, None and containers of those, got {axis!r}"
            )


def _is_operand(leaf: object) -> bool:
    """Of an argument that is not mapped. Anything else reaches the body as it is."""
    if isinstance(leaf, type):
        return False
    return isinstance(leaf, float | complex | list | numpy.generic) or hasattr(leaf, "__array__")


def _identity_of(value: object) -> Hashable:
    """Equal plain values are the same. Any other object is only the same as itself."""
    is_plain = isinstance(value, int | float | str | bytes | numpy.dtype)
    return (type(value), value) if is_plain else id(value)


class _Snapshot:
    """All that a body has taken from outside: its captures, and arguments passed as they are."""

    def __init__(self, body: object, arguments: Sequence[Any]) -> None:
        self._given = body, *arguments
        self._fingerprints = Fingerprints(body, None)
        self._captures: list[_Capture] = []
        self._key: Hashable = None

    def _present_key(self) -> Hashable:
        values = (capture.value() for capture in self._captures)
        # `weights.sum` changes with its array, and `settings.get` with its dict.
        owners = (x.__self__ if inspect.isbuiltin(x) else x for x in values)
        return self._fingerprints.of([*self._given, *owners], None)

    @contextlib.contextmanager
    def tracing(self) -> Iterator[None]:
        """To be held while the body is traced."""
        self._present_key()  # It meets the functions that containers and objects hold.
        self._captures = _captures(*self._given, *self._fingerprints.helpers)
        objects = self._fingerprints.objects_in(list(self._given), None)
        with _refusing_draws(_name_of(self._given[0]), self._captures + objects):
            yield
        self._key = self._present_key()

    def is_current(self) -> bool:
        return self._key == self._present_key()


class _Variant:
    """The function for one structure of arguments. `...` in `template` stands for an operand."""

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: Structure,
        template: Sequence[Any],
        in_axes: Sequence[int | None],
        out_axes: Any,
    ) -> None:
        name = _name_of(function)
        snapshot = _Snapshot(function, template)
        structures: list[Structure] = []  # Traces for other shapes may return others.

        def traced(*operands: Any) -> tuple[list[Any], list[int | None], int]:
            remaining = iter(operands)
            args, kwargs = arguments.unflatten(next(remaining) if x is ... else x for x in template)
            with snapshot.tracing(), keeping_advice():
                results, structure = flatten(function(*args, **kwargs))
            structures.append(structure)
            tag = structures.index(structure)
            return results, _axis_of_each(out_axes, structure, "out_axes", "the result"), tag

        self.snapshot = snapshot
        self.structures = structures
        self.traced = traced
        operand_axes = (axis for x, axis in zip(template, in_axes, strict=True) if x is ...)
        self.mapped = _core.Mapped(name, traced, tuple(operand_axes))


def vmap(fun: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    """The function that applies `fun` to each slice of its arguments, and stacks the results.

    Arguments and results may be nested tuples, lists and dicts. `in_axes` is the axis to map, or
    None for an argument that all items share, or a tuple with such an entry or a container of them
    for each positional argument. Keyword arguments are mapped on axis 0. `out_axes` places the new
    axis in the results. `fun` is traced once for each set of dtypes and shapes, and again whenever
    something that it has captured may have changed.
    """
    return _vmap(None, fun, in_axes, out_axes)


def _vmap(
    home: str | None, fun: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0
) -> Callable[..., Any]:
    _check_callable("vmap", fun)
    _check_axes("in_axes", in_axes)
    _check_axes("out_axes", out_axes)
    mapped = _Mapped(fun, in_axes, out_axes, home)
    # A plain function binds as a method, and is pickled by name where it decorates one.
    return functools.wraps(fun, updated=())(lambda *args, **kwargs: mapped(*args, **kwargs))


class _Mapped:
    """It keeps the traces, which a pickle leaves out."""

    def __init__(
        self, function: Callable[..., Any], in_axes: Any, out_axes: Any, home: str | None
    ) -> None:
        self._definition = function, in_axes, out_axes, home
        self._variants: dict[Hashable, _Variant] = {}

    def __reduce__(self) -> Any:
        return _Mapped, self._definition

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function, in_axes, out_axes, home = self._definition
        leaves, structure = flatten((args, kwargs), is_list_of_numbers)
        axes = _axis_of_each(in_axes, structure.children[0], "in_axes", "the arguments")
        axes += [0] * (len(leaves) - len(axes))
        shared = [i for i, leaf in enumerate(leaves) if axes[i] is None and _is_operand(leaf)]
        places = sorted({i for i, x in enumerate(axes) if x is not None} | {*shared[:_MOST_SHARED]})
        template = [... if i in places else leaf for i, leaf in enumerate(leaves)]
        key = structure, *map(_identity_of, template)
        variant = self._variants.get(key)
        if variant is None or not variant.snapshot.is_current():
            if len(self._variants) >= _MOST_VARIANTS:
                self._variants.clear()
            variant = self._variants[key] = _Variant(function, structure, template, axes, out_axes)
        operands = tuple(leaves[i] for i in places)
        try:
            results, tag = _core.call_on(_core.Device(home), variant.mapped, operands, {})
        except ValueError as error:
            paths = structure.children[0].paths("args") + structure.children[1].paths("kwargs")
            names = [paths[i] for i in places]
            if re.search(r"argument \d", str(error)) and names != [
                f"args[{i}]" for i in range(len(names))
            ]:
                error.add_note(f"Counted from 0, the arguments are {', '.join(names)}.")
            raise
        return variant.structures[tag].unflatten(results)


WITH_HOME[vmap] = _vmap
