"""scan, cond, dynamic slices, nested state, and the bounds and limits of loops."""

from collections import namedtuple

import numpy
import pytest
from support import Plain, as_tuple, assert_same, counting, heat

import corewise

Point = namedtuple("Point", "x count")
SERIES = numpy.random.default_rng(0).integers(-9, 10, (19, 7)).astype(float)


def running_sums(np, x):
    return np.scan(lambda total, v: (total + v, total * v), 0.0, x)


def backward(np, x):
    return np.scan(lambda c, v: (2 * c - v[0], c * v[1]), x[0], (x, x[::-1]), reverse=True)


def without_xs(np, x):
    return np.scan(lambda c, _: (c[::-1] + c[0], c), x, length=3)


def nested_scans(np, x):
    def row(c, v):
        return np.scan(lambda s, w: (s + w * v, s), c, x)

    return np.scan(row, x[0], x[:3])


def nested_state(np, x):
    def step(state, v):
        point, extra = state["point"], state["extra"]
        point = Point(point.x + v["a"], point.count + 1)
        return {"extra": [extra[0] - v["b"], None], "point": point}, {"seen": (point.x, None)}

    init = {"point": Point(x[0], 0), "extra": [x[:2], None]}
    last, ys = np.scan(step, init, {"a": x, "b": 2 * x})
    last = np.fori_loop(0, 2, lambda i, s: step(s, {"a": i, "b": x[1]})[0], last)
    return last["point"].x, last["point"].count, last["extra"][0], ys["seen"][0]


def branches(np, x):
    def costly(v, pair):
        return np.sort(v), pair[0] + 1

    def step(c, v):
        inner = lambda: np.cond(v > 3, lambda: c + v, lambda: 0.0)  # noqa: E731
        return np.cond(v > 0, inner, lambda: c - 1), c

    picked = np.cond(x[0] > 0, costly, lambda v, pair: (-v, pair[1]), x, (x[1], x[2]))
    return *picked, np.scan(step, x[3], x)[1]


def blocks(np, x):
    i, j = x[0].astype(int), x[1].astype("int8")
    table = x[:, None] * x[:4] + x[1:5]
    changed = np.dynamic_update_slice(table, table[:2, :3] + 1, (j, i))
    return np.dynamic_slice(x, (i,), (3,)), np.dynamic_slice(table, (i, -3), (2, 2)), changed


def own_bounds(np, x):
    lower, upper = x[0].astype(int) // 2, abs(x[1]).astype("uint8") % 8

    def put(i, y):
        y[i] = y[i - 1] + i  # Out of bounds for an item that has left.
        return y

    triangle = lambda i, s: np.fori_loop(0, i, lambda k, t: t + x[k] * i, s)  # noqa: E731
    return np.fori_loop(lower, upper, put, x.copy()), np.fori_loop(0, 5, triangle, x[0])


def limits(np, x):
    return np.while_loop(lambda v: v < 4, lambda v: v + 2, x[0], 3, full_output=True)


def updates_on_both_sides(np, x):
    def up(i, a, b):
        a[i] = b[i - 1] + 1
        return a, b

    def down(i, a, b):
        b[i] = a[i - 1] - 1
        return np.dynamic_update_slice(a, b[:1], (6 - i,)), b

    return np.fori_loop(0, 7, lambda i, s: np.cond(x[i] > 0, up, down, i, *s), (x + 0, -x))


BODIES = [
    running_sums,
    backward,
    without_xs,
    nested_scans,
    nested_state,
    branches,
    blocks,
    own_bounds,
    limits,
    updates_on_both_sides,
]


def gufunc_of(np, body, wanted):
    cores = (",".join(f"o{i}_{k}" for k in range(1, x.ndim)) for i, x in enumerate(wanted))
    return np.gufunc(f"(n)->({'),('.join(cores)})")(lambda x: body(np, x))


def expected(body, stack=SERIES):
    items = [as_tuple(body(Plain(), x.copy())) for x in stack]
    return [numpy.stack(column) for column in zip(*items, strict=True)]


@pytest.mark.parametrize("body", BODIES)
def test_it_means_what_a_plain_loop_does(xp, body):
    wanted, stack = expected(body), xp.asarray(SERIES)
    gufunc = gufunc_of(xp, body, wanted)
    assert_same(as_tuple(gufunc(stack)), wanted)
    fused = xp.fuse(lambda x: body(xp, x))
    for i in range(3):
        assert_same(as_tuple(body(xp, stack[i])), [x[i] for x in wanted])
        assert_same(as_tuple(fused(stack[i])), [x[i] for x in wanted])
    if xp.__name__ == "corewise.native":
        heat(gufunc, stack)
        with counting() as gained:
            results = gufunc(stack)
        assert gained["launches"] == 1
        assert_same(as_tuple(results), wanted)


