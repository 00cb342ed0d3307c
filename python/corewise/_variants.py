"""Calls a traced gufunc's body with arguments besides its inputs.

Numbers and arrays among them become further inputs, so that one trace serves all their values.
The rest are static: they choose a variant, which is a gufunc of its own. So does a number whose
value the body turns out to need, as for a size or an `if`.
"""

from __future__ import annotations

import contextvars
import functools
import re
from collections.abc import Callable, Hashable, Iterable
from types import MethodType
from typing import Any

import numpy

from corewise import _core
from corewise._captures import Watch, _refusing_draws
from corewise._fingerprints import Fingerprints, type_tested
from corewise._ndarray import as_array
from corewise._trees import flatten
from corewise._ufunc import ufunc

_MOST_OPERANDS = 32
_MOST_VARIANTS = 256
_NUMPYS = numpy.ndarray, numpy.number


def results_of(name: str, returned: Any) -> tuple[Any, ...]:
    if returned is None:
        raise TypeError(f"{name}: the body returned None; return the results, and take no output")
    return tuple(returned) if isinstance(returned, tuple) else (returned,)


def _is_leaf(value: object) -> bool:
    """A subclass of a container would lose its class if it were taken apart."""
    return type(value) not in (tuple, list, dict) and not hasattr(value, "_make")


def _can_be_operand(value: object) -> bool:
    if type(value) is int:
        return -(2**63) <= value < 2**64
    if type(value) in (float, complex) or isinstance(value, _core.Array):
        return True
    return isinstance(value, _NUMPYS) and value.dtype.kind in "biufc"


def _read_only(value: Any) -> Any:
    """A body can never write to an argument. The tracer sees to that for our own arrays."""
    if isinstance(value, numpy.ndarray) and not isinstance(value, _core.Array):
        value = value.view()
        value.flags.writeable = False
    return value


class _Call:
    """The arguments of one call for the body, as leaves, of which some are operands."""

    def __init__(self, given: dict[str, Any], instance: str | None, room: int) -> None:
        self._given = given
        self.structure: Hashable = tuple(given)
        self.leaves = list(given.values())
        if not all(map(_is_leaf, self.leaves)):  # Else `flatten` would double a small call's time.
            self.leaves, self.structure = flatten(given, _is_leaf)
        self.instance_name, self.instance = instance, given.get(instance or "")
        self.operands = [i for i, leaf in enumerate(self.leaves) if _can_be_operand(leaf)]
        if len(self.operands) > room:  # Arrays go first, since they make the dearest keys.
            self.operands.sort(
                key=lambda i: not isinstance(self.leaves[i], numpy.ndarray | _core.Array)
            )
            del self.operands[room:]

    def static(self) -> list[Any]:
        return [leaf for i, leaf in enumerate(self.leaves) if i not in self.operands]

    def bound(self, body: Callable[..., Any], stand_ins: dict[int, Any]) -> Callable[..., Any]:
        """The body as a function of its inputs, with these in the place of some leaves."""
        leaves, structure = flatten(self._given, _is_leaf)
        given = structure.unflatten(stand_ins.get(i, _read_only(x)) for i, x in enumerate(leaves))
        if self.instance_name is not None:
            body = MethodType(body, given.pop(self.instance_name))
        return functools.update_wrapper(functools.partial(body, **given), body, updated=())


_current: contextvars.ContextVar[_Call] = contextvars.ContextVar("call")
"""A variant gets its static arguments from here when it is traced, and so keeps none alive."""


class _WantsValues(BaseException):
    """Ends a trace that failed, and names the leaves to try as static."""

    def __init__(self, leaves: frozenset[int]) -> None:
        self.leaves = leaves


def _culprits(run: Callable[[dict[int, Any]], object], stand_ins: dict[int, Any]) -> frozenset[int]:
    """The leaves that a body which failed cannot take as operands, found by trying each in turn."""
    passed: dict[int, Any] = {}
    for leaf, stand_in in stand_ins.items():
        try:
            run(passed | {leaf: stand_in})
        except Exception:
            continue
        passed[leaf] = stand_in
    return frozenset(stand_ins.keys() - passed.keys() or stand_ins)


def _last_axes(rank: int) -> tuple[int, ...]:
    return tuple(range(-rank, 0))


class _Variant:
    def __init__(self, gufunc: _core.Gufunc, traced: Callable[..., Any], watch: Watch) -> None:
        self.gufunc, self.watch = gufunc, watch
        self.traced = traced  # The extension holds it only weakly.
        self.wants_values: frozenset[int] = frozenset()


