"""What a traced body takes from outside itself, found by reading its bytecode.

A trace holds the values that the body saw. These checks report the ways in which that would differ
from running the body again.
"""

from __future__ import annotations

import contextlib
import dis
import functools
import inspect
import itertools
import numbers
import random
import sysconfig
import warnings
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple

import numpy

from corewise import _core
from corewise._mistakes import keeping_advice
from corewise.random import Generator

INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_MISSING = object()

_Steps = tuple[tuple[bool, Any], ...]
"""The lookups that follow a variable: (True, name) for an attribute, (False, key) for an item."""


class _Capture(NamedTuple):
    """An expression such as `dt`, `self.dt` or `settings["dt"]`."""

    text: str
    read: Callable[[], Any]
    is_assigned: bool
    """The body itself changes it."""

    def value(self) -> Any:
        try:
            return self.read()
        except (AttributeError, LookupError, TypeError, ValueError):
            return _MISSING


def _loaded_name(instruction: dis.Instruction) -> str | None:
    if instruction.opname.startswith(("LOAD_GLOBAL", "LOAD_DEREF")) or (
        "LOAD_FAST" in instruction.opname
    ):
        names = instruction.argval  # Python 3.13 loads two locals at once.
        return str(names[-1] if isinstance(names, tuple) else names)
    return None


def _lookups(following: Iterator[dis.Instruction]) -> tuple[_Steps, bool]:
    """The steps that these instructions begin with, and whether their end is assigned to."""
    steps: list[tuple[bool, Any]] = []
    for instruction in following:
        if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR"):
            steps.append((True, instruction.argval))
        elif instruction.opname in ("LOAD_CONST", "LOAD_SMALL_INT"):
            key, instruction = instruction.argval, next(following)
            if instruction.opname == "COPY" and instruction.arg == 2:  # As in `counts[0] += 1`.
                return (*steps, (False, key)), True
            if "_SUBSCR" not in instruction.opname and instruction.argrepr != "[]":
                break
            steps.append((False, key))
        elif instruction.opname == "COPY" and (last := _lookups(following)[0]):
            return (*steps, *last), True  # As in `self.count += 1`.
        else:
            break
        if instruction.opname.startswith("STORE"):
            return tuple(steps), True
    return tuple(steps), False


@functools.lru_cache(1024)
def _expressions(code: CodeType) -> dict[tuple[str, _Steps], bool]:
    """Each variable with the lookups on it, and whether the code assigns to that.

    The code's own variables have a dot before their names.
    """
    found: dict[tuple[str, _Steps], bool] = {}

    def note(name: str, steps: _Steps, is_assigned: bool) -> None:
        key = ("." + name if name in code.co_cellvars else name, steps)
        found[key] = found.get(key, False) or is_assigned

    instructions = [x for x in dis.get_instructions(code) if x.opname != "EXTENDED_ARG"]
    for i, instruction in enumerate(instructions):
        if instruction.opname in ("STORE_GLOBAL", "STORE_DEREF"):
            note(instruction.argval, (), True)
        elif name := _loaded_name(instruction):
            steps, is_assigned = _lookups(itertools.islice(instructions, i + 1, None))
            note("." + name if "FAST" in instruction.opname else name, steps, is_assigned)
    for inner in filter(inspect.iscode, code.co_consts):
        for (name, steps), is_assigned in _expressions(inner).items():
            if not name.startswith("."):
                note(name, steps, is_assigned)
    return found


def _reader(root: Callable[[], Any], steps: _Steps) -> Callable[[], Any]:
    def read() -> Any:
        value = root()
        for is_attribute, key in steps:
            value = getattr(value, key) if is_attribute else value[key]
        return value

    return read if steps else root


