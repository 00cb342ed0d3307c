"""cuSOLVER, cuBLAS and cuFFT. It runs on a GPU, and test_cuda.py runs it on the doubles.

Order 120 is past the generated kernels in every dtype.
"""

import math
import re

import numpy
import pytest
from cases import (
    CASES,
    adjoint,
    check_qr,
    operands_for,
    product,
    sample,
    worst_error,
)
from support import assert_same, counting, on_host
from test_cuda_exchange import CUDA, on_the_double, recent_calls

import corewise.cuda as np

pytestmark = pytest.mark.skipif(not CUDA.available, reason=CUDA.reason)
la = np.linalg

N = 120
MOST_LAUNCHES = 20
IS_REAL = CUDA.details != "A double"
# The double's kernels compile slowly. These two have both precisions and both kinds.
DTYPES = ["float32", "complex128", *(["float64", "complex64"] if IS_REAL else [])]
FACTORISATIONS = "solve|^inv|slogdet|lu_factor|cholesky|^qr"
single_and_stack = pytest.mark.parametrize("loop", [(1,), (3,)], ids=["single", "stack"])


def eps(x):
    return numpy.finfo(x.dtype).eps


def regular(loop, dtype, n=N):
    """Far from singular, and in need of row exchanges."""
    a = sample(numpy.random.default_rng(0), (*loop, n, n), dtype)
    return (a / n + numpy.eye(n, k=1) + numpy.eye(n, k=1 - n)).astype(dtype)


def check_cases(shape, dtype, chosen):
    rng = numpy.random.default_rng(0)
    for case in CASES:
        if re.search(chosen, case.name) and (shape[-2] == shape[-1] or not case.square):
            operands = operands_for(case, sample(rng, shape, dtype), rng)
            assert worst_error(np, case, operands) < 12, case.name


@pytest.mark.parametrize("dtype", DTYPES)
@single_and_stack
def test_factorisations_are_right(loop, dtype):
    check_cases((*loop, N, N), dtype, FACTORISATIONS)
    check_cases((*loop, 3 * N, N), dtype, "^qr")
    check_cases((*loop, N, 3 * N), dtype, "^qr")


def test_a_few_large_matrices_are_right():
    check_cases((2, 256, 256), "float32", FACTORISATIONS)


@pytest.mark.parametrize(
    "shape",
    [(1, N, N), (100, N, N), (4, 256, 256), (5, 512, 512)]
    + ([(1, 2048, 2048), (2000, N, N)] if IS_REAL else []),
    ids=str,
)
def test_launches_are_few(shape):
    a = np.broadcast_to(np.asarray(2 * numpy.eye(shape[-1], dtype="float32")), shape).copy()
    b, factors = a[..., :2], la.lu_factor(a)
    calls = {
        "solve": lambda: la.solve(a, b),
        "inv": lambda: la.inv(a),
        "det": lambda: la.det(a),
        "slogdet": lambda: la.slogdet(a),
        "lu_factor": lambda: la.lu_factor(a),
        "lu_solve": lambda: la.lu_solve(factors, b),
        "solve_triangular": lambda: la.solve_triangular(a, b),
        "cholesky": lambda: la.cholesky(a),
        "cho_solve": lambda: la.cho_solve((a, True), b),
        **{mode: lambda mode=mode: la.qr(a, mode) for mode in ("reduced", "complete", "r", "raw")},
    }
    for name, call in calls.items():
        with counting() as spent:
            call()
        assert spent["launches"] <= MOST_LAUNCHES, name
        assert spent["bytes_to_device"] == 0 and spent["bytes_from_device"] <= 1, name


@pytest.mark.parametrize("n", [3, 16, 17])
def test_small_matrices_with_many_sides_take_few_launches(n):
    a, b = regular((2,), "float32", n), sample(numpy.random.default_rng(1), (2, n, 5000), "float32")
    given = np.asarray(a), np.asarray(b)
    with counting() as spent:
        x = la.solve(*given)
    assert spent["launches"] <= MOST_LAUNCHES
    assert product(a, on_host(x), b) < 12 * eps(a)


@single_and_stack
def test_every_form_of_a_solve(loop):
    a = regular(loop, "complex128")
    b = sample(numpy.random.default_rng(1), (*loop, N, 3), a.dtype)
    near_identity, sides = numpy.roll(a, 1, -2), np.asarray(b)
    given, factors = np.asarray(near_identity), la.lu_factor(np.asarray(a))
    for trans, turn in enumerate([lambda x: x, lambda x: x.mT, adjoint]):
        assert product(turn(a), on_host(la.lu_solve(factors, sides, trans=trans)), b) < 12 * eps(a)
        for lower, part in [(True, numpy.tril), (False, numpy.triu)]:
            for unit in (False, True):
                triangle = numpy.where(unit * numpy.eye(N), 1, part(near_identity))
                x = la.solve_triangular(given, sides, trans=trans, lower=lower, unit_diagonal=unit)
                assert product(turn(triangle), on_host(x), b) < 12 * eps(a)
    positive = a @ adjoint(a)
    u = la.cholesky(np.asarray(numpy.triu(positive)), upper=True)
    assert product(adjoint(on_host(u)), on_host(u), positive) < 12 * eps(a)
    assert product(positive, on_host(la.cho_solve((u, False), sides)), b) < 12 * eps(a)