@pytest.mark.parametrize("body", [backward, blocks, own_bounds, updates_on_both_sides])
def test_it_runs_on_devices(np, body):
    wanted, stack = expected(body), np.asarray(SERIES)
    assert_same(gufunc_of(np, body, wanted)(stack), wanted)
    if body in (backward, blocks):
        assert_same(np.fuse(lambda x: body(np, x))(stack[0]), [x[0] for x in wanted])


@pytest.mark.parametrize(
    ("init", "dtype", "wanted"),
    [
        (0, "float32", "float32"),
        (0.0, "float32", "float32"),
        (0, "uint8", "uint8"),
        (0.5, "int8", "float64"),
        (False, "int64", "int64"),
        (0, "complex64", "complex64"),
    ],
)
def test_a_number_in_the_carry_takes_the_dtype_that_the_body_gives_it(init, dtype, wanted):
    def step(carry, x):
        total, count = carry
        return (total + x, count + 1), total

    xs = numpy.arange(100, 104).astype(dtype)
    (total, count), ys = corewise.scan(step, (init, 0), xs)
    sums = numpy.cumsum([init, *xs]).astype(wanted)
    assert_same([total, count, ys], [sums[-1], numpy.int64(4), sums[:-1]])


@pytest.mark.parametrize("length", [0, 1, 50])
def test_scan_traces_its_body_once(length):
    calls = []

    def step(c, x):
        calls.append(x.shape)
        return c + x.sum(), (x[:2].astype("int8"), None)

    total, (ys, nothing) = corewise.scan(step, 1.0, corewise.ones((length, 3)))
    assert (calls, nothing) == ([(3,)], None)
    assert_same([total, ys], [numpy.float64(1 + 3 * length), numpy.ones((length, 2), "int8")])


def test_outside_a_trace_all_rounds_are_one_kernel():
    xs = corewise.arange(300)
    with counting() as gained:
        _, sums = corewise.scan(lambda c, x: (c + x, c + x), 0, xs)
    assert gained["launches"] < 5
    assert_same(sums, numpy.arange(300).cumsum())


@pytest.mark.parametrize("count", [0, 40])
def test_a_scan_takes_any_number_of_arrays(count):
    carry, ys = corewise.scan(lambda c, _: ([x + 1 for x in c], c), [*range(count)], length=2)
    assert [x.item() for x in carry] == [*range(2, count + 2)]
    assert [y.tolist() for y in ys] == [[k, k + 1] for k in range(count)]


def test_a_list_of_numbers_is_one_array():
    assert corewise.fori_loop(0, 3, lambda i, s: s * 2, [1, 2]).tolist() == [8, 16]
    assert corewise.scan(lambda c, x: (c + x, c), 0, [1, 2, 3])[1].tolist() == [0, 1, 3]


def test_outside_a_trace_a_body_may_keep_its_state():
    seen, start = [], corewise.zeros(2)

    def step(y):
        y[0] += 1
        seen.append(y)
        return y

    corewise.fori_loop(0, 2, lambda i, y: step(y), start)[0] = 9
    corewise.while_loop(lambda y: seen.append(y) or y[0] < 1, step, start, 5)[0] = 9
    assert [y[0].item() for y in [start, *seen]] == [0, 1, 2, 0, 1, 1]


@pytest.mark.parametrize(
    "side",
    [
        lambda np, k: np.linalg.inv(np.eye(2) * np.maximum(k, 0))[0, 0],
        lambda np, k: np.ones(2)[np.where(k > 0, 0, 5)],
        lambda np, k: np.while_loop(lambda s: s != 1, lambda s: s - 1, k, 10**15) * 1.0,
        lambda np, k: 1.0 * k ** (k - 1),
        lambda np, k: np.sqrt(k) / k,
    ],
    ids=["singular", "out of bounds", "endless", "negative power", "nan"],
)
def test_a_failure_on_the_side_not_taken_is_no_failure(xp, side):
    def body(k):
        return xp.cond(k > 0, lambda k: side(xp, k), lambda k: 7.0, k)

    ks = xp.asarray([1, 0, -2] * 7)
    assert xp.gufunc("()->()")(body)(ks).tolist() == [1, 7, 7] * 7
    for function in (body, xp.fuse(body)):
        assert [function(k).item() for k in ks[:3]] == [1, 7, 7]


