"""Bodies on both sides of each size at which a kernel keeps its arrays elsewhere."""

import itertools
import os
import time

import numpy
import pytest
from support import Plain, as_tuple, assert_same, child, counting, on_host

import corewise.native as np

LENGTHS = [4, 5, 32, 33, 63, 64, 256, 257, 1024, 1025, 2048, 2049]
STACKS = [1, 3, 37, 259]


def looked_up(np, x, k):
    return x[k] + x[-1 - k], x[np.stack([k, 0 * k, k - 1])]


def updated(np, x, k):
    def step(i, y):
        y[(k + i * i) % len(y)] += x[-i] * y[i - 1]
        return y

    return np.fori_loop(0, 4, step, x.copy())


def recurrence(np, x, k):
    def step(i, y):
        y[i] = y[i - 1] / 2 + x[len(x) - 1 - i]
        return y

    return np.fori_loop(0, len(x), step, np.ones_like(x))


def folded(np, x, k):
    rows = np.stack([x, x * x, x[::-1]])[:, 1:]
    return np.exp(x).sum(), rows.max(), (rows * 1j + 1).sum(1), x.cumsum(), x.argmin()


def shifted(np, x, k):
    y = x * 2
    y[1:] += y[:-1]
    y[:2] = y[1:3]
    return np.sin(y) / (3 + y.max())


def searched(np, x, k):
    steps = abs(x).cumsum()
    return np.searchsorted(steps, steps[k]), np.searchsorted(steps, steps[k], side="right")


def narrow(np, x, k):
    small, positive, single = (x * 100).astype("int8"), x > 0, x.astype("float32")
    return small[k], positive, single, x.astype("float16")[::-1], single[k]


BODIES = [looked_up, updated, recurrence, folded, shifted, searched, narrow]


def by_numpy(body, *stacks):
    items = [as_tuple(body(Plain(), *item)) for item in zip(*stacks, strict=True)]
    return tuple(numpy.array(output) for output in zip(*items, strict=True))


def check(body, *stacks, shared=(), ulps=4000):
    """Against NumPy, and then that compiling changes no bit."""
    wanted = by_numpy(body, *stacks)

    def cores(arrays, name):
        return ",".join(
            f"({','.join(f'{name}{i}_{axis}' for axis in range(x.ndim - 1))})"
            for i, x in enumerate(arrays)
        )

    gufunc = np.gufunc(f"{cores(stacks, 'a')}->{cores(wanted, 'b')}")(lambda *x: body(np, *x))
    operands = [np.asarray(x[0] if i in shared else x) for i, x in enumerate(stacks)]
    first = as_tuple(gufunc(*operands))
    assert_same(first, wanted, ulps)
    while "until" in (plan := np.explain(gufunc, *operands)):
        gufunc(*operands) if "until it is hot" in plan else time.sleep(0.02)
    assert "interpreted" not in plan
    assert_same(as_tuple(gufunc(*operands)), [on_host(x) for x in first])


# Each body meets each length and each stack, though only with SLOW=1 in every combination.
CASES = [
    (body, length, items)
    for (a, body), (b, length), (c, items) in itertools.product(
        enumerate(BODIES), enumerate(LENGTHS), enumerate(STACKS)
    )
    if "SLOW" in os.environ or (2 * a + b + 3 * c) % 7 == 0
]


@pytest.mark.parametrize(("body", "length", "items"), CASES)
def test_a_body_at_any_size(body, length, items):
    rng = numpy.random.default_rng(length)
    x, k = rng.uniform(-1, 1, (items, length)), rng.integers(0, length, items)
    if items == 37:
        check(body, x[[0] * items], k, shared=[0])
    else:
        check(body, numpy.asfortranarray(x) if length % 2 else x, k)


@pytest.mark.parametrize("length", [32, 33, 64, 65, 128, 256])
def test_transposing_does_not_swell_the_source(length):
    """A body that calls a function keeps many vectors in flight, each with moves of its own."""

    def wave(np, x):
        return np.fori_loop(0, 2, lambda i, y: y + np.sin(y[i]), x.copy())

    x = numpy.random.default_rng(length).uniform(-1, 1, (259, length))
    check(wave, x)
    source = np.explain(np.gufunc("(n)->(n)")(lambda x: wave(np, x)), x, source=True)
    assert source.count("{ f64 q[2];") <= 256


@pytest.mark.parametrize(("order", "dtype"), [(8, "f8"), (9, "f4"), (13, "c16"), (24, "f8")])
def test_products_that_feed_a_map(order, dtype):
    def body(np, a, b):
        total = a + 2 * (a @ b)
        total += total @ b.T
        total -= b @ a
        return total + (b @ b).T

    rng = numpy.random.default_rng(order)
    real, imaginary = rng.uniform(-1, 1, (2, 2, 21, order, order))
    check(body, *(real + 1j * imaginary if dtype == "c16" else real).astype(dtype), ulps=20)


def test_an_inner_gufunc_reads_a_view_where_it_lies():
    look_up = np.gufunc("(n),()->()")(lambda x, i: x[i])

    @np.gufunc("(n)->()")
    def total(x):
        def step(i, so_far):
            return so_far + look_up(x[1:], i) * look_up(x[::-1], (i * so_far.astype(int)) % 7)

        return np.fori_loop(0, len(x) - 1, step, 0 * x[0])

    x = numpy.ones((9, 300_000))  # With a copy in each round, this would not end.
    x[:, 0], x[:, -7:] = 5, 2
    assert_same(total(x), 2 * x[:, 1:].sum(1))


def test_divisions_by_one_value_round_as_division_does():
    rng = numpy.random.default_rng(0)
    x = rng.normal(size=(40_000, 9))
    x[:10_000] *= 2.0 ** rng.integers(-1070, 1020, (10_000, 9))
    x[10_000:20_000] = 1 - rng.integers(0, 9, (10_000, 9)) * 2.0**-53
    x[20_000:30_000] *= 2.0 ** rng.integers(-260, 260, (10_000, 9))
    x[30_000:31_000] = rng.choice([0, -0.0, 1, 3, numpy.inf, numpy.nan], (1000, 9))
    ratios = np.gufunc("(n)->(m)")(lambda x: x[1:] / x[0])
    ratios(np.broadcast_to(x, (50, *x.shape)))
    assert "interpreted" not in np.explain(ratios, x)
    with numpy.errstate(all="ignore"):
        wanted = x[:, 1:] / x[:, :1]
    numbers = ~numpy.isnan(wanted)
    assert_same(ratios(x), wanted)
    assert (numpy.signbit(on_host(ratios(x))) == numpy.signbit(wanted))[numbers].all()


def test_a_long_sum_of_float32_is_pairwise():
    x = numpy.full((16, 30_000), 0.1, "f4")
    total = np.gufunc("(n)->()")(lambda x: (x * x).sum())
    with counting() as gained:
        got = total(x)
    assert gained["launches"] == 1
    assert_same(got, (x * x).astype("f8").sum(1).astype("f4"), ulps=4)


def test_a_first_call_that_turns_out_long_is_compiled_as_it_runs(tmp_path):
    script = """
        import corewise.native as np
        count = np.gufunc("()->()")(
            lambda n: np.while_loop(lambda i: i < n, lambda i: i + 1, 0 * n, 10**12))
        print(*count(np.array([7, 10**8])).tolist(), np.counters()["compiles"])
    """
    assert child(script, COREWISE_CACHE_DIR=tmp_path).split() == ["7", "100000000", "1"]
