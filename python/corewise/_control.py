"""Loops and branches that can be traced, and slices whose start can be."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast, overload

import numpy

from corewise import _core
from corewise._captures import watched_round
from corewise._functions import _check_callable
from corewise._trees import LEAF, Structure, flatten, is_list_of_numbers

if TYPE_CHECKING:
    from corewise._ndarray import ndarray
    from corewise._typing import ArrayLike, Integer

__all__ = ["cond", "dynamic_slice", "dynamic_update_slice", "fori_loop", "scan", "while_loop"]

_State = TypeVar("_State")


def _watched(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    _check_callable(name, function)
    return watched_round(name, function)


def _next_state(name: str, structure: Structure, returned: Any) -> tuple[Any, ...]:
    if returned is None and structure.kind is not type(None):
        raise TypeError(f"{name}: the body returned None; return the next state")
    # One array and a tuple of one stand for each other.
    if structure == LEAF and isinstance(returned, tuple):
        structure = flatten((0,))[1]
    elif structure.children == (LEAF,) and not isinstance(returned, tuple | list | dict):
        structure = LEAF
    complaint = f"{name}: the body must return the structure that it was given"
    return tuple(structure.leaves_of(returned, complaint, "state"))


def fori_loop(
    lower: Integer, upper: Integer, body: Callable[[Any, _State], _State], initial: _State
) -> _State:
    """`state = body(i, state)` for each i in `range(lower, upper)`, with the body traced only once.

    The state is an array, or tuples, lists and dicts of them, and keeps its shapes and dtypes. The
    bounds may be traced integers, and so differ from item to item.
    """
    leaves, structure = flatten(initial, is_list_of_numbers)
    round_of = _watched("fori_loop", body)

    def step(i: Any, state: tuple[ndarray, ...]) -> tuple[Any, ...]:
        return _next_state("fori_loop", structure, round_of(i, structure.unflatten(state)))

    return cast(_State, structure.unflatten(_core.fori_loop(lower, upper, step, tuple(leaves))))


@overload
def while_loop(
    condition: Callable[[_State], ArrayLike],
    body: Callable[[_State], _State],
    initial: _State,
    max_iterations: Integer,
    *,
    full_output: Literal[False] = False,
) -> _State: ...
@overload
def while_loop(
    condition: Callable[[_State], ArrayLike],
    body: Callable[[_State], _State],
    initial: _State,
    max_iterations: Integer,
    *,
    full_output: Literal[True],
) -> tuple[_State, ndarray]: ...
def while_loop(
    condition: Callable[[Any], ArrayLike],
    body: Callable[[Any], Any],
    initial: Any,
    max_iterations: Integer,
    *,
    full_output: bool = False,
) -> Any:
    """`state = body(state)` while `condition(state)` holds, at most `max_iterations` times.

    Each item of a gufunc stops on its own. So does each element of a condition that is no scalar,
    whose axes are then the first ones of the state. With `full_output` the result is
    `(state, finished)`, where `finished` is false if the limit ended the loop.
    """
    leaves, structure = flatten(initial, is_list_of_numbers)
    test, round_of = _watched("while_loop", condition), _watched("while_loop", body)
    *final, finished = _core.while_loop(
        lambda state: test(structure.unflatten(state)),
        lambda state: _next_state("while_loop", structure, round_of(structure.unflatten(state))),
        tuple(leaves),
        max_iterations,
    )
    return (structure.unflatten(final), finished) if full_output else structure.unflatten(final)


def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: Integer | None = None,
    reverse: bool = False,
) -> tuple[Any, Any]:
    """`carry, y = f(carry, x)` for each x along the first axis of `xs`: the last carry, and all y.

    Each of `init`, `xs` and y is an array, None, or tuples, lists and dicts of them. Without `xs`,
    give `length`. `reverse` starts from the end, and keeps the y in the order of `xs`. `f` is
    traced, even outside a traced function. A number in `init` takes the dtype that `f` gives it.
    """
    carries, of_carry = flatten(init)
    stacks, of_x = flatten(xs, is_list_of_numbers)
    of_y = LEAF

    def step(carry: tuple[ndarray, ...], x: tuple[ndarray, ...]) -> tuple[list[Any], list[Any]]:
        nonlocal of_y
        returned = _watched("scan", f)(of_carry.unflatten(carry), of_x.unflatten(x))
        if not isinstance(returned, tuple | list) or len(returned) != 2:
            raise TypeError(
                f"scan: f must return a pair (carry, y), got {flatten(returned)[1]}; y may be None"
            )
        ys, of_y = flatten(returned[1])
        complaint = "scan: f must return a carry with the structure of init"
        return of_carry.leaves_of(returned[0], complaint, "carry"), ys

    results = iter(_core.scan(step, tuple(carries), tuple(stacks), length, bool(reverse)))
    return of_carry.unflatten(results), of_y.unflatten(results)


def cond(
    pred: ArrayLike, true_fun: Callable[..., Any], false_fun: Callable[..., Any], *operands: Any
) -> Any:
    """`true_fun(*operands)` if the scalar `pred` holds, else `false_fun(*operands)`.

    Each item of a gufunc takes its own side, and what fails on the other is no failure. The sides
    get copies of the arrays among the operands, and give the same structure, shapes and dtypes.
    """
    leaves, of_operands = flatten(operands)
    is_array = [isinstance(leaf, _core.Array | numpy.ndarray) for leaf in leaves]
    of_result: Structure | None = None

    def flat(side: Callable[..., Any]) -> Callable[[tuple[ndarray, ...]], list[Any]]:
        watched = _watched("cond", side)

        def run(arrays: tuple[ndarray, ...]) -> list[Any]:
            nonlocal of_result
            copies = iter(arrays)
            own = [
                next(copies) if copied else x for x, copied in zip(leaves, is_array, strict=True)
            ]
            result = watched(*of_operands.unflatten(own))
            of_result = of_result or flatten(result)[1]
            complaint = "cond: both sides must return the same structure"
            return of_result.leaves_of(result, complaint, "false_fun's result")

        return run

    arrays = tuple(itertools.compress(leaves, is_array))
    results = _core.branch(pred, flat(true_fun), flat(false_fun), arrays)
    return cast(Structure, of_result).unflatten(results)


def _start_indices(name: str, given: Any) -> tuple[Any, ...]:
    if not isinstance(given, Sequence) and getattr(given, "ndim", 0) != 1:
        raise TypeError(f"{name}: wants a start index for each axis, as in (i,) or (i, 0)")
    return tuple(given)


def dynamic_slice(
    operand: ArrayLike, start_indices: Sequence[Any] | ArrayLike, slice_sizes: Sequence[Integer]
) -> ndarray:
    """A copy of the block of shape `slice_sizes` at `start_indices`, which may be traced.

    A negative start counts from the end, and any start is then clamped so that the block fits.
    """
    return _core.dynamic_slice(operand, _start_indices("dynamic_slice", start_indices), slice_sizes)


def dynamic_update_slice(
    operand: ArrayLike, update: ArrayLike, start_indices: Sequence[Any] | ArrayLike
) -> ndarray:
    """A copy of `operand` with `update` in place of the block that `dynamic_slice` would read.

    In a traced loop, `y = dynamic_update_slice(y, ...)` copies nothing.
    """
    starts = _start_indices("dynamic_update_slice", start_indices)
    return _core.dynamic_update_slice((operand, update), starts)
