"""Matrix functions where they are hard: against mpmath, at failures and at repeated eigenvalues."""

import math
import time

import mpmath
import numpy
import pytest
import scipy.linalg
from cases import adjoint, sample, size
from derivative_cases import assert_near
from support import UNDER_ASAN, assert_same, heat, launches, on_host

import corewise.native

TURN = numpy.linalg.qr(sample(numpy.random.default_rng(0), (3, 3), float))[0]
JORDAN = numpy.eye(3) + numpy.eye(3, k=1)


def rotation(angle):
    return numpy.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def exactly(name, a):
    with mpmath.workdps(60):
        return numpy.array(getattr(mpmath, name)(mpmath.matrix(a.tolist())).tolist(), complex)


def relative_error(got, wanted):
    return size(on_host(got) - wanted) / size(wanted)


# With the error allowed, which follows the condition of the problem.
EXPONENTIALS = {
    "zero": (numpy.zeros((3, 3)), 0),
    "tiny": (TURN * 1e-200, 1e-16),
    "nilpotent": (numpy.eye(4, k=1) * 600, 1e-15),
    "defective": (TURN @ JORDAN @ TURN.T, 1e-15),
    "large and tame": ([[1, 1e17], [0, -1]], 1e-15),
    "Moler and Van Loan": ([[-49, 24], [-64, 31]], 1e-13),
    "rates at a long time": (numpy.array([[-3, 1, 2], [1, -1, 0], [4, 4, -8]]) * 1e4, 1e-10),
    "stiff decay chain": ([[-1e7, 0, 0], [1e7, -1, 0], [0, 1, -1e-3]], 1e-14),
    "many turns": ([[0, 1000], [-1000, 0]], 1e-12),
    "near overflow": (numpy.diag([709, -700]) + numpy.eye(2, k=1), 1e-12),
    "badly scaled": ([[0, 1e-8, 0], [-2e10 - 4e8 / 6, -3, 2e10], [200 / 3, 0, -200 / 3]], 1e-12),
    "unitary": (40j * (TURN + TURN.T), 1e-13),
}
# These have both a logarithm and a root.
REGULAR = {
    "identity": (2 * numpy.eye(3), 1e-15),
    "near the identity": (numpy.eye(3) + 1e-3 * TURN, 1e-11),
    "defective": (TURN @ JORDAN @ TURN.T, 1e-14),
    "non-normal": (numpy.diag([0.32, 0.3, 0.33]) + numpy.triu(numpy.ones((3, 3)), 1) * 3e4, 1e-14),
    "huge": ((TURN + 2 * numpy.eye(3)) * 1e200, 1e-14),
    "tiny": ((TURN + 2 * numpy.eye(3)) * 1e-200, 1e-14),
    "graded": (numpy.diag([1e-12, 1, 1e12]) + numpy.eye(3, k=1), 1e-15),
    "quarter turn": (rotation(math.pi / 2), 1e-15),
    "nearly half a turn": (rotation(math.pi - 1e-3), 1e-12),
    "complex": (TURN * 1j + JORDAN, 1e-14),
}


@pytest.mark.parametrize("name", EXPONENTIALS)
def test_hard_exponentials(xp, name):
    a, error = EXPONENTIALS[name]
    a = numpy.asarray(a) * 1.0
    for given in (a, numpy.stack([a] * 20)):
        assert (relative_error(xp.linalg.expm(given), exactly("expm", a)) <= error).all()


@pytest.mark.parametrize("name", REGULAR)
def test_hard_logarithms_and_roots(xp, name):
    a, error = REGULAR[name]
    with mpmath.workdps(120):
        # Parting equal eigenvalues a little lets the eigenvectors serve.
        nudge = mpmath.diag([1 + k * mpmath.mpf(10) ** -30 for k in range(len(a))])
        values, vectors = mpmath.eig(mpmath.matrix(a.tolist()) * nudge)
        for ours, f in [(xp.linalg.logm, mpmath.log), (xp.linalg.sqrtm, mpmath.sqrt)]:
            wanted = vectors * mpmath.diag([*map(f, values)]) * vectors**-1
            for given in (a, numpy.stack([a] * 20)):
                got = ours(given)
                assert got.dtype == a.dtype
                assert (relative_error(got, numpy.array(wanted.tolist(), complex)) <= error).all()


