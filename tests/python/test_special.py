"""Special functions against mpmath and at SciPy's special values. Run as a script, it prints the
worst errors of a longer search."""

import itertools
import math

import mpmath
import numpy
import pytest
import scipy.special
from hypothesis import given, strategies as st
from support import arrays, assert_same, axes_of, child, heat, on_host, shapes

import corewise.native as np


def ndtri(p):
    return mpmath.findroot(
        lambda x: mpmath.log(mpmath.ncdf(x) / p), float(scipy.special.ndtri(float(p)))
    )


def log_ndtr(x):
    return mpmath.log(mpmath.ncdf(x)) if x < 0 else mpmath.log1p(-mpmath.ncdf(-x))


# The exact function, the range of its arguments, and the ulps that docs/special.md states.
FUNCTIONS = {
    "erf": (mpmath.erf, -7, 7, 2),
    "erfc": (mpmath.erfc, -7, 27, 8),
    "erfinv": (mpmath.erfinv, -1, 1, 4),
    "ndtr": (mpmath.ncdf, -38, 9, 8),
    "log_ndtr": (log_ndtr, -1e4, 38, 10),
    "ndtri": (ndtri, 0, 1, 5),
    "gamma": (mpmath.gamma, -170, 171, 8),
    "gammaln": (lambda x: mpmath.log(abs(mpmath.gamma(x))), -1e4, 1e30, 8),
    "digamma": (mpmath.digamma, -1e4, 1e30, 6),
    "expit": (lambda x: 1 / (1 + mpmath.exp(-x)), -700, 40, 3),
    "logit": (lambda x: mpmath.log(x / (1 - x)), 0, 1, 4),
    "i0e": (lambda x: mpmath.besseli(0, x) * mpmath.exp(-abs(x)), -1e4, 1e30, 5),
    "i1e": (lambda x: mpmath.besseli(1, x) * mpmath.exp(-abs(x)), -1e4, 1e30, 5),
}
MAGNITUDES = [0.0, 1e-30, 0.5, 1, 2, 3, 200, 200.5, 1e30, 1e308, math.inf]
EDGES = [*MAGNITUDES, *(-x for x in MAGNITUDES), math.nan]


def arguments(low, high, dtype, count):
    """Evenly spread, of every magnitude, and close to the upper end."""
    rng = numpy.random.default_rng(0)
    magnitudes = 10 ** rng.uniform(-30, 30, count), 10 ** rng.uniform(-2, 3, count)
    x = numpy.concatenate([
        rng.uniform(max(low, -10), min(high, 10), 2 * count),
        *(m * rng.choice([-1, 1], count) for m in magnitudes),
        high - 10 ** rng.uniform(-16, 0, count // 4),
    ]).astype(dtype)  # fmt: skip
    return x[(low < x) & (x < high) & ((x > 0) | (x != numpy.round(x)))]


def worst_ulps(got, exact, floor=0):
    """Of those results that the dtype can hold. An ulp is no less than that of `floor`."""
    limits = numpy.finfo(got.dtype)
    wanted = numpy.array([float(y) for y in exact])
    errors = numpy.array([float(mpmath.mpf(float(y)) - z) for y, z in zip(got, exact, strict=True)])
    held = abs(wanted) < limits.max
    ulp = numpy.spacing(numpy.maximum(abs(wanted), floor)[held].astype(got.dtype))
    return (abs(errors[held]) / numpy.maximum(ulp, limits.smallest_normal)).max()


@mpmath.workdps(50)
def error_of(name, dtype, count, call=None):
    exact, low, high, _ = FUNCTIONS[name]
    x = arguments(low, high, dtype, count)
    # These have roots among the negative numbers, where a difference of larger terms vanishes.
    floor = (x < 0) * (4 + numpy.log1p(abs(x))) if name in ("gammaln", "digamma") else 0
    got = on_host((call or getattr(np.special, name))(x))
    return worst_ulps(got, [exact(mpmath.mpf(float(v))) for v in x], floor)


@mpmath.workdps(80)
def error_of_betaln(dtype, count):
    a, b = (
        (10 ** numpy.random.default_rng(1).uniform(-3, [[[2], [12]]], (2, 2, count)))
        .astype(dtype)
        .reshape(2, -1)
    )
    exact = [mpmath.log(mpmath.beta(float(p), float(q))) for p, q in zip(a, b, strict=True)]
    return worst_ulps(on_host(np.special.betaln(a, b)), exact, 8)


@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("name", FUNCTIONS)
def test_errors_are_as_stated(name, dtype):
    assert error_of(name, dtype, 200) <= FUNCTIONS[name][-1]


@pytest.mark.parametrize("dtype", "fd")
def test_betaln_keeps_its_digits_for_large_arguments(dtype):
    assert error_of_betaln(dtype, 200) <= 4


def test_compiled_kernels_are_as_accurate():
    names = ["erfc", "ndtri", "gamma", "gammaln"]
    each = np.gufunc("()->(k)")(lambda x: np.stack([getattr(np.special, f)(x) for f in names]))
    heat(each, np.full(100, 0.5))
    for i, name in enumerate(names):
        assert error_of(name, "d", 200, lambda x, i=i: each(x)[:, i]) <= FUNCTIONS[name][-1]


def assert_like_scipys(got, wanted):
    got = on_host(got)
    limits = numpy.finfo(wanted.dtype)
    numpy.testing.assert_allclose(
        got, wanted, 500 * limits.eps, limits.smallest_normal, strict=True
    )


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("name", FUNCTIONS)
def test_special_values_are_scipys(xp, name, dtype):
    x = numpy.array(EDGES).astype(dtype)
    assert_like_scipys(getattr(xp.special, name)(x), getattr(scipy.special, name)(x))


@pytest.mark.parametrize("name", ["xlogy", "betaln"])
def test_special_values_of_two_arguments(xp, name):
    edges = [0.0, 1, -1, 2, -3, 0.5, -0.5, -2.5, 7, math.inf, math.nan]
    a, b = numpy.array([*itertools.product(edges, edges)]).T
    assert_like_scipys(getattr(xp.special, name)(a, b), getattr(scipy.special, name)(a, b))


def test_factorials_are_exact(xp):
    assert xp.special.gamma(xp.arange(1, 24)).tolist() == [math.factorial(n) for n in range(23)]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.data(), st.sampled_from(["logsumexp", "softmax", "log_softmax"]))
