"""What a NumPy user writes in a traced body either works, or gets advice for that very case."""

import inspect
import math
from math import sqrt

import numpy
import pytest
import scipy.linalg
import scipy.special
from support import assert_same, on_host

import corewise as np

TABLE = numpy.arange(5.0)
MISTAKES = {}


def mistake(operation, advice):
    """The body's last line, or the one marked `# Here`, is refused under that name."""

    def register(body):
        lines, first = inspect.getsourcelines(body)
        marked = [i for i, line in enumerate(lines) if line.endswith("# Here\n")]
        line = first + (marked[0] if marked else len(lines) - 1)
        MISTAKES[f"{operation}-{line}"] = body, f"{operation} at test_mistakes.py:{line}", advice
        return body

    return register


@mistake("`if`", "cond(")
def branch(x, i):
    if x[0] > 0:  # Here
        return x
    return -x


@mistake("`if`", "where(condition, a, b)")
def branch_on_call(x, i):
    for _ in range(2):
        if np.allclose(x, 0):  # Here
            return x
    return -x


@mistake("`while`", "while_loop(")
def loop(x, i):
    while x.sum() > 1:  # Here
        x = x / 2
    return x


@mistake("`if` with `break`", "while_loop(")
def loop_with_break(x, i):
    for _ in range(9):
        if not x.sum() > 1:  # Here
            break


@mistake("`assert`", "as an output")
def check(x, i):
    assert x[0] > 0


@mistake("`x[i:i + 2]`", "dynamic_update_slice(")
def window_assignment(x, i):
    x = x.copy()
    x[i : i + 2] = 0


@mistake("assignment", "x = where(mask, y, x)")
def mask_assignment(x, i):
    y = x.copy()
    y[x > 0] = x[:2]


@mistake("index", "x = where(mask, x + 1, x)")
def mask_update(x, i):
    y = x.copy()
    y[x > 0] += 1


@mistake("`out[i]`", "Corewise's zeros")
def list_assignment(x, i):
    out = [0, 0, 0]
    out[i] = 1


@mistake("`out[:]`", "Corewise's zeros")
def numpy_assignment(x, i):
    out = numpy.zeros(3)
    out[:] = x


@mistake("`out[0]`", "Corewise's zeros")
def numpy_element_assignment(x, i):
    out = numpy.zeros(3)
    out[0] = x[0]


mistake("`if`", "where(condition, a, b)")(lambda x, i: x if i else -x)
mistake("`and`", "(a) & (b)")(lambda x, i: np.where(x[0] > 0 and x[1] > 0, x, 0))
mistake("`or`", "(a) | (b)")(lambda x, i: x[0] or 1)
mistake("`not`", "logical_not")(lambda x, i: not x[0] > 0)
mistake("a chained comparison", "(low < x) & (x < high)")(lambda x, i: 0 < x[0] < 1)
mistake("`if` in a comprehension", "where=condition")(lambda x, i: [v for v in x if v > 0])
mistake("max", "maximum(a, b)")(lambda x, i: max(x[0], 0))
mistake("min", "x.min()")(lambda x, i: min(x))
mistake("sorted", "sort(x)")(lambda x, i: sorted(x))
mistake("any", "x.any()")(lambda x, i: any(v > 0 for v in x))
mistake("bool", "x != 0")(lambda x, i: bool(i))
mistake("`in`", "isin(")(lambda x, i: 1 in x)
mistake("`in`", "isin(")(lambda x, i: i in (1, 2))
mistake("float", "astype(float)")(lambda x, i: float(x[0]))
mistake("int", "astype(int)")(lambda x, i: int(x[0]))
mistake("round", "rint(x)")(lambda x, i: round(x[0]))
mistake("math.sin", "sin(x) for math.sin(x)")(lambda x, i: math.sin(x[0]))
mistake("sqrt", "those of math")(lambda x, i: sqrt(x[0]))
mistake("range", "fori_loop(")(lambda x, i: range(i))
mistake("item", "leave the call out")(lambda x, i: x[0].item())
mistake("tolist", "list(x)")(lambda x, i: x.tolist())
mistake("tobytes", "return what you need")(lambda x, i: x.tobytes())
mistake("formatting", "print that")(lambda x, i: f"{x[0]:.2f}")
mistake("formatting", "print that")(lambda x, i: "%g" % x[0])  # noqa: UP031
mistake("`x[i:i + 2]`", "dynamic_slice(")(lambda x, i: x[i : i + 2])
mistake("`x[:i]`", "arange(len(x)) < n")(lambda x, i: x[:i])
mistake("index", "sum(x, where=mask)")(lambda x, i: x[x > 0].sum())
mistake("`[1, 2][i]`", "asarray(table)[i]")(lambda x, i: [1, 2][i])
mistake("`TABLE[i]`", "asarray(table)[i]")(lambda x, i: TABLE[i])
mistake("`{0: 1}[i]`", "asarray(table)[i]")(lambda x, i: {0: 1}[i])
mistake("zeros", "largest size")(lambda x, i: np.zeros(i))
mistake("arange", "largest size")(lambda x, i: np.arange(i))
mistake("numpy.zeros", "largest size")(lambda x, i: numpy.zeros(i))
mistake("use as an integer", "largest size")(lambda x, i: [0] * i)
mistake("sum", "plain number")(lambda x, i: x.sum(axis=i))
mistake("numpy.array", "Corewise's array(")(lambda x, i: numpy.array([x[0], x[1]]))
mistake("numpy.asarray", "Corewise's array(")(lambda x, i: numpy.asarray(x))
mistake("TABLE.take", "NumPy's arrays too")(lambda x, i: TABLE.take(i))
mistake("numpy.array2string", "outside the body")(lambda x, i: numpy.array2string(x))
mistake("scipy.linalg.toeplitz", "outside the body")(lambda x, i: scipy.linalg.toeplitz(x))
mistake("scipy.special.airy", "outside the body")(lambda x, i: scipy.special.airy(x))
mistake("nonzero", "argmax(mask)")(lambda x, i: np.nonzero(x))
mistake("where", "count_nonzero(mask)")(lambda x, i: np.where(x > 0))
mistake("unique", "sort(x)")(lambda x, i: numpy.unique(x))
mistake("repeat", "known total")(lambda x, i: np.repeat(x, i))
mistake("bincount", "add.at(")(lambda x, i: np.bincount(x.astype(int)))


