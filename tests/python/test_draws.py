"""Random numbers in traced bodies: fresh, independent, and the same however a call is run."""

import hashlib
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from scipy import stats
from support import child, counting, heat, on_host

import corewise
import corewise.native as np

LEAST_P = 1e-4


def assert_independent_uniforms(columns):
    """Each column is uniform, and no two are related, even a row apart."""
    columns = numpy.asarray(columns)
    count, width = columns.shape
    assert len(numpy.unique(columns)) == columns.size
    assert min(stats.kstest(column, "uniform").pvalue for column in columns.T) > LEAST_P / width
    shifted = numpy.hstack([columns[1:], columns[:-1]])
    for values in (shifted, abs(shifted - 0.5)):
        correlations = numpy.corrcoef(values.T) - numpy.eye(2 * width)
        assert abs(correlations).max() < 5 / numpy.sqrt(count)


def philox(counter, key):
    """Philox4x32-10 as its paper gives it, as two words of 64 bits."""
    low = 2**32 - 1
    (a, b, c, d), (k, m) = (counter & low, counter >> 32, 0, 0), (key & low, key >> 32)
    for _ in range(10):
        p, q = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = (q >> 32) ^ b ^ k, q & low, (p >> 32) ^ d ^ m, p & low
        k, m = (k + 0x9E3779B9) & low, (m + 0xBB67AE85) & low
    return a | b << 32, c | d << 32


def test_draws_are_philox_of_the_items_key_and_their_place(xp):
    rng = xp.random.Generator(7, 100)
    draw = xp.gufunc("()->(2),(2)")(lambda x: (rng.random(2), rng.standard_normal(2)))
    uniform, normal = map(on_host, draw(xp.zeros(11)))

    keys = [(philox(2**64 - 1, 7)[1] + 100 + item) % 2**64 for item in range(11)]
    wanted, (u, v) = (
        numpy.array([[(word >> 11) / 2**53 for word in philox(place, key)] for key in keys]).T
        for place in (0, 1)
    )
    assert uniform.tolist() == wanted.T.tolist()
    pairs = numpy.sqrt(-2 * numpy.log(1 - u)) * numpy.exp(2j * numpy.pi * v)
    numpy.testing.assert_allclose(normal, numpy.stack([pairs.real, pairs.imag], 1), atol=1e-14)
    assert pickle.dumps(rng) == pickle.dumps(xp.random.Generator(7, 111))


def test_items_places_rounds_generators_and_calls_are_independent():
    rng, other = np.random.default_rng(0), np.random.default_rng(1)
    inner = np.gufunc("()->()")(lambda x: rng.random())

    @np.gufunc("()->(k)")
    def draw(x):
        def outer_round(i, table):
            def inner_round(j, row):
                row[j] = rng.random()
                return row

            table[i] = np.fori_loop(0, 3, inner_round, np.zeros(3))
            return table

        def until_three(state):
            count, values = state
            return count + 1, np.concatenate([values[1:], inner(x)[None]])

        return np.concatenate(
            [
                np.stack([rng.random(), rng.random(), other.random(), inner(x), inner(x)]),
                rng.random(3),
                np.fori_loop(0, 3, outer_round, np.zeros((3, 3))).ravel(),
                np.while_loop(lambda s: s[0] < 3, until_three, (0, np.zeros(3)), 2**62)[1],
                np.scan(lambda c, _: (c, rng.random()), x, None, length=2)[1],
                np.cond(x == 0, lambda: rng.random(1), lambda: np.zeros(1)),
                np.vmap(lambda y: y + rng.random())(np.zeros(2)),
            ]
        )

    x = np.zeros(4000)
    assert_independent_uniforms(numpy.hstack([draw(x), draw(x)]))


def test_normals_are_normal_and_independent():
    rng = np.random.default_rng(2)

    @np.gufunc("(),()->(k)")
    def draw(mean, scale):
        scaled = (rng.normal(mean, scale) - mean) / scale
        first = rng.standard_normal(3)
        uniform = rng.random()
        return np.concatenate([scaled[None], first, rng.normal(size=3), uniform[None]])

    values = numpy.array(draw(np.linspace(-5, 5, 20_000), np.linspace(1, 3, 20_000)))
    values[:, :-1] = stats.norm.cdf(values[:, :-1])
    assert_independent_uniforms(values)


