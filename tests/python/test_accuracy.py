"""The elementary functions against NumPy's long double. `./dev test` runs this on each ISA."""

import numpy
import pytest

import corewise.native as cw

UNARY = [
    "exp",
    "exp2",
    "expm1",
    "log",
    "log2",
    "log10",
    "log1p",
    "sqrt",
    "cbrt",
    "sin",
    "cos",
    "tan",
    "arcsin",
    "arccos",
    "arctan",
    "sinh",
    "cosh",
    "tanh",
    "arcsinh",
    "arccosh",
    "arctanh",
    "deg2rad",
    "rad2deg",
]
FLOATS = pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def special_values(dtype):
    info = numpy.finfo(dtype)
    sizes = [
        0,
        0.5,
        1,
        2,
        3,
        1 - info.epsneg,
        1 + info.eps,
        info.max,
        info.tiny,
        info.smallest_subnormal,
        numpy.inf,
        numpy.nan,
    ]
    return numpy.array(sizes + [-size for size in sizes], dtype)


def arguments(dtype, count=20_000):
    rng = numpy.random.default_rng(0)
    info = numpy.finfo(dtype)
    sizes = [
        rng.uniform(0, 1, count),
        rng.uniform(0, 30, count),
        rng.uniform(0, 1.1 * info.maxexp, count),
        2 ** rng.uniform(info.minexp - info.nmant, info.maxexp, count),
        2 ** rng.uniform(-30, 30, count),
        1 + rng.choice([-1, 1], count) * 2 ** rng.uniform(-info.nmant, 0, count),
        numpy.arange(count) * (numpy.pi / 2),
        rng.integers(0, 640_000, count) * (numpy.pi / 2),
    ]
    values = numpy.concatenate(sizes) * rng.choice([-1, 1], len(sizes) * count)
    return rng.permutation(numpy.concatenate([values.astype(dtype), special_values(dtype)]))


def assert_within(ulps, name, *operands):
    got = numpy.asarray(getattr(cw, name)(*operands))
    exact = getattr(numpy, name)(*(x.astype(numpy.longdouble) for x in operands))
    rounded = exact.astype(got.dtype)
    info = numpy.finfo(got.dtype)
    unit = numpy.spacing(numpy.minimum(abs(rounded), info.max / 2 * 1.5))
    error = abs(got - exact) / unit
    right = numpy.where(
        numpy.isfinite(rounded), error <= ulps, (got == rounded) | (got != got) & (exact != exact)
    )
    right &= (numpy.signbit(got) == numpy.signbit(exact)) | (exact != exact)
    assert right.all(), [(*(x[~right][:5] for x in operands), got[~right][:5], error[~right][:5])]


@FLOATS
@pytest.mark.parametrize("name", UNARY)
def test_unary_within_4_ulp(name, dtype):
    assert_within(4, name, arguments(dtype))


@FLOATS
@pytest.mark.parametrize(("name", "ulps"), [("pow", 1), ("arctan2", 4), ("hypot", 2), ("fmod", 0)])
def test_binary(name, ulps, dtype):
    x = arguments(dtype)
    assert_within(ulps, name, x, x[::-1])
    assert_within(ulps, name, x, numpy.rint(x[::-1] % 9 - 4))
    assert_within(
        ulps, name, *(grid.ravel() for grid in numpy.meshgrid(*[special_values(dtype)] * 2))
    )


@FLOATS
def test_powers_near_the_ends_of_the_range(dtype):
    rng = numpy.random.default_rng(0)
    x = rng.uniform(0.5, 2, 100_000)
    y = rng.uniform(-1.1, 1.1, x.size) * numpy.finfo(dtype).maxexp / numpy.log2(x)
    assert_within(1.5, "pow", x.astype(dtype), y.astype(dtype))


@FLOATS
@pytest.mark.parametrize("name", ["nextafter", "copysign", "logaddexp", "fmax", "fmin"])
def test_special_values_of_exact_functions(name, dtype):
    grid = numpy.meshgrid(*[special_values(dtype)] * 2)
    tolerance = 4 * numpy.finfo(dtype).eps if name == "logaddexp" else 0
    numpy.testing.assert_allclose(
        numpy.asarray(getattr(cw, name)(*grid)), getattr(numpy, name)(*grid), tolerance, tolerance
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_whole_results_are_exact(dtype):
    n = cw.arange(11, dtype=dtype)
    tens = cw.asarray([10**i for i in range(11)], dtype)
    assert (10**n).tolist() == tens.tolist()
    assert cw.log10(tens).tolist() == cw.log2(cw.exp2(n)).tolist() == n.tolist()
    decades = range(-30, 31) if dtype == "float32" else range(-300, 301)
    assert cw.log10(cw.asarray([float(f"1e{i}") for i in decades], dtype)).tolist() == [*decades]
    roots = cw.arange(-255, 256, dtype=dtype)
    assert (roots**3).tolist() == (roots * roots * roots).tolist()
    assert cw.cbrt(roots**3).tolist() == roots.tolist()
    assert (cw.cos(n[0]), cw.exp(n[0]), cw.sin(n[1] * cw.pi / 2), cw.hypot(n[3], n[4])) == (
        1,
        1,
        1,
        5,
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", UNARY)
def test_no_result_depends_on_its_neighbours(name, dtype):
    x = arguments(dtype, 2000)
    order = numpy.argsort(x)
    mixed, sorted_ = (numpy.asarray(getattr(cw, name)(values)) for values in (x, x[order]))
    numpy.testing.assert_array_equal(mixed[order], sorted_)


@pytest.mark.parametrize("name", ["expm1", "log1p"])
def test_complex_functions_keep_their_digits_near_zero(name):
    z = 1e-10 + 2e-10j
    wanted = z + z * z / 2 * (1 if name == "expm1" else -1)
    assert abs(complex(getattr(cw, name)(z)) - wanted) < 1e-25


@pytest.mark.parametrize("dtype", list("?bBhHiI"))
def test_sums_of_narrow_integers_do_not_overflow(dtype):
    ends = (0, 1) if dtype == "?" else (numpy.iinfo(dtype).min, numpy.iinfo(dtype).max)
    mixed = numpy.random.default_rng(0).integers(*ends, 70_001, dtype, endpoint=True)
    a = numpy.stack([mixed, *(numpy.full(mixed.size, end, dtype) for end in ends)])
    for wide in (None, "int64", "uint64", "int16"):
        for axis in (None, 1):
            for view in (a, a[:, 3:], a[:, ::2]):
                assert cw.sum(view, axis, wide).tolist() == view.sum(axis, wide).tolist()


def test_any_nonzero_byte_counts_as_one_true():
    assert cw.arange(256).astype("uint8").view("bool").sum() == 255


@pytest.mark.parametrize("dtype", list("bBhHiIlL"))
def test_integer_division_is_exact(dtype):
    rng = numpy.random.default_rng(0)
    info = numpy.iinfo(dtype)
    a, b = rng.integers(info.min, info.max, (2, 30_000), dtype, endpoint=True)
    shifts = numpy.sort(rng.integers(0, info.bits, 30_000)).astype(dtype)
    for x, y in [(a >> shifts, b >> shifts), (a >> shifts, b % 5 + 1), (a, b % 3 - 1)]:
        numpy.testing.assert_array_equal(cw.divmod(x, y), numpy.divmod(x, y))