def message_of(function):
    # It is NumPy that raises for an element of its own array.
    kind = ValueError if function.__name__ == "numpy_element_assignment" else TypeError
    with pytest.raises(kind) as caught:
        function(np.ones(3), np.array(1))
    return str(caught.value)


@pytest.mark.parametrize("name", MISTAKES)
@pytest.mark.parametrize("trace", [np.gufunc("(n),()->(n)"), np.fuse], ids=["gufunc", "fuse"])
def test_a_mistake_gets_its_own_advice(name, trace):
    body, place, advice = MISTAKES[name]
    message = message_of(trace(body))
    assert message.startswith(f"{body.__name__}: {place}: ")
    assert advice in message


def test_a_mistake_in_a_helper_or_a_loop_has_that_line():
    def outer(x, i):
        return np.fori_loop(0, 2, lambda k, state: branch(state, k), x)

    place = next(place for body, place, _ in MISTAKES.values() if body is branch)
    assert message_of(np.gufunc("(n),()->(n)")(outer)).startswith(f"outer: {place}: ")


def test_numpy_does_not_hide_the_advice_in_vmap_or_scan():
    with pytest.raises(TypeError, match="largest size"):
        np.vmap(lambda i: numpy.zeros(i))(np.arange(3))
    with pytest.raises(TypeError, match="largest size"):
        np.scan(lambda state, i: (state, numpy.zeros(i)), 0, np.arange(3))


def test_a_write_to_what_the_body_does_not_own_has_its_line():
    def into_numpy(x):
        total = numpy.zeros(3)
        total += x

    def into_argument(x):
        x *= 2

    for body, offset, advice in (into_numpy, 2, "Corewise's zeros"), (into_argument, 1, "a copy"):
        place = f"a write at test_mistakes.py:{body.__code__.co_firstlineno + offset}"
        with pytest.raises(ValueError, match=f"^{body.__name__}: {place}: .*{advice}"):
            np.gufunc("(n)->(n)")(body)(np.ones(3))


def test_a_body_without_source_still_gets_its_line():
    body = eval(compile("\nlambda x, i: x if i else -x", "<typed>", "eval"))
    message = message_of(np.gufunc("(n),()->(n)")(body))
    assert message.startswith("<lambda>: a condition at <typed>:2: ")
    assert "while_loop(" in message


def test_a_function_of_the_library_as_the_body():
    with pytest.raises(TypeError, match=r"^unique: unique: .*sort\(x\)"):
        np.gufunc("(n)->(m)")(np.unique)(np.ones(3))


def assigning(key, value):
    def body(np, a):
        b = a.copy()
        b[key(a)] = value(a)
        return b

    return body