def test_each_method_takes_traced_parameters():
    rng = np.random.default_rng(3)

    @np.gufunc("(),(n)->(),(),(),(),(),(n),(n)")
    def draw(high, row):
        shuffled = row.copy()
        rng.shuffle(shuffled)
        return (
            rng.uniform(-high, high),
            rng.integers(high),
            rng.integers(1, high, dtype="uint8", endpoint=True),
            rng.random(dtype="float32"),
            rng.standard_normal(dtype="float32"),
            rng.permutation(row),
            shuffled,
        )

    high = numpy.tile([3, 5], 3000)
    uniform, below, die, single, normal, *orders = map(numpy.asarray, draw(high, np.arange(3)))
    assert (die.dtype, single.dtype, normal.dtype) == ("uint8", "float32", "float32")
    for values, law in (
        (uniform / high / 2 + 0.5, "uniform"),
        (single, "uniform"),
        (normal, "norm"),
    ):
        assert stats.kstest(values, law).pvalue > LEAST_P
    codes = [order @ [9, 3, 1] for order in orders]
    cases = [(below[::2], [0, 1, 2]), (die[1::2], [1, 2, 3, 4, 5])]
    for values, possible in cases + [(code, [5, 7, 11, 15, 19, 21]) for code in codes]:
        found, counts = numpy.unique(values, return_counts=True)
        assert found.tolist() == possible
        assert stats.chisquare(counts).pvalue > LEAST_P


def test_invalid_traced_parameters_are_refused():
    rng = np.random.default_rng(0)
    for draw in (rng.normal, rng.uniform):
        with pytest.raises(IndexError, match=r"must not be negative, for the item at \(1,\)"):
            np.gufunc("()->()")(lambda x, draw=draw: draw(0, x))([1.0, -1.0])
    whole = np.gufunc("()->()")(lambda n: rng.integers(n, dtype="int8"))
    assert whole([1, 0], where=[True, False]).tolist() == [0, 0]
    for bounds in ([1, 0], [1, 200]):
        with pytest.raises(IndexError, match=r"integers.*range is empty"):
            whole(bounds)
    with pytest.raises(ValueError, match="must not be negative"):
        np.gufunc("()->()")(lambda x: rng.normal(x, -1))(0.0)


def walk_with(xp):
    rng = xp.random.default_rng(4)

    @xp.gufunc("(n)->(n)")
    def walk(x):
        return xp.fori_loop(0, 4, lambda i, s: s + rng.normal(size=3) + rng.integers(9), x)

    return walk


def test_a_seed_gives_the_same_draws_however_the_call_is_run(xp):
    x = numpy.arange(6 * 7 * 3.0).reshape(6, 7, 3)
    wanted = numpy.asarray(walk_with(np)(x))
    mask = x[..., 0] % 2 == 0
    in_halves = walk_with(xp)
    for got, expected in (
        (walk_with(xp)(xp.asarray(x)), wanted),
        (walk_with(xp)(xp.asarray(x, order="F")), wanted),
        (walk_with(xp)(xp.asarray(x.transpose(2, 0, 1)), axis=0), wanted.transpose(2, 0, 1)),
        (walk_with(xp)(xp.asarray(x), axes=[2, 0]), wanted.transpose(2, 0, 1)),
        (walk_with(xp)(xp.asarray(x), where=xp.asarray(mask)), wanted * mask[..., None]),
        (xp.concatenate([in_halves(xp.asarray(half)) for half in (x[:2], x[2:])]), wanted),
    ):
        numpy.testing.assert_allclose(on_host(got), expected, rtol=0, atol=1e-12)


def test_threads_and_the_compiler_change_no_bit():
    script = """
        import hashlib, corewise.native as np, test_draws
        print(hashlib.sha256(test_draws.walk_with(np)(np.zeros((30_001, 3)))).hexdigest())
    """
    interpreted = child(script, COREWISE_COMPILER="none", COREWISE_NUM_THREADS=3)
    heat(walk_with(np), np.zeros((64, 3)))
    assert hashlib.sha256(walk_with(np)(np.zeros((30_001, 3)))).hexdigest() == interpreted.strip()


