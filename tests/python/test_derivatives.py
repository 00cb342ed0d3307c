"""The transformations: their arguments, their errors, and the points where others give NaN."""

import math
import pickle
from pathlib import Path

import numpy
import pytest
from derivative_cases import assert_near
from support import assert_same, child, counting, memory_limit, on_host

import corewise
import corewise.native as np

rng = numpy.random.default_rng(0)
E2, E3 = numpy.eye(2), numpy.eye(3)


def hencky(np, c):
    w, v = np.linalg.eigh(c)
    return (v * np.log(w)) @ v.T


def guarded_vector(np, a):
    w, v = np.linalg.eigh(a)
    return np.where(w[1] - w[0] > 1e-3, v[0, 0] ** 2, a[0, 0])


def cofactors(a):
    n = len(a)
    minor = lambda i, j: numpy.linalg.det(numpy.delete(numpy.delete(a, i, 0), j, 1))  # noqa: E731
    return [[(-1) ** (i + j) * minor(i, j) for j in range(n)] for i in range(n)]


SINGULAR = numpy.array([[*range(i, i + 6)] for i in range(6)]) ** 4 % 7.0
SINGULAR[3] = SINGULAR[1]
ZERO_COLUMN = (SINGULAR + numpy.eye(6)) * (numpy.arange(6) != 2)
PADDED = numpy.vstack([numpy.ones((40, 5)), numpy.full((1, 5), math.nan)])

HARD_POINTS = {
    "repeated eigenvalues": (
        lambda np, a: np.sum(np.linalg.eigvalsh(a) ** 2),
        numpy.diag([1, 1, 2]),
        numpy.diag([2, 2, 4]),
    ),
    "repeated singular values": (lambda np, a: np.linalg.norm(a, "nuc"), E3, E3),
    "a vector apart from a pair": (
        lambda np, a: np.prod(np.linalg.eigh(a)[1][:2, 0]),
        numpy.diag([1, 2, 2]),
        [[0, 0, 0], [-1, 0, 0], [0, 0, 0]],
    ),
    "vectors on the side not taken": (guarded_vector, E2, [[1, 0], [0, 0]]),
    "the nearest rotation": (lambda np, a: np.linalg.polar(a)[0][0, 1], E2, [[0, 0.5], [-0.5, 0]]),
    "a pseudo-inverse": (lambda np, a: np.linalg.pinv(a)[0, 1], E2, [[0, -1], [0, 0]]),
    "a singular determinant": (
        lambda np, a: np.linalg.det(a),
        [[1, 2], [3, 6]],
        [[6, -3], [-2, 1]],
    ),
    "a larger one": (lambda np, a: np.linalg.det(a), SINGULAR, cofactors(SINGULAR)),
    "a zero column": (lambda np, a: np.linalg.det(a), ZERO_COLUMN, cofactors(ZERO_COLUMN)),
    "a zero matrix": (lambda np, a: np.linalg.det(a), 0 * SINGULAR, 0 * SINGULAR),
    "a squared norm": (lambda np, x: np.linalg.norm(x) ** 2, [0, 0, 0], [0, 0, 0]),
    "a norm": (lambda np, x: np.linalg.norm(x) + np.sqrt(x @ x) + abs(x[0]), [0, 0], [0, 0]),
    "hypot": (lambda np, x: np.hypot(*x) + abs(x[0] + 1j * x[1]), [0, 0], [0, 0]),
    "powers": (lambda np, x: x[0] ** x[1] + x[0] ** 0 + x[0] * np.sqrt(x[0]), [0, 2], [0, 0]),
    "where": (lambda np, x: np.sum(np.where(x > 0, np.sqrt(x), 1)), [4, 0, -1], [0.25, 0, 0]),
    "a factor in where": (
        lambda np, x: np.where(x[0] > 0, x[1] * np.log(x[0]), 0),
        [-1, 2],
        [0, 0],
    ),
    "a slice": (lambda np, x: np.sqrt(x)[0], [4, 0, -1], [0.25, 0, 0]),
    "rows of NaN": (
        lambda np, w: np.sum(np.where(np.arange(41) < 40, np.asarray(PADDED) @ w, 0)),
        numpy.ones(5),
        numpy.full(5, 40),
    ),
    "a failed solve": (
        lambda np, a: np.where(a[0, 1] > 9, np.linalg.solve(a, a[0], errors="nan")[0], a[0, 0]),
        numpy.ones((2, 2)),
        [[1, 0], [0, 0]],
    ),
    "a failing side": (
        lambda np, a: np.cond(a[0, 0] > 0, lambda: np.linalg.cholesky(a).sum(), lambda: a[1, 1]),
        -E2,
        [[0, 0], [0, 1]],
    ),
    "one triangle": (
        lambda np, a: np.linalg.eigvalsh(a)[-1],
        [[2, 1], [1, 2]],
        [[0.5, 0], [1, 0.5]],
    ),
    "repeated indices": (
        lambda np, x: x[[0, 0, 2]] @ np.asarray([1.0, 2, 4]),
        [1, 1, 1],
        [3, 0, 4],
    ),
    "a zero in products": (lambda np, x: np.sum(np.cumprod(x)) + x.prod(), [2, 0, 3], [1, 14, 0]),
    "ties": (lambda np, x: x.max() + np.maximum(x[2], 0), [1, 1, 0], [0.5, 0.5, 0.5]),
    "logaddexp": (lambda np, x: np.logaddexp(x[0], x[1] - math.inf), [1000, 1], [1, 0]),
}


