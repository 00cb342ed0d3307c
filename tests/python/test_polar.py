"""A built-in that is written as a body behaves as any other gufunc. cases.py has its residuals."""

import pickle

import numpy
import pytest
import scipy.linalg
from cases import sample
from support import memory_limit

import corewise


def on_host(x):
    return numpy.asarray(x.to_device("native"))


def launches(call):
    before = corewise.counters()["launches"]
    call()
    return corewise.counters()["launches"] - before


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize("shape", [(3, 3), (40, 3, 3), (2, 5, 4, 2), (20, 2, 4), (2, 17, 17)])
def test_it_gives_what_scipy_does(xp, shape, dtype, side):
    a = sample(numpy.random.default_rng(0), shape, dtype)
    for got, wanted in zip(
        xp.linalg.polar(xp.asarray(a), side), scipy.linalg.polar(a, side), strict=True
    ):
        error = 500 * numpy.finfo(dtype).eps
        numpy.testing.assert_allclose(on_host(got), wanted, 0, error, strict=True)


def test_it_promotes_as_linalg_does(xp):
    u, p = xp.linalg.polar(xp.asarray([[0, -2], [2, 0]]))
    numpy.testing.assert_allclose(on_host(u), [[0.0, -1], [1, 0]], 0, 1e-15, strict=True)
    numpy.testing.assert_allclose(on_host(p), 2 * numpy.eye(2), 0, 1e-15, strict=True)
    assert xp.linalg.polar(xp.eye(2), dtype=xp.float32)[1].dtype == xp.float32
    assert xp.linalg.polar.types == ["f->ff", "d->dd", "F->FF", "D->DD"]
    with pytest.raises(TypeError, match="polar.*float16"):
        xp.linalg.polar(xp.eye(2, dtype=xp.float16))


def test_it_takes_every_keyword(xp):
    a = sample(numpy.random.default_rng(0), (3, 3, 20), float)
    out = xp.zeros((3, 3, 20)), xp.zeros((3, 3, 20))
    wanted = numpy.arange(20) % 2 == 0
    xp.linalg.polar(xp.asarray(a), out=out, axes=[(0, 1)] * 3, where=xp.asarray(wanted))
    u = scipy.linalg.polar(a.transpose(2, 0, 1))[0].transpose(1, 2, 0)
    numpy.testing.assert_allclose(on_host(out[0]), u * wanted, 0, 1e-13)


@pytest.mark.parametrize("n", [3, 30])
def test_a_matrix_fails_alone(xp, n):
    a = sample(numpy.random.default_rng(0), (20, n, n), float)
    a[7, 0, 0] = numpy.nan
    with pytest.raises(corewise.linalg.LinAlgError, match="polar") as caught:
        xp.linalg.polar(xp.asarray(a))
    assert [tuple(index) for index in caught.value.indices] == [(7,)]
    u = on_host(xp.linalg.polar(xp.asarray(a), errors="nan")[0])
    assert numpy.isnan(u).any((1, 2)).nonzero()[0].tolist() == [7]


@pytest.mark.parametrize("shape", [(0, 3, 3), (4, 0, 3), (4, 3, 0)])
def test_empty_matrices(xp, shape):
    u, p = xp.linalg.polar(xp.zeros(shape))
    assert u.shape == shape
    assert on_host(p).tolist() == numpy.zeros((shape[0], shape[2], shape[2])).tolist()


def test_bad_arguments_are_named(xp):
    with pytest.raises(ValueError, match="polar: side must be one of 'right', 'left', got 'up'"):
        xp.linalg.polar(xp.eye(2), "up")
    with pytest.raises(ValueError, match="polar"):
        xp.linalg.polar(xp.ones(3))


def test_it_is_one_kernel_alone_and_in_a_body():
    np = corewise.backend("native")
    a = sample(numpy.random.default_rng(0), (100, 3, 3), float)
    strain = np.gufunc("(n,n)->(n,n)")(lambda f: np.linalg.polar(f)[1] - np.eye(3))
    x = np.asarray(a)
    numpy.testing.assert_allclose(strain(x), scipy.linalg.polar(a)[1] - numpy.eye(3), 0, 1e-13)
    assert launches(lambda: strain(x)) == launches(lambda: np.linalg.polar(x)) == 1
    assert pickle.loads(pickle.dumps(corewise.linalg.polar)) is corewise.linalg.polar


def test_a_tall_matrix_need_not_fit_in_memory():
    disk = corewise.backend("disk")
    a = sample(numpy.random.default_rng(0), (20_000, 5), float)
    with memory_limit(a.nbytes // 8):
        u, p = map(on_host, disk.linalg.polar(disk.asarray(a)))
    numpy.testing.assert_allclose(u, scipy.linalg.polar(a)[0], 0, 1e-14)
    numpy.testing.assert_allclose(u @ p, a, 0, 1e-13)