def test_a_real_matrix_needs_a_complex_dtype_for_a_complex_result(xp):
    a = TURN @ numpy.diag([-4.0, -4, 1]) @ TURN.T
    for function, values in [
        (xp.linalg.sqrtm, [2j, 2j, 1]),
        (xp.linalg.logm, numpy.log([-4 + 0j, -4, 1])),
    ]:
        with pytest.raises(xp.linalg.LinAlgError, match="converted to complex"):
            function(a)
        for got in (function(a + 0j), function(a, dtype=complex)):
            assert_same(got, TURN @ numpy.diag(values) @ TURN.T, ulps=20)


def test_singular_matrices_that_have_roots(xp):
    factors = sample(numpy.random.default_rng(1), (200, 4, 2), float)
    for a in [
        numpy.zeros((3, 3)),
        numpy.ones((3, 3)),
        numpy.diag([0.0, 2, 0]),
        factors @ factors.mT,
    ]:
        root = on_host(xp.linalg.sqrtm(a))
        assert_near(root @ root, a, 1e-13)


@pytest.mark.parametrize("n", [2, 3, 9, 70])
def test_a_matrix_without_an_answer_fails_alone_and_soon(xp, n):
    la, identity = xp.linalg, numpy.eye(n)
    good = identity + sample(numpy.random.default_rng(2), (18, n, n), float) / (2 * n)
    not_finite = [identity * numpy.nan, numpy.where(identity, numpy.inf, 0)]
    impossible = [*not_finite, numpy.eye(n, k=1), numpy.eye(n, k=-1), -identity]
    start = time.process_time()
    for call, bad_ones in [
        (la.expm, not_finite),
        (la.sqrtm, impossible),
        (la.logm, [*impossible, 0 * identity, numpy.ones((n, n))]),
        (lambda a, **k: la.schur(a, **k)[0], not_finite),
        (lambda a, **k: la.eigh(good, b=a, **k)[1], [-identity, 0 * identity, not_finite[0]]),
    ]:
        for bad in bad_ones:
            a = good.copy()
            a[5] = bad
            with pytest.raises(la.LinAlgError) as raised:
                call(a)
            assert raised.value.indices == [(5,)]
            result = on_host(call(a, errors="nan"))
            assert numpy.isnan(result[5]).all()
            assert_near(result[6:], on_host(call(good))[6:], 1e-13)
    # It tells a second from a loop without an end.
    assert time.process_time() - start < (600 if UNDER_ASAN else 60)


@pytest.mark.parametrize("name", ["expm", "logm", "sqrtm", "schur"])
def test_shapes_and_dtypes(xp, name):
    function = getattr(xp.linalg, name)
    first = (lambda x: x[0]) if name == "schur" else (lambda x: x)
    for shape in [(3,), (2, 3)]:
        with pytest.raises(ValueError, match=name):
            function(xp.ones(shape))
    for shape in [(0, 0), (0, 3, 3), (2, 0, 0), (1, 1)]:
        assert first(function(xp.ones(shape))).shape == shape
    for given, wanted in [("int64", "float64"), ("float32",) * 2, ("complex64",) * 2]:
        assert first(function(xp.eye(2, dtype=given))).dtype == wanted


@pytest.mark.parametrize("n", [2, 5, 30, 130])
def test_schur_has_scipys_forms(xp, n):
    a = sample(numpy.random.default_rng(3), (17, n, n), float)
    t = on_host(xp.linalg.schur(a)[0])
    item, i = numpy.nonzero(numpy.diagonal(t, -1, 1, 2))
    assert len(i) and (t[item, i, i] == t[item, i + 1, i + 1]).all()
    assert (t[item, i + 1, i] * t[item, i, i + 1] < 0).all()
    t, z = map(on_host, xp.linalg.schur(a, "complex"))
    assert not numpy.tril(t, -1).any()
    assert_near(z @ t @ adjoint(z), a, 1e-13)


@pytest.mark.parametrize("side", "LU")
def test_the_generalised_problem_is_scipys(xp, side):
    a, b = sample(numpy.random.default_rng(4), (2, 5, 5), complex)
    a, b = a - 1j * numpy.diag(a.imag.diagonal()), b - numpy.diag(b.diagonal() - 6)
    values, vectors = scipy.linalg.eigh(a, b, lower=side == "L")
    assert_same(xp.linalg.eigvalsh(a, side, b=b), values, ulps=20)
    assert_near(abs(xp.linalg.eigh(a, side, b=b).eigenvectors), abs(vectors), 1e-13)


