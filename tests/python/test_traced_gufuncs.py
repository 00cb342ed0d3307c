"""A traced gufunc as its caller meets it: keywords, sizes, failures and bad bodies."""

import gc
import math
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from support import assert_same

import corewise


@corewise.gufunc("(m,n),(n)->(m)")
def matvec(a, v):
    """A matrix times a vector."""
    return (a * v).sum(-1)


@corewise.gufunc("(n,n),(n)->(n)")
def solve_twice(a, b):
    return corewise.linalg.solve(a, corewise.linalg.solve(a, b))


@pytest.mark.parametrize("n", [3, 30], ids=["lanes", "whole stack"])
def test_keywords_mean_what_they_do_for_numpy(xp, n):
    rng = numpy.random.default_rng(0)
    a, v = rng.integers(-5, 5, (4, 1, n, n)).astype("f"), rng.integers(-5, 5, (5, n)).astype("f")
    x, y = xp.asarray(a), xp.asarray(v)
    wanted = numpy.matvec(a, v)
    for keywords in (
        {},
        {"dtype": "d"},
        {"signature": ("D", "D", None)},
        {"order": "F"},
        {"axes": [(-1, -2), -1, 0]},
        {"dtype": "i", "casting": "unsafe"},
    ):
        assert_same(matvec(x, y, **keywords), numpy.matvec(a, v, **keywords))
    out = xp.zeros((2, 4, 5, n))[..., ::-1]
    assert matvec(x, y, out=out, where=xp.arange(5) > 1) is out
    assert_same(out[1], (wanted * (numpy.arange(5) > 1)[:, None]).astype("d"))
    own = y.copy()
    assert_same(matvec(x[0], own, out=own), wanted[0])
    assert_same(matvec(x[:0], y), wanted[:0])
    assert_same(matvec(x[..., :0], y[:, :0]), wanted * 0)
    with pytest.raises(ValueError, match="matvec"):
        matvec(x, y[:, 1:])


def test_sizes_that_are_frozen_optional_or_computed(xp):
    x = xp.arange(6.0).reshape(2, 3)
    differences = xp.gufunc("(n)->(m)")(lambda x: x[1:] - x[:-1])
    assert differences(x).tolist() == [[1, 1], [1, 1]]
    assert differences(x, axes=[0, 0]).tolist() == [[3, 3, 3]]
    with pytest.raises(ValueError, match=r"wants shape \(5,\).*returned shape \(2,\)"):
        differences(x, out=xp.empty((2, 5)))
    ends = xp.gufunc("(3)->(2)")(lambda x: x[::2])
    assert ends(x).tolist() == [[0, 2], [3, 5]]
    with pytest.raises(ValueError, match="3"):
        ends(x.T)
    product = xp.gufunc("(n?,k),(k,m?)->(n?,m?)")(lambda a, b: a @ b)
    assert product(x, x[0]).tolist() == [5, 14]
    total = xp.gufunc("(n)->()")(lambda x: x.sum())
    assert total(x, axis=0, keepdims=True).tolist() == [[3, 5, 7]]
    assert total(xp.ones((2, 1_000_000))).tolist() == [1e6, 1e6]


def test_a_body_is_traced_once_for_dtypes_and_core_sizes(xp):
    seen = []

    @xp.gufunc("(n),()->(n)")
    def scaled(x, factor):
        seen.append((x.shape, str(x.dtype)))
        return x * factor

    for shape, dtype in [((2, 3), "f"), ((9, 3), "f"), ((3,), "f"), ((2, 4), "f"), ((2, 3), "d")]:
        assert scaled(xp.ones(shape, dtype), 2.5).dtype == dtype
    assert seen == [((3,), "float32"), ((4,), "float32"), ((3,), "float64")]


@pytest.mark.parametrize("n", [2, 30], ids=["lanes", "whole stack"])
def test_failed_matrices_are_named_and_spoil_no_others(xp, n):
    a = xp.stack([xp.eye(n) * 2, xp.zeros((n, n)), xp.eye(n)] * 7)
    with pytest.raises(
        xp.linalg.LinAlgError, match="solve_twice: solve at .*: 7 of 21.*singular"
    ) as raised:
        solve_twice(a, xp.ones(n))
    assert raised.value.indices == [(i,) for i in range(1, 21, 3)]
    x = solve_twice(a, xp.ones(n), errors="nan")
    assert_same(x[:3, 0], numpy.array([0.25, numpy.nan, 1]))
    assert solve_twice(a, xp.ones(n), where=a[:, 0, 0] != 0)[:3, 0].tolist() == [0.25, 0, 1]


