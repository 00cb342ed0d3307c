"""Each rule against central differences, forward against reverse, and to the second order."""

import functools
import os
import zlib

import numpy
import pytest
from derivative_cases import CASES, assert_near, check_both_modes, draw
from support import on_host

import corewise.native

SEEDS = range(int(os.environ.get("EXAMPLES", 1)))
each_case = pytest.mark.parametrize(
    ("case", "kind"),
    [pytest.param(x, kind, id=f"{x.name} {x.shape} {kind}") for x in CASES for kind in x.kinds],
)


def points(case, kind):
    for seed in SEEDS:
        rng = numpy.random.default_rng([seed, zlib.crc32(case.name.encode())])
        yield draw(rng, case.shape, kind), rng


def weighted_sum(np, case, x, rng):
    """A real scalar function, which is not linear even if the case is."""
    y = on_host(case.function(np, np.asarray(x)))
    weights = np.asarray(draw(rng, y.shape, y.dtype.kind) / max(abs(y).max(), 1))
    return lambda x: np.sum(np.sin((case.function(np, x) * weights).real))


@each_case
def test_first_derivatives(xp, case, kind):
    for x, rng in points(case, kind):
        check_both_modes(xp, functools.partial(case.function, xp), x, rng)


@each_case
def test_second_derivatives(case, kind):
    np = corewise.native
    for x, rng in points(case, kind):
        f = weighted_sum(np, case, x, rng)
        check_both_modes(np, np.grad(f), x, rng)


@pytest.mark.parametrize("case", CASES, ids=lambda x: f"{x.name} {x.shape}")
def test_jacobians_of_a_stack_in_one_kernel(xp, case):
    """Items take different branches and numbers of rounds, and all directions go at once."""
    rng = numpy.random.default_rng(0)
    stack = draw(rng, (9, *case.shape), "f")

    def f(x):
        y = xp.ravel(case.function(xp, x))
        return (y.real + y.imag)[:: max(len(y) // 6, 1)]

    forward, reverse = map(on_host, xp.vmap(lambda x: (xp.jacfwd(f)(x), xp.jacrev(f)(x)))(stack))
    assert_near(reverse, forward, 1e-10)
    for i in (0, 5, 8):
        t = draw(rng, case.shape, "f")
        _, change = xp.jvp(f, (xp.asarray(stack[i]),), (xp.asarray(t),))
        assert_near(change, numpy.tensordot(forward[i], t, t.ndim), 1e-10)
