"""Derivatives, as functions from function to function. The names and conventions are JAX's.

A function that is differentiated is traced, as the body of a gufunc is, and at each call: put the
derivative in `gufunc`, `vmap` or `fuse` to trace it once.
"""

from __future__ import annotations

import functools
import operator
import types
from collections.abc import Callable, Sequence
from typing import Any

from corewise import _core
from corewise._functions import WITH_HOME, _check_callable, _global_name_of, _name_of
from corewise._mistakes import keeping_advice
from corewise._trees import LEAF, Structure, flatten, is_list_of_numbers

__all__ = [
    "grad",
    "hessian",
    "jacfwd",
    "jacobian",
    "jacrev",
    "jvp",
    "stop_gradient",
    "value_and_grad",
    "vjp",
]

Function = Callable[..., Any]
Argnums = int | Sequence[int]


class Wrapper:
    """It has the name, the parameters and the docstring of a function, and binds as one does."""

    def __init__(self, user: str, function: Function) -> None:
        _check_callable(user, function)
        functools.update_wrapper(self, function, updated=())  # type: ignore[arg-type]
        self.__name__ = _name_of(function)
        self._function = function

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)  # type: ignore[arg-type]

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _global_name_of(self) or super().__reduce_ex__(protocol)


class _FlatCall:
    """Calls a function on trees of traced arrays, and remembers the trees that it returns."""

    def __init__(self, name: str, function: Function, primals: Any, has_aux: bool) -> None:
        leaves, self.of_primals = flatten(primals, is_list_of_numbers)
        self.leaves = tuple(leaves)
        self.of_result = self._of_aux = LEAF
        self._aux: list[Any] = []
        self._name, self._function, self._has_aux = name, function, has_aux

    def traced(self, *stand_ins: Any) -> tuple[list[Any], list[Any]]:
        with keeping_advice():
            result = self._function(*self.of_primals.unflatten(stand_ins))
        if self._has_aux:
            if not isinstance(result, tuple | list) or len(result) != 2:
                raise TypeError(
                    f"{self._name}: has_aux wants the function to return a pair (result, aux), got"
                    f" {flatten(result)[1]}"
                )
            result, (self._aux, self._of_aux) = result[0], flatten(result[1])
        results, self.of_result = flatten(result)
        return results, [x for x in self._aux if isinstance(x, _core.Array)]

    def aux(self, arrays: Sequence[Any]) -> Any:
        """What is no array of ours passes along as it is."""
        given = iter(arrays)
        return self._of_aux.unflatten(
            next(given) if isinstance(x, _core.Array) else x for x in self._aux
        )


class _Derivative(Wrapper):
    def __init__(
        self,
        kind: str,
        home: str | None,
        fun: Function,
        argnums: Argnums = 0,
        has_aux: bool = False,
        holomorphic: bool = False,
    ) -> None:
        super().__init__(kind, fun)
        self._is_single = not isinstance(argnums, Sequence)
        listed: Any = [argnums] if self._is_single else argnums
        if not listed or not all(hasattr(i, "__index__") for i in listed):
            raise TypeError(f"{kind}: argnums wants an integer or several, got {argnums!r}")
        self._argnums = tuple(map(operator.index, listed))
        self._kind, self._home = kind, home
        self._has_aux, self._holomorphic = bool(has_aux), bool(holomorphic)

    def _places_among(self, count: int) -> list[int]:
        places = [i % count for i in self._argnums if -count <= i < count]
        if len(set(places)) != len(self._argnums):
            raise TypeError(
                f"{self._kind}: argnums must name different ones of the {count} positional"
                f" arguments, got {self._argnums}"
            )
        return places

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        places = self._places_among(len(args))

        def of_chosen(*chosen: Any) -> Any:
            given = dict(zip(places, chosen, strict=True))
            return self._function(*(given.get(i, x) for i, x in enumerate(args)), **kwargs)

        call = _FlatCall(self._kind, of_chosen, tuple(args[i] for i in places), self._has_aux)
        values, aux, blocks = _core.call_on(
            _core.Device(self._home),
            _core.jacobians,
            (self._kind, call.traced, call.leaves, self._holomorphic),
            {},
        )
        remaining = iter(blocks)
        like = call.of_primals.children[0] if self._is_single else call.of_primals
        is_gradient = self._kind.endswith("grad")
        outer: Structure = LEAF if is_gradient else call.of_result
        derivative = outer.unflatten(like.unflatten(remaining) for _ in outer.paths(""))
        if self._kind == "value_and_grad":
            return (values[0], call.aux(aux)) if self._has_aux else values[0], derivative
        return (derivative, call.aux(aux)) if self._has_aux else derivative


