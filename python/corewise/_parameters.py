"""Which arguments of a traced gufunc are for its body, besides the inputs."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from inspect import Parameter
from typing import Any

from corewise._ufunc import OWN_KEYWORDS

_PACKED = "_for_body"


class _Packed:
    def __init__(self, given: dict[str, Any]) -> None:
        self.given = given


def packed(given: dict[str, Any]) -> dict[str, Any]:
    """The body's arguments as one keyword, which Dask and others pass back without looking in."""
    return {_PACKED: _Packed(given)}


def _is_in_class(function: object) -> bool:
    owner = getattr(function, "__qualname__", "").rpartition(".")[0]
    return owner.rpartition(".")[2].isidentifier()


class Parameters:
    def __init__(self, name: str, body: Callable[..., Any], inputs: int) -> None:
        self._name, self._inputs = name, inputs
        self._is_function = inspect.isfunction(body)
        try:
            self._signature = inspect.signature(body)
        except (TypeError, ValueError):  # Some functions that are written in C have none.
            self._signature = inspect.Signature([Parameter("inputs", Parameter.VAR_POSITIONAL)])
        listed = list(self._signature.parameters.values())
        is_method = (
            self._is_function
            and self._takes(inputs + 1)
            and listed[0].kind is not Parameter.VAR_POSITIONAL
            and (
                listed[0].name in ("self", "cls") or _is_in_class(body) and not self._takes(inputs)
            )
        )
        self.instance = listed[0].name if is_method else None
        """The name of a method's first parameter."""
        self.extra = {
            x.name: x
            for place, x in enumerate(listed)
            if x.kind in (x.KEYWORD_ONLY, x.VAR_KEYWORD)
            or (x.kind is x.POSITIONAL_OR_KEYWORD and place >= inputs + is_method)
        }
        """Those that a keyword could be for."""
        self._takes_any = any(x.kind is x.VAR_KEYWORD for x in listed)
        self._required = [
            x.name for x in listed if x.kind is x.KEYWORD_ONLY and x.default is x.empty
        ]
        self.plain_count = None if is_method or self._required else inputs
        """With so many arguments and no keywords, a call has nothing for the body but inputs."""

    def _bind(self, count: int) -> None:
        listed = self._signature.parameters.values()
        self._signature.bind(
            *range(count), **{x.name: 0 for x in listed if x.kind is x.KEYWORD_ONLY}
        )

    def _takes(self, count: int) -> bool:
        try:
            self._bind(count)
        except TypeError:
            return False
        return True

    def check(self, signature: str) -> None:
        """Refuses a body that no call could run."""
        if not self._is_function:
            return
        try:
            self._bind(self._inputs + (self.instance is not None))
        except TypeError as error:
            raise TypeError(
                f"{self._name}: signature {signature} has {self._inputs} inputs, but the body"
                f" cannot take them: {error}"
            ) from None
        for name in OWN_KEYWORDS.intersection(self._required):
            raise TypeError(self._clash(name))

    def _clash(self, name: str) -> str:
        return (
            f"{self._name}: `{name}` is a keyword of every gufunc, so it never reaches the body's"
            " parameter of that name; rename the parameter"
        )

    def note_clashes(self, error: Exception, keywords: dict[str, Any]) -> None:
        """Says so, if a call that failed may have meant one of a gufunc's keywords for the body."""
        for name in OWN_KEYWORDS.intersection(keywords, self.extra):
            error.add_note(self._clash(name))

    def split(
        self, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any], dict[str, Any]]:
        """A call's operands, its arguments for the body by name, and its own keywords."""
        options = {name: value for name, value in keywords.items() if name in OWN_KEYWORDS}
        if _PACKED in keywords:
            return arguments, keywords[_PACKED].given, options
        given = {name: value for name, value in keywords.items() if name not in options}
        for name in given:
            if name not in self.extra and not self._takes_any:
                known = ", ".join(x for x in self.extra if x not in OWN_KEYWORDS) or "none"
                raise TypeError(
                    f"{self._name}: got an unexpected keyword argument '{name}'; besides those of"
                    f" every gufunc it takes {known}"
                )
        for name in self._required:
            if name not in given:
                raise TypeError(f"{self._name}: wants the keyword argument '{name}'")
        if self.instance is not None:
            if len(arguments) <= self._inputs:
                raise TypeError(
                    f"{self._name}: is a method, so it wants {self.instance} and {self._inputs}"
                    f" inputs, got {len(arguments)} arguments in all"
                )
            given[self.instance], arguments = arguments[0], arguments[1:]
        if any(isinstance(x, int | float | complex | str) for x in arguments[self._inputs :]):
            raise TypeError(
                f"{self._name}: what follows the {self._inputs} inputs is out, which wants arrays;"
                " pass the body's other parameters by keyword"
            )
        return arguments, given, options

    def added_to(self, signature: inspect.Signature) -> inspect.Signature:
        """The signature of a gufunc, with what this body adds to it."""
        taken = {*signature.parameters, *OWN_KEYWORDS}
        first = [Parameter("self", Parameter.POSITIONAL_ONLY)] if self.instance else []
        last = [
            x.replace(kind=max(x.kind, Parameter.KEYWORD_ONLY))
            for x in self.extra.values()
            if x.name not in taken
        ]
        return signature.replace(parameters=[*first, *signature.parameters.values(), *last])
