"""Keyword parameters of a gufunc's body."""

import dataclasses
import enum
import inspect
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy
import pytest
from numpy.testing import assert_allclose
from support import assert_same, on_host

import corewise

X = numpy.random.default_rng(0).normal(size=(5, 3))


def decay(x, rate=1.0, *, dt=0.01, method="euler"):
    h = rate * dt
    return x * (1 - h if method == "euler" else 1 - h + h * h / 2)


@corewise.gufunc("(n),(n)->()")
def weighted_dot(x, y, *, weights=1, power=1):
    return sum(x * y * weights for _ in range(power)).sum()


def counted(signature, body, np=corewise):
    """The gufunc, and a list that gets an entry each time that the body runs."""
    runs = []

    def counting(*arguments, **keywords):
        runs.append(None)
        return body(*arguments, **keywords)

    counting.__signature__ = inspect.signature(body)
    return np.gufunc(signature)(counting), runs


def test_numbers_are_operands_and_the_rest_is_static(xp):
    step, runs = counted("(n)->(n)", decay, xp)
    for method in ("euler", "heun", "euler"):
        for dt in (0.1, 0.2, -3.0):
            got = step(X, dt=dt, method=method)
            assert got.device.name == xp.empty(0).device.name
            assert_allclose(on_host(got), decay(X, dt=dt, method=method), 1e-14)
    assert len(runs) == 2
    assert_allclose(on_host(step(X)), decay(X), 1e-14)


@pytest.mark.parametrize(
    "values",
    [(2, 3), (1j, 2 + 1j), (0.5, 0.25), (numpy.float64(2), numpy.array(3.0)), (X[0], X[1])],
    ids=["int", "complex", "float", "0-d", "array"],
)
def test_an_operand_promotes_as_it_does_without_tracing(values):
    step, runs = counted("(n)->(n)", lambda x, by=1: x * by)
    for value in values:
        assert_same(step(X.astype("f"), by=value), X.astype("f") * value)
    assert len(runs) == 1


def test_all_items_share_the_whole_of_an_array(xp):
    turn, runs = counted("(n)->(m)", lambda x, *, by: by @ x, xp)
    matrix = xp.ones((5, 3))
    for _ in range(2):
        matrix[0] += 1
        assert_allclose(on_host(turn(xp.asarray(X), by=matrix)), X @ on_host(matrix).T, 1e-13)
    assert len(runs) == 1


def test_a_default_that_is_not_passed_stays_a_python_value():
    seen = []
    corewise.gufunc("(n)->(n)")(lambda x, n=2, *, dt=0.5: seen.extend((n, dt)) or x)(X, dt=0.1)
    assert type(seen[0]) is int and isinstance(seen[1], corewise.ndarray)


@pytest.mark.parametrize(
    "body",
    [
        lambda np, x, n: sum(x**k for k in range(2 * n)),
        lambda np, x, n: np.ones(n + 1) * x[0],
        lambda np, x, n: x[:n],
        lambda np, x, n: np.roll(x, n),
        lambda np, x, n: x if n == 1 else -x,
        lambda np, x, n: x * math.sqrt(n),
        lambda np, x, n: x * {1: 5, 2: 7}[n],
    ],
)
def test_a_number_whose_value_is_needed_is_traced_for_each_value(body):
    f, runs = counted("(k)->(m)", lambda x, *, n, by: body(corewise, x, n) * by)
    for turn, by in enumerate((0.5, 1.5)):
        runs.clear()
        for n in (1, 2):
            assert_allclose(f(X, n=n, by=by), [body(numpy, x, n) * by for x in X], 1e-13)
        assert bool(runs) == (turn == 0)


def test_so_is_a_float_or_a_mask():
    f = corewise.gufunc("(n)->(m)")(lambda x, *, keep, s=0.0: x[keep] * math.copysign(1, s))
    keep = numpy.array([True, False, False])
    for s in (0.0, -0.0):
        for place in (1, 2):
            keep[place] ^= True
            assert_same(f(X, keep=keep, s=s), X[:, keep] * math.copysign(1, s))


def test_so_is_a_number_whose_class_is_asked_for():
    f = corewise.gufunc("()->()")(lambda x, k=None: x + k if isinstance(k, int) else x * k)
    assert_same(f(X, k=2), X + 2)
    assert_same(f(X, k=2.0), X * 2)


