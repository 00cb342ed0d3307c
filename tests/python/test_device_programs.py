"""Whole programs on each device: scans, draws, derivatives and solvers. They need only NumPy."""

import numpy
import pytest
from support import Plain, assert_same, launches, on_host

import corewise


def whole_program(np, x, k):
    """A scan and a branch, with tables, a search, and updates at each item's own index."""
    steps, scales = (
        np.asarray(numpy.arange(-9, 9)),
        np.asarray(numpy.linspace(-2, 2, 18, dtype="f4")),
    )

    def step(state, z):
        total, counts = state
        place = np.searchsorted(scales, z)
        counts[(place + k) % 20] += steps[place % 18]
        total = np.cond(z > 0, lambda t: t + scales[k] * z, lambda t: t / 2, total)
        return (total, counts), total

    (_, counts), totals = np.scan(step, (0 * x[0], np.zeros(20, "int64")), x)
    return totals, counts


@pytest.mark.parametrize("length", [40, 700])
def test_a_whole_program_is_one_launch(np, length):
    rng = numpy.random.default_rng(0)
    x, k = rng.normal(size=(70, length)), rng.integers(-18, 18, 70)
    items = [whole_program(Plain(), *item) for item in zip(x, k, strict=True)]
    gufunc = np.gufunc("(t),()->(t),(m)")(lambda x, k: whole_program(np, x, k))
    operands = np.asarray(x), np.asarray(k)
    assert_same(gufunc(*operands), [numpy.array(y) for y in zip(*items, strict=True)], ulps=8)
    assert np.explain(gufunc, *operands).count("runs it") == 1


def test_a_body_draws_what_it_does_on_the_host(np):
    def walks(xp):
        rng = xp.random.default_rng(0)
        step = lambda i, x: x + rng.normal() * rng.integers(1, 4) + rng.random()  # noqa: E731
        return xp.vmap(lambda x: xp.fori_loop(0, 5, step, x))(xp.zeros(70))

    assert_same(walks(np), on_host(walks(corewise.backend("native"))), ulps=8)


def test_rejection_draws_what_it_does_on_the_host(np):
    def counts(xp):
        return xp.random.default_rng(0).poisson(xp.asarray(numpy.arange(70.0)))

    assert_same(counts(np), on_host(counts(corewise.backend("native"))))


def recurrence(np, x):
    return np.scan(lambda y, z: (np.sin(y) + z * y / 4, None), x[0], x)[0]


@pytest.mark.parametrize("length", [9, 700], ids=["tape in registers", "tape in a workspace"])
def test_the_gradient_of_a_scan_is_one_launch(np, length):
    x, direction = numpy.random.default_rng(0).normal(size=(2, 35, length))
    gradient = np.gufunc("(t)->(t)")(np.grad(lambda x: recurrence(np, x)))
    # A step along the imaginary axis gives the slope with no cancellation.
    wanted = recurrence(Plain(), (x + 1e-30j * direction).T).imag / 1e-30
    got = (on_host(gradient(np.asarray(x))) * direction).sum(1)
    numpy.testing.assert_allclose(got, wanted, 1e-10, 1e-13)
    assert launches(gradient, np.asarray(x)) == 1


@pytest.mark.parametrize("n", [3, 20], ids=["in a thread", "in teams"])
def test_second_derivatives_go_through_factorisations(np, n):
    a, direction = numpy.random.default_rng(0).normal(size=(2, 35, n, n))
    a += n * numpy.eye(n)
    slope = np.grad(lambda a: np.linalg.slogdet(a)[1])
    both = np.gufunc("(n,n),(n,n)->(n,n),(n,n)")(lambda a, d: np.jvp(slope, (a,), (d,)))
    inverse = numpy.linalg.inv(a)
    wanted = inverse.mT, -(inverse @ direction @ inverse).mT
    assert_same(both(np.asarray(a), np.asarray(direction)), wanted, ulps=1000)


def test_a_stack_of_fits_recovers_its_parameters(np):
    t, true = numpy.linspace(0, 2, 8), numpy.random.default_rng(0).uniform(0.5, 2, (35, 2))
    observed = np.asarray(true[:, :1] * numpy.exp(-true[:, 1:] * t))
    found, _ = np.optimize.curve_fit(
        lambda t, a, k: a * np.exp(-k * t), np.asarray(t), observed, (1, 1)
    )
    numpy.testing.assert_allclose(on_host(found), true, 1e-7)


@pytest.mark.parametrize("length", [64, 65], ids=["held", "where it lies"])
def test_a_body_may_overwrite_its_input(np, length):
    x = numpy.arange(3.0 * length).reshape(3, length)
    ours = np.asarray(x)
    np.gufunc("(n)->(n)")(lambda x: x[::-1] + 1)(ours, out=ours)
    assert_same(ours, x[:, ::-1] + 1)