@pytest.mark.parametrize("name", HARD_POINTS)
def test_gradients_where_the_plain_rules_give_nan(xp, name):
    function, x, wanted = HARD_POINTS[name]
    f, x = lambda x: function(xp, x), xp.asarray(x, float)
    assert_near(xp.grad(f)(x), wanted, 1e-12)
    assert_near(xp.jacfwd(f)(x), wanted, 1e-12)
    core = f"({','.join('ab'[: x.ndim])})"
    assert_near(xp.gufunc(f"{core}->{core}")(xp.grad(f))(xp.stack([x] * 40)), [wanted] * 40, 1e-12)


SECOND_ORDERS = [(a, b) for a in (np.jacfwd, np.jacrev) for b in (np.jacfwd, np.jacrev)]


@pytest.mark.parametrize(("outer", "inner"), SECOND_ORDERS)
def test_second_derivatives_at_hard_points(outer, inner):
    def second(f, x):
        return on_host(outer(inner(f))(np.asarray(x, float)))

    roots = lambda x: np.sum(np.where(x > 0, np.sqrt(x), 1))  # noqa: E731
    assert_near(second(roots, [4, 0, -1]), numpy.diag([-1 / 32, 0, 0]), 1e-15)
    assert_near(second(lambda x: (x[0] * x[1]) ** 2 + x[0] ** 2, [0, 1]), [[4, 0], [0, 0]], 1e-15)
    assert_near(second(np.linalg.det, 0 * E2)[0, 0], [[0, 0], [0, 1]], 1e-15)
    assert_near(second(lambda a: guarded_vector(np, a), E2), numpy.zeros((2,) * 4), 1e-15)
    corotated = lambda a: np.sum((a - np.linalg.polar(a)[0]) ** 2)  # noqa: E731
    identity = numpy.einsum("ik,jl", E3, E3)
    assert_near(second(corotated, E3), identity + identity.swapaxes(2, 3), 1e-14)
    # These have one, which the rules cannot find. A finite answer would lack terms.
    assert numpy.isnan(second(lambda a: np.sum((np.linalg.eigvalsh(a) - 1) ** 2), E2)[1, 0, 1, 0])
    assert numpy.isnan(second(np.linalg.det, SINGULAR)).any()


@pytest.mark.parametrize("mode", [np.jacfwd, np.jacrev])
@pytest.mark.parametrize("noise", [0, 1e-16])
def test_vectors_of_repeated_values_give_nan(mode, noise):
    """Even where the logarithm's zeros multiply them."""
    a = np.asarray(E2 + noise)
    assert math.isnan(mode(lambda c: hencky(np, c)[0, 1])(a)[1, 0])
    assert math.isnan(mode(lambda c: np.linalg.svd(c)[0][0, 0])(a)[1, 0])
    tall = np.asarray(rng.normal(size=(4, 2)))
    assert np.isnan(mode(lambda c: np.linalg.svd(c)[0][0, 3])(tall)).all()


def test_any_order():
    f = lambda x: np.exp(2 * x) * np.sin(x)  # noqa: E731
    for order in range(1, 6):
        f = (np.grad, np.jacfwd)[order % 2](f)
        assert_near(f(0.3), ((2 + 1j) ** order * numpy.exp((2 + 1j) * 0.3)).imag, 1e-14)