def test_a_call_that_fails_gives_its_own_error_and_makes_no_number_static():
    f, runs = counted("(n)->()", lambda x, *, by: x[2] * by)
    with pytest.raises(IndexError):
        f(X[:, :2], by=1.0)
    runs.clear()
    for by in (1.0, 2.0, 3.0):
        assert_same(f(X, by=by), X[:, 2] * by)
    assert len(runs) == 1


def test_containers_hold_operands_and_static_values():
    def body(x, **settings):
        low, high = settings["limits"]
        return corewise.clip(x, low, high).astype(settings["as"]["type"]) * sum(settings["terms"])

    f, runs = counted("()->()", body)
    for high in (0.5, 1.0):
        given = {"limits": (-0.5, high), "as": {"type": numpy.float32}, "terms": [1, high]}
        assert_same(f(X, **given), X.clip(-0.5, high).astype("f") * (1 + high))
    assert len(runs) == 1
    for terms in ([0.5] * 40, [0.5] * 39 + [1.5], [2**70, -(2**70), 2]):
        assert_same(f(X, **given | {"terms": terms}), X.clip(-0.5, 1).astype("f") * sum(terms))


def test_static_values_that_are_equal_but_differ_get_their_own_traces():
    kind = enum.IntEnum("kind", "one two")
    f = corewise.gufunc("()->()")(lambda x, tag=None: x * len(repr(tag)))
    for tag in (True, kind.one, kind.two, None, "1", b"1", range(3), numpy.dtype("f"), float):
        assert_same(f(X, tag=tag), X * len(repr(tag)))
    for tag in (Fraction(1, 2), Fraction(1, 20), Decimal(1), Decimal(10), Path("a"), Path("ab")):
        assert_same(f(X, tag=tag), X * len(repr(tag)))


def test_a_function_is_known_by_its_code_and_what_it_closes_over():
    apply, runs = counted("(n)->(n)", lambda x, *, f: f(x))

    def times(k):
        return lambda x: k * x

    for k in (2, 2, 3, 2):
        assert_same(apply(X, f=times(k)), k * X)
    assert len(runs) == 2
    for name in ("negative", "abs", "cumsum"):
        wanted = numpy.apply_along_axis(getattr(numpy, name), 1, X)
        assert_same(apply(X, f=getattr(corewise, name)), wanted)


def test_an_object_is_never_stale():
    @dataclasses.dataclass
    class Settings:
        gain: float

    f = corewise.gufunc("(n)->(n)")(lambda x, *, settings: x * settings.gain)
    settings = Settings(0.0)
    for settings.gain in (2.0, 3.0):
        assert_same(f(X, settings=settings), X * settings.gain)


@pytest.mark.parametrize("weights", [2.0, numpy.arange(3.0)], ids=["number", "array"])
@pytest.mark.parametrize(
    "own",
    [
        {"axis": 0},
        {"axes": [0, (0,)]},
        {"axes": [0, 0, ()]},
        {"keepdims": True},
        {"keepdims": True, "axis": 0},
        {"keepdims": True, "axes": [0, 0]},
        {"keepdims": True, "axes": [0, 0, 0]},
        {"dtype": "D"},
        {"signature": "DD->D"},
        {"signature": ("D", "D", None)},
    ],
    ids=str,
)
def test_a_gufuncs_own_keywords_leave_the_bodys_alone(own, weights):
    x = numpy.arange(9.0).reshape(3, 3)
    is_first = "axis" in own or "axes" in own
    wanted = numpy.vecdot(x, 2 * ((x.T * weights).T if is_first else x * weights), **own)
    assert_same(weighted_dot(x, x, weights=weights, power=2, **own), wanted)


def test_out_where_and_explain(xp):
    step = xp.gufunc("(n)->(n)")(decay)
    x, out, rows = xp.asarray(X), xp.zeros((5, 3)), X[:, 0] > 0
    assert xp.explain(step, x, dt=0.5, out=out) and not out.any()
    assert step(x, dt=0.5, out=out, where=xp.asarray(rows)) is out
    assert_same(out, numpy.where(rows[:, None], X / 2, 0))
    assert step(x, out, dt=numpy.float64(0.75)) is out
    assert_same(out, X / 4)


