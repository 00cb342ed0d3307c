"""Finds out what a traced body wrote that needs values, from the stack and the user's source.

The extension asks just before it raises. The kinds name rows of src/operation/mistakes.cpp, which
has the messages.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import dis
import functools
import linecache
import sys
import threading
from collections.abc import Iterator
from types import FrameType, ModuleType

from corewise import _numpy_fallback

_VAGUE = ("branch", "number", "elements")
"""The kinds that the extension gives when all it knows is that values were read."""

_CALLS = {
    **dict.fromkeys(["max", "min"], "extremum"),
    **dict.fromkeys(["any", "all"], "any"),
    **dict.fromkeys(["float", "complex"], "float"),
    **{name: name for name in ("sorted", "bool", "int", "round", "range", "format")},
    "set": "unique",
}
"""Python's built-in functions."""

_FUNCTIONS = {
    **dict.fromkeys(["zeros", "ones", "empty", "full", "eye", "identity", "arange"], "size"),
    **dict.fromkeys(["linspace", "reshape", "broadcast_to", "tile"], "size"),
    **dict.fromkeys(["tobytes", "save"], "elements"),
    **{name: name for name in ("item", "tolist")},
}
"""Corewise's, and NumPy's of the same names. In any other, a traced value was a setting."""

_ARRAY_MAKERS = ("array", "asarray", "asanyarray", "ascontiguousarray", "float32", "float64")

_METHODS = {
    "__contains__": ("in", "`in`"),
    "__format__": ("format", "formatting"),
    "__hash__": ("table", "use as a key"),
    "__index__": ("size", "use as an integer"),
}
"""What a special method of an array means, if the source says no more."""


def _package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _split_stack(frame: FrameType | None) -> tuple[FrameType | None, list[FrameType]]:
    """The user's innermost frame in the body, and those that it has called, outermost first."""
    called: list[FrameType] = []
    while frame is not None and _package_of(frame) in ("corewise", "numpy", "scipy"):
        if frame.f_code.co_name == "traced":  # The body is itself a library's function.
            return None, called
        called.insert(0, frame)
        frame = frame.f_back
    return frame, called


@functools.lru_cache(4)
def _parse(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def _running(frame: FrameType) -> tuple[str, list[ast.AST]]:
    """The instruction's name, and the nodes that hold it, innermost first, if there is source."""
    *_, instruction = (x for x in dis.get_instructions(frame.f_code) if x.offset <= frame.f_lasti)
    at = instruction.positions
    if at is None or None in at:
        return instruction.opname, []
    tree = _parse("".join(linecache.getlines(frame.f_code.co_filename, frame.f_globals)))
    holders: list[ast.AST] = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.expr | ast.stmt)
        and (node.lineno, node.col_offset) <= (at.lineno, at.col_offset)
        and (node.end_lineno, node.end_col_offset) >= (at.end_lineno, at.end_col_offset)
    ]
    return instruction.opname, holders[::-1]


def _lookup(node: ast.expr, frame: FrameType) -> object:
    """What a name such as `sin` or `math.sin` stands for. It runs none of the user's code."""
    if isinstance(node, ast.Name):
        return (vars(builtins) | frame.f_globals | dict(frame.f_locals)).get(node.id)
    if isinstance(node, ast.Attribute):
        owner = _lookup(node.value, frame)
        return vars(owner).get(node.attr) if isinstance(owner, ModuleType) else None
    return None


def _in_call(callee: object, name: str) -> str | None:
    module = str(getattr(callee, "__module__", None)).partition(".")[0]
    name = getattr(callee, "__name__", name)
    if module == "builtins":
        return _CALLS.get(name)
    if module in ("math", "cmath"):
        return "math"
    if module == "numpy":
        return "numpy array" if name in _ARRAY_MAKERS else _FUNCTIONS.get(name, "foreign")
    return "sorted" if callee is None and name == "sort" else None