def _plain_steps(value: Any, steps: _Steps) -> _Steps:
    """As many of the steps as only look up what is stored, so that following them runs no code."""
    for count, (is_attribute, key) in enumerate(steps):
        if isinstance(value, Generator):
            return steps[:count]
        if inspect.ismodule(value) and value.__name__.partition(".")[0] in ("numpy", "corewise"):
            # These make some of their names on first use.
            if not is_attribute or (value := getattr(value, key, _MISSING)) is _MISSING:
                return steps[:count]
        elif is_attribute:
            stored = inspect.getattr_static(value, key, _MISSING)
            is_slot = inspect.ismemberdescriptor(stored) or (
                isinstance(value, tuple) and key in getattr(value, "_fields", ())
            )
            is_computed = hasattr(stored, "__get__") and not callable(stored) and not is_slot
            if stored is _MISSING or is_computed:
                return steps[:count]
            value = getattr(value, key, _MISSING)
        elif type(value) in (dict, list, tuple):
            value = _Capture("", functools.partial(value.__getitem__, key), False).value()
        else:
            return steps[:count]
    return steps


def _roots(function: FunctionType, owner: object) -> Callable[[str], Callable[[], Any] | None]:
    """How to read each variable that comes from outside the function."""
    code = function.__code__
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    defaults = zip(
        reversed(code.co_varnames[: code.co_argcount]),
        reversed(function.__defaults__ or ()),
        strict=False,
    )
    given = dict(defaults) | (function.__kwdefaults__ or {})
    if owner is not None and code.co_argcount:
        given[code.co_varnames[0]] = owner

    def root(name: str) -> Callable[[], Any] | None:
        if name in cells:
            return functools.partial(getattr, cells[name], "cell_contents")
        variables, name = (given, name[1:]) if name[0] == "." else (function.__globals__, name)
        return functools.partial(variables.__getitem__, name) if name in variables else None

    return root


def _captures_of(function: FunctionType, owner: object) -> Iterator[_Capture]:
    root_of = _roots(function, owner)
    for (name, all_steps), is_assigned in _expressions(function.__code__).items():
        if root := root_of(name):
            steps = _plain_steps(_Capture(name, root, False).value(), all_steps)
            text = name.lstrip(".") + "".join(f".{k}" if dot else f"[{k!r}]" for dot, k in steps)
            yield _Capture(text, _reader(root, steps), is_assigned and steps == all_steps)


def _package_of(function: object) -> str:
    return str(getattr(function, "__module__", "")).partition(".")[0]


def _captures(body: object, *others: object) -> list[_Capture]:
    """Those of the body and any others, and of the user's own functions that they call."""
    found: list[_Capture] = []
    seen = {}  # It keeps what it has seen, so that no id is used again.
    # Each with the object of a method.
    waiting: list[tuple[Any, object]] = [(callee, None) for callee in (*others, body)]
    while waiting:
        callee, owner = waiting.pop()
        if not callable(callee) or (id(callee), id(owner)) in seen:
            continue
        seen[id(callee), id(owner)] = callee
        waiting.append((inspect.getattr_static(callee, "__wrapped__", None), owner))
        if isinstance(callee, MethodType):
            waiting.append((callee.__func__, callee.__self__))
        elif isinstance(callee, functools.partial):
            waiting += [(x, None) for x in (callee.func, *callee.args, *callee.keywords.values())]
        elif not isinstance(callee, FunctionType):
            if isinstance(method := type(callee).__call__, FunctionType):
                waiting.append((method, callee))
        elif callee.__globals__.get("__package__") != "corewise" and (
            _package_of(callee) == _package_of(body)
            or not callee.__code__.co_filename.startswith(INSTALLED)
        ):
            own = list(_captures_of(callee, owner))
            found += own
            waiting += [(capture.value(), None) for capture in own]
    return found


def _is_number(value: object) -> bool:
    if isinstance(value, tuple):
        return bool(value) and all(map(_is_number, value))
    if isinstance(value, _core.Array):
        return value._is_scalar and not value._is_traced
    return isinstance(value, numbers.Number | numpy.bool)


def _is_same_number(now: Any, then: Any) -> bool:
    if type(now) is not type(then) or not _is_number(now):
        return False
    if isinstance(now, tuple):
        return len(now) == len(then) and all(map(_is_same_number, now, then))
    return bool(now == then or (now != now and then != then))