def test_an_inner_derivative_does_not_take_the_outer_ones_argument():
    assert np.grad(lambda x: x * np.grad(lambda y: x + y)(1.0))(1.0) == 1
    assert np.grad(lambda x: x * np.grad(lambda y: x * y)(x))(3.0) == 6


def test_trees_argnums_and_aux(xp):
    def f(p, n, scale, *, shift=0.0):
        total = np.sum(p["w"] ** n) * scale + p["b"][0] * p["b"][1] + shift
        return total, {"label": "fit", "twice": 2 * p["w"], "count": np.sum(p["w"] > 1)}

    p = {"w": xp.asarray([1.0, 2]), "b": (3.0, xp.asarray(4.0)), "unused": xp.ones(2, "f")}
    (value, aux), (of_p, of_scale) = xp.value_and_grad(f, (0, -1), True)(p, 3, 2.0, shift=1.0)
    assert (value, of_scale, aux["label"], aux["count"], of_p["b"]) == (31, 9, "fit", 1, (4, 3))
    assert_same((of_p["w"], aux["twice"]), (numpy.array([6.0, 24]), numpy.array([2.0, 4])))
    assert_same(of_p["unused"], numpy.zeros(2, "f"))
    assert value.device == of_p["w"].device == p["w"].device
    blocks, aux = xp.hessian(f, has_aux=True)(p, 3, 2.0)
    assert_same(blocks["w"]["w"], numpy.diag([12.0, 24]))
    assert (blocks["b"][0]["b"], aux["label"]) == ((0, 1), "fit")


@pytest.mark.parametrize("mode", [np.jacfwd, np.jacrev, np.jacobian])
def test_a_jacobian_has_the_results_axes_first(mode):
    a, b = rng.normal(size=(2, 3)), rng.normal(size=(3, 40))
    (of_a, of_b), (nothing, empty) = mode(lambda a, b: (a @ b, a[:0]), (0, 1))(a, b)
    assert_near(of_a, numpy.einsum("ik,lj->ijkl", E2, b), 1e-15)
    assert_near(of_b, numpy.einsum("ik,jl->ijkl", a, numpy.eye(40)), 1e-15)
    assert (nothing.shape, empty.shape) == ((0, 3, 2, 3), (0, 3, 3, 40))
    assert mode(np.sin)(np.empty(0)).shape == (0, 0)


def test_complex_numbers_follow_jax():
    z = 3 + 4j
    assert np.grad(lambda z: abs(z) ** 2)(z) == pytest.approx(2 * z.conjugate())
    for mode in (np.grad, np.jacfwd, np.jacrev):
        assert mode(lambda z: z**3, holomorphic=True)(z) == pytest.approx(3 * z**2)
    assert np.jacfwd(lambda x: np.exp(1j * x))(0.0) == 1j
    assert np.vjp(lambda z: z * (1 + 2j), z)[1](1j) == (1j * (1 + 2j),)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_narrow_floats_stay_narrow(dtype):
    x = np.asarray([0.5, 1], dtype)
    wanted = numpy.array([1.5, 3], dtype)
    assert_same(np.grad(lambda x: np.sum(1.5 * x.astype(float) ** 2))(x), wanted)
    assert_same(np.jvp(lambda x: 1.5 * x**2, (x,), (np.ones(2),))[1], wanted)


def test_results_share_no_elements():
    x, y = np.ones(2), np.ones(2)
    a, b = np.grad(lambda x, y: np.sum(np.sin(x + y)), (0, 1))(x, y)
    value, change = np.jvp(lambda x: x, (x,), (y,))
    a[0] = value[0] = change[0] = 7
    assert (b[0], x[0], y[0]) == (math.cos(2), 1, 1)


def test_a_pull_back_remembers_its_point():
    x = np.asarray([1.0, 2])
    value, pull, aux = np.vjp(lambda x: ({"y": x**3}, "aux"), x, has_aux=True)
    x[...] = 0
    assert (value["y"].tolist(), aux) == ([1, 8], "aux")
    assert pull({"y": [1.0, 1]})[0].tolist() == [3, 12]
    assert np.vmap(lambda g: pull({"y": g})[0])(np.eye(2)).tolist() == [[3, 0], [0, 12]]