def test_sums_of_exponentials(xp, data, name):
    x = data.draw(arrays(shapes(1, 3, (1, 2, 3, 19)), "fd", nans=True))
    x *= data.draw(st.sampled_from([1, 1000]))
    x[x == x.flat[0]] = data.draw(st.sampled_from([1, 1, -math.inf, math.inf]))
    axis = data.draw(axes_of(x).filter(lambda axis: axis not in (x.ndim + 1, ())))
    if numpy.max(axis or 0) < x.ndim:
        wanted = getattr(scipy.special, name)(x, axis)
        assert_same(getattr(xp.special, name)(x, axis), wanted, ulps=10)


def test_logsumexp_with_weights_and_signs(xp):
    a, b = numpy.array([[1000.0, 1001, math.inf], [3, 2, 1]]), numpy.array([1.0, -1, 0])
    form = {"axis": 1, "b": b, "keepdims": True, "return_sign": True}
    assert_same(xp.special.logsumexp(a, **form), scipy.special.logsumexp(a, **form), ulps=4)
    assert xp.special.logsumexp(xp.zeros(0)) == -math.inf
    assert xp.special.logsumexp(xp.asarray([0, -50.0])) == pytest.approx(math.exp(-50), 1e-15, 0)
    z = numpy.array([1 + 2j, 3 - 1j])
    assert_same(xp.special.logsumexp(z), scipy.special.logsumexp(z), ulps=4)


def test_scipys_ufuncs_dispatch_in_a_body_too(monkeypatch):
    monkeypatch.delenv("SCIPY_ARRAY_API")
    child("""
        import numpy, scipy.special as special, corewise.disk as np
        x = numpy.linspace(0.1, 0.9, 50)
        for name in set(np.special.__all__) - {"logsumexp", "softmax", "log_softmax"}:
            theirs = getattr(special, name)
            f = lambda x: theirs(*[x] * theirs.nin)
            assert f(np.asarray(x)).device == "disk"
            numpy.testing.assert_allclose(np.gufunc("()->()")(f)(x).tolist(), f(x), 1e-14)
        assert np.grad(special.gammaln)(np.asarray(2.5)) == np.special.digamma(2.5)
        import corewise.native as np
        assert special.erf(np.asarray(x * 1j)).tolist() == special.erf(x * 1j).tolist()
    """)


def test_complex_arguments_are_refused():
    with pytest.raises(TypeError, match=r"erf: .*complex128"):
        np.special.erf(1j)


if __name__ == "__main__":
    for name in FUNCTIONS:
        print(name, *(f"{error_of(name, dtype, 10_000):.1f}" for dtype in "fd"))
    print("betaln", *(f"{error_of_betaln(dtype, 10_000):.1f}" for dtype in "fd"))
