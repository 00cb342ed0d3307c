"""Bodies that are not one program: regions around the other steps, over tiles of the stack."""

import numpy
import pytest
from support import assert_same, launches, on_host, twin
from test_traced_bodies import traced

import corewise
import corewise.native as native

TABLE = numpy.random.default_rng(0).normal(size=50_000)


def peak(np, a):
    """A transform of this length is no part of a kernel."""
    return abs(np.fft.rfft(a, 17)).max()


def around(np, a, v):
    b = np.linalg.solve(a @ a.T + np.eye(3), a) + np.outer(v, v)
    x = np.fori_loop(0, 50, lambda i, x: np.sin(x) + v, peak(np, b) * v)
    return x / np.linalg.norm(x), b[0].cumsum()


def within(np, a, v):
    def step(i, state):
        b, history = state
        b = b @ a / 2 + np.outer(v, v)
        r = peak(np, b)
        history[i] = 2 * r + v.sum()
        return b / (1 + r), history

    return np.fori_loop(0, 4, step, (a, np.zeros(200)))


def until(np, a, v):
    return np.while_loop(lambda b: peak(np, b) > 0.2, lambda b: b @ b / 4 + b / 3, a, 30)


def many_values(np, a, v):
    terms = [np.sin(k * v[0]) for k in range(70)]
    r = peak(np, a)
    return sum(term * r**k for k, term in enumerate(terms[:5])) + sum(t * r for t in terms)


def long_sort(np, a, v):
    return np.sort(np.outer(a, np.tile(v, 2)).ravel())[::9] * v[0] + 1


def large_order(np, a, v):
    u = np.tile(a.ravel() * v[0], 12)
    return np.linalg.solve(np.outer(u, u) + np.eye(108), u)[:3] + v


def wide(np, a, v):
    t = np.linspace(0, 1, 40_000)
    return np.sqrt(np.exp(-t * (v @ v)).sum() + np.linalg.det(a) ** 2)


BODIES = [around, within, until, many_values, long_sort, large_order, wide]


def stacks(count=40):
    rng = numpy.random.default_rng(0)
    return rng.uniform(-1, 1, (count, 3, 3)), rng.uniform(-1, 1, (count, 3))


@pytest.mark.parametrize("body", BODIES)
def test_a_split_body_with_keywords(xp, body):
    gufunc, wanted = traced(xp, body, stacks())
    a, v = twin(stacks(), xp.asarray)
    chosen = numpy.arange(40) % 3 == 1
    masked = [(x.T * chosen).T for x in wanted]
    for got, expected in [
        (gufunc(a, v), wanted),
        (gufunc(a.mT.copy().mT, v, where=xp.asarray(chosen)), masked),
        (gufunc(a[7], v[7]), [x[7] for x in wanted]),
    ]:
        assert_same(got if isinstance(got, tuple) else [got], expected, ulps=1e4)


@pytest.mark.parametrize("body", [around, within])
def test_a_split_body_on_each_back_end(anywhere, body):
    gufunc, wanted = traced(anywhere, body, stacks())
    assert_same(gufunc(*twin(stacks(), anywhere.asarray)), wanted, ulps=1e4)


def test_the_steps_around_a_routine_are_a_launch_each():
    operands = twin(stacks(), native.asarray)
    assert launches(traced(native, around, stacks())[0], *operands) == 3
    # A region, fft, a region and the assignment in each round, and the setting of its counter.
    assert launches(traced(native, within, stacks())[0], *operands) <= 4 * 6 + 4


def test_explain_names_the_routine_and_its_line():
    gufunc = traced(native, around, stacks())[0]
    line = peak.__code__.co_firstlineno + 2
    plan = native.explain(gufunc, *twin(stacks(), native.asarray))
    assert any("fft" in row and f"test_traced_regions.py:{line}" in row for row in plan.split("\n"))


def pairwise(np, x, y):
    return np.sort(abs(x[..., :, None] - y[..., None, :])).cumsum(-2).max((-2, -1))[..., None] + x


@pytest.mark.parametrize("shapes", [[(700,), (700,)], [(23, 1), (31,)], [(), (3, 150)]])
def test_tiles_cover_the_stack(xp, shapes):
    rng = numpy.random.default_rng(0)
    x, y = (rng.normal(size=(*shape, 40)) for shape in shapes)
    gufunc = xp.gufunc("(n),(n)->(n)")(lambda x, y: pairwise(xp, x, y))
    wanted = pairwise(numpy, x, y)
    assert_same(gufunc(xp.asarray(x), xp.asarray(y)), wanted, ulps=20)
    if y.shape == wanted.shape:
        out = xp.asarray(y.copy())
        assert_same(gufunc(xp.asarray(x), out, out=out), wanted, ulps=20)