def test_outside_a_body_a_function_may_branch_on_its_arguments(xp):
    def f(x):
        total = xp.sum(x[x > 0] ** 3) + xp.sum(xp.bincount((x > 0) * 1, x * x)[:1])
        while total > 10:
            total = total / 2
        return total * x[int(xp.argmin(x))] if x[0] else total

    x = xp.asarray([3.0, -1, 2])
    assert xp.grad(f)(x).tolist() == [-27 / 4, 9 + 2 / 4, -3]
    assert xp.hessian(f)(x)[0].tolist() == [-18 / 4, 27 / 4, 0]
    with pytest.raises(TypeError, match="traced array has no values"):
        xp.vmap(xp.grad(f))(x[None])


def test_nothing_is_stale():
    scale = np.ones(())
    slope = np.grad(lambda x: scale * x)
    slope(1.0)
    scale[...] = 5
    assert slope(1.0) == 5


def test_the_value_and_the_gradient_see_one_draw(xp):
    generator = xp.random.default_rng(0)
    noisy = xp.value_and_grad(lambda x: xp.fori_loop(0, 3, lambda i, y: y * generator.normal(), x))
    values, slopes = map(on_host, xp.vmap(noisy)(xp.full(20, 2.0)))
    assert_near(values, 2 * slopes, 1e-14)
    assert len({*values, float(noisy(2.0)[0]), float(noisy(2.0)[0])}) == 22


def test_stop_gradient():
    assert np.grad(lambda x: x * np.stop_gradient({"x": x})["x"])(3.0) == 3
    assert np.hessian(lambda x: np.stop_gradient(x) * x * np.positive(x))(3.0) == 6
    inner = np.gufunc("()->()")(lambda x: x * np.stop_gradient(x))
    assert np.jacfwd(inner)(np.asarray([2.0, 3])).tolist() == [[2, 0], [0, 3]]


@np.custom_jvp
def softplus(x, sharpness=1):
    return np.log1p(np.exp(sharpness * x)) / sharpness


@softplus.defjvp
def softplus_rule(primals, tangents):
    x, sharpness = primals
    return softplus(x, sharpness), tangents[0] * (1 - 1 / (1 + np.exp(sharpness * x)))


def test_a_custom_jvp_serves_both_modes_and_any_order(xp):
    x = xp.asarray([0.0, 1000])
    total = lambda x: xp.sum(softplus(x))  # noqa: E731
    for f in (total, lambda x: xp.sum(xp.vmap(softplus)(x))):
        assert xp.grad(f)(x).tolist() == xp.jacfwd(f)(x).tolist() == [0.5, 1]
    assert xp.hessian(lambda x: softplus(x, sharpness=2))(0.0) == 0.5
    assert xp.grad(lambda x: xp.fori_loop(0, 1, lambda i, y: softplus(y), x))(1000.0) == 1


def test_a_linear_function_may_be_its_own_rule():
    f = np.custom_jvp(lambda n, x: np.cumsum(x) * n, nondiff_argnums=(0,))
    f.defjvp(lambda n, primals, tangents: (f(n, *primals), f(n + 1, *tangents)))
    for mode in (np.jacfwd, np.jacrev):
        assert mode(lambda x: f(2, x))(np.ones(2)).tolist() == [[3, 0], [3, 3]]
    g = np.custom_jvp(lambda x, y: x * y)
    g.defjvps(lambda t, result, x, y: 5 * t, None)
    assert np.grad(g, (0, 1))(2.0, 3.0) == (5, 0)


def test_a_custom_vjp_need_not_be_linear(xp):
    clipped = xp.custom_vjp(lambda limit, x, name: x)
    clipped.defvjp(
        lambda limit, x, name: (x, {"limit": limit, "name": name}),
        lambda kept, g: (None, xp.clip(g, -kept["limit"], kept["limit"]), None),
    )
    f = lambda x: clipped(x[0] * 0 + 5, x, "x") ** 2  # noqa: E731
    x = xp.asarray([1.0, 4])
    assert xp.jacrev(f)(x).tolist() == [[2, 0], [0, 5]]
    assert xp.grad(lambda x: xp.sum(xp.vmap(f)(x)))(x[:, None]).tolist() == [[2], [5]]
    assert xp.hessian(lambda x: xp.sum(f(x)))(x).tolist() == [[2, 0], [0, 0]]
    with pytest.raises(TypeError, match="reverse mode only"):
        xp.jacfwd(f)(x)