def _in_subscript(node: ast.Subscript, method: str) -> str:
    is_store = isinstance(node.ctx, ast.Store)
    slices = (x for x in ast.walk(node.slice) if isinstance(x, ast.Slice))
    if method == "__index__" and any(isinstance(x, ast.Name) for s in slices for x in ast.walk(s)):
        return "slice assignment" if is_store else "slice"
    return "store" if is_store else "table"


def _in_test(holders: list[ast.AST]) -> tuple[str, str] | None:
    """For a truth test. Versions of Python place it on the test, or on what holds that."""
    match next((node for node in holders if isinstance(node, ast.stmt)), None):
        case ast.While():
            return "while", "`while`"
        case ast.If(body=[*_, ast.Break()]):
            return "while", "`if` with `break`"
    for node in holders:
        match node:
            case ast.Compare(ops=[_, _, *_]):
                return "chain", "a chained comparison"
            case ast.BoolOp(op=operator):
                return "logic", f"`{type(operator).__name__.lower()}`"
            case ast.UnaryOp(op=ast.Not()):
                return "logic", "`not`"
            case ast.If() | ast.IfExp():
                return "if", "`if`"
            case ast.Assert():
                return "assert", "`assert`"
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp() | ast.DictComp():
                return "filter", "`if` in a comprehension"
            case ast.stmt():
                break
    return None


def _in_source(frame: FrameType, kind: str, method: str) -> tuple[str, str] | None:
    """`method` is the special method of the array that Python has called, if that is known."""
    instruction, holders = _running(frame)
    node = holders[0] if holders else None
    if instruction == "CONTAINS_OP":
        return "in", "`in`"
    if "CALL" in instruction and isinstance(node, ast.Call):
        name = ast.unparse(node.func)
        found = _in_call(_lookup(node.func, frame), name.rpartition(".")[2])
        otherwise = "foreign" if kind == "elements" else kind
        return found or _METHODS.get(method, (otherwise,))[0], name
    if kind == "branch":
        return _in_test(holders)
    if isinstance(node, ast.Subscript):
        return _in_subscript(node, method), f"`{ast.unparse(node)}`"
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
        return _METHODS["__format__"]
    return None


def _callee_in(user: FrameType | None, otherwise: str) -> str:
    node = next(iter(_running(user)[1]), None) if user else None
    return ast.unparse(node.func) if isinstance(node, ast.Call) else otherwise


def diagnose(kind: str, operation: str) -> tuple[str, str]:
    """A more exact kind of mistake and name for it, where they can be had."""
    user, called = _split_stack(sys._getframe(1))
    foreign = [frame.f_code.co_name for frame in called if _package_of(frame) != "corewise"]
    if foreign or _numpy_fallback.run.__code__ in (frame.f_code for frame in called):
        return "foreign" if kind in _VAGUE else kind, _callee_in(user, [*foreign, "NumPy"][0])
    functions = [
        frame.f_code.co_name
        for frame in called
        if "<locals>" not in frame.f_code.co_qualname
        and frame.f_globals["__name__"] != "corewise._protocols"
    ]
    first = functions[0] if functions else ""
    if first and not first.startswith("_"):
        return _FUNCTIONS.get(first, "setting") if kind in _VAGUE else kind, first
    if kind not in _VAGUE:
        return kind, operation
    found = _in_source(user, kind, first) if user and first != "__contains__" else None
    return found or _METHODS.get(first, (kind, operation))


_last = threading.local()


def remember(message: str) -> None:
    """The extension calls this as it raises for a mistake."""
    user, _ = _split_stack(sys._getframe(1))
    _last.refusal = user and (user.f_code, user.f_lasti, message)


@contextlib.contextmanager
def keeping_advice() -> Iterator[None]:
    """Puts our message back where NumPy has replaced it, as for `numpy_array[0] = traced`."""
    try:
        yield
    except (TypeError, ValueError, IndexError) as error:
        code, instruction, message = vars(_last).pop("refusal", None) or (None, None, None)
        entry = error.__traceback__
        while entry is not None and entry.tb_next is not None:
            entry = entry.tb_next
        if entry is not None and entry.tb_frame.f_code is code and entry.tb_lasti == instruction:
            error.args = (message,)
        raise