def test_an_index_out_of_range_is_an_error(xp):
    element = xp.gufunc("(n),()->()")(lambda x, i: x[i])
    assert element(xp.arange(4.0), xp.asarray([-1, 2])).tolist() == [3, 2]
    with pytest.raises(IndexError):
        element(xp.arange(4.0), xp.asarray([0, 4]))


def test_gufuncs_call_gufuncs(xp):
    outer = xp.gufunc("(k,n,n),(n)->(n)")(lambda a, v: solve_twice(a, matvec(a[0], v)).sum(0))
    a = xp.broadcast_to(xp.eye(3) * 2, (40, 2, 3, 3))
    assert outer(a, xp.ones(3)).tolist() == [[1, 1, 1]] * 40
    assert xp.explain(outer, a, xp.ones(3)).count("runs it") == 1


def changes_its_argument(x):
    x += 1
    return x


@pytest.mark.parametrize(
    ("body", "error", "advice"),
    [
        (lambda x: x if x[0] > 0 else -x, TypeError, r"where\(condition, a, b\)"),
        (lambda x: x * math.sin(x[0]), TypeError, "Corewise's functions"),
        (lambda x: x[x > 0], TypeError, "no values"),
        (lambda x: numpy.asarray(x), TypeError, "no values"),
        (lambda x: x[1:], ValueError, r"wants shape \(3,\).*returned shape \(2,\); reshape"),
        (lambda x: (x, x), ValueError, "has 1 outputs, but the body returned 2"),
        (lambda x: None, TypeError, "returned None"),
        (changes_its_argument, ValueError, r"x = x \+ y"),
        (lambda x: corewise.fori_loop(0, 2, lambda i, s: x, x[0]), ValueError, "start from"),
        (lambda x: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_a_bad_body_is_told_what_to_write(xp, body, error, advice):
    with pytest.raises(error, match=advice):
        xp.gufunc("(n)->(n)")(body)(xp.ones((5, 3)))
    assert (xp.ones(2) + 1).tolist() == [2, 2]


def test_a_bad_definition_is_refused_at_once(xp):
    with pytest.raises(ValueError, match="signature"):
        xp.gufunc("(n)->")
    with pytest.raises(TypeError, match="has 2 inputs"):
        xp.gufunc("(),()->()")(lambda x: x)
    with pytest.raises(TypeError, match="wants a function"):
        xp.fuse(3)


def test_a_traced_array_is_of_no_use_outside(xp):
    kept = []
    xp.gufunc("()->()")(lambda x: kept.append(x) or x)(xp.ones(2))
    for use in (lambda x: x + 1, float, xp.fuse(lambda x: x), numpy.asarray):
        with pytest.raises(TypeError, match="outside the function"):
            use(kept[0])


def test_names_never_reach_the_source():
    def body(x):
        return x + 1

    body.__name__ = "*/ evil"
    gufunc = corewise.gufunc("(sly)->(sly)")(body)
    source = corewise.explain(gufunc, corewise.ones((2, 2)), source=True).partition("#")[2]
    assert "void kernel" in source and "evil" not in source and "sly" not in source


def test_it_is_an_ordinary_object(xp):
    assert (matvec.__name__, matvec.signature, matvec.nin) == ("matvec", "(m,n),(n)->(m)", 2)
    assert matvec.__doc__ == "A matrix times a vector."
    assert pickle.loads(pickle.dumps(matvec)) is matvec
    negative = pickle.loads(pickle.dumps(xp.gufunc("()->()")(corewise.negative)))
    assert negative(xp.ones(1)).tolist() == [-1]
    reference = weakref.ref(negative)
    del negative
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_a_large_matrix_that_all_items_share(xp, dtype):
    rng = numpy.random.default_rng(0)
    body = lambda a, w: (a.mT * w[..., None, :]) @ a[:, ::-1]  # noqa: E731
    gufunc = xp.gufunc("(m,n),(m)->(n,n)")(body)
    weights = rng.integers(-3, 4, (4, 3000, 7)).astype(dtype)
    # The order is one that strips do not divide, and each row of items has a matrix of its own.
    for shape in [(7, 13), (4, 1, 7, 13)]:
        shared = rng.integers(-3, 4, shape).astype(dtype)
        wanted = (shared.mT * weights[..., None, :]) @ shared[..., ::-1]
        assert_same(gufunc(xp.asarray(shared), xp.asarray(weights)), wanted)


def test_threads_may_trace_and_call_at_once(xp):
    power = xp.gufunc("(n,n)->(n,n)")(lambda a: a @ a @ a)

    def work(i):
        n = 1 + i % 5
        return bool((power(xp.ones((3000, n, n))) == n * n).all())

    assert all(ThreadPoolExecutor(8).map(work, range(80)))
