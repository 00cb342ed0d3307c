"""Plain numbers in a traced body: arguments, loop indices, and what operators make of them."""

import numpy
import pytest
from hypothesis import given, strategies as st
from support import Plain, assert_same, on_host

import corewise

PIXELS = numpy.array([0, 50, 100, 255], "uint8")


def ways_to_trace(xp, text):
    """Functions of an array `a` and a number `k`."""

    def body(a, k):
        return eval(text, vars(xp) | {"abs": abs, "np": xp}, {"a": a, "k": k})

    def in_a_loop(a, k):
        start = xp.zeros_like(body(a, k))
        return xp.fori_loop(k, k + 1, lambda i, _: body(a, i), start)

    gufunc = xp.gufunc("(n),()->(n)")(body)
    ways = [gufunc, xp.gufunc("(n),()->(n)")(lambda a, k: gufunc(a, k + 0)), xp.fuse(in_a_loop)]
    return ways if "np." in text else [*ways, lambda a, k: xp.evaluate(text, a=a, k=k)]


def agrees_or_is_refused(xp, text, a, numbers):
    ways = ways_to_trace(xp, text)
    for k in numbers:
        try:
            with numpy.errstate(all="ignore"):
                wanted = eval(text, vars(numpy) | {"abs": abs, "np": numpy}, {"a": a, "k": k})
        except (ArithmeticError, ValueError) as error:
            wanted = OverflowError if isinstance(error, OverflowError) else ValueError
        for way in ways[: 2 if k >= 2**63 - 1 else None]:
            if isinstance(wanted, type):
                with pytest.raises((wanted, ZeroDivisionError)):
                    way(xp.asarray(a), k)
            else:
                got = on_host(way(xp.asarray(a), k))
                assert got.dtype == wanted.dtype, (text, k)
                if wanted.dtype.kind == "f":
                    numpy.testing.assert_allclose(got, wanted, 8 * numpy.finfo(got.dtype).eps)
                else:
                    assert got.tolist() == wanted.tolist(), (text, k)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "int64", "uint64"])
@pytest.mark.parametrize(
    "text", ["a < k", "k <= a", "a == k", "a + k", "a & k", "a / k", "clip(a, -k, k)"]
)
def test_a_number_meets_an_array_on_both_sides_of_its_limits(xp, text, dtype):
    least, most = numpy.iinfo(dtype).min, numpy.iinfo(dtype).max
    numbers = [k for k in (5, most, most + 1, least, least - 1, 44) if -(2**63) < k < 2**64]
    if "clip" in text:
        numbers = [k for k in numbers if 0 < k < 2**63]
    agrees_or_is_refused(xp, text, numpy.array([least, 44, most], dtype), numbers)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("a / 2**k", [3, 62, 63, 64, 70, 1023, 1024, -2]),
        ("a / k**3", [2, 10**7, -(10**7)]),
        ("a * 10**-k", [1, 30, -3]),
        ("a * (1 << k)", [0, 63, 200, -1]),
        ("a * (3**k - 2**k)", [0, 1, 39, 40, 41, 200]),
        ("a * ((2**k + 5) - 2**k)", [3, 63, 68, 100]),
        ("a * (3**k / 2**k)", [3, 600]),
        ("a * ((k > 0) + (k > 1) - (k > 2))", [0, 2, 3]),
        ("a * -((k > 0) & (k < 3))", [0, 2]),
        ("a * (100 // k + 100 % k)", [7, -7, 0]),
        ("a * ((k * 6364136223846793005 + 1) & 4294967295)", [1, 10**15]),
        ("a * ((k * k * k) >> 60)", [5, 2**21]),
        ("a * sqrt(k**4)", [3, 10**3]),
        ("a * (k**3 > 5)", [1, 10**7, -(10**7)]),
        ("a * abs(k)", [-3, -(2**63)]),
    ],
)
def test_numbers_among_themselves_follow_python(xp, text, numbers):
    agrees_or_is_refused(xp, text, numpy.array([1.0, -3.0]), numbers)


@pytest.mark.parametrize(
    "text",
    [
        "a * (k << 1)",
        "a * np.add(k, 1)",
        "a * np.abs(k)",
        "a * np.asarray(k)",
        "a * np.reshape(k, 1)",
        "a + np.add(k > 0, k > 1)",
        "a + np.array(k, 'uint8')",
        "a + np.array([k, 0, 1, k], 'uint8')",
        "a < k**3",
        "a * divmod(300, k)[1] + np.zeros(4, np.result_type(a, k))",
        "a * np.add.outer(a, k)",
        "np.searchsorted(a, k) + a",
    ],
)
def test_a_number_stays_weak_only_through_operators(xp, text):
    agrees_or_is_refused(xp, text, PIXELS, [3, 127, 300, 10**7])