def test_inside_other_bodies():
    @corewise.gufunc("(n),()->()")
    def outer(x, weight, *, power):
        def add(i, total):
            return total + weighted_dot(x, x, weights=weight * x + i, power=power)

        return corewise.fori_loop(0, 2, add, 0.0)

    for power in (1, 2):
        wanted = power * (X * X * (2 * X[:, :1] * X + 1)).sum(1)
        assert_allclose(outer(X, X[:, 0], power=power), wanted, 1e-13)
    fused = corewise.fuse(lambda x, w: weighted_dot(x, x, weights=w))
    for w in (0.5, 1.5):
        assert_allclose(fused(X, w), w * (X * X).sum(1), 1e-13)


def test_pickles_threads_and_dask():
    da = pytest.importorskip("dask.array")
    assert pickle.loads(pickle.dumps(weighted_dot)) is weighted_dot
    step = pickle.loads(pickle.dumps(corewise.gufunc("(n)->(n)")(decay)))
    assert step(X, dt=0.5).tolist() == (X / 2).tolist()
    with ThreadPoolExecutor(4) as pool:
        dots = pool.map(lambda k: weighted_dot(X, X, weights=k / 2, power=1 + k % 3), range(24))
    for k, dot in enumerate(dots):
        assert_allclose(dot, k / 2 * (1 + k % 3) * (X * X).sum(1), 1e-13)
    lazy = da.from_array(X.T, chunks=(3, 2))
    dots = weighted_dot(lazy, lazy, weights=X[0], power=2, axis=0)
    assert_allclose(dots.compute(), 2 * (X * X * X[0]).sum(1), 1e-13)
    with pytest.raises(TypeError, match="input of the signature"):
        weighted_dot(X, X, weights=lazy.sum())


def test_the_signature_lists_them():
    listed = inspect.signature(corewise.gufunc("(n)->(n)")(decay)).parameters
    assert [listed[name].default for name in ("rate", "dt", "out")] == [1.0, 0.01, None]


def test_a_generator_must_be_one_of_ours():
    shake = corewise.gufunc("()->()")(lambda x, *, rng, by=1: x + by * rng.normal())
    first, again = (shake(X * 0, rng=corewise.random.default_rng(0), by=by) for by in (1.0, 2.0))
    assert len(numpy.unique(first)) == X.size
    assert_same(again, 2 * on_host(first))
    with pytest.raises(TypeError, match="same random numbers"):
        shake(X, rng=numpy.random.default_rng(0), by=2.0)
    with pytest.raises(TypeError, match="same random numbers"):
        corewise.vmap(lambda x, rng: x + rng.normal(), (0, None))(X, numpy.random.default_rng(0))


def test_mistakes():
    step = corewise.gufunc("(n)->(n)")(decay)
    with pytest.raises(
        TypeError, match="decay.*unexpected keyword argument 'td'.*rate, dt, method"
    ):
        step(X, td=0.1)
    with pytest.raises(TypeError, match="decay.*by keyword"):
        step(X, 0.1)
    with pytest.raises(TypeError, match="takes 1 to 2 positional arguments, got 0"):
        step(dt=0.1)
    with pytest.raises(TypeError, match="wants the keyword argument 'dt'"):
        corewise.gufunc("()->()")(lambda x, *, dt: x)(X)
    with pytest.raises(TypeError, match="`axis` is a keyword of every gufunc"):
        corewise.gufunc("(n)->()")(lambda x, *, axis: x.sum(axis))
    for np in (numpy, corewise):
        kept = np.zeros(3)
        with pytest.raises(ValueError, match="read-only|did not make"):
            corewise.gufunc("()->()")(lambda x, *, log: log.fill(1) or x)(X, log=kept)
        assert not kept.any()

    power = corewise.gufunc("(n)->(n)")(lambda x, order=2: x**order)
    assert power(X, order="F").flags.f_contiguous
    with pytest.raises(TypeError, match="`order` is a keyword of every gufunc"):
        power(X, order=3)


def test_a_captured_number_that_changes_still_warns_the_caller():
    gain = 1.0
    f = corewise.gufunc("()->()")(lambda x, by=1: x * by * gain)
    for keywords in ({}, {"by": 2.0}):
        f(X, **keywords)
        gain += 1
        with pytest.warns(RuntimeWarning, match="gain") as warned:
            f(X, **keywords)
        assert warned[0].filename == __file__
