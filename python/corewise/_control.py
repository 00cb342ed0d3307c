"""Loops and branches that can be traced, and slices whose start can be."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from corewise import _core
from corewise._captures import watched_round
from corewise._trees import LEAF, Structure, flatten, is_list_of_numbers

if TYPE_CHECKING:
    from corewise._ndarray import ndarray
    from corewise._typing import ArrayLike, Integer

__all__ = ["fori_loop", "while_loop"]

_State = TypeVar("_State")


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

    The state is an array, or tuples, lists and dicts of them, and keeps its shapes and dtypes.
    """
    leaves, structure = flatten(initial, is_list_of_numbers)
    round_of = watched_round("fori_loop", body)

    def step(i: Any, state: tuple[ndarray, ...]) -> tuple[Any, ...]:
        return _next_state("fori_loop", structure, round_of(i, structure.unflatten(state)))

    return cast(_State, structure.unflatten(_core.fori_loop(lower, upper, step, tuple(leaves))))


def while_loop(
    condition: Callable[[_State], ArrayLike],
    body: Callable[[_State], _State],
    initial: _State,
    max_iterations: Integer,
) -> _State:
    """`state = body(state)` while `condition(state)` holds, at most `max_iterations` times.

    Each item of a gufunc stops on its own. So does each element of a condition that is no scalar,
    whose axes are then the first ones of the state.
    """
    leaves, structure = flatten(initial, is_list_of_numbers)
    test, round_of = watched_round("while_loop", condition), watched_round("while_loop", body)
    final = _core.while_loop(
        lambda state: test(structure.unflatten(state)),
        lambda state: _next_state("while_loop", structure, round_of(structure.unflatten(state))),
        tuple(leaves),
        max_iterations,
    )
    return cast(_State, structure.unflatten(final))
