"""Runs one piece of code under NumPy and under Corewise, and strategies for its operands."""

import contextlib
import ctypes
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy
from hypothesis import strategies as st

import corewise
import corewise.disk

DTYPES = [numpy.dtype(letter) for letter in "?bBhHiIlLefdFD"]
EXCEPTIONS = (
    numpy.linalg.LinAlgError,
    numpy.exceptions.AxisError,
    IndexError,
    ValueError,
    TypeError,
    OverflowError,
    RuntimeError,
)
UNDER_ASAN = "libasan" in os.environ.get("LD_PRELOAD", "")
# For a child whose memory is measured. ASan would hold on to what it frees.
FREEING_AT_ONCE = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"}


def tree_map(function, tree, *others):
    """`function` of the leaves that lie at each place."""
    if isinstance(tree, dict):
        return {key: tree_map(function, tree[key], *(x[key] for x in others)) for key in tree}
    if isinstance(tree, tuple | list):
        entries = [tree_map(function, *each) for each in zip(tree, *others, strict=True)]
        return getattr(tree, "_make", type(tree))(entries)
    return None if tree is None else function(tree, *others)


def copied(tree):
    return tree_map(lambda x: x.copy() if isinstance(x, numpy.ndarray) else x, tree)


class Plain:
    """NumPy, with loops and branches written in plain Python."""

    def __getattr__(self, name):
        return getattr(numpy, name)

    @staticmethod
    def fori_loop(lower, upper, body, state):
        for i in range(lower, upper):
            state = body(i, state)
        return state

    @staticmethod
    def while_loop(condition, body, state, max_iterations, full_output=False):
        for _ in range(max_iterations):
            state = body(state) if condition(state) else state
        return (state, numpy.logical_not(condition(state))) if full_output else state

    @staticmethod
    def scan(f, init, xs=None, length=None, reverse=False):
        lengths = [length]
        tree_map(lambda x: lengths.append(len(x)), xs)
        carry, ys = init, {}
        for i in sorted(range(lengths[-1]), reverse=reverse):
            carry, y = f(*copied((carry, tree_map(lambda x, i=i: x[i], xs))))
            ys[i] = copied(y)
        return carry, tree_map(lambda *each: numpy.stack(each), *(ys[i] for i in sorted(ys)))

    @staticmethod
    def cond(pred, true_fun, false_fun, *operands):
        return (true_fun if pred else false_fun)(*copied(operands))

    @staticmethod
    def _block(shape, starts, sizes):
        for extent, start, size in zip(shape, map(int, starts), sizes, strict=True):
            if size > extent:
                raise ValueError("the block does not fit")
            first = min(max(start + extent * (start < 0), 0), extent - size)
            yield slice(first, first + size)

    def dynamic_slice(self, operand, starts, sizes):
        return operand[tuple(self._block(operand.shape, starts, sizes))].copy()

    def dynamic_update_slice(self, operand, update, starts):
        result = operand.copy()
        numpy.copyto(result[tuple(self._block(operand.shape, starts, update.shape))], update)
        return result


def twin(value, convert):
    """A copy of each array, in new memory with the same layout."""
    if isinstance(value, tuple | list):
        return type(value)(twin(entry, convert) for entry in value)
    if isinstance(value, dict):
        return {name: twin(entry, convert) for name, entry in value.items()}
    if not isinstance(value, numpy.ndarray):
        return value
    if value.base is None or value.size == 0:
        return convert(value.copy("K"))
    offset = value.ctypes.data - value.base.ctypes.data
    return convert(
        numpy.ndarray(value.shape, value.dtype, value.base.ravel("K").copy(), offset, value.strides)
    )


def assert_same(got, wanted, ulps=0):
    """With `ulps`, errors count against the largest finite value, and at least against 1."""
    if isinstance(wanted, tuple | list):
        for one, other in zip(got, wanted, strict=True):
            assert_same(one, other, ulps)
    elif not isinstance(wanted, numpy.ndarray | numpy.generic):
        assert got == wanted
    else:
        assert isinstance(got, corewise.ndarray)
        got, wanted = numpy.asarray(got.to_device("native")), numpy.asarray(wanted)
        if ulps and wanted.dtype.kind in "fc":
            scale = float(numpy.abs(wanted[numpy.isfinite(wanted)]).max(initial=1))
            error = ulps * float(numpy.finfo(wanted.dtype).eps) * scale
            numpy.testing.assert_allclose(got, wanted, rtol=0, atol=error, strict=True)
        else:
            numpy.testing.assert_array_equal(got, wanted, strict=True)


def outcome(function, np, arguments):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return function(np, *arguments)
    except EXCEPTIONS as error:
        return error


