"""A body of narrow steps is one launch on each back end, however large its arrays are."""

import numpy
import pytest
from support import assert_same, launches, memory_limit

import corewise.disk

STEPS = 100_000
TABLE = numpy.random.default_rng(0).normal(size=1_000_000)


def smoother(np):
    """The running mean, and its last value."""

    def body(xs):
        last, ys = np.scan(lambda y, x: ((y + x) / 2,) * 2, 0.0 * xs[0], xs)
        return ys, last

    return np.gufunc("(t)->(t),()")(body)


def smoothed(xs):
    """Earlier terms are too small to count."""
    weights = 0.5 ** numpy.arange(1, 70)
    return numpy.array([numpy.convolve(x, weights)[: len(x)] for x in xs])


def test_a_long_scan(anywhere):
    np, xs = anywhere, numpy.random.default_rng(0).normal(size=(3, STEPS))
    gufunc, given, wanted = smoother(np), np.asarray(xs), smoothed(xs)
    assert_same(gufunc(given), (wanted, wanted[:, -1]), ulps=8)
    assert launches(gufunc, given) == 1


def test_an_output_may_be_a_long_input(anywhere):
    np, xs = anywhere, numpy.random.default_rng(0).normal(size=(3, 2000))

    def mirror(x):
        def step(i, y):
            y[i] = x[1999 - i]
            return y

        return np.fori_loop(0, 2000, step, np.zeros_like(x))

    given = np.asarray(xs.copy())[:, ::-1]
    np.gufunc("(t)->(t)")(mirror)(given, out=given)
    assert_same(given, xs)


def test_a_long_array_within_the_body(anywhere):
    np, xs = anywhere, numpy.random.default_rng(0).normal(size=(9, 3 * STEPS))

    @np.gufunc("(t)->()")
    def there_and_back(x):
        ys = np.scan(lambda y, x: ((y + x) / 2,) * 2, 0.0 * x[0], x)[1]
        return np.scan(lambda z, y: (z + y, None), 0.0 * x[0], ys, reverse=True)[0]

    given = np.asarray(xs)
    assert_same(there_and_back(given), smoothed(xs).sum(1), ulps=1e4)
    assert launches(there_and_back, given) == 1


@pytest.mark.parametrize("size", [500, len(TABLE)])
@pytest.mark.parametrize("is_captured", [False, True])
def test_a_shared_table(anywhere, size, is_captured):
    np, table = anywhere, anywhere.asarray(TABLE[:size])
    knots = np.arange(float(size))

    def body(values, at, x):
        return np.interp(x, *((knots, table) if is_captured else (at, values))) + 1

    x = numpy.random.default_rng(0).uniform(-1, size, 1000)
    gufunc, operands = np.gufunc("(n),(n),()->()")(body), (table, knots, np.asarray(x))
    assert_same(gufunc(*operands), numpy.interp(x, numpy.arange(size), TABLE[:size]) + 1, ulps=8)
    assert launches(gufunc, *operands) == 1


def test_disk_reads_what_it_needs_of_a_table_that_does_not_fit():
    np, i = corewise.disk, numpy.arange(0, len(TABLE), 9973)
    gufunc = np.gufunc("(n),()->()")(lambda table, i: 2 * table[i] + 1)
    operands = np.asarray(TABLE), np.asarray(i)
    assert_same(gufunc(*operands), 2 * TABLE[i] + 1)
    with memory_limit(1 << 20):
        assert_same(gufunc(*operands), 2 * TABLE[i] + 1)


def test_disk_streams_items_past_a_shared_table():
    np, i = corewise.disk, numpy.arange(1_000_000) % 100_000
    gufunc = np.gufunc("(n),()->()")(lambda table, i: 2 * table[i] + 1)
    with memory_limit(4 << 20):
        operands = np.asarray(TABLE[:100_000]), np.asarray(i)
        assert_same(gufunc(*operands), 2 * TABLE[i] + 1)
        assert launches(gufunc, *operands) < 100