@pytest.mark.parametrize(
    "text",
    ["2**70 % 7", "2**k % 7", "2**k // 2**k", "(2**k + 2**64) - 2**k", "2**k < 3**k", "~(k > 0)"],
)
def test_what_cannot_be_exact_is_refused(xp, text):
    with pytest.raises((OverflowError, ValueError), match="64 bits|logical_not"):
        xp.evaluate(f"a * ({text})", a=xp.ones(2), k=100)
    if "2**64" not in text and "k" in text:
        with pytest.raises((OverflowError, TypeError), match="64 bits|logical_not"):
            ways_to_trace(xp, f"a * ({text})")[0](xp.ones(2), 100)


def test_the_parts_of_a_number_are_numbers(xp):
    def body(a, k):
        return a * k.real + a * k.imag + a * k.conjugate()

    for k in (3, 1.5, 1 + 2j):
        assert_same(xp.gufunc("(),()->()")(body)(xp.ones(2, "f"), k), body(numpy.ones(2, "f"), k))


def test_literals_in_a_text_follow_python(xp):
    for text in ("(1 < 2) + (1 < 3)", "True + True", "1 << 70", "10**30", "2**-1", "-7 // 2"):
        assert xp.evaluate(text).item() == pytest.approx(eval(text), rel=1e-15)
    assert xp.evaluate("sum(a, 2 - 3)", a=xp.ones((1, 2))).tolist() == [2]


@pytest.mark.parametrize(
    ("term", "dtype", "rounds"),
    [
        (lambda x, i: x > i, "int8", 200),
        (lambda x, i: x / 2**i, "float64", 70),
        (lambda x, i: x * ((i > 0) + (i > 1)), "float32", 4),
        (lambda x, i: x * (i * i - i), "uint8", 17),
        (lambda x, i: x + (i * (i + 1) // 2 - i * i // 2), "uint8", 300),
        (lambda x, i: x.clip(0, i), "int8", 300),
        (lambda x, i: (x & (1 << i)) > 0, "uint64", 64),
        (lambda x, i: x < 3**i, "int64", 70),
    ],
)
def test_an_index_means_the_same_in_every_round(xp, term, dtype, rounds):
    def total(np, x):
        return np.fori_loop(0, rounds, lambda i, s: s + term(x, i), np.zeros(x.shape))

    x = numpy.array([5, 100], dtype)
    for traced in (xp.fuse, xp.gufunc("()->()")):
        assert_same(traced(lambda x: total(xp, x))(xp.asarray(x)), total(Plain(), x))


def test_an_index_that_outgrows_the_dtype_is_refused(xp):
    def summed(rounds):
        return xp.fuse(lambda x: xp.fori_loop(0, rounds, lambda i, s: s + i, x))(xp.zeros(1, "i1"))

    assert summed(128).tolist() == [-64]
    with pytest.raises(OverflowError, match="add: a number from 0 to 128 is out of .* int8"):
        summed(129)


def test_a_float_is_stored_among_integers_only_if_it_fits(xp):
    @xp.gufunc("(n),()->(n)")
    def marked(x, value):
        y = x.copy()
        y[0] = value * 2
        return y

    assert marked(xp.asarray(PIXELS), 127.9).tolist() == [255, 50, 100, 255]
    for value in (128.0, -0.5, numpy.nan):
        with pytest.raises(OverflowError, match="out of bounds for uint8"):
            marked(xp.asarray(PIXELS), value)


def test_other_numbers_trace_again_only_if_they_need_other_code(xp):
    traces = []

    @xp.gufunc("(),()->()")
    def above(x, k):
        traces.append(k)
        return x > k + 1

    for k in (*range(250), 300, 1000, -5, 7):
        assert above(xp.asarray(PIXELS), k).tolist() == (k + 1 < PIXELS).tolist()
    assert len(traces) == 2


INTEGERS = st.recursive(
    st.sampled_from(["k", "k", "2", "3", "-5", "64", "4611686018427387904"]),
    lambda inner: (
        st.builds(
            "({} {} {})".format,
            inner,
            st.sampled_from(["+", "-", "*", "//", "%", "&", "|", "^", "<"]),
            inner,
        )
        | st.builds("({} {} (k % 70))".format, inner, st.sampled_from(["<<", ">>"]))
        | st.builds("({} ** (k % 4))".format, inner)
    ),
    max_leaves=6,
)


@given(INTEGERS, st.integers(-(2**63), 2**63 - 1) | st.integers(-70, 70))
def test_any_formula_of_integers_is_right_or_refused(text, k):
    try:
        wanted = eval(text)
        got = corewise.evaluate(text, k=k).item()
    except (ZeroDivisionError, OverflowError) as error:
        assert (
            isinstance(error, ZeroDivisionError) or "64 bits" in str(error) or "float" in str(error)
        )
    else:
        assert got == (wanted if isinstance(got, int) else pytest.approx(wanted, rel=1e-12))
