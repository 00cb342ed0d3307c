"""vmap, against loops over NumPy's arrays."""

import collections
import pickle
import types

import numpy
import pytest
from support import assert_same, counting

import corewise.native as np

RNG = numpy.random.default_rng(0)


def whole(*shape):
    """Small whole numbers, whose sums are exact in any order."""
    return RNG.integers(-4, 5, shape).astype(float)


@pytest.mark.parametrize(
    ("in_axes", "out_axes"), [(0, 0), ((1, None), -1), ((None, -2), 1), ([-1, 0], -2)]
)
def test_axes(xp, in_axes, out_axes):
    axes = in_axes if isinstance(in_axes, tuple | list) else (in_axes, in_axes)
    stacks = whole(5, 2, 3), whole(5, 3, 4)
    pairs = list(zip(stacks, axes, strict=True))
    given = [x[0] if axis is None else numpy.moveaxis(x, 0, axis) for x, axis in pairs]
    items = [[x[0 if axis is None else i] for x, axis in pairs] for i in range(5)]
    got = xp.vmap(lambda a, b: a @ b + a.max(), in_axes, out_axes)(*map(xp.asarray, given))
    assert_same(got, numpy.stack([a @ b + a.max() for a, b in items], out_axes))


def test_containers_keywords_and_plain_arguments():
    Layer = collections.namedtuple("Layer", "w b")

    def apply(layer, data, power, activation, *, shift):
        y = layer.w @ data["x"] + layer.b
        return {"y": activation(y) ** power + shift, "rest": [data["x"] * data["scale"], layer.w.T]}

    w, b, x, shift = whole(2, 3), whole(2, 6), whole(6, 3), whole(6)
    in_axes = (Layer(None, 1), {"scale": None, "x": 0}, None, None)
    mapped = np.vmap(apply, in_axes, {"y": 1, "rest": [0, None]})
    got = mapped(Layer(w, b), {"x": x.astype("f"), "scale": 0.5}, 2, abs, shift=shift.tolist())
    assert list(got) == ["y", "rest"]
    assert_same(got["y"], abs(w @ x.T + b) ** 2 + shift)
    assert_same(got["rest"], [x.astype("f") * 0.5, w.T])


def distance(p, q):
    return ((p - q) ** 2).sum()


@pytest.mark.parametrize("count", [3, 40])
def test_nested_maps_are_one_launch(count):
    p, q = whole(5, 3), whole(count, 3)
    wanted = ((p[:, None] - q) ** 2).sum(-1)
    inner = np.vmap(distance, (None, 0))
    for function, expected in (
        (np.vmap(inner, (0, None)), wanted),
        (np.vmap(inner, (0, None), 1), wanted.T),
        (np.vmap(lambda x, y: np.vmap(lambda z: distance(x, z))(y), (0, None)), wanted),
        (np.vmap(np.vmap(np.subtract, (None, 0), 1), (0, None)), (p[:, None] - q).swapaxes(1, 2)),
    ):
        function(p, q)
        with counting() as gained:
            got = function(p, q)
        assert_same(got, expected)
        assert gained["launches"] == 1


def test_three_levels(xp):
    a, b, c = whole(2), whole(3), whole(33)
    f = xp.vmap(lambda x, y, z: x * y + z, (None, None, 0))
    f = xp.vmap(xp.vmap(f, (None, 0, None)), (0, None, None))
    assert_same(f(*map(xp.asarray, (a, b, c))), numpy.multiply.outer(a, b)[..., None] + c)


@pytest.mark.parametrize("tracer", ["gufunc", "fuse"])
def test_in_a_traced_body_it_closes_over_traced_arrays(xp, tracer):
    def body(a, v):
        def step(i, m):
            return xp.vmap(lambda column: column * (column @ v) + i, 1, 1)(m)

        return xp.fori_loop(0, 2, step, a)

    a, v = whole(3, 4), whole(3)
    first = a * (v @ a)
    traced = xp.fuse if tracer == "fuse" else xp.gufunc("(m,n),(m)->(m,n)")
    assert_same(traced(body)(xp.asarray(a), xp.asarray(v)), first * (v @ first) + 1)


