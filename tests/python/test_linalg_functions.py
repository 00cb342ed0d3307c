"""The shapes, dtypes, values and errors of numpy.linalg."""

import pickle

import numpy
import pytest
from hypothesis import given, strategies as st
from support import agree, arrays, axes_of, axis_of, shapes

SIDES = (0, 1, 2, 3, 3, 5)
ORDERS = [None, "fro", "nuc", 0, 1, -1, 2, -2, 3, 0.5, numpy.inf, -numpy.inf]


def test_every_name_of_numpy_is_here(xp):
    assert set(numpy.linalg.__all__) <= set(xp.linalg.__all__)


@given(st.data(), arrays(shapes(0, 3, SIDES), "?lfdD"), st.sampled_from(ORDERS), st.booleans())
def test_norm(xp, data, x, order, keepdims):
    axis = data.draw(axes_of(x))
    if axis != () and x.ndim != 0:
        agree(xp, lambda np, x: np.linalg.norm(x, order, axis, keepdims), x, ulps=50)


@given(st.data(), arrays(shapes(1, 3, SIDES), "lfdD"), st.sampled_from(ORDERS[3:]), st.booleans())
def test_vector_norm(xp, data, x, order, keepdims):
    options = {"axis": data.draw(axes_of(x)), "ord": order, "keepdims": keepdims}
    if x.size and options["axis"] != ():
        agree(xp, lambda np, x: np.linalg.vector_norm(x, **options), x, ulps=50)


@given(arrays(shapes(2, 4, SIDES), "lfdD"), st.sampled_from(ORDERS[1:]), st.booleans())
def test_matrix_norm(xp, x, order, keepdims):
    agree(xp, lambda np, x: np.linalg.matrix_norm(x, ord=order, keepdims=keepdims), x, ulps=50)


@pytest.mark.parametrize("order", [2, 3, -2])
def test_norms_neither_overflow_nor_underflow(xp, order):
    x = numpy.array([3.0, 4.0])
    scales = numpy.array([1e300, 1, 1e-300, 0])
    wanted = numpy.linalg.norm(x, order) * scales
    got = xp.linalg.norm(x * scales[:, None], order, 1)
    numpy.testing.assert_allclose(got.tolist(), wanted, rtol=1e-15)
    assert xp.linalg.norm(xp.full(4, 300, "float16")) == 600
    assert xp.linalg.norm([numpy.inf, 1]) == numpy.inf and xp.isnan(xp.linalg.norm([numpy.nan, 1]))


@given(arrays(shapes(0, 3, SIDES), "lfdD"))
def test_shapes_of_the_decompositions(xp, a):
    def described(np, results):
        return [(x.shape, x.dtype) for x in results]

    agree(xp, lambda np, a: np.linalg.svdvals(a), a, ulps=50)
    for full in (False, True):
        agree(xp, lambda np, a, full=full: described(np, np.linalg.svd(a, full)), a)
    for mode in ("reduced", "complete", "raw"):
        agree(xp, lambda np, a, mode=mode: described(np, np.linalg.qr(a, mode)), a)
    agree(xp, lambda np, a: [x.shape for x in np.linalg.eig(a)], a)


@pytest.mark.parametrize("shape", [(3, 0), (0, 3), (2, 0, 0), (40, 0)])
def test_factors_of_empty_matrices(xp, shape):
    a = numpy.zeros(shape)
    agree(xp, lambda np, a: [*np.linalg.svd(a), *np.linalg.qr(a, "complete"), np.linalg.pinv(a)], a)


@given(st.data(), arrays(shapes(2, 2, SIDES), "ldD"))
def test_lstsq_of_one_matrix(xp, data, a):
    b = data.draw(arrays((len(a), *data.draw(shapes(0, 1, SIDES))), "d"))

    def lstsq(np, a, b):
        x, residuals, rank, s = np.linalg.lstsq(a, b, 1e-10)
        return x, residuals, int(rank), s

    agree(xp, lstsq, a, b, ulps=1e4)