@pytest.mark.parametrize(
    ("left", "right"), [((), (2, 3)), ((2, 1), (3,)), ((2, 3), ()), ((2, 1), (1, 1))], ids=str
)
def test_operands_broadcast(left, right):
    a = regular(left, "float32")
    b = sample(numpy.random.default_rng(1), (*right, N, 2), a.dtype)
    triangle = numpy.triu(numpy.roll(a, 1, -2))
    for matrix, x in [
        (a, la.solve(np.asarray(a), np.asarray(b))),
        (a, la.lu_solve(la.lu_factor(np.asarray(a)), np.asarray(b))),
        (triangle, la.solve_triangular(np.asarray(triangle), np.asarray(b))),
    ]:
        assert product(matrix, on_host(x), b) < 12 * eps(a)
    assert la.solve(np.asarray(a), np.asarray(b[..., :0])).shape == (*x.shape[:-1], 0)


@pytest.mark.parametrize("dtype", DTYPES)
@single_and_stack
def test_determinants_keep_their_range(loop, dtype):
    a = regular(loop, dtype)
    wanted = numpy.linalg.det(a.astype("complex128"))
    a[..., : N // 2] *= 2.0**60
    a[..., N // 2 :] /= 2.0**60
    numpy.testing.assert_allclose(on_host(la.det(np.asarray(a))), wanted, 10 * N * eps(a))
    a[..., 5] = 0
    signs, logarithms = map(on_host, la.slogdet(np.asarray(a)))
    assert not on_host(la.det(np.asarray(a))).any() and not signs.any()
    assert (logarithms == -math.inf).all()


@pytest.mark.parametrize("dtype", DTYPES)
@single_and_stack
def test_qr_of_hard_matrices(loop, dtype):
    a = regular(loop, dtype)
    huge = float(numpy.finfo(dtype).max) ** 0.75
    for name, hard, unit in [
        ("huge", a, huge),
        ("tiny", a, 1 / huge),
        ("zeros", 0 * a, 1),
        ("triangular", numpy.triu(a), 1),
        ("repeated columns", a[..., [0, 1, 2] * (N // 3)], 1),
    ]:
        q, r = (on_host(x).astype("complex128") for x in la.qr(np.asarray(hard * unit)))
        assert numpy.max(check_qr(q, r / unit, hard.astype(q.dtype))) < 12 * eps(a), name
    for got, wanted in zip(la.qr(np.asarray(a), "raw"), numpy.linalg.qr(a, "raw"), strict=True):
        # A reflector's sign follows that of an entry, which is near 0 here.
        numpy.testing.assert_allclose(abs(on_host(got)), abs(wanted), atol=10 * N * eps(a))


@pytest.mark.parametrize("n", [N, 256], ids=["batched", "singly"])
def test_each_matrix_fails_alone(n):
    identity = numpy.eye(n, dtype="float32")
    a = np.asarray([identity, numpy.ones_like(identity), 4 * identity])
    triangle = a.copy()
    triangle[1, 7, 7] = 0
    lu, pivots = la.lu_factor(a[::2][np.asarray([0, 0, 1])])
    pivots[1, 3] = n
    for routine, operands in [
        (la.inv, [a]),
        (la.cholesky, [a]),
        (la.solve_triangular, [triangle, a]),
        (la.lu_solve, [(lu, pivots), a]),
    ]:
        with pytest.raises(la.LinAlgError) as raised:
            routine(*operands)
        assert raised.value.indices == [(1,)], routine
    assert_same(la.inv(a, errors="nan")[:, 1, 1], numpy.array([1, math.nan, 0.25], "float32"))
    a[1] = math.nan
    assert np.isnan(la.inv(a)[1]).any()
    with pytest.raises(la.LinAlgError):
        la.cholesky(a)


@pytest.mark.parametrize("dtype", DTYPES)
def test_eigenproblems_stay_on_the_device(dtype):
    a = np.asarray(given := regular((), dtype, 128))
    with counting() as moved:
        values = la.eigvals(a)
    assert moved["bytes_from_device"] <= 1
    distances = abs(numpy.subtract.outer(on_host(values), numpy.linalg.eigvals(given)))
    assert distances.min(0).max() < 1000 * eps(given)
    check_cases((128, 128), dtype, "^eig$")
    check_cases((3, N, N), dtype, "^eigh$")
    a[3, 4] = math.inf
    with pytest.raises(la.LinAlgError):
        la.eig(a)


@on_the_double
@pytest.mark.parametrize(
    ("shape", "wanted"),
    [
        ((1, N, N), "getrf 1,getrs 1,potrf 1,trsm 1,geqrf 1,orgqr 1"),
        (
            (5, 256, 256),
            "getrfBatched 5,getrsBatched 5,potrfBatched 5,trsmBatched 5,"
            "geqrfBatched 5,strided 5,trsmBatched 5,strided 5",
        ),
    ],
    ids=["single", "stack"],
)
def test_which_routines_are_called(shape, wanted):
    a = np.broadcast_to(np.asarray(numpy.eye(shape[-1], dtype="float32")), shape).copy()
    recent_calls()
    la.inv(a), la.cholesky(a), la.solve_triangular(a, a), la.qr(a)
    assert recent_calls() == wanted.split(",")


@on_the_double
def test_plans_of_transforms_are_kept_for_a_while():
    x = np.asarray(numpy.ones((3, 200), "complex64"))
    recent_calls()
    np.fft.fft(x), np.fft.fft(x)
    assert recent_calls() == ["plan 200", "fft 3", "fft 3"]
    for n in range(100, 120):
        np.fft.fft(x[0, :n])
    np.fft.fft(x)
    assert recent_calls()[-2:] == ["plan 200", "fft 3"]
