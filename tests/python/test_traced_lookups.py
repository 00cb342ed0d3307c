"""Index lists, searches and interpolation in a traced body: one launch, and NumPy's values."""

import numpy
import pytest
from support import assert_same, counting, twin
from test_traced_bodies import traced

KNOTS = numpy.linspace(-2, 2, 9)


def assigned(np, x, i, j):
    y = x.copy()
    y[[0, 2]] = 2 * x[[3, 1]]
    y[[i, j]] = y[[j, i]]
    return y


def assembled(np, x, i, j):
    matrix = np.zeros((5, 5))
    matrix[np.ix_([0, 2], [1, 4])] += np.outer(x[:2], x[2:4])
    np.add.at(matrix, ([0, 0, 3], [1, 1, -1]), x[:3])
    return matrix


CONSTANT = {
    "list": lambda np, x, i, j: x[[0, 2, -1]],
    "mask": lambda np, x, i, j: x[[True, False, True, False, False]],
    "assembled": assembled,
    "searchsorted": lambda np, x, i, j: np.searchsorted(KNOTS, x),
    "searchsorted in an item": lambda np, x, i, j: np.searchsorted(
        np.sort(x), x[[1, 3]], side="right"
    ),
    "interp": lambda np, x, i, j: np.interp(x, KNOTS, KNOTS**2, left=x[0]),
    "interp of an item": lambda np, x, i, j: np.interp(0.3, np.sort(x), 1j * x),
    "isclose": lambda np, x, i, j: np.isclose(x, x[0], atol=0.5),
    "traced tolerances": lambda np, x, i, j: np.isclose(1.0, x, abs(x[1]), abs(x) / 2),
}
TRACED = {
    "traced list": lambda np, x, i, j: x[[i, 0, j]],
    "mixed lists": lambda np, x, i, j: np.outer(x, x)[[0, 1, 3], [j, 2, i]],
    "assigned": assigned,
}


def operands(count=40):
    rng = numpy.random.default_rng(0)
    return rng.normal(size=(count, 5)), *rng.integers(-5, 5, (2, count))


def check_one_launch(xp, body):
    gufunc, wanted = traced(xp, body, operands())
    given = twin(operands(), xp.asarray)
    assert_same([gufunc(*given)], wanted, ulps=8)
    with counting() as gained:
        gufunc(*given)
    assert gained["launches"] == 1


@pytest.mark.parametrize("name", CONSTANT | TRACED)
def test_a_lookup_is_one_launch(xp, name):
    check_one_launch(xp, (CONSTANT | TRACED)[name])


@pytest.mark.parametrize("name", CONSTANT)
def test_a_device_watches_for_no_failure_that_cannot_happen(np, name):
    check_one_launch(np, CONSTANT[name])


def test_a_constant_index_is_checked_when_the_body_is_traced(xp):
    with pytest.raises(IndexError, match="7 is out of bounds for axis 0 of size 5"):
        xp.gufunc("(n)->(m)")(lambda x: x[[0, 7]])(xp.ones((3, 5)))
    with pytest.raises(IndexError):
        xp.gufunc("(n),()->(m)")(lambda x, i: x[[0, i]])(xp.ones((3, 5)), xp.asarray([0, 5, 1]))
