"""The solvers for stacks, against SciPy on each item."""

import math
import pickle

import numpy
import pytest
import scipy.optimize
from derivative_cases import assert_near, check_both_modes
from support import counting, memory_limit, on_host

import corewise
import corewise.native as np
from corewise.native.optimize import curve_fit, least_squares, root

T = numpy.linspace(0, 4, 16)
TIGHT = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15}


def decay(t, a, k, c):
    return a * numpy.exp(-k * t) + c


def misfit(p, t, y):
    return decay(t, *p) - y


def echoes(*stack):
    rng = numpy.random.default_rng(0)
    true = rng.uniform([2, 0.5, 0], [4, 1.5, 1], (*stack, 3))
    return decay(T, *numpy.moveaxis(true, -1, 0)[..., None]) + rng.normal(0, 0.03, (*stack, 16))


COVARIANCE = 0.01 * 0.5 ** abs(numpy.subtract.outer(T, T))


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"p0": (3, 1, 0), "sigma": 1 + T},
        {"sigma": 1 + T, "absolute_sigma": True},
        {"sigma": COVARIANCE},
        {"bounds": ([0, 0, 0.5], [3, math.inf, 2])},
        {"method": "lm", "maxfev": 500},
    ],
    ids=lambda x: ",".join(x),
)
def test_curve_fit_gives_what_scipy_does_for_each_item(xp, keywords):
    y = echoes(2, 5)
    fit = xp.optimize.curve_fit(decay, T, xp.asarray(y), **keywords, **TIGHT)
    popt, pcov = map(on_host, fit)
    assert fit.success.all() and fit.x.device == xp.empty(0).device
    for i in numpy.ndindex(2, 5):
        wanted = scipy.optimize.curve_fit(decay, T, y[i], **keywords, **TIGHT)
        assert_near(popt[i], wanted[0], 1e-6)
        numpy.testing.assert_allclose(pcov[i], wanted[1], 0, 1e-4 * wanted[1].max())


@pytest.mark.parametrize("loss", ["linear", "soft_l1", "huber", "cauchy", "arctan"])
def test_least_squares_gives_what_scipy_does(loss):
    y = echoes(4)
    y[:, 5] += 1
    keywords = {"loss": loss, "f_scale": 0.5, "bounds": (-9, [9, 0.9, 9]), **TIGHT}
    fit = least_squares(misfit, [3, 0.8, 0.5], args=(T, y), **keywords)
    for i in range(4):
        wanted = scipy.optimize.least_squares(misfit, [3, 0.8, 0.5], args=(T, y[i]), **keywords)
        for name in ["x", "cost", "fun", "grad", "active_mask", *["jac"] * (loss == "linear")]:
            assert_near(fit[name][i], wanted[name], 1e-6)
    assert fit.success.all() and fit.optimality.max() < 1e-6


def test_a_bad_item_spoils_nothing_and_raises_nothing(xp):
    y = echoes(12)
    good = on_host(xp.optimize.curve_fit(decay, T, xp.asarray(y)).popt)
    y[1, 3], y[4], y[7] = math.nan, math.inf, 1e300
    fit = xp.optimize.curve_fit(decay, T, xp.asarray(y))
    fails = numpy.isin(numpy.arange(12), [1, 4, 7])
    assert on_host(fit.success).tolist() == (~fails).tolist()
    assert (on_host(fit.status)[fails] == -1).all() and not on_host(fit.nit)[fails].any()
    numpy.testing.assert_array_equal(on_host(fit.popt)[~fails], good[~fails])
    kept = xp.optimize.curve_fit(decay, T, xp.asarray(y), nan_policy="omit")
    for got, wanted in zip(
        kept, scipy.optimize.curve_fit(decay, T, y[1], nan_policy="omit"), strict=True
    ):
        assert_near(got[1], wanted, 1e-5)


def test_each_item_stops_on_its_own():
    rosenbrock = lambda x: [10 * (x[1] - x[0] ** 2), 1 - x[0]]  # noqa: E731
    starts = np.asarray([[1, 1], [1.01, 1], [-1.2, 1]])
    fit = least_squares(rosenbrock, starts)
    assert_near(fit.x, numpy.ones((3, 2)), 1e-8)
    assert 0 == fit.nit[0] < fit.nit[1] < fit.nit[2]
    cut = least_squares(rosenbrock, starts, max_nfev=fit.nfev[1])
    assert cut.success.tolist() == [True, True, False] and cut.status[2] == 0
    assert pickle.loads(pickle.dumps(cut)).nfev.tolist() == [1, fit.nfev[1], fit.nfev[1]]


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_units_do_not_matter(scale):
    y = echoes(3)
    scaled = curve_fit(decay, T / scale, y * scale, (scale, scale, scale))
    assert_near(scaled.popt / scale, on_host(curve_fit(decay, T, y).popt), 1e-7)