def test_tiles_give_the_same_bits_on_any_threads():
    gufunc = traced(native, around, stacks(1))[0]
    before, results = corewise.get_num_threads(), []
    try:
        for threads in (1, 3, 16):
            corewise.set_num_threads(threads)
            results.append(gufunc(*stacks(9000)))
    finally:
        corewise.set_num_threads(before)
    assert_same(results[1:], [[on_host(x) for x in results[0]]] * 2)


def test_failed_items_are_found_in_every_tile_and_region(xp):
    @xp.gufunc("(n,n),(n),()->(n)")
    def body(a, v, i):
        x = xp.linalg.solve(a + 0, v * 2)
        return peak(xp, xp.outer(v, v)) * x + v[i]

    a, v = stacks(9000)
    i = numpy.zeros(9000, int)
    a[[5, 4444, 8999]] = 0
    with pytest.raises(xp.linalg.LinAlgError, match="solve at test_traced_regions") as caught:
        body(a, v, i)
    assert caught.value.indices == [(5,), (4444,), (8999,)]
    assert numpy.isnan(on_host(body(a, v, i, errors="nan"))).any(1).sum() == 3
    i[8000] = 3
    with pytest.raises(IndexError, match="8000"):
        body(a, v, i, errors="nan")
    body(a, v, i, where=xp.asarray((i == 0) & a.any((1, 2))))


def test_shared_work_is_done_once(xp):
    def body(a, x, rounds):
        for _ in range(rounds):
            a = xp.linalg.inv(a + 3 * xp.eye(120))
        return xp.sort(abs(x[:, None] - a)).sum(), a[0]

    rng = numpy.random.default_rng(0)
    a, x = rng.normal(size=(120, 120)) / 30, rng.normal(size=(100, 120))
    once, thrice = (xp.gufunc("(n,n),(n)->(),(n)")(lambda a, x, k=k: body(a, x, k)) for k in (1, 3))
    assert launches(once, a, x) > launches(once, a, x[:2])
    assert launches(thrice, a, x) == launches(once, a, x) + 4
    inverse = numpy.linalg.inv(a + 3 * numpy.eye(120))
    wanted = abs(x[:, :, None] - inverse).sum((1, 2)), numpy.tile(inverse[0], (100, 1))
    assert_same(once(a, x), wanted, ulps=1000)


def test_a_shared_step_fails_for_the_items_that_are_wanted(xp):
    gufunc = xp.gufunc("(n,n),(n)->(n)")(lambda a, x: xp.linalg.inv(a) @ x)
    a, x = xp.zeros((120, 120)), xp.ones((4, 120))
    with pytest.raises(xp.linalg.LinAlgError) as caught:
        gufunc(a, x, where=xp.asarray([False, True, False, True]))
    assert caught.value.indices == [(1,), (3,)]
    assert not gufunc(a, x, where=xp.zeros(4, bool)).any()


def test_a_large_captured_table(anywhere):
    np = anywhere
    table = np.asarray(TABLE)
    lookup = np.gufunc("()->()")(lambda i: 2 * table[i % 50_000] + 1)
    walk = np.gufunc("()->()")(
        lambda i: np.fori_loop(0, 20, lambda k, total: total + lookup(i * k), 0.0 * i)
    )
    i = numpy.arange(0, 90_000, 900)
    wanted = (2 * TABLE[i[:, None] * numpy.arange(20) % 50_000] + 1).sum(1)
    assert_same(walk(np.asarray(i)), wanted, ulps=20)


def test_what_varies_along_one_axis_is_not_repeated_along_another():
    gufunc = native.gufunc("(n,n),(n)->(n)")(lambda a, x: 2 * native.linalg.inv(a @ a.T) @ x + 1)
    rng = numpy.random.default_rng(0)
    a, x = rng.normal(size=(5, 1, 14, 14)) + 9 * numpy.eye(14), rng.normal(size=(200, 14))
    wanted = (2 * numpy.linalg.inv(a @ a.mT) @ x[..., None])[..., 0] + 1
    assert_same(gufunc(a, x), wanted, ulps=100)
    assert launches(gufunc, a, x) > launches(gufunc, a, x[:5]) == 1


@pytest.mark.parametrize("shape", [(), (2, 1)])
def test_an_output_with_more_items_than_the_inputs(xp, shape):
    gufunc = xp.gufunc("(n,n)->(n,n)")(lambda a: xp.linalg.inv(a @ a.T))
    a = numpy.random.default_rng(0).normal(size=(*shape, 14, 14)) + 9 * numpy.eye(14)
    wanted = numpy.broadcast_to(numpy.linalg.inv(a @ a.mT), (2, 50, 14, 14))
    assert_same(gufunc(a, out=xp.empty(wanted.shape)), wanted, ulps=100)