def test_a_side_knows_which_numbers_reach_it(xp):
    def body(np, x, k):
        def add(i, s):
            return s + np.cond(i != 2, lambda: 12 // (i - 2), lambda: 6 // i)

        return np.fori_loop(0, 5, add, x) + np.cond(k > 3, lambda: 1, lambda: 1 << (3 - k) // k)

    gufunc = xp.gufunc("(),()->()")(lambda x, k: body(xp, x, k))
    for k in (9, 1, 3, 4):
        assert gufunc(xp.ones(2), k).tolist() == [body(Plain(), 1.0, k)] * 2
    with pytest.raises(ValueError, match="divided by zero"):
        gufunc(xp.ones(2), 0)


def test_a_failure_on_the_side_taken_is_reported(xp):
    invert = xp.gufunc("(n,n),()->(n,n)")(lambda a, p: xp.cond(p, xp.linalg.inv, xp.negative, a))
    with pytest.raises(xp.linalg.LinAlgError) as caught:
        invert(xp.zeros((3, 2, 2)), xp.asarray([False, True, False]))
    assert list(caught.value.indices) == [(1,)]


def test_a_known_predicate_runs_only_its_side():
    assert corewise.cond(corewise.asarray(0), lambda: 1 / 0, lambda: {"a": 2})["a"] == 2
    fused = corewise.fuse(lambda x, on: corewise.cond(on, lambda: x + 1, lambda: 1 / 0))
    assert fused(corewise.ones(1), True).tolist() == [2]


def test_each_element_tells_whether_it_finished():
    start = corewise.asarray([1, 4, 8, 64])
    _, finished = corewise.while_loop(lambda v: v > 1, lambda v: v // 2, start, 3, full_output=True)
    assert finished.tolist() == [True, True, True, False]


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda np, x: np.scan(lambda c, v: (c, v), 0), ValueError, "xs or a length"),
        (lambda np, x: np.scan(lambda c, v: (c, v), 0, (x, x[1:])), ValueError, "length 3"),
        (lambda np, x: np.scan(lambda c, v: (c, v), 0, x, length=2), ValueError, "length 2"),
        (lambda np, x: np.scan(lambda c, v: (c, v), 0, 5), ValueError, "give length"),
        (lambda np, x: np.scan(lambda c, v: c + v, 0, x), TypeError, r"pair \(carry, y\)"),
        (lambda np, x: np.scan(lambda c, v: (x, v), x[0], x), ValueError, r"returned shape \(3,\)"),
        (
            lambda np, x: np.scan(lambda c, v: ({"a": (v,)}, v), {"a": Point(0, 0)}, x),
            ValueError,
            r"carry\['a'\] should be a Point of 2, got a tuple of 1",
        ),
        (lambda np, x: np.scan(lambda c, v: (v, v), x, x), ValueError, r"returned shape \(\)"),
        (lambda np, x: np.cond(x > 0, lambda: x, lambda: x), ValueError, "scalar.*where"),
        (lambda np, x: np.cond(x[0], lambda: x, lambda: x[1:]), ValueError, r"\(3,\).*\(2,\)"),
        (lambda np, x: np.cond(x[0], lambda: x, lambda: x > 0), TypeError, "float64.*bool"),
        (lambda np, x: np.cond(x[0], lambda: (x, x), lambda: x), ValueError, "tuple of 2"),
        (lambda np, x: np.cond(x[0], lambda y=x + 1: y.fill(0), list), ValueError, "an operand"),
        (lambda np, x: np.cond(x[0], x, x), TypeError, "wants a function"),
        (lambda np, x: np.dynamic_slice(x, 0, (1,)), TypeError, r"as in \(i,\)"),
        (lambda np, x: np.dynamic_slice(x, (0, 0), (1,)), ValueError, "for each axis"),
        (lambda np, x: np.dynamic_slice(x, (x[0],), (1,)), TypeError, "integer, got float64"),
        (lambda np, x: np.dynamic_slice(x, (0,), (4,)), ValueError, "does not fit"),
        (lambda np, x: np.dynamic_update_slice(x, x[0], (0,)), ValueError, "as many axes"),
        (lambda np, x: np.dynamic_update_slice(x, x * 1j, (0,)), TypeError, "complex128"),
        (lambda np, x: np.fori_loop(0, x[0], lambda i, s: s, x), TypeError, "integer"),
        (lambda np, x: np.fori_loop(0, x.astype(int), lambda i, s: s, x), ValueError, "scalar"),
    ],
)
def test_a_mistake_is_named(mistake, error, message):
    with pytest.raises(error, match=message):
        corewise.fuse(lambda x: mistake(corewise, x))(corewise.ones(3))