def test_small_exponentials_join_a_kernel():
    np = corewise.native
    a = np.asarray(sample(numpy.random.default_rng(5), (40, 3, 3), float) * 5)
    step = np.gufunc("(n,n)->(n)")(lambda a: np.linalg.expm(a - a.T) @ a[0])
    heat(step, a)
    assert launches(step, a) == 1
    assert_near(np.linalg.norm(step(a), axis=1), on_host(np.linalg.norm(a[:, 0], axis=1)), 1e-14)


def derivatives_by_blocks(f, a, e):
    """The first and second along e, which are blocks of a larger matrix's function (Mathias)."""
    n = len(a)
    whole = f(numpy.kron(numpy.eye(3), a) + numpy.kron(numpy.eye(3, k=1), e)).real
    return whole[:n, n : 2 * n], 2 * whole[:n, 2 * n :]


def assert_derivatives(np, ours, theirs, a, e, errors):
    first, second = derivatives_by_blocks(theirs, a, e)
    weights = np.asarray(TURN)
    along = lambda t: np.sum(ours(np.asarray(a) + t * np.asarray(e)) * weights)  # noqa: E731
    for inner in (np.jacfwd, np.grad):
        assert_near(inner(along)(np.zeros(())), numpy.sum(first * TURN), errors[0])
        for outer in (np.jacfwd, np.grad):
            assert_near(outer(inner(along))(np.zeros(())), numpy.sum(second * TURN), errors[1])


@pytest.mark.filterwarnings("ignore:logm result may be inaccurate")
@pytest.mark.parametrize("name", ["expm", "logm", "sqrtm"])
def test_derivatives_at_repeated_eigenvalues(name):
    np = corewise.native
    e = sample(numpy.random.default_rng(6), (3, 3), float)
    for a in [numpy.eye(3), 3 * JORDAN, TURN @ numpy.diag([2.0, 2, 5]) @ TURN.T]:
        ours, theirs = getattr(np.linalg, name), getattr(scipy.linalg, name)
        assert_derivatives(np, ours, theirs, a, e, (1e-12, 1e-11))


@pytest.mark.filterwarnings("ignore:logm result may be inaccurate")
@pytest.mark.parametrize("name", ["exp", "log", "sqrt"])
def test_hermitian_derivatives_as_eigenvalues_meet(name):
    np = corewise.native
    e = sample(numpy.random.default_rng(7), (3, 3), float)
    ours = lambda a: np.linalg.hermitian_function(getattr(np, name), a)  # noqa: E731
    for gap in [0, 1e-15, 1e-12, 1e-9, 1e-7, 1e-5, 1e-4, 1e-3, 1e-2, 1]:
        for values in ([1, 1 + gap, 1 + 3 * gap], [1, 1 + gap, 2]):
            a = TURN @ numpy.diag(values) @ TURN.T
            assert_derivatives(
                np, ours, getattr(scipy.linalg, name + "m"), a, e + e.T, (1e-11, 1e-7)
            )


def test_the_tangent_of_a_material_at_rest(anywhere):
    np = anywhere

    def hencky_energy(f):
        return np.sum((np.linalg.hermitian_function(np.log, f.T @ f) / 2) ** 2)

    tangent = np.vmap(np.hessian(hencky_energy))(np.broadcast_to(np.eye(3), (20, 3, 3)))
    same = numpy.einsum("ik,jl->ijkl", numpy.eye(3), numpy.eye(3))
    assert_near(tangent, numpy.stack([same + same.swapaxes(2, 3)] * 20), 1e-14)


def test_hermitian_function_takes_any_function_of_one_number(xp):
    a = sample(numpy.random.default_rng(8), (4, 3, 3), "float32")
    a = a + a.mT
    f = xp.linalg.hermitian_function
    assert_same(f(lambda w: xp.exp(1j * w), a), scipy.linalg.expm(1j * a), ulps=20)
    assert_same(f(lambda w: xp.maximum(w, 0), a) + f(lambda w: numpy.minimum(w, 0), a), a, ulps=20)
    with pytest.raises(ValueError, match="one number for one eigenvalue"):
        f(lambda w: xp.stack([w, w]), a)
    with pytest.raises(xp.linalg.LinAlgError, match=r"^hermitian_function: eigh: "):
        f(xp.exp, a * math.nan)
    with pytest.raises(TypeError, match="a function first"):
        f(a, xp.exp)