def test_each_item_has_its_own_loop_and_its_own_failure():
    halvings = np.vmap(
        lambda x: np.while_loop(lambda s: s[0] > 1, lambda s: (s[0] / 2, s[1] + 1), (x, 0), 99)[1]
    )
    assert halvings([1.0, 8.0, 100.0]).tolist() == [0, 3, 7]
    with pytest.raises(np.linalg.LinAlgError) as caught:
        np.vmap(np.linalg.inv)(numpy.stack([numpy.eye(2), numpy.zeros((2, 2))]))
    assert list(caught.value.indices) == [(1,)]


def test_no_items_and_results_that_ignore_the_item():
    assert_same(np.vmap(lambda x: x @ x)(numpy.zeros((0, 3))), numpy.zeros(0))
    assert_same(np.vmap(lambda x: (1.5, x))(numpy.arange(2)), (numpy.full(2, 1.5), numpy.arange(2)))


def test_it_is_traced_once_for_each_shape_of_an_item():
    traces = []
    weights = whole(3)

    def body(x, scale):
        traces.append(x.shape)
        return x * scale + weights.sum()

    mapped = np.vmap(body, (0, None))
    for shape, scale in (((4, 2), 1.5), ((9, 2), 2.5), ((9, 3), 2.5), ((1, 2), 0.5)):
        x = whole(*shape)
        assert_same(mapped(x, scale), x * scale + weights.sum())
    assert traces == [(2,), (3,)]


def test_it_follows_what_it_has_captured():
    offset, small, large = 1.0, np.ones(2), numpy.ones(20_000)
    settings = types.SimpleNamespace(layers=[{"gain": 1.0}], steps=[lambda x: x + offset])

    def helper(options, x):
        for layer, step in zip(options.layers, options.steps, strict=True):
            x = step(x * layer["gain"])
        return x

    bodies = [lambda x: helper(settings, x) + small.sum(), lambda x: x + large[0]]
    mapped, x = [np.vmap(body) for body in bodies], numpy.arange(3.0)

    def check():
        for body, function in zip(bodies, mapped, strict=True):
            assert function(x).tolist() == [float(body(item)) for item in x]

    check()
    offset = 2.0
    check()
    small[0] = large[0] = 5
    check()
    settings.layers[0]["gain"] = 3.0
    check()


def test_more_shared_arguments_than_a_kernel_has_operands():
    weights, x = list(whole(40, 2)), whole(3)
    mapped = np.vmap(lambda ws, item: item + sum(w.sum() for w in ws), (None, 0))
    for _ in range(2):
        weights[-1] += 1
        assert_same(mapped(weights, x), x + numpy.sum(weights))


@np.vmap
def doubled(x):
    return 2 * x


def test_as_a_decorator_and_in_a_pickle():
    cloudpickle = pytest.importorskip("cloudpickle")
    assert pickle.loads(pickle.dumps(doubled)) is doubled
    mapped = np.vmap(lambda x: x.sum(), 1)
    assert mapped([[1, 2], [3, 4]]).tolist() == [4, 6]
    assert pickle.loads(cloudpickle.dumps(mapped))([[1, 2], [3, 4]]).tolist() == [4, 6]


def test_mistakes():
    x, rng = np.ones((2, 3)), np.random.default_rng(0)
    for error, message, call in (
        (ValueError, "one size, got 2 .* and 3", lambda: np.vmap(np.add, (0, 1))(x, x)),
        (ValueError, r"are args\[0\]\['a'\], ", lambda: np.vmap(len)({"a": x, "b": x.T})),
        (ValueError, "has no axis 2", lambda: np.vmap(abs, 2)(x)),
        (ValueError, r"shape \(\) has no axis 0", lambda: np.vmap(np.add)(x, 1.0)),
        (ValueError, "at least one", lambda: np.vmap(abs, None)(x)),
        (ValueError, "in_axes has a tuple of 1", lambda: np.vmap(np.add, (0,))(x, x)),
        (ValueError, "out_axes has a tuple of 2", lambda: np.vmap(abs, 0, (0, 0))(x)),
        (ValueError, "differs from item", lambda: np.vmap(abs, 0, None)(x)),
        (ValueError, "differs from item", lambda: np.vmap(lambda _: rng.random(), 0, None)(x)),
        (ValueError, "must return an array", lambda: np.vmap(lambda _: None)(x)),
        (ValueError, "axis 2", lambda: np.vmap(abs, 0, 2)(x)),
        (TypeError, "wants integers", lambda: np.vmap(abs, 0.5)),
        (TypeError, "wants a function", lambda: np.vmap(3)),
    ):
        with pytest.raises(error, match=message):
            call()