def agree(xp, function, *arguments, ulps=0):
    """`function(np, *arguments)` gives the same values, shapes and dtypes, or raises alike."""
    wanted = outcome(function, numpy, twin(arguments, lambda x: x))
    got = outcome(function, xp, twin(arguments, xp.asarray))
    if isinstance(wanted, Exception):
        assert isinstance(got, Exception), f"NumPy raised {wanted!r}"
        kinds = [kind for kind in EXCEPTIONS if isinstance(wanted, kind)]
        assert isinstance(got, kinds[0]), f"got {got!r}, but NumPy raised {wanted!r}"
    elif isinstance(got, Exception):
        raise got
    else:
        assert_same(got, wanted, ulps)
        assert getattr(got, "device", None) in (None, xp.zeros(0).device)


def child(script, **variables):
    """What it prints, with these as the only settings of Corewise."""
    kept = {k: v for k, v in os.environ.items() if k not in ("COREWISE_BLAS", "COREWISE_BACKEND")}
    done = subprocess.run(
        [sys.executable, "-B", "-c", "if True:\n" + script],
        env=kept | {name: str(value) for name, value in variables.items()},
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def is_marked_as_copied(capsule):
    """DLPack's flag, from a versioned capsule."""
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    tensor = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return bool(ctypes.c_uint64.from_address(tensor + 24).value & 2)


def on_host(x):
    return numpy.asarray(x.to_device("native"))


@contextlib.contextmanager
def memory_limit(size):
    before = corewise.disk.get_memory_limit()
    corewise.disk.set_memory_limit(size)
    try:
        yield
    finally:
        corewise.disk.set_memory_limit(before)


@contextlib.contextmanager
def counting():
    """Gives a dict that at the end holds what each counter has gained."""
    before, gained = corewise.counters(), {}
    yield gained
    gained.update({name: now - before[name] for name, now in corewise.counters().items()})


def launches(gufunc, *operands):
    """Those of a call that is not the first."""
    gufunc(*operands)
    with counting() as gained:
        gufunc(*operands)
    return gained["launches"]


def heat(function, *operands):
    """Calls it on its operands over and over, until all that it runs is compiled."""
    stacks = [
        corewise.broadcast_to(x, (64, *x.shape)).copy() if hasattr(x, "shape") else x
        for x in operands
    ]
    while "until" in (plan := corewise.explain(function, *operands)):
        if "until it is hot" in plan:
            function(*stacks)
            function(*operands)  # Another layout may be another kernel.
        else:
            time.sleep(0.02)  # The compiler needs the core more.
    assert "interpreted" not in plan, plan


def dtypes(letters=None):
    return st.sampled_from(DTYPES if letters is None else [numpy.dtype(x) for x in letters])


def shapes(least=0, most=3, sides=(0, 1, 1, 2, 2, 3, 3, 5, 19)):
    return st.lists(st.sampled_from(sides), min_size=least, max_size=most).map(tuple)


def scattered(rng, values):
    """The same values with permuted, reversed and gapped axes."""
    order = rng.permutation(values.ndim)
    steps = rng.choice([1, 1, 1, -1, 2], values.ndim)
    base = numpy.zeros([values.shape[i] * abs(steps[i]) for i in order], values.dtype)
    view = base.transpose(numpy.argsort(order))[(*(slice(None, None, step) for step in steps), ...)]
    view[...] = values
    return view


@st.composite
def arrays(draw, shape=None, dtype=None, low=-4, high=5, nans=False):
    """Small whole numbers, whose sums are exact in any order, in any layout."""
    shape = shape if isinstance(shape, tuple) else draw(shapes() if shape is None else shape)
    dtype = draw(dtypes(dtype))
    rng = numpy.random.default_rng(draw(st.integers(0, 255)))
    real, imaginary = rng.integers(low, high, (2, *shape))
    values = numpy.array(
        {"c": real + 1j * imaginary, "b": real % 2, "u": abs(real)}.get(dtype.kind, real)
    ).astype(dtype)
    if nans and dtype.kind in "fc" and draw(st.booleans()):
        values[rng.random(shape) < 0.15] = numpy.nan
    return scattered(rng, values)


@st.composite
def broadcastable(draw, shape):
    """A shape that broadcasts to this one."""
    kept = shape[draw(st.integers(0, len(shape))) :]
    return tuple(draw(st.sampled_from([side, side, 1])) for side in kept)


def axis_of(x):
    """Mostly valid."""
    return st.sampled_from([*range(-x.ndim, x.ndim)] * 4 + [x.ndim + 1])


def axes_of(x):
    several = st.lists(axis_of(x), max_size=x.ndim, unique_by=lambda axis: axis % max(x.ndim, 1))
    return st.none() | axis_of(x) | several.map(tuple)


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)
