"""The case table at every size and on hard matrices, and what it does not cover."""

import itertools
import os

import numpy
import pytest
from cases import CASES, COMPOSED, adjoint, operands_for, product, sample, worst_error
from support import scattered

DTYPES = ["float32", "float64", "complex64", "complex128"]
MOST = 12  # In n·eps. LAPACK's tests allow 20 to 50.

each_dtype = pytest.mark.parametrize("dtype", DTYPES)


def each_case(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


def each_case_and_dtype(cases):
    """A body compiles a kernel for each, so it gets two dtypes unless SLOW is set."""
    chosen = [
        pytest.param(case, dtype, id=f"{case.name}-{dtype}")
        for case, dtype in itertools.product(cases, DTYPES)
        if case.name not in COMPOSED or dtype in DTYPES[1:3] or "SLOW" in os.environ
    ]
    return pytest.mark.parametrize(("case", "dtype"), chosen)


def named(*names):
    return [case for case in CASES if case.name.split(",")[0] in names and case.operands != "hp"]


@each_case_and_dtype(CASES)
def test_every_size_and_layout(xp, case, dtype):
    rng = numpy.random.default_rng(1)
    shapes = [(n, n) for n in (1, 2, 3, 4, 5, 8, 9, 13, 16, 17, 25, 33, 49, 65, 100, 161)]
    if case.square and case.name in COMPOSED:  # Each order compiles a kernel of its own.
        shapes = [(n, n) for n in (1, 2, 3, 9, 17, 100)]
    if not case.square:
        oblong = [(2, 1), (4, 3), (32, 9), (70, 2), (40, 30), (150, 20), (400, 130)]
        shapes += oblong + [shape[::-1] for shape in oblong]
    for shape in shapes:
        for count in (1, 35 if max(shape) <= 33 else 2):
            operands = operands_for(case, sample(rng, (count, *shape), dtype), rng)
            assert worst_error(xp, case, [scattered(rng, x) for x in operands]) < MOST, (
                count,
                shape,
            )


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
@each_case(
    [case for case in CASES if case.name not in ("eig", "schur", *COMPOSED) or case.name == "polar"]
)
def test_sizes_that_cross_every_block(xp, case, dtype):
    rng = numpy.random.default_rng(2)
    n = 790 if dtype == "float64" else 390
    assert worst_error(xp, case, operands_for(case, sample(rng, (1, n, n), dtype), rng)) < MOST


def hard_matrices(rng, count, m, n, dtype):
    k, eps = min(m, n), numpy.finfo(dtype).eps
    a = sample(rng, (count, m, n), dtype)
    u, _, vh = numpy.linalg.svd(a, full_matrices=False)
    steps = numpy.arange(k)
    spectra = {
        "ill-conditioned": eps ** (steps / max(k - 1, 1)),
        "beyond the precision": eps ** (4 * steps / k),
        "one large": numpy.where(steps == 0, 1, eps),
        "half the rank": steps < k // 2,
        "clustered": 1 + steps * eps,
        "two clusters": 1 + steps % 2 + steps * eps**0.75,
    }
    for name, values in spectra.items():
        yield name, (u * values) @ vh
        if m == n:
            yield f"{name}, Hermitian", (u * values) @ adjoint(u)
    rows, columns = numpy.indices((m, n))
    grading = eps ** (2 * rows / m)
    yield "zero", 0 * a
    yield "ones", 1 + 0 * a
    yield "identity", (rows == columns) + 0 * a
    yield "Jordan block", (rows + 1 == columns) + 2.0 * (rows == columns) + 0 * a
    yield "nilpotent, lower", (rows == columns + 1) + 0 * a
    yield "cyclic shift", ((rows + 1) % n == columns) + 0 * a
    yield "Wilkinson", (abs(rows - columns) == 1) + (rows == columns) * abs(rows - k // 2) + 0 * a
    yield "bidiagonal with zeros", a * ((rows + 1 == columns) | (rows == columns) & (a.real > 0))
    yield "graded bidiagonal", a * grading * ((rows + 1 == columns) | (rows == columns))
    yield "graded down", a * grading
    yield "graded up", a * grading[::-1]
    yield "sparse whole numbers", numpy.round(a.real * 0.6) + 0 * a
    if m == n:
        yield "defective", u @ (numpy.eye(n, k=1) + numpy.eye(n)) @ adjoint(u)


@each_case_and_dtype([case for case in CASES if not case.regular and "matmul" not in case.name])
def test_hard_matrices(xp, case, dtype):
    rng = numpy.random.default_rng(3)
    shapes = [
        (40, 2, 2),
        (40, 3, 3),
        (40, 7, 7),
        (20, 24, 24),
        (1, 12, 12),
        (1, 70, 70),
        (1, 131, 131),
    ]
    if case.square and case.name in COMPOSED:
        shapes = [(40, 3, 3), (1, 12, 12), (1, 70, 70)]
    for shape in shapes + ([] if case.square else [(40, 9, 4), (1, 20, 75)]):
        for name, a in hard_matrices(rng, *shape, dtype):
            if case.name == "eig" and "graded" in name:
                continue  # Balancing trades this residual for accuracy in the small eigenvalues.
            operands = operands_for(case, a.astype(dtype), rng)
            assert worst_error(xp, case, operands) < MOST, (name, shape)


@each_dtype
@each_case(named("svd", "eigh", "eig", "schur"))
def test_values_that_differ_by_rounding_converge(xp, case, dtype):
    rng = numpy.random.default_rng(15)
    for n in (2, 3, 6):
        a = sample(rng, (4000, n, n), dtype)
        whole = numpy.round(0.7 * a)
        nearly_scalar = numpy.eye(n, dtype=dtype) + a * (4 * numpy.finfo(dtype).eps)
        for hard in (whole - whole.mT, nearly_scalar):
            assert worst_error(xp, case, operands_for(case, hard, rng)) < MOST


@each_dtype
@each_case(named("svd", "eigh", "eig", "schur"))
def test_bidiagonals_whose_entries_span_the_range(xp, case, dtype):
    rng = numpy.random.default_rng(16)
    for shape in [(3000, 8, 8), (100, 40, 40)]:
        for powers in (60, numpy.finfo(dtype).maxexp - 2):
            a = numpy.triu(numpy.tril(sample(rng, shape, dtype), 1))
            a *= 2.0 ** -rng.integers(0, powers, shape)
            assert worst_error(xp, case, operands_for(case, a, rng)) < MOST


@each_dtype
@each_case(named("solve", "qr", "eigh", "eigvalsh", "eig", "schur", "svd", "svdvals"))
def test_extreme_scales(xp, case, dtype):
    rng = numpy.random.default_rng(4)
    large = 2.0 ** (numpy.finfo(dtype).maxexp - 30)
    for shape, scale in itertools.product(
        [(40, 3, 3), (1, 5, 5), (1, 70, 70), (1, 200, 200)], [large, 1 / large]
    ):
        operands = [x * scale for x in operands_for(case, sample(rng, shape, dtype), rng)]
        assert worst_error(xp, case, operands, unit=scale) < MOST, (shape, scale)


@pytest.mark.parametrize("shape", [(40, 6, 3), (1, 90, 40)])
def test_qr_minds_each_column_whatever_its_scale(xp, shape):
    a = sample(numpy.random.default_rng(5), shape, float)
    scales = 2.0 ** numpy.linspace(-1000, 1000, shape[-1]).round()
    numpy.testing.assert_allclose(
        xp.linalg.qr(a * scales).R / scales, xp.linalg.qr(a).R, atol=1e-13
    )


@pytest.mark.parametrize("shape", [(40, 5, 3), (40, 3, 5), (1, 50, 30), (1, 30, 50)])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_qr_has_the_signs_and_reflectors_of_lapack(xp, shape, dtype):
    a = sample(numpy.random.default_rng(6), shape, dtype)
    for mode in ("reduced", "complete", "raw"):
        for got, wanted in zip(xp.linalg.qr(a, mode), numpy.linalg.qr(a, mode), strict=True):
            numpy.testing.assert_allclose(numpy.asarray(got), wanted, atol=1e-12, strict=True)
    numpy.testing.assert_allclose(xp.linalg.qr(a, "r"), numpy.linalg.qr(a, "r"), atol=1e-12)


@pytest.mark.parametrize(("count", "n"), [(40, 5), (1, 7), (1, 70)])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_every_form_of_substitution(xp, count, n, dtype):
    rng = numpy.random.default_rng(7)
    a = sample(rng, (count, n, n), dtype) / n + numpy.eye(n)
    turns = {0: lambda x: x, "T": lambda x: x.mT, 2: adjoint}
    below = numpy.tri(n, dtype=bool)
    for sides, order, (trans, turn) in itertools.product((1, 6), "CF", turns.items()):
        b = sample(rng, (count, n, sides), dtype)

        def assert_solves(matrix, x, b=b):
            assert product(matrix, numpy.asarray(x), b) < 4 * 2e-16

        def stored(x, order=order):
            return x.mT.copy().mT if order == "F" else x

        lu, piv = xp.linalg.lu_factor(a[:, ::-1])
        assert_solves(turn(a[:, ::-1]), xp.linalg.lu_solve((stored(lu), piv), b, trans))
        for lower, unit in itertools.product([False, True], repeat=2):
            read = (below if lower else below.T) & ~(numpy.eye(n, dtype=bool) & unit)
            given = stored(numpy.where(read, a, numpy.nan))
            meant = numpy.where(read, a, numpy.eye(n))
            assert_solves(turn(meant), xp.linalg.solve_triangular(given, b, trans, lower, unit))
            if not unit:
                whole = meant @ adjoint(meant) if lower else adjoint(meant) @ meant
                assert_solves(whole, xp.linalg.cho_solve((given, lower), b))


@pytest.mark.parametrize("shape", [(40, 8, 5), (40, 5, 8), (2, 90, 70), (2, 70, 90)])
@pytest.mark.parametrize("rcond", [None, -1, 0, 0.05, 1])
def test_lstsq_is_a_loop_of_numpys(xp, shape, rcond):
    rng = numpy.random.default_rng(8)
    a = sample(rng, shape, complex)
    if rcond is None:
        a[::2, :, 1:4] = a[::2, :, :1]
    b = sample(rng, (*shape[:2], 2), complex)
    x, _, rank, s = xp.linalg.lstsq(a, b, rcond)
    if rcond == 1:  # LAPACK takes this for its default.
        assert not x.any() and not rank.any()
        return
    for i in range(len(a)):
        wanted = numpy.linalg.lstsq(a[i], b[i], rcond)
        numpy.testing.assert_allclose(x[i], wanted[0], atol=1e-10)
        numpy.testing.assert_allclose(s[i], wanted[3], atol=1e-12)
        assert rank[i] == wanted[2]


@pytest.mark.parametrize("shape", [(40, 6, 4), (2, 80, 70)])
def test_lstsq_scales_and_keeps_sides_apart(xp, shape):
    rng = numpy.random.default_rng(9)
    a, b = sample(rng, shape, float), sample(rng, (*shape[:2], 3), float)
    x = numpy.asarray(xp.linalg.lstsq(a, b).x)
    for scale in (1e290, 1e-290):
        numpy.testing.assert_allclose(xp.linalg.lstsq(a * scale, b * scale).x, x, atol=1e-11)
    b[:, 0, 1] = x[:, :, 1] = numpy.nan
    numpy.testing.assert_allclose(xp.linalg.lstsq(a, b).x, x, atol=1e-11)


@pytest.mark.parametrize("n", [2, 3, 6, 40])
def test_eig_of_real_matrices_is_real_or_exactly_conjugate(xp, n):
    a = sample(numpy.random.default_rng(10), (20, n, n), float)
    w, v = map(numpy.asarray, xp.linalg.eig(a))
    for values, vectors in zip(w, v, strict=True):
        first = numpy.flatnonzero(values.imag > 0)
        assert (values[first + 1] == values[first].conj()).all()
        assert (vectors[:, first + 1] == vectors[:, first].conj()).all()
        assert not vectors[:, values.imag == 0].imag.any()
    wanted = numpy.sort(numpy.linalg.eigvals(a))
    numpy.testing.assert_allclose(
        numpy.sort(numpy.asarray(xp.linalg.eigvals(a))), wanted, atol=1e-11
    )


def test_eig_balances(xp):
    a = sample(numpy.random.default_rng(11), (6, 6), float)
    scales = 2.0 ** (30 * numpy.arange(6))
    found = numpy.asarray(xp.linalg.eigvals(a * scales / scales[:, None]))
    numpy.testing.assert_allclose(
        numpy.sort(found), numpy.sort(numpy.linalg.eigvals(a)), atol=1e-12
    )
    assert (xp.linalg.eigvals(numpy.eye(9, k=-1) + 3 * numpy.eye(9)) == 3).all()


@pytest.mark.parametrize(("count", "n"), [(40, 3), (4, 70)])
@pytest.mark.parametrize("bad", [numpy.nan, numpy.inf])
def test_failures_have_indices_and_spoil_no_others(xp, count, n, bad):
    la = xp.linalg
    good = sample(numpy.random.default_rng(12), (count, n, n), float)
    spoiled, singular = good.copy(), good.copy()
    spoiled[1::2, -1, 0] = bad
    singular[1::2, -1] = 0
    b = numpy.ones(n)
    for a, call in [
        (spoiled, lambda a, **k: la.svd(a, **k).U),
        (spoiled, la.svdvals),
        (spoiled, lambda a, **k: la.eig(a, **k).eigenvectors),
        (spoiled, la.eigvals),
        (spoiled, lambda a, **k: la.lstsq(a, b, **k).x),
        (singular, lambda a, **k: la.solve_triangular(a, b, **k)),
        (singular, lambda a, **k: la.cho_solve((a, True), b, **k)),
        (singular, lambda a, **k: la.lu_solve(la.lu_factor(a), b, **k)),
    ]:
        with pytest.raises(la.LinAlgError, match=r"the first at \(1,\)") as raised:
            call(a)
        assert raised.value.indices == [(i,) for i in range(1, count, 2)]
        result = call(a, errors="nan")
        assert xp.isnan(result[1::2]).all()
        assert result[::2].tobytes() == call(good)[::2].tobytes()
    assert xp.isnan(la.qr(spoiled).Q[1::2]).any((1, 2)).all()
    for pivot in (-1, n, 2**40):
        with pytest.raises(la.LinAlgError, match="pivot is out of range"):
            la.lu_solve((good, numpy.full(n, pivot)), b)


def test_new_routines_take_the_keywords_of_gufuncs(xp):
    la = xp.linalg
    a = xp.asarray(sample(numpy.random.default_rng(13), (50, 5, 3), float))
    last, matrix = xp.moveaxis(a, 0, -1), (0, 1)
    u, s, vh = la.svd(a, full_matrices=False)
    turned = la.svd(last, full_matrices=False, axes=[matrix, matrix, 0, matrix])
    assert xp.array_equal(turned.S.T, s) and xp.array_equal(xp.moveaxis(turned.U, -1, 0), u)
    out = xp.zeros((50, 3), "float32")
    assert la.svdvals(a, out=out) is out and xp.allclose(out, s)
    assert la.svdvals(a, dtype="float32").dtype == "float32"
    q = a.copy()
    assert la.qr(q, out=(q, None)).Q is q and xp.array_equal(q, la.qr(a).Q)
    chosen = xp.arange(50) % 3 == 0
    assert xp.array_equal(la.lstsq(a, xp.ones(5), where=chosen).rank, 3 * chosen)
    assert (
        la.lstsq(a.astype("complex64"), xp.ones(5, "float32"), numpy.float64(0.1)).x.dtype
        == "complex64"
    )
    assert la.lu_solve(la.lu_factor(vh.astype("float32")), xp.ones(3, "float32")).dtype == "float32"
    with pytest.raises(ValueError, match="core dimension k must be 3"):
        la.svdvals(a, out=xp.zeros((50, 5)))


@pytest.mark.parametrize("dtype", ["float32", "complex128", "int32"])
def test_skinny_and_broadcast_products(xp, dtype):
    rng = numpy.random.default_rng(14)

    def whole(*shape):
        return scattered(
            rng,
            (3 * sample(rng, shape, dtype if dtype != "int32" else float)).round().astype(dtype),
        )

    for m, k in [(3, 3), (20, 17), (5, 70), (300, 260)] * 2:
        a, x, y = whole(m, k), whole(5000 if k < 100 else 200, k), whole(3, 40, m)
        for name, operands in [
            ("matvec", (a, x)),
            ("vecmat", (y, a)),
            ("matvec", (a, x[0])),
            ("vecmat", (y[0, 0], a)),
            ("matmul", (x, a.T)),
            ("matmul", (a, x.T)),
            ("matmul", (x[:, :20].T, x[:, :30])),
        ]:
            exact = [z.astype(numpy.result_type(z, float)) for z in operands]
            assert (getattr(xp, name)(*operands) == getattr(numpy, name)(*exact)).all(), (
                name,
                m,
                k,
            )