def test_float32_stays_float32():
    y = echoes(20)
    fit = curve_fit(decay, T.astype("f"), y.astype("f"), numpy.ones(3, "f"))
    assert fit.popt.dtype == fit.pcov.dtype == "float32" and fit.success.all()
    assert_near(fit.popt, on_host(curve_fit(decay, T, y).popt), 1e-3)


def test_what_the_data_leave_open_has_an_infinite_covariance():
    fit = curve_fit(lambda t, a, b: (a + b) * t, T, 3 * T + numpy.cos(9 * T))
    assert fit.success and np.isinf(fit.pcov).all()
    assert np.isinf(curve_fit(decay, T[:3], echoes()[:3]).pcov).all()


def test_which_axes_are_the_stacks():
    rng = numpy.random.default_rng(0)
    a, b = rng.normal(size=(6, 2)), rng.normal(size=(4, 6))
    wanted = numpy.linalg.lstsq(a, b.T)[0].T
    linear = lambda x, a, b, sign=1: sign * (a @ x - b)  # noqa: E731
    assert_near(least_squares(linear, [0, 0], args=(a, b[0], -1)).x, wanted[0], 1e-8)
    assert_near(least_squares(linear, [0, 0], args=(a, b), core_ndims=(2, 1)).x, wanted, 1e-8)
    assert_near(curve_fit(lambda xy, u, v: u * xy[0] + v * xy[1], a.T, b).popt, wanted, 1e-8)
    times = rng.normal(size=(4, 6))
    slopes = curve_fit(lambda t, u: u * t, times, b, numpy.ones((3, 1, 1))).popt
    assert_near(slopes[..., 0], [(times * b).sum(1) / (times**2).sum(1)] * 3, 1e-8)
    assert curve_fit(decay, T, numpy.empty((0, 16))).pcov.shape == (0, 3, 3)
    popt, _, info, _, status = curve_fit(decay, T, y := echoes(), full_output=True)
    assert_near(info["fvec"], misfit(on_host(popt), T, y), 1e-12)
    assert 1 <= status <= 4


def helical_valley(x):
    turn = np.atan2(x[1], x[0]) / (2 * np.pi)
    return [10 * (x[2] - 10 * turn), 10 * (np.hypot(x[0], x[1]) - 1), x[2]]


def broyden(x):
    padded = np.pad(x, 1)
    return (3 - 2 * x) * x - padded[:-2] - 2 * padded[2:] + 1


@pytest.mark.parametrize(
    ("f", "start"),
    [
        (lambda x: [10 * (x[1] - x[0] ** 2), 1 - x[0]], [-120, 100]),
        (lambda x: [1e4 * x[0] * x[1] - 1, np.exp(-x[0]) + np.exp(-x[1]) - 1.0001], [0, 1]),
        (helical_valley, [-1, 0.1, 0]),
        (broyden, [-1] * 30),
        (np.atan, 30),
        (np.log, 20),
        (np.square, 1),
        (lambda x: [x[0] ** 2 + x[1] - 1, x[0] ** 2 - x[1] + x[0] * x[1] - 1], [0, 1]),
    ],
    ids=["Rosenbrock", "Powell", "helix", "Broyden", "atan", "log", "double", "singular start"],
)
def test_roots_of_more_garbow_and_hillstroms_problems(f, start):
    found = root(f, start)
    assert found.success and found.status == 1
    assert abs(np.asarray(f(found.x))).max() < 1e-12


def test_a_root_that_does_not_exist(xp):
    found = xp.optimize.root(lambda x, c: x**2 - c, 1, args=(xp.asarray([[4], [-1], [math.nan]]),))
    assert found.success.tolist() == [True, False, False] and found.x[0, 0] == 2
    assert not xp.optimize.root(xp.exp, 0, options={"maxfev": 20}).success


def kepler(np, m):
    return np.optimize.root(lambda x, m: x - np.sin(x) / 2 - m, m, args=(m,)).x


def test_a_root_found_in_no_steps_has_the_derivative_of_the_solution(xp):
    assert xp.grad(lambda m: kepler(xp, m)[0])(xp.zeros(1)).tolist() == [2]
    x = float(kepler(xp, xp.ones(1))[0])
    wanted = -math.sin(x) / 2 / (1 - math.cos(x) / 2) ** 3
    assert_near(xp.hessian(lambda m: kepler(xp, m)[0])(xp.ones(1)), [[wanted]], 1e-12)