def _random_state(value: object) -> str | None:
    """If it is one of NumPy's or Python's generators, or a method of one."""
    if inspect.isfunction(value) and hasattr(value, "_is_plumbing"):
        value = inspect.unwrap(value)
    source = value.__self__ if inspect.isroutine(value) and hasattr(value, "__self__") else value
    if isinstance(source, Generator):
        return None
    if isinstance(source, numpy.random.Generator):
        return repr(source.bit_generator.state)
    if isinstance(source, numpy.random.RandomState):
        state: Any = source.get_state(legacy=False)
        return repr((state, state["state"].get("key", numpy.zeros(0)).tobytes()))
    if isinstance(source, random.Random) and not isinstance(source, random.SystemRandom):
        return repr(source.getstate())
    return None


@contextlib.contextmanager
def _refusing_draws(name: str, captures: list[_Capture]) -> Iterator[None]:
    before = [(capture, _random_state(capture.value())) for capture in captures]
    yield
    for capture, state in before:
        if state is not None and state != _random_state(capture.value()):
            raise TypeError(
                f"{name}: a traced body runs once, so every item, round and call would get the same"
                f" random numbers from {capture.text}; draw from a corewise.random.default_rng()"
                " instead, whose numbers are fresh each time"
            )


class Watch:
    """The numbers and generators that a traced function has captured."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._generators: list[tuple[_Capture, Generator]] = []
        self._numbers: list[tuple[Callable[[], Any], Any, _Capture]] | None = []

    @contextlib.contextmanager
    def tracing(self, body: object) -> Iterator[None]:
        """To be held while the body is traced."""
        captures = _captures(body)
        with _refusing_draws(self._name, captures), keeping_advice():
            yield
        self._generators = [(x, rng) for x in captures if isinstance(rng := x.value(), Generator)]
        if self._numbers is not None:
            own = {capture.text for capture in captures if capture.is_assigned}
            values = ((capture.read, capture.value(), capture) for capture in captures)
            self._numbers = [x for x in values if _is_number(x[1]) and x[2].text not in own]

    def has_new_generator(self) -> bool:
        """Whether a variable holds another generator now, so that the traces must be dropped."""
        for capture, generator in self._generators:
            if capture.value() is not generator:
                self._generators, self._numbers = [], []
                return True
        return False

    def check(self, stacklevel: int = 2) -> None:
        """Warns, once, if one of the numbers has changed since."""
        for read, then, capture in self._numbers or ():
            try:
                if (now := read()) is then or _is_same_number(now, then):
                    continue
            except (AttributeError, LookupError, TypeError, ValueError):
                continue  # It has been deleted, which changes no value.
            self._numbers = None
            warnings.warn(
                f"{self._name}: {capture.text} was {then!r} when the function was traced and is now"
                f" {now!r}, but the trace keeps the old value; pass it as an argument",
                RuntimeWarning,
                stacklevel=stacklevel,
            )
            return


def watched_round(name: str, body: Callable[..., Any]) -> Callable[..., Any]:
    """A loop's body or condition. In a trace it runs once, so it must change nothing outside."""

    def run(*arguments: Any) -> Any:
        captures = _captures(body)
        assigned = [(capture, capture.value()) for capture in captures if capture.is_assigned]
        with _refusing_draws(name, captures), keeping_advice():
            result = body(*arguments)
        for capture, before in assigned:
            now = capture.value()
            if now is before or not (_is_number(before) or isinstance(before, _core.Array)):
                continue
            complaint = (
                f"{name}: the body is traced once for all rounds, so it assigns {capture.text} only"
                " once; make that part of the loop's state"
            )
            if not (isinstance(now, int) and isinstance(before, int)):
                raise ValueError(complaint)
            # It may only be counting how often it is traced.
            warnings.warn(complaint, RuntimeWarning, stacklevel=2)
        return result

    return run if _core.is_tracing() else body
