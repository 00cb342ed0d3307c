"""Small calls skip the engine's plan. They must give what it gives, at and around each limit."""

import operator
import warnings

import numpy
import pytest
from everyday_cases import leaves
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


@pytest.mark.parametrize("size", [1, 7, 64, 65, 129, 512, 513, 2049, 4097, 40_000])
@pytest.mark.parametrize("step", [1, -2])
@pytest.mark.parametrize(
    "code",
    [
        "x[b], x[i], x[i - len(x)], np.count_nonzero(b), np.count_nonzero(x * b), b.nonzero()",
        "b.any(), b.all(), (x * 0).any(), b.argmax(), b.argmin(), np.argwhere(np.outer(b, b[:3]))",
        "np.bincount(i), np.bincount(i, x, 9), np.repeat(x, i % 7), np.unravel_index(i, (3, n, 2))",
        "np.add.at(x, i, x[::-1]), np.add.at(i, i, 2), np.add.at(x, -1 - i % n, 0.5), x, i",
        "np.add.reduceat(x, i[:9]), np.add.reduceat(i, [0, n // 2]), np.add.reduceat(b, [0])",
        "np.packbits(b), np.packbits(i, bitorder='little'), np.unpackbits(i.astype('u1'))",
        "[np.convolve(x, x[:k], m) for k in (1, 4, 16, 17) for m in ('full', 'same', 'valid')]",
        "np.interp(x, np.sort(x[:300]), x[:300]), np.concatenate([x, x[:2]]), x.flatten()",
        "x.__setitem__(b, -x[: b.sum()]), x.max(), x.argmin(), np.nanmin(x / b * b), x",
    ],
)
def test_host_kernels_on_both_sides_of_their_limits(code, size, step):
    rng = numpy.random.default_rng(size)
    plain = {"x": rng.random(size), "i": rng.integers(size, size=size), "b": rng.random(size) < 0.6}

    def results(np):
        names = {name: np.array(x.repeat(abs(step)))[::step] for name, x in plain.items()}
        with numpy.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return [x for x in leaves(eval(code, names | {"np": np, "n": size})) if x is not None]

    assert_same(results(cw), results(numpy), ulps=64)


@pytest.mark.parametrize("dtype", "bBhH")
def test_narrow_integers_over_one_divisor(dtype):
    limits = numpy.iinfo(dtype)
    every = numpy.arange(limits.min, limits.max + 1, dtype=dtype)
    for divisor in [*range(1, 40), *every[every > 0][:: limits.max // 100].tolist(), limits.max]:
        assert_same(cw.asarray(every) // divisor, every // divisor)


def test_the_elements_of_a_small_result_outlast_it():
    view = cw.zeros(5)[1:]
    view += 1
    lent = cw.broadcast_to(cw.ones(3) * 2, (2, 3))
    others = [cw.ones(size) * 7 for size in (3, 5) * 20]
    assert (view.sum(), lent.sum(), others[-1].sum()) == (4, 12, 35)
