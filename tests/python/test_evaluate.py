"""fuse and evaluate."""

import numpy
import pytest
from hypothesis import given, settings, strategies as st
from support import arrays, assert_same, broadcastable, heat, on_host, shapes


def formulas(leaves, unary, binary):
    def grow(inner):
        return st.one_of(
            st.builds(str.format, st.sampled_from(unary), inner),
            st.builds(str.format, st.sampled_from(binary), inner, inner),
        )

    return st.recursive(st.sampled_from(leaves), grow, max_leaves=12)


# Unbracketed, so that precedence decides.
ARITHMETIC = formulas(
    ["a", "b", "c", "a", "b", "2", "0.5", "1e-1"],
    ["-{}", "({})", "abs({})", "sin({})", "tanh({})", "({})**2", "floor({})"],
    [
        "{} + {}",
        "{} - {}",
        "{} * {}",
        "maximum({}, {})",
        "where(a > {}, {}, b)",
        "{} / (3 + abs({}))",
    ],
)


def eagerly(np, text, names):
    return np.asarray(eval(text, dict(vars(np)), names))


@given(ARITHMETIC, st.sampled_from(["{}", "sum(a + {})", "max(a + {}, axis=-1)"]), st.data())
def test_an_expression_gives_what_its_calls_do(xp, formula, last, data):
    shape = data.draw(shapes(1, sides=(1, 2, 3, 19)))
    names = {"a": xp.asarray(data.draw(arrays(shape, "fd")))}
    names |= {name: xp.asarray(data.draw(arrays(broadcastable(shape), "hlfd"))) for name in "bc"}
    text = last.format(formula)
    wanted = on_host(eagerly(xp, text, names))
    assert_same(xp.evaluate(text, **names), wanted, ulps=0 if last == "{}" else 1000)


@settings(max_examples=12)
@given(ARITHMETIC, st.sampled_from("fd"))
def test_the_compiler_and_the_interpreter_agree(xp, formula, dtype):
    def function(a, b, c):
        return xp.evaluate(f"a * ({formula}) + c", a=a, b=b, c=c)

    operands = xp.random.default_rng(0).normal(size=(3, 1001)).astype(dtype)
    names = dict(zip("abc", operands, strict=True))
    wanted = on_host(eagerly(xp, f"a * ({formula}) + c", names))
    assert_same(function(*operands), wanted)
    heat(function, *operands)
    assert_same(function(*operands), wanted)


@pytest.mark.parametrize(
    "text",
    [
        "-a**2",
        "2**-1 * a",
        "a**2**3",
        "a - b - 1",
        "a // 2 % 3 * b",
        "a | b ^ 6 & a << 1 + 1",
        "~a + 1 == -a",
        "a @ b * 2 + a @ b.T",
        "1_000 + 0x1F + .5e1 + 2j * a",
        "linalg.det(a) * pi",
        "mean(a, 0) + clip(b, 1, 2)",
        " a\t+ (\nb) ",
    ],
)
def test_the_syntax_is_pythons(xp, text):
    names = {"a": numpy.array([[1, 2], [3, 5]]), "b": numpy.array([[4, 0], [2, 7]])}
    got = xp.evaluate(text, **{name: xp.asarray(x) for name, x in names.items()})
    assert_same(got, eagerly(numpy, text.strip(), names), ulps=4)


def test_comparisons_chain_and_numbers_are_weak(xp):
    x = xp.arange(4, dtype="float32")
    assert xp.evaluate("0 < x <= 2", x=x).tolist() == [False, True, True, False]
    assert xp.evaluate("x * größe + 1 / 3", x=x, größe=2.5).dtype == "float32"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a + * 2", "column 5, expected a number"),
        ("(a + 1", "column 7, expected an operator or '\\)'"),
        ("", "column 1"),
        ("é + $", "column 5"),
        ("a + beta", 'column 5, the name "beta" is unknown; given were: a'),
        ("sine(a)", 'the function "sine" is unknown'),
        ("sin(a, a)", "sin takes 1 argument, got 2"),
        ("a and a", "write &"),
        ("a.__class__", "column 2"),
        ("1.2.3", "expected a number"),
        ("sum(a, axis=a)", "expected an axis"),
        pytest.param("(" * 4000 + "a" + ")" * 4000, "at most 100 levels", id="deep"),
        pytest.param("-" * 9000 + "a", "at most 100 levels", id="signs"),
        pytest.param("a+" * 10**6 + "a", "at most 10000 bytes", id="long"),
    ],
)
def test_bad_text_is_refused_at_once_with_its_place(xp, text, message):
    with pytest.raises(ValueError, match=f"evaluate: .*{message}"):
        xp.evaluate(text, a=xp.ones(2))


def test_the_longest_text_works(xp):
    assert xp.evaluate("a+" * 4999 + "a", a=xp.ones(2)).tolist() == [5000, 5000]


@given(st.text("ab1.e+-*/(),<=@~ _é", max_size=12))
def test_any_text_has_a_value_or_a_message(xp, text):
    try:
        assert isinstance(xp.evaluate(text, a=xp.ones((2, 2)), b=3), xp.ndarray)
    except (ValueError, TypeError, OverflowError) as error:
        assert ": " in str(error)


def launches(xp, function, *arguments):
    function(*arguments)
    before = xp.counters()["launches"]
    function(*arguments)
    return xp.counters()["launches"] - before


def test_a_chain_is_one_launch(xp):
    a, v = xp.ones((50, 40)), xp.ones(40)
    for function, wanted in [
        (lambda a, v: xp.exp(-a * a) * v + 1, 1),
        (lambda a, v: ((a - v) ** 2).sum(0), 1),
        (lambda a, v: (a.T + 1).reshape(40, 5, 10) * 2, 1),
        (lambda a, v: (a + v, (a + v) * 2), 1),
        (lambda a, v: xp.tanh((a * 2) @ v + 1), 3),
    ]:
        assert launches(xp, xp.fuse(function), a, v) == wanted


def test_a_fused_function_takes_what_the_plain_one_does(xp):
    @xp.fuse
    def spread(x, scale=1.0, *, axis=None):
        """The scaled sum of squares."""
        return (x * x * scale).sum(axis)

    x = xp.asarray([[1.0, 2], [3, 4]])
    assert spread.__doc__ == "The scaled sum of squares."
    assert [spread(x, scale).item() for scale in (1, 0.5, 2.5)] == [30, 15, 75]
    assert spread(x, axis=0).tolist() == spread(x.T, axis=1).tolist() == [10, 20]
    same = xp.fuse(lambda x: x)(x)
    same[0] = 0
    assert x[0, 0] == 1