def grad(
    fun: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False
) -> Function:
    """The function that gives the gradient of `fun`, whose result must be a real scalar.

    It is taken for the positional argument `argnums`, or as a tuple for several. Each may be nested
    tuples, lists and dicts of floats. With `has_aux`, `fun` returns `(result, aux)` and this
    `(gradient, aux)`. For a complex argument it is d/dx - i d/dy, the conjugate of PyTorch's.
    """
    return _Derivative("grad", None, fun, argnums, has_aux, holomorphic)


def value_and_grad(
    fun: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False
) -> Function:
    """As `grad`, but giving `(value, gradient)`, or with `has_aux` `((value, aux), gradient)`."""
    return _Derivative("value_and_grad", None, fun, argnums, has_aux, holomorphic)


def jacfwd(
    fun: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False
) -> Function:
    """The Jacobian of `fun`, with the result's axes and then the argument's, by forward mode.

    That suits few inputs. For a nested result it is that tree, with a tree like the argument's in
    the place of each array.
    """
    return _Derivative("jacfwd", None, fun, argnums, has_aux, holomorphic)


def jacrev(
    fun: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False
) -> Function:
    """As `jacfwd`, by reverse mode, which suits few outputs. `jacobian` is another name for it."""
    return _Derivative("jacrev", None, fun, argnums, has_aux, holomorphic)


jacobian = jacrev


def hessian(
    fun: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False
) -> Function:
    """The second derivatives of `fun`: `jacfwd` of `jacrev`."""
    return _hessian(None, fun, argnums, has_aux, holomorphic)


def _hessian(home: str | None, fun: Function, *args: Any, **kwargs: Any) -> Function:
    _check_callable("hessian", fun)
    inner = _Derivative("jacrev", home, fun, *args, **kwargs)
    return _Derivative("jacfwd", home, inner, *args, **kwargs)


WITH_HOME[hessian] = _hessian
WITH_HOME.update(
    (x, functools.partial(_Derivative, x.__name__)) for x in (grad, value_and_grad, jacfwd, jacrev)
)


def jvp(
    fun: Function, primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """`fun(*primals)`, and its change along `tangents`, which have the same structure and shapes.

    With `has_aux`, `fun` returns `(result, aux)`, and `aux` comes third.
    """
    _check_callable("jvp", fun)
    if not isinstance(primals, tuple | list) or not isinstance(tangents, tuple | list):
        raise TypeError(
            "jvp: wants primals and tangents as tuples, with an entry for each argument, got"
            f" {type(primals).__name__} and {type(tangents).__name__}"
        )
    call = _FlatCall("jvp", fun, tuple(primals), has_aux)
    complaint = "jvp: the tangents must have the structure of the primals"
    directions = call.of_primals.leaves_of(tangents, complaint, "tangents")
    values, aux, changes = _core.jvp(call.traced, call.leaves, tuple(directions))
    pair = call.of_result.unflatten(values), call.of_result.unflatten(changes)
    return (*pair, call.aux(aux)) if has_aux else pair


def vjp(fun: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`fun(*primals)`, and a function from a cotangent of that to a tuple with one for each primal.

    With `has_aux`, `fun` returns `(result, aux)`, and `aux` comes third.
    """
    _check_callable("vjp", fun)
    call = _FlatCall("vjp", fun, primals, has_aux)
    values, aux, flat_pull = _core.vjp(call.traced, call.leaves)
    of_result, of_primals, home = call.of_result, call.of_primals, _core.Device()

    def pull(cotangent: Any) -> Any:
        complaint = "vjp: the cotangent must have the structure of the result"
        leaves = tuple(of_result.leaves_of(cotangent, complaint, "cotangent"))
        return of_primals.unflatten(_core.call_on(home, flat_pull, leaves, {}))

    pair = of_result.unflatten(values), pull
    return (*pair, call.aux(aux)) if has_aux else pair


def stop_gradient(x: Any) -> Any:
    """A copy that every derivative takes for a constant. `x` may be nested, as arguments may."""
    leaves, structure = flatten(x, is_list_of_numbers)
    return structure.unflatten(
        _core.stop_gradient(leaf) if isinstance(leaf, _core.Array | list) else leaf
        for leaf in leaves
    )
