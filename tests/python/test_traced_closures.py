"""A gufunc that is made inside a traced function may close over that one's arrays and numbers."""

import numpy
import pytest

import corewise


@pytest.fixture(params=["gufunc", "fuse"])
def traced(request, xp):
    return xp.gufunc("(n)->(m)") if request.param == "gufunc" else xp.fuse


def each(np, body):
    """The body on each element. Under NumPy that is what the body does to a whole array."""
    return body if np is numpy else np.gufunc("()->()")(body)


def weighted(np, x):
    total = x.sum()
    return each(np, lambda z: z / total + x[1] * x[-1])(x)


def only_through_the_closure(np, x):
    return each(np, lambda z: z * x[0])(np.arange(4.0))


def more_views_than_operands(np, x):
    p = np.tile(x[:3], 14)
    return each(np, lambda z: sum(p[i] * z**i for i in range(40)))(np.tanh(x[:3]))


def two_levels(np, x):
    def outer(y):
        return each(np, lambda z: z * y + x[2])(y + 1)

    return each(np, outer)(x)


def changed_between_calls(np, x):
    w = x * 2
    scaled = each(np, lambda z: z * w[0])
    before = scaled(x)
    w[0] = x[1]
    return before + scaled(x)


def complex_parts(np, x):
    c = x * (1 + 2j)
    return each(np, lambda z: z * c.imag[1] + abs(c[0]))(x)


BODIES = [
    weighted,
    only_through_the_closure,
    more_views_than_operands,
    two_levels,
    changed_between_calls,
    complex_parts,
]


@pytest.mark.parametrize("n", [3, 600], ids=["lanes", "whole stack"])
@pytest.mark.parametrize("body", BODIES)
def test_it_means_what_it_does_under_numpy(xp, traced, body, n):
    function = traced(lambda x: body(xp, x))
    for x in numpy.random.default_rng(0).uniform(1, 2, (2, 2 * n)):
        got = function(xp.asarray(x)[::-2]).to_device("native")
        numpy.testing.assert_allclose(got, body(numpy, x[::-2]), 1e-12, strict=True)


def test_each_item_has_its_own_values_in_one_kernel():
    np = corewise.backend("native")
    x = numpy.random.default_rng(0).uniform(1, 2, (50, 4))
    function, stack = np.gufunc("(n)->(n)")(lambda x: weighted(np, x)), np.asarray(x)
    numpy.testing.assert_allclose(function(stack), [weighted(numpy, row) for row in x], 1e-14)
    before = corewise.counters()["launches"]
    function(stack)
    assert corewise.counters()["launches"] == before + 1


def test_a_loop_index_stays_a_python_integer(xp, traced):
    def adding(factor):
        def step(i, state):
            return each(xp, lambda z: z + i * factor)(state)

        return traced(lambda x: xp.fori_loop(0, 4, step, x))

    result = adding(3)(xp.ones(2, xp.int8))
    assert (result.dtype, result.tolist()) == (xp.int8, [19, 19])
    with pytest.raises(OverflowError, match="int8"):
        adding(100)(xp.ones(2, xp.int8))


def test_a_number_traces_again_only_if_its_range_matters(xp):
    traces = []

    @xp.gufunc("(n),()->(n)")
    def shifted(x, by):
        traces.append(by)
        return each(xp, lambda z: z + by)(x)

    assert [shifted(xp.ones(1), by).item() for by in (0.5, 1.5)] == [1.5, 2.5]
    assert len(traces) == 1
    assert shifted(xp.ones(1, xp.int8), 100).item() == 101
    with pytest.raises(OverflowError, match="int8"):
        shifted(xp.ones(1, xp.int8), 300)


def test_what_it_closes_over_is_read_only(xp, traced):
    def body(x):
        y = x + 1

        def inner(z):
            y[0] = z
            return z

        return each(xp, inner)(x)

    with pytest.raises(ValueError, match="changes an array that it did not make"):
        traced(body)(xp.ones(3))


def test_too_many_arrays_are_refused(xp, traced):
    def body(x):
        terms = [x[0] + i for i in range(31)]
        return each(xp, lambda z: sum(terms, z))(x)

    with pytest.raises(ValueError, match="at most 32 operands, counting .* got 33"):
        traced(body)(xp.ones(3))
