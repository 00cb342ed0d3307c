"""Small calls skip the engine's plan. They must give what it gives, at and around each limit."""

import operator

import numpy
import pytest
from hypothesis import given, strategies as st
from support import DTYPES, agree, arrays, assert_same, dtypes

import corewise.native as cw

LONGEST = 1 << 14
NAMES = "add sub mul truediv floordiv mod and_ or_ xor lt le eq ne"
OPERATORS = [getattr(operator, name) for name in NAMES.split()]
SHAPES = [
    (1,),
    (7,),
    (9, 3),
    (30, 3),
    (5, 17),
    (2, 3, 2, 9),
    (2, 1, 2, 2, 5),
    (513,),
    (LONGEST + 1,),
]


@given(st.sampled_from(OPERATORS), st.sampled_from(SHAPES), dtypes("?bBilLfd"), st.data())
def test_operators_on_arrays_and_single_numbers(apply, shape, dtype, data):
    def operand(shape, letters):
        return arrays(shape, letters, low=1)

    x = data.draw(operand(shape, dtype.char))
    others = operand(shape, dtype.char) | operand((), "?bilfd") | st.sampled_from([2, 0.5, True])
    y = data.draw(others)
    for pair in ((x, y), (y, x), (x.flat[0], y)):
        agree(cw, lambda np, a, b: np.asarray(apply(np.asarray(a)[()], b)), *pair)
        agree(cw, lambda np, a, b: np.asarray(apply(a, b)), *pair)


@pytest.mark.parametrize("size", [2, 9, 100, LONGEST, LONGEST + 2])
@pytest.mark.parametrize(
    "code",
    [
        "x[1:] += x[:-1]",
        "x[:-1] *= x[1:]",
        "x -= x[::-1]",
        "x += x",
        "x += x[0, ...]",
        "x[1:] = x[:-1]",
        "x[::-1] = x",
        "x[:] = x.view('int64') % 3",
        "x[::2] += x[: (len(x) + 1) // 2]",
        "np.negative(x[:-1], out=x[1:])",
    ],
)
def test_operands_that_overlap(code, size):
    def changed(np):
        exec(code, scope := {"np": np, "x": np.arange(1.0, size + 1)})
        return scope["x"]

    assert_same(changed(cw), changed(numpy))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("value", [True, 3, -1, 300, 2**63, 2.5, 1j], ids=str)
def test_a_number_is_stored_or_refused_as_numpy_does(dtype, value):
    def stored(np, key):
        x = np.zeros(3, dtype)
        x[key] = value
        return x

    for key in (1, slice(2)):
        agree(cw, stored, key)


@pytest.mark.parametrize("size", [1, 70, 5000, 300_000])
def test_searches_stop_early_with_the_right_answer(size):
    for place in {0, size // 2, size - 1}:
        mask = cw.arange(size) >= place
        assert (mask.any(), mask.argmax(), (~mask).argmin()) == (True, place, place)
        assert mask.all() == (place == 0)
    assert not cw.zeros(size).any() and cw.zeros(size, bool).argmax() == 0