WORKING = [
    assigning(lambda a: a > 0, lambda a: 0),
    assigning(lambda a: a[:, 0] > 0, lambda a: a[1]),
    assigning(lambda a: (slice(None), a[0] > 0), lambda a: a[0, 0]),
    assigning(lambda a: (..., a[0] > 0), lambda a: 7),
    assigning(lambda a: (a[:, 0] > 0, 2), lambda a: 7),
    assigning(lambda a: (1, a[0] > 0), lambda a: 7),
    assigning(lambda a: (None, a[:, 0] > 0, slice(1, 3)), lambda a: a[0, :2]),
    assigning(lambda a: a[0, 0] > 0, lambda a: a[0]),
    lambda np, a: np.where(np.allclose(a, a.round(), atol=0.47), a, 0),
    lambda np, a: np.where(np.array_equal(a[0] > 0, a[1] > 0), a, 0),
    lambda np, a: np.where(np.array_equal(a[0], a[:, 0]), a, 0),
    lambda np, a: a + np.linspace(a[0, 0], a[0, 1], 4) + np.linspace(0, a[1, 1], 4, endpoint=False),
    lambda np, a: a + np.linspace(9 * a[0, 0], 5, 4, dtype=int) + np.linspace(a[0, 0], 1, 1),
    lambda np, a: a + np.quantile(a, 1 / (1 + a[0, 0] ** 2)) + np.nanargmax(a),
    lambda np, a: a + np.unravel_index(a.argmax(), a.shape)[1],
]


@pytest.mark.parametrize("body", WORKING)
def test_what_can_work_does(xp, body):
    a = numpy.random.default_rng(0).normal(size=(40, 3, 4))
    wanted = numpy.stack([body(numpy, item) for item in a])
    assert_same(xp.gufunc("(m,n)->(m,n)")(lambda a: body(xp, a))(xp.asarray(a)), wanted, ulps=4)
    assert_same(xp.fuse(lambda a: body(xp, a))(xp.asarray(a[0])), wanted[0], ulps=4)


def test_a_mask_of_the_wrong_shape_is_an_index_error():
    body = assigning(lambda a: (slice(None), a[:, 0] > 0), lambda a: 0)
    with pytest.raises(IndexError, match="needs shape"):
        np.gufunc("(m,n)->(m,n)")(lambda a: body(np, a))(np.ones((3, 4)))


@pytest.mark.parametrize(
    ("body", "bad", "cause"),
    [
        (lambda x: np.quantile(x, x[0]), 2, "quantile at .*: q is out of range"),
        (lambda x: np.nanargmax(x), numpy.nan, "nanargmax at .*: a slice holds nothing but NaN"),
        (lambda x: np.unravel_index(x[0].astype(int), (2, 3))[0], 6, "outside the shape"),
    ],
)
def test_arguments_are_checked_for_each_item(body, bad, cause):
    x = numpy.zeros((9, 3))
    function = np.gufunc("(n)->()")(body)
    assert not on_host(function(x)).any()
    x[5] = bad
    with pytest.raises(IndexError, match=cause + r", for the item at \(5,\)"):
        function(x)


def counted(x, i):
    counts = np.zeros(4, int)
    np.add.at(counts, (x > 0) + i, 1)
    return counts


def repeated(x, i):
    counts = np.array([i, 3 - i, 1, 0])
    return x[np.searchsorted(np.cumsum(counts), np.arange(4), "right")]


@pytest.mark.parametrize(
    ("meant", "advised"),
    [
        (lambda x, i: x[i : i + 2], lambda x, i: np.dynamic_slice(x, (i,), (2,))),
        (lambda x, i: x[:i].sum(), lambda x, i: np.where(np.arange(len(x)) < i, x, 0).sum()),
        (lambda x, i: x[x > 0].sum(), lambda x, i: np.sum(x, where=x > 0)),
        (lambda x, i: TABLE[i], lambda x, i: np.asarray(TABLE)[i]),
        (lambda x, i: i in (0, 2), lambda x, i: np.isin(i, (0, 2))),
        (lambda x, i: numpy.roll(x, i), lambda x, i: np.roll(x, i)),
        (lambda x, i: numpy.bincount((x > 0) + i, minlength=4), counted),
        (lambda x, i: numpy.repeat(x, [i, 3 - i, 1, 0]), repeated),
        (lambda x, i: sum(range(i + 2)), lambda x, i: np.fori_loop(0, i + 2, np.add, 0 * i)),
    ],
)
def test_the_advice_gives_what_was_meant(meant, advised):
    x, i = numpy.random.default_rng(1).normal(size=(6, 4)), numpy.arange(6) % 3
    wanted = numpy.stack([meant(*item) for item in zip(x, i, strict=True)])
    signature = "(n),()->(m)" if wanted.ndim == 2 else "(n),()->()"
    assert_same(np.gufunc(signature)(advised)(x, i), wanted, ulps=4)