def closing_over(z):
    model = lambda t, a, k: decay(t, a, k, z[0, 0] / 9)  # noqa: E731
    fit = curve_fit(model, T, z, sigma=1 + z[1] ** 2, **TIGHT)
    return np.concatenate([fit.popt.ravel(), fit.pcov.ravel(), fit.cost])


def bounded(z):
    upper = np.stack([z[0, 0] / 2, 9, 9])
    return least_squares(
        misfit, [1, 1, 1], bounds=(-9, upper), args=(T, z), loss="soft_l1", **TIGHT
    ).x


@pytest.mark.parametrize("f", [closing_over, bounded, lambda z: kepler(np, z[:, :3])])
def test_solutions_are_differentiable(f):
    rng, z = numpy.random.default_rng(0), echoes(2)
    check_both_modes(np, f, z, rng, step=1e-3, error=1e-4)


def test_a_failed_item_has_no_derivative_and_spoils_no_other():
    y = echoes(3)
    y[1] = math.nan

    def total(scale):
        fit = curve_fit(lambda t, a, k, c: decay(t, a * scale, k, c), T, y)
        return fit.popt[:, 0], np.sum(np.where(fit.success, fit.popt[:, 0], 0))

    each, _ = np.jacfwd(total)(1.0)
    assert np.isnan(each).tolist() == [False, True, False]
    assert_near(np.grad(lambda scale: total(scale)[1])(1.0), -float(total(1.0)[1]), 1e-5)


def test_a_solver_in_a_body_is_part_of_its_kernel():
    half_life = np.gufunc("(n)->()")(lambda y: math.log(2) / curve_fit(decay, T, y).popt[1])
    y = echoes(40)
    half_life(y)
    with counting() as spent:
        got = half_life(y)
    assert spent["launches"] == 1
    assert_near(got, math.log(2) / on_host(curve_fit(decay, T, y).popt[:, 1]), 1e-12)


def test_a_file_larger_than_the_budget(tmp_path):
    y = echoes(4000)
    numpy.save(tmp_path / "echoes.npy", y)
    disk = corewise.backend("disk")
    with memory_limit(y.nbytes // 4):
        fit = disk.optimize.curve_fit(decay, T, disk.load(tmp_path / "echoes.npy"))
    assert fit.popt.device == "disk"
    assert_near(fit.popt, on_host(curve_fit(decay, T, y).popt), 1e-12)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: least_squares(None, 1), TypeError, "least_squares: wants a function"),
        (lambda: least_squares(abs, 1j), TypeError, "real unknowns"),
        (lambda: least_squares(abs, []), ValueError, "at least one unknown"),
        (lambda: least_squares(lambda x: x * 1j, 1), TypeError, "real numbers"),
        (lambda: least_squares(np.diag, [1, 2]), ValueError, r"a vector, got shape \(2, 2\)"),
        (lambda: least_squares(abs, 1, bounds=(2, 1)), ValueError, "lower bound"),
        (lambda: least_squares(abs, [1, 2], bounds=([0] * 3, 9)), ValueError, "2 unknowns"),
        (lambda: least_squares(abs, 1, loss="l2"), ValueError, "loss must be one of"),
        (lambda: least_squares(abs, 1, ftol=-1), ValueError, "tolerance"),
        (lambda: least_squares(abs, 1, max_nfev=0), ValueError, "max_nfev"),
        (lambda: least_squares(np.add, 1, args=(T,), core_ndims=(2,)), ValueError, "no core of 2"),
        (lambda: least_squares(lambda x: x[np.argmax(x) + 1], 1), IndexError, "out of bounds"),
        (lambda: curve_fit(decay, T, echoes(3), numpy.ones((2, 3))), ValueError, "must broadcast"),
        (lambda: curve_fit(decay, T[1:], echoes()), ValueError, r"shape \(16,\).* got \(15,\)"),
        (lambda: curve_fit(lambda *all: 0, T, T), ValueError, "give p0"),
        (lambda: curve_fit(decay, T, T, tol=1), TypeError, "unexpected keyword argument 'tol'"),
        (lambda: curve_fit(lambda t, a: math.exp(a) * t, T, T), TypeError, "traced"),
        (lambda: root(np.add, 1, args=(T,)), ValueError, "as many equations as its 1 unknowns"),
    ],
)
def test_mistakes_are_named(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()
