"""Keys that change whenever something that a body could read from a Python object does.

A trace holds the values that its body saw, so it may serve only calls whose objects have the same
key. Of an object's attributes the key covers those that the body, or a function that it may call,
names. So `self.time += dt` between calls costs no new trace unless the body reads a `time`.
"""

from __future__ import annotations

import collections
import dis
import functools
import inspect
import itertools
import sys
import weakref
from collections.abc import Hashable, Iterable, Iterator
from types import (
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, NamedTuple

import numpy

from corewise import _core
from corewise._captures import INSTALLED, _Capture
from corewise._errors import ValuesNeeded

_REFLECTION = {"getattr", "attrgetter", "vars", "__dict__", "asdict", "astuple"}
"""With one of these, code can read attributes that it does not name."""
_UPKEEP = {
    f"__{name}__"
    for name in ("init", "post_init", "new", "del", "repr", "str", "eq", "hash", "getstate")
}
"""Special methods that read attributes, but which no body is expected to call."""
_LOOKUPS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
_COLLECTIONS = (tuple, list, set, frozenset, collections.deque, bytearray)


class _Walk(NamedTuple):
    met: dict[int, tuple[int, Any]]
    """Each object with its place in the walk, by its id. Objects may refer to each other."""
    instance: object


class _Elements:
    """An array's bytes, which are quicker to compare than to hash."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def __hash__(self) -> int:
        return hash(self.data[:64])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Elements) and self.data == other.data


class _Identity:
    """Equals another for the same object, which it keeps alive only if it must."""

    def __init__(self, value: object) -> None:
        self.address = id(value)
        try:
            self.get: Any = weakref.ref(value)
        except TypeError:
            self.get = lambda: value

    def __hash__(self) -> int:
        return self.address

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self.get() is other.get() is not None


@functools.cache
def _is_installed(module: str) -> bool:
    if module.partition(".")[0] in ("corewise", *sys.stdlib_module_names):
        return True
    return str(getattr(sys.modules.get(module), "__file__", "")).startswith(INSTALLED)


def _key_of_array(array: Any) -> object:
    if getattr(array, "_is_traced", False):
        return "traced"  # A trace that closes over one serves a single call.
    try:
        return type(array), array.dtype, array.shape, _Elements(array.tobytes())
    except ValuesNeeded:  # Under `explain`.
        return object()


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    # From Python 3.13 on, LOAD_FAST also hands a cell to a closure, which is no use of its value.
    yield from (
        x
        for x in dis.get_instructions(code)
        if x.opname != "EXTENDED_ARG" and not ("FAST" in x.opname and x.argval in code.co_cellvars)
    )
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _instructions(inner)


def _closure(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # It is not assigned yet.
            values.append(None)
    return values


def _functions_in(value: Any) -> list[Any]:
    """What a descriptor or a wrapper calls."""
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, (functools.cached_property, functools.partialmethod, functools.partial)):
        return [value.func]
    if isinstance(value, (classmethod, staticmethod, MethodType)):
        return [value.__func__]
    attributes = getattr(value, "__dict__", {}) if callable(value) else {}
    return [attributes["__wrapped__"]] if "__wrapped__" in attributes else []


def _passes_on(code: list[dis.Instruction], variable: str) -> bool:
    """Whether the code does more with a variable than to get and set its attributes."""
    for load, following in itertools.pairwise(code):
        if "LOAD_FAST" in load.opname or load.opname == "LOAD_DEREF":
            *first, last = load.argval if isinstance(load.argval, tuple) else [load.argval]
            is_lookup = following.opname in (*_LOOKUPS, "STORE_ATTR", "COPY")
            if variable in first or (variable == last and not is_lookup):
                return True
    return False


def type_tested(body: Any) -> set[str]:
    """The variables whose class a body asks for. A traced number would give another answer."""
    code = getattr(inspect.unwrap(body), "__code__", None)
    return {
        load.argval[0] if isinstance(load.argval, tuple) else load.argval
        for test, load in itertools.pairwise(_instructions(code) if code else ())
        if test.opname in ("LOAD_GLOBAL", *_LOOKUPS)
        and test.argval in ("isinstance", "type", "isscalar")
        and ("LOAD_FAST" in load.opname or load.opname == "LOAD_DEREF")
    }


class Fingerprints:
    """Makes the keys for one body. It learns names from each function that it meets."""

    def __init__(self, body: object, instance: str | None) -> None:
        """`instance` is the name of a method's first parameter."""
        self._instance = instance
        self._package = str(getattr(body, "__module__", "")).partition(".")[0]
        self._learnt: set[CodeType] = set()
        self._names = {"__getattr__"}
        self._is_reflective = self._passes_instance_on = False
        self.helpers: list[FunctionType] = []
        """The functions met so far, but for closures, which might keep an instance alive."""
        self._learn(body)

    def of(self, values: list[Any], instance: object) -> Hashable:
        """The key of some arguments. A method's `instance` is one of them."""
        while True:
            known = len(self._learnt)
            walk = _Walk({}, instance)
            key = tuple([self._key(value, walk) for value in values])
            if len(self._learnt) == known:
                return key

    def objects_in(self, values: list[Any], instance: object) -> list[_Capture]:
        """Every object that the key of these arguments covers."""
        walk = _Walk({}, instance)
        for value in values:
            self._key(value, walk)
        return [
            _Capture(f"a {type(x).__name__} that it is given", lambda x=x: x, False)  # type: ignore[misc]
            for _, x in walk.met.values()
        ]

    def _learn(self, value: Any) -> None:
        """Adds the names in a function, and in the user's functions that it refers to."""
        for inner in _functions_in(value):
            self._learn(inner)
        if not isinstance(value, FunctionType) or value.__code__ in self._learnt:
            return
        if self._is_users(value.__globals__.get("__name__", "")):
            code = list(_instructions(value.__code__))
            names = {x.argval for x in code if x.opname in _LOOKUPS}
            variables = {x.argval for x in code if x.opname == "LOAD_GLOBAL"}
            self._names |= names
            self._is_reflective |= not _REFLECTION.isdisjoint(names | variables)
            self._passes_instance_on |= _passes_on(code, self._instance or "")
            if set(value.__code__.co_freevars) <= {"__class__"}:
                self.helpers.append(value)
        else:
            names = variables = set()
        self._learnt.add(value.__code__)
        for outer in (*map(value.__globals__.get, variables), *_closure(value)):
            for held in outer.values() if type(outer) is dict else [outer]:
                self._learn(held)
            for name in names | {"__init__" if isinstance(outer, type) else "__call__"}:
                self._learn(inspect.getattr_static(outer, name, None))

    def _key(self, value: Any, walk: _Walk) -> object:
        kind = type(value)
        if value is None or kind in (str, int, bool) or isinstance(value, numpy.dtype):
            return kind, value
        if isinstance(value, (float, complex, numpy.generic)):
            return kind, repr(value)  # NaN equals itself, and 0.0 differs from -0.0.
        if isinstance(value, (numpy.ndarray, _core.Array)):
            return _key_of_array(value)
        if id(value) in walk.met:
            return walk.met[id(value)][0]
        walk.met[id(value)] = len(walk.met), value
        name, parts = self._name_and_parts(value, walk)
        return name, *[self._key(part, walk) for part in parts]

    def _name_and_parts(self, value: Any, walk: _Walk) -> tuple[object, Iterable[Any]]:
        kind = type(value)
        if kind is FunctionType:
            self._learn(value)
            if not self._is_users(value.__globals__.get("__name__", "")):
                return _Identity(value), _functions_in(value)
            # A lambda that is made anew for each call is still the same.
            defaults = *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()
            return (value.__code__, _Identity(value.__globals__)), [*_closure(value), *defaults]
        if kind is MethodType:
            return kind, [value.__func__, value.__self__]
        if kind is functools.partial:
            return kind, [value.func, value.args, value.keywords]
        if kind is dict:
            return kind, itertools.chain.from_iterable(value.items())
        if kind in _COLLECTIONS:
            return kind, value
        if kind.__module__.partition(".")[0] in ("corewise", "numpy") or kind is ModuleType:
            return _Identity(value), _functions_in(value)
        parts = _functions_in(value)
        if isinstance(value, (dict, *_COLLECTIONS)):
            parts += itertools.chain(*value.items()) if isinstance(value, dict) else value
        if not (hasattr(value, "__dict__") or hasattr(kind, "__slots__")):
            return (kind, value) if isinstance(value, Hashable) else _Identity(value), parts
        # A record is known by its contents: it is a value, or else a key would keep it alive.
        is_frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
        is_record = is_frozen or kind.__weakrefoffset__ == 0
        attributes = self._attributes(value, value is walk.instance, is_record)
        name = kind if is_record else _Identity(value)
        return (name, *attributes), [*parts, *attributes.values()]

    def _is_users(self, module: str) -> bool:
        return module.partition(".")[0] == self._package or not _is_installed(module)

    def _attributes(self, value: Any, is_instance: bool, is_record: bool) -> dict[Any, Any]:
        """Those that may be read, as they are stored in the object or in each of its classes."""
        reads_all = self._is_reflective or (self._passes_instance_on and is_instance)
        # An instance's own `__call__` or `__len__` is as a rule for its users, not for the body.
        calls_special = reads_all or not is_instance
        is_whole = reads_all or (is_record and not is_instance)
        is_class = isinstance(value, type)
        own = {} if is_class else dict(getattr(value, "__dict__", {}))
        found: dict[Any, Any] = {}
        for level, base in enumerate((value if is_class else type(value)).__mro__[:-1]):
            is_users = self._is_users(base.__module__)
            for name, stored in vars(base).items():
                if isinstance(stored, MemberDescriptorType) and not is_class:
                    own[name] = getattr(value, name, None)
                    continue
                if name.startswith("__"):
                    is_called = (calls_special or name in self._names) and name not in _UPKEEP
                    is_read = is_called and isinstance(stored, FunctionType)
                else:
                    is_read = reads_all or name in self._names
                if is_read and is_users:
                    found[level, name] = stored
                elif is_read:
                    is_whole = True  # A library's code is not studied, so it may read anything.
        return found | {name: x for name, x in own.items() if is_whole or name in self._names}