class Variants:
    """Those of one gufunc."""

    def __init__(self, gufunc: ufunc, body: Callable[..., Any], instance: str | None) -> None:
        self._name, self._home, self._nin = gufunc.__name__, gufunc._home, gufunc.nin
        self._cores: list[str] = re.findall(r"\((.*?)\)", gufunc._signature)
        self._dimensions = [re.findall(r"\w+", core) for core in self._cores]
        self._body, self._instance = body, instance
        self._fingerprints = Fingerprints(body, instance)
        self._type_tested = type_tested(body)
        self._made: dict[Hashable, _Variant] = {}

    def call(
        self, arguments: tuple[Any, ...], given: dict[str, Any], options: dict[str, Any]
    ) -> Any:
        if not self._nin <= len(arguments) <= len(self._cores):
            raise TypeError(
                f"{self._name}: takes {self._nin} to {len(self._cores)} positional arguments, got"
                f" {len(arguments)}"
            )
        call = _Call(given, self._instance, _MOST_OPERANDS - len(self._cores))
        for leaf in filter(_core.overrides_ufuncs, call.leaves):
            if leaf is not call.instance:
                raise TypeError(
                    f"{self._name}: a keyword wants a number, or an array of ours or NumPy's, got"
                    f" {type(leaf).__module__}.{type(leaf).__name__}; convert it, or make it an"
                    " input of the signature"
                )
        for name in self._type_tested.intersection(given):
            if type(given[name]) in (int, float, complex):
                call.operands = [i for i in call.operands if call.leaves[i] is not given[name]]
        token = _current.set(call)
        try:
            return self._run(call, arguments, options)
        finally:
            _current.reset(token)

    def _run(self, call: _Call, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        operands = [call.leaves[i] for i in call.operands]
        ranks = tuple([getattr(x, "ndim", 0) for x in operands])
        adapted, kept = self._adapted(options, ranks) if options and ranks else (options, 0)
        key = self._key(call, ranks, kept)
        variant = self._made.pop(key, None)
        if variant is None or variant.watch.has_new_generator():
            variant = self._variant(ranks, kept)
        self._keep(key, variant)

        wanted = variant.wants_values
        if not wanted:
            variant.watch.check(stacklevel=5)
            try:
                return variant.gufunc(
                    *arguments[: self._nin], *operands, *arguments[self._nin :], **adapted
                )
            except _WantsValues as failure:
                wanted = failure.leaves
        call.operands = [i for i in call.operands if i not in wanted]
        result = self._run(call, arguments, options)
        variant.wants_values = wanted  # Only now is it clear that nothing else was wrong.
        return result

    def _key(self, call: _Call, ranks: tuple[int, ...], kept: int) -> Hashable:
        static = call.static()
        fingerprint = self._fingerprints.of(static, call.instance) if static else None
        return call.structure, tuple(call.operands), ranks, kept, fingerprint

    def _keep(self, key: Hashable, variant: _Variant) -> None:
        """As the one that was used last."""
        self._made[key] = variant
        if len(self._made) > _MOST_VARIANTS:
            self._made.pop(next(iter(self._made.copy())), None)

    def _variant(self, ranks: tuple[int, ...], kept: int) -> _Variant:
        """`ranks` are those of the further inputs. Each output gets `kept` axes of length 1."""
        name, body, count = self._name, self._body, self._nin
        watch = Watch(name)

        def traced(*arguments: Any) -> tuple[Any, ...]:
            call = _current.get()

            def run(stand_ins: dict[int, Any]) -> tuple[Any, ...]:
                bound = call.bound(body, stand_ins)
                # This one only refuses draws. If it were kept, so would the arguments be.
                with Watch(name).tracing(bound):
                    return results_of(name, bound(*arguments[:count]))

            stand_ins = dict(zip(call.operands, arguments[count:], strict=True))
            try:
                objects = self._fingerprints.objects_in(call.static(), call.instance)
                with watch.tracing(self._with_helpers()), _refusing_draws(name, objects):
                    results = run(stand_ins)
            except Exception:
                if not stand_ins:
                    raise
                raise _WantsValues(_culprits(run, stand_ins)) from None
            # The body may have changed its instance, as by filling a cache.
            self._keep(self._key(call, ranks, kept), variant)
            return tuple(as_array(x)[(..., *[None] * kept)] for x in results) if kept else results

        further = (",".join(f"keyword{i}_{k}" for k in range(n)) for i, n in enumerate(ranks))
        outputs = [",".join("1" * kept) or core for core in self._cores[count:]]
        signature = f"{_listed([*self._cores[:count], *further])}->{_listed(outputs)}"
        gufunc = _core.Gufunc(_core.traced_gufunc(signature, name, traced), self._home)
        variant = _Variant(gufunc, traced, watch)
        return variant

    def _with_helpers(self) -> Callable[..., Any]:
        """Only to be read by a `Watch`, which follows the functions that a partial holds."""
        held = functools.partial(self._body, *self._fingerprints.helpers)
        return functools.update_wrapper(held, self._body, updated=())

    def _adapted(
        self, given: dict[str, Any], further: tuple[int, ...]
    ) -> tuple[dict[str, Any], int]:
        """A gufunc's own keywords, rewritten to leave further inputs of these ranks alone.

        What is invalid stays so. With them comes the number of axes that `keepdims` asks for.
        """
        options, count = dict(given), self._nin
        ranks = [len(core) for core in self._dimensions]
        kept = 0
        if options.get("keepdims") and len(set(ranks[:count])) == 1 and not any(ranks[count:]):
            kept = ranks[0]
        if kept:
            del options["keepdims"]
            ranks[count:] = [kept] * len(ranks[count:])

        is_single = len({name for core in self._dimensions for name in core}) == 1
        if is_single and max(ranks) == 1 and "axis" in options and "axes" not in options:
            axis = options.pop("axis")
            options["axes"] = [(axis,) * rank for rank in ranks]
        if isinstance(axes := options.get("axes"), list) and len(axes) >= count:
            outputs = axes[count:] or ([_last_axes(kept)] * len(ranks[count:]) if kept else [])
            options["axes"] = [*axes[:count], *map(_last_axes, further), *outputs]

        dtypes = options.get("signature")
        if dtypes is None and options.get("dtype") is not None:
            dtypes = (options.pop("dtype"),) * len(ranks)
        elif isinstance(dtypes, str) and dtypes.find("->") == count:
            dtypes = tuple(dtypes.replace("->", ""))
        if isinstance(dtypes, tuple | list):
            options["signature"] = (*dtypes[:count], *[None] * len(further), *dtypes[count:])
        return options, kept


def _listed(cores: Iterable[str]) -> str:
    return ",".join(f"({core})" for core in cores)