def closing_over(x):
    f = np.custom_jvp(lambda y: x * y)
    f.defjvp(lambda primals, tangents: (f(*primals), tangents[0]))
    return f(x)


def with_rule(rule):
    f = np.custom_jvp(np.sin)
    f.defjvp(rule)
    return np.jacfwd(f)(np.ones(2))


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: np.grad(np.sin)(2), TypeError, "grad: wants floats.* int64"),
        (lambda: np.jvp(np.sin, (np.arange(2),), (np.ones(2),)), TypeError, "jvp: wants floats"),
        (lambda: np.grad(np.sin)(np.ones(1)), TypeError, r"scalar result.* shape \(1,\)"),
        (lambda: np.grad(lambda x: (x, x))(1.0), TypeError, "one scalar result, got 2"),
        (lambda: np.grad(np.argmax)(np.ones(2)), TypeError, "floats, got int64"),
        (lambda: np.grad(np.sin)(1j), TypeError, "real results.*holomorphic"),
        (lambda: np.jacfwd(abs)(1j), TypeError, "real arguments"),
        (lambda: np.grad(abs, holomorphic=True)(1j), TypeError, "complex results"),
        (lambda: np.grad(np.sin, 1)(1.0), TypeError, "argnums.* 1 positional"),
        (lambda: np.grad(np.add, (0, -2))(1.0, 2.0), TypeError, "different ones"),
        (lambda: np.grad(np.sin, "x"), TypeError, "argnums wants an integer"),
        (lambda: np.grad(np.sin, has_aux=True)(1.0), TypeError, "a pair"),
        (lambda: np.hessian(3), TypeError, "hessian: wants a function"),
        (lambda: np.jvp(np.sin, 1.0, 1.0), TypeError, "as tuples"),
        (lambda: np.jvp(np.sin, (np.ones(2),), (1.0,)), ValueError, r"shape \(2,\), got \(\)"),
        (lambda: np.jvp(np.sin, (1.0,), (1j,)), TypeError, "must be real"),
        (lambda: np.jvp(np.add, (1.0, 2.0), (1.0,)), ValueError, "structure of the primals"),
        (lambda: np.vjp(np.sin, 1.0)[1](np.ones(2)), ValueError, "cotangent 0 must have shape"),
        (lambda: np.grad(lambda x: math.sin(x))(1.0), TypeError, "traced"),
        (lambda: np.grad(lambda x: np.linalg.qr(x, "raw")[1][0])(E2), TypeError, 'grad: qr.*"raw"'),
        (lambda: np.grad(lambda x: x.view("f")[0])(np.ones(2)), TypeError, "view of float64"),
        (lambda: np.grad(closing_over)(1.0), TypeError, "closes over"),
        (lambda: np.grad(numpy.array2string)(np.ones(2)), TypeError, "grad: NumPy: a traced array"),
        (lambda: np.custom_vjp(np.sin)(1.0), TypeError, "defvjp"),
        (lambda: with_rule(lambda x, t: t[0]), TypeError, "a pair"),
        (lambda: with_rule(lambda x, t: (x[0], t[0][0])), ValueError, r"must have shape \(2,\)"),
    ],
)
def test_mistakes_are_named(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


def test_a_failure_names_the_users_line():
    def f(a):
        return np.sum(np.linalg.inv(a))

    line = f.__code__.co_firstlineno + 1
    with pytest.raises(np.linalg.LinAlgError, match=f"inv at test_derivatives.py:{line}") as raised:
        np.vmap(np.grad(f))(np.asarray([E2, 0 * E2]))
    assert raised.value.indices == [(1,)]
    with pytest.raises(IndexError):
        np.grad(lambda x: x[np.argmax(x) + 2])(np.ones(2))


def energy(F, *, mu=1.0):
    return mu / 2 * np.sum(F * F) - np.log(np.linalg.det(F))


def test_a_gufunc_of_a_derivative_is_one_launch_and_pickles(xp):
    stress = pickle.loads(pickle.dumps(xp.gufunc("(3,3)->(3,3)")(xp.grad(energy))))
    F = E3 + rng.normal(size=(50, 3, 3)) / 9
    ours = xp.asarray(F)
    stress(ours, mu=1.0)
    with counting() as spent:
        got = stress(ours, mu=2.0)
    assert_near(got, 2 * F - numpy.linalg.inv(F).mT, 1e-14)
    assert spent["launches"] == 1 or ours.device == "disk"


def test_it_runs_on_dask_workers():
    script = """
        import dask.array, numpy, corewise.native as np
        from dask.distributed import Client
        slope = np.gufunc("(n)->(n)")(np.grad(lambda x: np.sum(x**3)))
        with Client(n_workers=1, processes=False, dashboard_address=None):
            print(slope(dask.array.full((40, 3), 2.0, chunks=(10, 3))).sum().compute())
    """
    assert float(child(script)) == 1440


def test_a_fused_gradient_is_traced_once(xp):
    calls = []
    slope = xp.fuse(xp.grad(lambda w, x: calls.append(1) or xp.sum(xp.tanh(x @ w))))
    w, x = rng.normal(size=(6, 4)), rng.normal(size=(300, 6))
    for _ in range(2):
        assert_near(slope(xp.asarray(w), xp.asarray(x)), x.T @ numpy.cosh(x @ w) ** -2, 1e-13)
    assert len(calls) == 1


def test_data_past_the_budget_stream_through():
    disk = corewise.backend("disk")
    w, x = rng.normal(size=5), rng.normal(size=(20_000, 5))
    with memory_limit(64 << 10):
        data = disk.asarray(x)
        got = disk.grad(lambda w: disk.mean(disk.sin(data @ w)))(disk.asarray(w))
        whole = disk.grad(lambda x: disk.sum(disk.sin(x[1:] * x[:-1])))(data)
    assert got.device == whole.device == "disk"
    assert_near(got, x.T @ numpy.cos(x @ w) / len(x), 1e-13)
    assert_near(whole[0], x[1] * numpy.cos(x[1] * x[0]), 1e-13)


@pytest.mark.parametrize("rounds", [1, 255, 256, 257, 700])
def test_a_loop_with_more_rounds_than_it_keeps(rounds):
    """With a state of 1,021 numbers, a count and a flag, it keeps 256."""

    def f(x):
        step = lambda state: (np.sin(state[0]) * 1.001, state[1] + 1)  # noqa: E731
        return np.sum(np.while_loop(lambda state: state[1] < rounds, step, (x, 0), 10**12)[0])

    x = np.linspace(0.01, 0.1, 1021)
    assert_near(np.grad(f)(x)[5], float(np.jvp(f, (x,), (np.eye(1021)[5],))[1]), 1e-12)


def test_long_loops_and_shared_tables_take_linear_memory():
    """Keeping each round's whole state, or a cotangent for each item, would take 80 GB."""
    script = """
        import corewise.native as np
        n = 100_000

        def step(i, y, x):
            y[i] = np.cond(x[i] > 0, lambda: np.sin(y[i - 1]) * x[i], lambda: x[i])
            return y

        x = np.random.default_rng(0).normal(size=n)
        recurrence = lambda x: np.fori_loop(1, n, lambda i, y: step(i, y, x), np.ones(n)).sum()
        scanned = lambda x: np.scan(lambda c, z: (np.sin(c) * z, c), 1.0, x)[1].sum()
        lookups = lambda x: np.vmap(lambda i: x[i] ** 2)(np.arange(n)).sum()
        for f in (recurrence, scanned, lookups):
            assert abs(np.grad(f)(x) @ x / np.jvp(f, (x,), (x,))[1] - 1) < 1e-9
        print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10)
    """
    assert int(child(script)) < 1000


def test_the_perceptron_trains_on_a_device_as_on_native(np):
    source = (Path(__file__).parents[2] / "examples/jobs/perceptron.py").read_text(encoding="utf-8")
    here, there = {"__name__": "here"}, {"__name__": "there"}
    exec(source, here)
    exec(source.replace("corewise.native", np.__name__), there)
    given = here["sample"](64, (3, 8, 8, 2))
    placed = [np.asarray(on_host(x)) for x in given]
    with counting() as moved:
        trained = there["train"](20, *placed)
    assert moved["bytes_from_device"] == 0
    for got, wanted in zip(trained, here["train"](20, *given), strict=True):
        assert got.device == placed[0].device
        assert_near(got, wanted, 1e-4)
