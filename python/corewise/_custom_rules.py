"""Functions with a derivative of one's own."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from corewise import _core
from corewise._derivatives import Function, Wrapper
from corewise._trees import LEAF, Structure, flatten

__all__ = ["custom_jvp", "custom_vjp"]


def _is_array(leaf: object) -> bool:
    return isinstance(leaf, _core.Array)


class _Template:
    """A tree without its arrays. Whatever else it holds stays as it is."""

    def __init__(self, tree: Any) -> None:
        leaves, self.structure = flatten(tree)
        self.is_array = list(map(_is_array, leaves))
        self._others = [None if _is_array(leaf) else leaf for leaf in leaves]

    def filled(self, arrays: Iterable[Any], other: Any = ...) -> Any:
        """With `other`, if it is given, for each leaf that is no array."""
        given = iter(arrays)
        return self.structure.unflatten(
            next(given) if is_array else leaf if other is ... else other
            for leaf, is_array in zip(self._others, self.is_array, strict=True)
        )


def _arrays_in(tree: Any) -> tuple[Any, ...]:
    return tuple(filter(_is_array, flatten(tree)[0]))


class _Call:
    """One call of a function with a rule, in a trace. The rule may be used long after it."""

    def __init__(self, owner: _WithRule, args: tuple[Any, ...]) -> None:
        self.name, self._function, self._nondiff = (
            owner.__name__,
            owner._function,
            owner.nondiff_argnums,
        )
        self.template = _Template(args)
        self.of_result: Structure = LEAF

    def primal(self, arrays: Sequence[Any]) -> list[Any]:
        leaves, self.of_result = flatten(self._function(*self.template.filled(arrays)))
        return leaves

    def split(self, args: Sequence[Any]) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """The arguments that are not differentiated, and those that are."""
        return (
            tuple(x for i, x in enumerate(args) if i in self._nondiff),
            tuple(x for i, x in enumerate(args) if i not in self._nondiff),
        )

    def pair_from(self, returned: Any, rule: str, second: str) -> tuple[list[Any], Any]:
        if not isinstance(returned, tuple | list) or len(returned) != 2:
            raise TypeError(
                f"{self.name}: {rule} must return a pair (result, {second}), got"
                f" {flatten(returned)[1]}"
            )
        return self.like_result(returned[0], rule, "result"), returned[1]

    def like_result(self, tree: Any, rule: str, what: str) -> list[Any]:
        complaint = f"{self.name}: {rule} must give the structure that the function does"
        return self.of_result.leaves_of(tree, complaint, what)

    def cotangents_in(self, given: Any) -> list[Any]:
        """One for each array among the arguments. None stands for zeros."""
        structures = self.template.structure.children
        count = len(structures) - len(self._nondiff)
        if not isinstance(given, tuple | list) or len(given) != count:
            raise TypeError(
                f"{self.name}: bwd must return a tuple with a cotangent for each of its {count}"
                f" arguments, got {flatten(given)[1]}"
            )
        remaining = iter(given)
        leaves: list[Any] = []
        for i, structure in enumerate(structures):
            own = None if i in self._nondiff else next(remaining)
            complaint = f"{self.name}: bwd must give the structure of argument {i}"
            zeros = [0] * len(structure.paths(""))
            leaves += zeros if own is None else structure.leaves_of(own, complaint, "cotangent")
        return list(itertools.compress(leaves, self.template.is_array))


class _WithRule(Wrapper):
    def __init__(self, fun: Function, nondiff_argnums: Sequence[int] = ()) -> None:
        super().__init__(type(self).__name__, fun)
        self.nondiff_argnums = tuple(nondiff_argnums)
        self._rules: tuple[Function, ...] = ()

    def _traced(self, call: _Call, arrays: tuple[Any, ...]) -> Sequence[Any]:
        raise NotImplementedError

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not self._rules:
            method = type(self).__name__.replace("custom_", "def")
            raise TypeError(f"{self.__name__}: has no rule yet; give it one with {method}")
        if not _core.is_tracing():
            return self._function(*args, **kwargs)
        if kwargs or inspect.isfunction(self._function):
            bound = inspect.signature(self._function).bind(*args, **kwargs)
            bound.apply_defaults()
            if bound.kwargs:
                raise TypeError(f"{self.__name__}: a rule takes no keyword-only arguments")
            args = bound.args
        call = _Call(self, args)
        results = self._traced(call, _arrays_in(args))
        return call.of_result.unflatten(results)


class custom_jvp(_WithRule):
    """A function whose derivative, in both modes, is the one given to `defjvp` or `defjvps`.

    The arguments in `nondiff_argnums` are not differentiated, and come first for the rule.
    """

    def defjvp(self, rule: Function) -> Function:
        """`rule(primals, tangents)` gives the result and its tangent, linear in `tangents`."""
        self._rules = (rule,)
        return rule

    def defjvps(self, *rules: Function | None) -> None:
        """For each argument, `rule(tangent, result, *primals)` gives its part of the tangent."""

        def joint(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Any, Any]:
            result = self(*primals)
            pairs = zip(rules, tangents, strict=True)
            return result, sum(rule(t, result, *primals) for rule, t in pairs if rule is not None)

        self.defjvp(joint)

    def _traced(self, call: _Call, arrays: tuple[Any, ...]) -> Sequence[Any]:
        (rule,) = self._rules

        def push(x: Sequence[Any], dx: Sequence[Any]) -> list[Any]:
            others, primals = call.split(call.template.filled(x))
            _, tangents = call.split(call.template.filled(dx, 0.0))
            _, tangent = call.pair_from(rule(*others, primals, tangents), "its rule", "tangent")
            return call.like_result(tangent, "its rule", "tangent")

        return _core.with_jvp(call.name, call.primal, push, arrays)


class custom_vjp(_WithRule):
    """A function whose derivative in reverse mode is the one given to `defvjp`.

    The arguments in `nondiff_argnums` are not differentiated, and come first for `bwd`.
    """

    def defvjp(self, fwd: Function, bwd: Function) -> None:
        """`fwd(*args)` gives the result and residuals, and `bwd(residuals, cotangent)` a tuple.

        That has a cotangent, or None for zeros, for each argument.
        """
        self._rules = fwd, bwd

    def _traced(self, call: _Call, arrays: tuple[Any, ...]) -> Sequence[Any]:
        fwd, bwd = self._rules
        kept = _Template(())

        def forward(x: Sequence[Any]) -> list[Any]:
            nonlocal kept
            args = call.template.filled(x)
            results, residuals = call.pair_from(fwd(*args), "fwd", "residuals")
            needed = call.split(args)[0], residuals
            kept = _Template(needed)
            return [*results, *_arrays_in(needed)]

        def backward(saved: Sequence[Any], dy: Sequence[Any]) -> list[Any]:
            others, residuals = kept.filled(saved)
            return call.cotangents_in(bwd(*others, residuals, call.of_result.unflatten(dy)))

        return _core.with_vjp(call.name, call.primal, forward, backward, arrays)
