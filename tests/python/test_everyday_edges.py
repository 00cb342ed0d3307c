"""Quantiles and interpolation at extreme values, and arguments that contradict each other."""

import math
from fractions import Fraction

import numpy
import pytest
from hypothesis import given, strategies as st
from numpy import inf, nan
from support import agree, assert_same, on_host

EXTREMES = [-inf, -1.7e308, -1e308, -1.0, 0.0, 5e-324, 0.1, 0.7, 4.0, 1e308, 1.7e308, inf]


def on_line(low, high, t):
    """Without rounding or overflow on the way."""
    if t in (0, 1) or low == high:
        return high if t == 1 else low
    if math.isinf(low) or math.isinf(high):
        return low + high
    return float(Fraction(low) + (Fraction(high) - Fraction(low)) * t)


def exact_quantile(values, q):
    values = sorted(x for x in values if x == x) or [nan]
    below, t = divmod(Fraction(q) * (len(values) - 1), 1)
    return on_line(values[below], values[below + (t > 0)], t)


@given(
    st.lists(
        st.lists(st.sampled_from([*EXTREMES, nan, nan]), min_size=4, max_size=4),
        min_size=1,
        max_size=4,
    )
)
def test_quantiles_are_right_beside_infinities_and_large_values(xp, rows):
    x, fractions = xp.asarray(rows), [0, 0.25, 0.5, 0.875, 1]
    wanted = numpy.array([[exact_quantile(row, q) for row in rows] for q in fractions])
    spoiled = numpy.where(numpy.isnan(rows).any(1), nan, wanted)
    for got, right in [
        (xp.nanquantile(x, fractions, 1), wanted),
        (xp.nanpercentile(x.T, 25, 0), wanted[1]),
        (xp.nanmedian(x, 1), wanted[2]),
        (xp.quantile(x, fractions, 1), spoiled),
        (xp.median(x, 1), spoiled[2]),
    ]:
        numpy.testing.assert_allclose(on_host(got), right, rtol=1e-14, atol=5e-324, strict=True)


@pytest.mark.parametrize("dtype", ["e", "f", "d", "D", "b", "?"])
def test_without_nan_nanmedian_is_median(xp, dtype):
    x = (numpy.random.default_rng(0).random((50, 4)) * 3).astype(dtype)
    for function in (xp.nanmedian, xp.median, xp.gufunc("(n)->()")(xp.nanmedian)):
        assert_same(function(xp.asarray(x), axis=-1), numpy.median(x, -1))
    agree(xp, lambda np: np.nanmedian(np.asarray([1 + 1j, 2, nan, 3])))
    agree(xp, lambda np: np.percentile(np.arange(5, dtype="f"), 50, method="midpoint"))


@given(
    st.lists(st.sampled_from(EXTREMES), min_size=1, max_size=4, unique=True).map(sorted), st.data()
)
def test_interp_agrees_with_numpy_wherever_that_does_not_overflow(xp, knots, data):
    moderate = st.sampled_from([-inf, -1.0, 0.1, 4.0, inf, nan])
    values = data.draw(st.lists(moderate, min_size=len(knots), max_size=len(knots)))
    knots = [x if math.isinf(x) else math.asinh(x + 1e-9 * i) for i, x in enumerate(knots)]
    at = numpy.array([-inf, -800, -3, 0.05, 0.5, 3, 800, inf, nan, *knots])
    agree(xp, lambda np, x: np.interp(x, knots, values), at, ulps=4)