@given(arrays(shapes(0, 3, SIDES[1:]), "ldD"), st.sampled_from([1e-10, 0.31]), st.booleans())
def test_pinv_and_matrix_rank(xp, a, tolerance, hermitian):
    hermitian = hermitian and a.ndim >= 2 and a.shape[-1] == a.shape[-2]
    agree(xp, lambda np, a: np.linalg.pinv(a, rtol=tolerance, hermitian=hermitian), a, ulps=1e4)
    for options in ({"tol": tolerance}, {"rtol": tolerance}, {"rtol": [[0.11], [0.51]]}):
        agree(
            xp,
            lambda np, a, o=options: np.asarray(np.linalg.matrix_rank(a, hermitian=hermitian, **o)),
            a,
        )
    agree(xp, lambda np, a: np.linalg.pinv(a, 0.1, rtol=0.1), a)


@given(arrays(shapes(1, 3, (0, 1, 3, 3, 3)), "?ldD"), st.integers(0, 9))
def test_matrix_power(xp, a, n):
    agree(xp, lambda np, a: np.linalg.matrix_power(a, n), a)
    if a.ndim >= 2 and a.shape[-1] == a.shape[-2]:
        regular = a + 20 * numpy.eye(a.shape[-1], dtype=int)
        agree(xp, lambda np, a: np.linalg.matrix_power(a, -n), regular, ulps=100)
        agree(xp, lambda np, a: np.linalg.matrix_power(a, 1.5), a)


@pytest.mark.parametrize("p", [None, "fro", 1, -1, 2, -2, numpy.inf, 3])
def test_cond(xp, p):
    a = numpy.random.default_rng(0).normal(size=(6, 3, 3))
    a[1] = 0
    for x in (a, a[0], a[:, :2], a[:, :0, :0], a[0, 0], a.astype(complex)):
        agree(xp, lambda np, x: np.linalg.cond(x, p), x, ulps=1e3)
    assert xp.linalg.cond(a, "nuc")[1] == numpy.inf


@given(st.data(), arrays(shapes(1, 3, (1, 3, 3, 3, 2)), "lfD"))
def test_cross_outer_diagonal_and_trace(xp, data, x):
    y = data.draw(arrays(x.shape[data.draw(st.integers(0, x.ndim - 1)) :], "bd"))
    axis, offset = data.draw(axis_of(x)), data.draw(st.integers(-3, 3))
    if -y.ndim <= axis < y.ndim:
        agree(xp, lambda np, x, y: np.linalg.cross(x, y, axis=axis), x, y)
    agree(xp, lambda np, x, y: np.linalg.outer(x, y), x, y)
    if x.ndim >= 2:
        agree(xp, lambda np, x: np.linalg.diagonal(x, offset=offset), x)
        agree(xp, lambda np, x: np.linalg.trace(x, offset=offset), x)


@given(st.data(), st.lists(st.sampled_from(SIDES), min_size=2, max_size=7))
def test_multi_dot(xp, data, sides):
    cores = list(zip(sides, sides[1:], strict=False))
    cores[0] = cores[0][data.draw(st.integers(0, 1)) :]
    cores[-1] = cores[-1][: data.draw(st.integers(1, 2))]
    agree(xp, lambda np, *x: np.linalg.multi_dot(x), *(data.draw(arrays(s, "ld")) for s in cores))


def test_multi_dot_takes_the_cheap_order(xp):
    column, row = xp.ones((500, 1)), xp.ones((1, 500))
    assert "(500, 500)" not in xp.explain(xp.linalg.multi_dot, [column, row, column, row, column])


def test_results_pickle_under_public_names(xp):
    stored = pickle.dumps(xp.linalg.svd(xp.eye(2)))
    assert b"corewise.linalg" in stored and pickle.loads(stored).S.tolist() == [1, 1]


def test_tensorsolve_and_tensorinv(xp):
    a = numpy.random.default_rng(0).normal(size=(6, 4, 2, 3, 4))
    b = a[:, :, 0, 0, 0]
    agree(xp, lambda np, a, b: np.linalg.tensorsolve(a, b), a, b, ulps=1e4)
    agree(xp, lambda np, a, b: np.linalg.tensorsolve(a, b, (0, 2)), a, a[0, :, 0, :, 0], ulps=1e4)
    agree(xp, lambda np, a, b: np.linalg.tensorsolve(a, b, (0, 1)), a, a[0, 0], ulps=1e4)
    for ind in (2, 1, 0, 9):
        agree(xp, lambda np, a, ind=ind: np.linalg.tensorinv(a, ind), a, ulps=1e4)