def test_items_that_share_their_arguments_do_not_share_their_draws(xp):
    rng = xp.random.default_rng(5)
    noise = xp.gufunc("(n)->()")(lambda x: x.sum() + rng.random())
    for got in (
        noise(xp.broadcast_to(xp.ones(2), (9, 2))),
        noise(xp.ones(2), out=xp.empty(9)),
        noise(xp.ones((9, 2)), keepdims=True),
    ):
        assert len(numpy.unique(on_host(got))) == 9


def test_a_call_is_one_launch_and_explain_draws_nothing():
    walk, twin, x = walk_with(np), walk_with(np), np.zeros((100, 3))
    np.explain(walk, x)
    with pytest.raises(TypeError):
        walk(x, out=np.zeros((100, 3), int))
    with counting() as gained:
        got = walk(x)
    assert gained["launches"] == 1
    assert np.array_equal(got, twin(x))


def test_fuse_draws_anew_at_each_call(xp):
    def noisy(x, rng):
        return xp.fori_loop(0, 2, lambda i, s: xp.stack([s[1], rng.random(x.shape[1])]), x)

    fused, x = xp.fuse(noisy), xp.zeros((2, 2501))
    rng = xp.random.default_rng(6)
    rows = numpy.vstack([on_host(fused(x, rng)) for _ in range(2)])
    assert_independent_uniforms(rows.T)
    assert on_host(fused(x, rng=xp.random.default_rng(6))).tolist() == rows[:2].tolist()


def test_a_generator_that_the_body_makes():
    def seeded(x):
        own = np.random.default_rng(7)
        rounds = np.scan(lambda c, _: (c, own.random()), x, None, length=3)[1]
        return np.concatenate([rounds, np.vmap(lambda y: y + own.random())(np.zeros(3))])

    draw = np.gufunc("()->(k)")(seeded)
    first, second = draw(np.zeros(2)).tolist()
    assert first == second == draw(0.0).tolist()
    assert len(set(first)) == 6

    unseeded = np.gufunc("()->()")(lambda x: np.random.default_rng().random())
    assert len({*unseeded(np.zeros(5)).tolist(), *unseeded(np.zeros(5)).tolist()}) == 10


def test_threads_that_share_a_generator_get_different_draws():
    rng = np.random.default_rng(8)
    draw = np.gufunc("()->()")(lambda x: rng.random())
    with ThreadPoolExecutor(4) as pool:
        values = numpy.concatenate(list(pool.map(draw, [np.zeros(3000)] * 16)))
    assert len(numpy.unique(values)) == values.size


def test_a_variable_that_gets_a_new_generator_gives_its_draws():
    def noisy(x, scale=1.0):
        return x + scale * rng.random(x.shape)

    gufunc = np.gufunc("()->()")(noisy)
    for function in (gufunc, lambda x: gufunc(x, scale=2.0), np.fuse(noisy), np.vmap(noisy)):
        draws = []
        for seed in (0, 1, 0):
            rng = np.random.default_rng(seed)
            draws.append(function(np.zeros(3)).tolist())
        assert draws[0] == draws[2]
        assert len({*draws[0], *draws[1]}) == 6


def test_each_dask_chunk_has_draws_of_its_own():
    da = pytest.importorskip("dask.array")
    cloudpickle = pytest.importorskip("cloudpickle")

    def graphs():
        rng = corewise.random.default_rng(10)
        draw = corewise.gufunc("(),()->()")(lambda x, y: x + y + rng.random())
        x, y = da.zeros((2000, 1), chunks=(1000, 1)), da.zeros(4, chunks=2)
        return draw(x, y), draw(x, y)

    first, second = graphs()
    wanted = numpy.asarray(first.compute())
    assert_independent_uniforms(numpy.hstack([*numpy.split(wanted, 2), second.compute()[:1000]]))
    # A worker has a copy of the generator, as it was when the graph was sent.
    sent = cloudpickle.dumps(first)
    for i, j in numpy.ndindex(2, 2):
        block = pickle.loads(sent).blocks[i, j].compute(scheduler="sync")
        assert numpy.array_equal(block, wanted[1000 * i : 1000 * i + 1000, 2 * j : 2 * j + 2])
    assert numpy.array_equal(first.compute(), wanted)
    assert numpy.array_equal(graphs()[0].compute(), wanted)
