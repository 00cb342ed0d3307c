"""Sorts, medians, large draws and counts, on both sides of each size that changes their method."""

import numpy
import pytest
from support import assert_same

import corewise.native as np

IN_VECTORS = ["float64", "float32", "int64", "int32"]
LAYOUTS = {
    "rows": lambda xp, a: a,
    "columns": lambda xp, a: xp.asfortranarray(a),
    "reversed": lambda xp, a: a[::-1, ::-1],
    "gaps": lambda xp, a: xp.repeat(a, 2, -1)[:, ::2],
}


def keys(shape, dtype):
    """Every other row has ties, extremes, both zeros, and NaNs that differ in their bits."""
    rng = numpy.random.default_rng(shape)
    if numpy.dtype(dtype).kind == "f":
        limits = numpy.finfo(dtype)
        a = rng.normal(size=shape).astype(dtype)
        nans = numpy.full(4, numpy.nan, dtype)
        nans.view(f"u{a.itemsize}")[:] += numpy.arange(4, dtype="u1")
        special = [0.0, -0.0, numpy.inf, -numpy.inf, limits.smallest_subnormal, *nans, -nans[0]]
    else:
        limits = numpy.iinfo(dtype)
        a = rng.integers(limits.min, limits.max, shape, dtype)
        special = [0, 1]
    special = numpy.array([*special, limits.min, limits.max], dtype)
    a[::2] = numpy.where(rng.random(shape) < 0.4, rng.choice(special, shape), a)[::2]
    return a


def assert_sorts_stably(a, arrange=LAYOUTS["rows"]):
    given, a = arrange(np, np.array(a)), arrange(numpy, a)
    descending = numpy.sort(a[:, ::-1], stable=True)[:, ::-1]
    assert numpy.asarray(np.sort(given)).tobytes() == numpy.sort(a, stable=True).tobytes()
    assert numpy.asarray(np.sort(given, descending=True)).tobytes() == descending.tobytes()


@pytest.mark.parametrize("dtype", IN_VECTORS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_rows_of_each_length_and_layout(dtype, layout):
    for n in [*range(35), 41, 63, 64, 65, 100, 512, 513]:
        for count in (1, 7, 8, 70):
            assert_sorts_stably(keys((count, n), dtype), LAYOUTS[layout])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "uint32", "uint64"])
def test_other_integers(dtype):
    for shape in [(70, 9), (1, 64), (1, 65), (8, 512), (8, 513)]:
        assert_sorts_stably(keys(shape, dtype))


@pytest.mark.parametrize("dtype", IN_VECTORS)
def test_long_rows_with_patterns(dtype):
    for n in (2047, 2048, 2049, 2051, 20_000):
        i = numpy.arange(n)
        patterns = [i, -i, 0 * i, i % 2, i % 7, i // 100, abs(i - n // 2), i % 2048, i % (n - 1)]
        assert_sorts_stably(numpy.array(patterns, dtype))
        assert_sorts_stably(keys((2, n), dtype))


@pytest.mark.parametrize("shape", [(70, 9), (3, 700)])
def test_sorting_in_place_keeps_zeros_and_nans(shape):
    a = keys(shape, "float64")
    given = np.array(a)
    given.sort()
    assert numpy.asarray(given).tobytes() == numpy.sort(a, stable=True).tobytes()


@pytest.mark.parametrize("dtype", ["float64", "float32", "uint8"])
@pytest.mark.parametrize("length", [1024, 1025])
@pytest.mark.parametrize("axis", [0, 1, -1, (0, 2), None])
def test_medians_whole_and_in_pieces(dtype, length, axis):
    a = numpy.random.default_rng(length).uniform(0, 100, (8, length, 8)).astype(dtype)
    if dtype != "uint8":
        a[3, ::50, 2] = numpy.nan
    for name, keepdims in [("median", False), ("nanmedian", True)]:
        for b in (a, a.T):
            got = getattr(np, name)(np.asarray(b), axis, keepdims=keepdims)
            assert_same(got, getattr(numpy, name)(b, axis, keepdims=keepdims))


@pytest.mark.parametrize("dtype", IN_VECTORS)
@pytest.mark.parametrize("length", [512, 513])
def test_ranks_by_sorting_and_by_selecting(dtype, length):
    a = numpy.random.default_rng(length).uniform(-99, 99, (9, length)).astype(dtype)
    parted = numpy.asarray(np.partition(np.asarray(a.T), 100, axis=0)).T
    assert (parted[:, :100] <= parted[:, 100:101]).all()
    assert (parted[:, 100:] >= parted[:, 100:101]).all()
    assert (numpy.sort(parted) == numpy.sort(a)).all()
    assert_same(np.median(np.asarray(a), -1), numpy.median(a, -1))


@pytest.mark.parametrize("method", ["random", "standard_normal"])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("size", [(1 << 16,), ((1 << 16) + 1,), (3, 33_333)])
def test_a_large_draw_continues_the_stream_as_small_ones_do(method, dtype, size):
    at_once, in_steps = (getattr(np.random.default_rng(7), method) for _ in range(2))
    count = int(numpy.prod(size))
    steps = [in_steps(min(1000, count - done), dtype) for done in range(0, count, 1000)]
    assert_same(at_once(size, dtype), numpy.concatenate(steps).reshape(size))
    assert_same(at_once(4), numpy.asarray(in_steps(4)))


@pytest.mark.parametrize("bins", [3, 1 << 16, (1 << 16) + 1])
@pytest.mark.parametrize("count", [3, 33, 1001, (1 << 20) + 35])
def test_counts_and_sums_in_few_and_many_bins(bins, count):
    rng = numpy.random.default_rng(count)
    places, weights = rng.integers(bins, size=count), rng.random(count)
    assert_same(np.bincount(places), numpy.bincount(places))
    assert_same(np.bincount(places, weights), numpy.bincount(places, weights))
    places[::3] -= bins
    for dtype in ("float64", "float32"):
        got, wanted = np.zeros(bins, dtype), numpy.zeros(bins, dtype)
        np.add.at(got, places, weights.astype(dtype))
        numpy.add.at(wanted, places, weights.astype(dtype))
        assert_same(got, wanted)


@pytest.mark.parametrize("where", [0, 1, 2, 3, 1 << 20, -1])
def test_one_bad_place_is_found_before_anything_is_added(where):
    places, sums = np.zeros((1 << 20) + 7, "int64"), np.zeros(5)
    for bad in (5, -6):
        places[where] = bad
        with pytest.raises(IndexError):
            np.add.at(sums, places, 1.0)
    with pytest.raises(ValueError, match="below 0"):
        np.bincount(places)
    assert not sums.any()