def test_interp_between_large_values(xp):
    assert xp.interp([0.5, 0.75], [0, 1], [-1.6e308, 1.6e308]).tolist() == [0, pytest.approx(8e307)]
    assert xp.interp([0, 8e307], [-1.6e308, 1.6e308], [0, 4]).tolist() == [2, 3]
    assert xp.interp(5e-301, [0, 1e-300], [0, 1e100]).item() == 5e99
    agree(
        xp, lambda np: np.interp([0.5, 1.5], [0, 1, 2], [complex(inf, 1), 2 + 3j, complex(0, -inf)])
    )


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
@pytest.mark.parametrize("name", ["var", "std", "nanvar", "nanstd"])
def test_deviations_are_from_a_given_mean(xp, name, dtype):
    x = numpy.array([[1, 4, 2], [8, 5, 7]], dtype)
    if name.startswith("nan") and dtype != "int32":
        x[0, 1] = nan
    if dtype == "complex128":
        x *= 2 - 1j

    def call(np):
        function, a = getattr(np, name), np.asarray(x)
        return (
            function(a, mean=3),
            function(a, 1, ddof=1, keepdims=True, mean=a[:, :1]),
            function(a, correction=2, where=np.asarray([True, True, False]), mean=0),
            function(a, 1, out=np.zeros(2, "float32"), mean=3),
        )

    agree(xp, call, ulps=4)


@pytest.mark.parametrize(
    "call",
    [
        lambda np, x: np.var(x, ddof=1, correction=0),
        lambda np, x: x.std(ddof=2, correction=1),
        lambda np, x: np.nanvar(x, ddof=1, correction=1),
        lambda np, x: np.clip(x, min=1, a_min=2),
        lambda np, x: np.clip(x, 0, 1, a_max=2),
        lambda np, x: np.sort(x, kind="quicksort", stable=True),
        lambda np, x: x.sort(kind="descending"),
        lambda np, x: np.argsort(x, kind="stable", stable=False),
        lambda np, x: np.pad(x, 1, "edge", constant_values=7),
        lambda np, x: np.concat([x, x], out=np.empty(8), dtype="f"),
        lambda np, x: np.bincount(x.astype(int), [2.0]),
        lambda np, x: np.asarray(x, device="disk", copy=False),
        lambda np, x: np.random.default_rng(0).shuffle([1, 2], axis=1),
    ],
)
def test_arguments_that_contradict_each_other_are_refused(xp, call):
    with pytest.raises((ValueError, TypeError), match=r"^\w+: .* got "):
        call(xp, xp.arange(4.0))


def test_shuffle_changes_a_list(xp):
    items = [str(i) for i in range(20)]
    xp.random.default_rng(0).shuffle(items)
    assert items == [str(i) for i in xp.random.default_rng(0).permutation(20).tolist()]


def test_a_new_shape_keeps_the_layout_only_at_the_same_rank(xp):
    for shape in [(4, 5), (2, 3, 4)]:
        agree(xp, lambda np, to=shape: np.zeros_like(np.ones((2, 3), order="F"), shape=to).strides)


def test_an_array_that_needs_no_change_is_handed_back(xp):
    x = xp.asarray([[1.0, nan]])
    assert xp.atleast_1d(x) is xp.atleast_2d(x) is x
    assert xp.nan_to_num(x).tolist() == [[1, 0]] and math.isnan(x[0, 1])
    assert xp.nan_to_num(x, copy=False, nan=2) is x and x.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    "call",
    [
        "np.nanmean(x) + np.nanstd(x) + np.nanmax(x) + np.nancumsum(x)[-1]",
        "np.ptp(np.nan_to_num(x, nan=9)) + np.angle(x[0] - 1j)",
        "np.interp(x[2], [0, 3, 20], [1, 5, -2])",
        "np.inner(*np.split(np.append(x[2:], [1, 2]), 2))",
    ],
)
def test_compositions_run_in_a_traced_body(xp, call):
    rows = numpy.arange(12.0).reshape(3, 4)
    rows[1, 1] = nan
    got = xp.gufunc("(n)->()")(lambda x: eval(call, {"np": xp, "x": x}))(xp.asarray(rows))
    wanted = [eval(call, {"np": numpy, "x": row}) for row in rows]
    numpy.testing.assert_allclose(on_host(got), wanted, rtol=1e-14)
