"""What is particular to opencl: its panels, devices without float64, its errors, and exchange."""

import bisect
import os
import re
import subprocess
from pathlib import Path

import numpy
import pytest
from cases import CASES, operands_for, sample, worst_error
from support import assert_same, child, counting, is_marked_as_copied, on_host

import corewise

INFO = corewise.backends()["opencl"]
pytestmark = pytest.mark.skipif(not INFO.available, reason=str(INFO.reason))

slow = pytest.mark.skipif("SLOW" not in os.environ, reason="./dev check-all runs it")

LAUNCHES_FOR_ORDER = {"solve": 0.5, "inv": 0.5, "slogdet": 0.5, "cholesky": 0.5, "qr": 1}


@pytest.fixture
def np():
    return corewise.backend("opencl")


def case_and_operands(name, shape, dtype):
    rng = numpy.random.default_rng(0)
    case = next(case for case in CASES if case.name == name)
    a, *sides = operands_for(case, sample(rng, shape, dtype), rng)
    return case, [a, *(b[..., :1] for b in sides)]


def launches_of(np, name, shape, dtype):
    case, operands = case_and_operands(name, shape, dtype)
    operands = list(map(np.asarray, operands))
    with counting() as spent:
        case.call(np.linalg, *operands)
    return spent["launches"]


def first_order_in_panels(np, name, dtype):
    """The smallest that does not fit a group's local memory, where the bounds are tightest."""

    def in_panels(n):
        case, operands = case_and_operands(name, (2, n, n), dtype)
        return "stack runs it" in np.explain(case.call, np.linalg, *map(np.asarray, operands))

    return 16 + bisect.bisect(range(16, 200), False, key=in_panels)


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
@pytest.mark.parametrize("name", LAUNCHES_FOR_ORDER)
def test_factorisations_take_few_launches(np, name, dtype):
    first = first_order_in_panels(np, name, dtype)
    for n in (first, 96, 97, 129):
        assert worst_error(np, *case_and_operands(name, (2, n, n), dtype)) < 12
        assert launches_of(np, name, (2, n, n), dtype) <= LAUNCHES_FOR_ORDER[name] * n


@pytest.mark.parametrize("name", ["solve", "cholesky", "qr"])
def test_the_last_order_that_fits_a_group(np, name):
    n = first_order_in_panels(np, name, "complex64") - 1
    assert worst_error(np, *case_and_operands(name, (2, n, n), "complex64")) < 12
    assert launches_of(np, name, (2, n, n), "complex64") <= 3


def test_a_longer_stack_takes_no_more_launches(np):
    for name in ("solve", "cholesky", "qr"):
        assert len({launches_of(np, name, (count, 80, 80), "float64") for count in (2, 9)}) == 1


@pytest.mark.parametrize(
    ("shape", "most"),
    [
        ((300, 32), 20),
        ((300, 33), 50),
        ((33, 300), 50),
        ((8192, 3), 30),
        pytest.param((8193, 32), 32, marks=slow),
    ],
)
def test_oblong_qr(np, shape, most):
    assert worst_error(np, *case_and_operands("qr", (2, *shape), "float64")) < 12
    assert launches_of(np, "qr", (2, *shape), "float64") <= most


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((9000, 5), "complex64"),
        pytest.param((8230, 40), "float64", marks=slow),
        pytest.param((300_000, 30), "float64", marks=slow),
    ],
    ids=["in blocks", "only the first panel", "in blocks twice"],
)
def test_tall_panels_find_lapacks_reflectors(np, shape, dtype):
    a = sample(numpy.random.default_rng(0), (3, *shape), dtype)
    a[1] = numpy.triu(a[1].real)
    a[2, 2000:] = a[2, :, 1] = 0
    assert_same(np.linalg.qr(np.asarray(a), "raw"), numpy.linalg.qr(a, "raw"), ulps=100)


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
def test_panels_choose_natives_pivots_and_reflectors(np, dtype):
    a = sample(numpy.random.default_rng(0), (3, 90, 90), dtype)
    a[1] = numpy.triu(a[1])
    a[1, :, 40] = 0
    a[2] = numpy.eye(90)[::-1] + numpy.eye(90, k=-1)[::-1] + numpy.eye(90, k=-2)[::-1]  # Ties.
    error = 1e4 * numpy.finfo(dtype).eps
    for call in (lambda xp, a: xp.linalg.lu_factor(a), lambda xp, a: xp.linalg.qr(a[:2], "raw")):
        results = (call(xp, xp.asarray(a)) for xp in (np, corewise.backend("native")))
        for got, wanted in zip(*results, strict=True):
            numpy.testing.assert_allclose(on_host(got), on_host(wanted), error, error)


def test_panels_on_singular_and_extreme_matrices(np):
    a = numpy.stack([numpy.eye(90)[::-1]] * 5)
    a[1, :, 50] = 0
    a[2, 70, 3] = numpy.nan
    a[3, :45] *= 1e200
    a[3, 45:] *= 1e-200
    a[4] *= 1e200
    with pytest.raises(np.linalg.LinAlgError) as raised:
        np.linalg.inv(np.asarray(a))
    assert raised.value.indices == [(1,)]
    determinants = on_host(np.linalg.det(np.asarray(a)))
    numpy.testing.assert_allclose(determinants, [-1, 0, numpy.nan, -1, -numpy.inf], 1e-10)
    assert [x.item() for x in np.linalg.slogdet(np.asarray(a[1]))] == [0, -numpy.inf]
    scales = numpy.array([1e200, 1e-200])[:, None, None]
    full = sample(numpy.random.default_rng(0), (90, 90), "float64")
    r = on_host(np.linalg.qr(np.asarray(full * scales)).R) / scales
    numpy.testing.assert_allclose(r, [numpy.linalg.qr(full).R] * 2, atol=1e-11)


def test_cholesky_reads_one_triangle(np):
    _, (a,) = case_and_operands("cholesky", (2, 90, 90), "complex64")
    wanted = numpy.linalg.cholesky(a)
    a[:, *numpy.triu_indices(90, 1)] = numpy.nan
    numpy.testing.assert_allclose(on_host(np.linalg.cholesky(np.asarray(a))), wanted, atol=1e-3)


@pytest.fixture(scope="module")
def double(tmp_path_factory):
    """Runs a script behind tests/opencl_double/, and gives what it prints."""
    if not Path("/usr/include/CL/cl.h").exists():
        pytest.skip("OpenCL's headers are not installed")
    folder = tmp_path_factory.mktemp("opencl")
    # The two loaders share a name, so ours is linked to a placeholder that then leads to the real.
    real, source = folder / "real.so", Path(__file__).parents[1] / "opencl_double/loader.cpp"
    command = ["c++", "-fPIC", "-shared", "-Wl,--no-as-needed"]
    subprocess.run([*command, "-x", "c++", "/dev/null", "-o", real], check=True)
    subprocess.run([*command, source, real, "-o", folder / "libOpenCL.so.1"], check=True)
    real.unlink()
    real.symlink_to(re.search(r"/\S*/libOpenCL\.so\S*", Path("/proc/self/maps").read_text())[0])
    start = """
        import ctypes, numpy, pytest, corewise.native as native, corewise.opencl as np
        from support import assert_same, on_host
        fail_calls = ctypes.CDLL("libOpenCL.so.1").fail_calls
    """
    return lambda script: child(start + script, LD_LIBRARY_PATH=folder)


def test_float32_needs_no_float64(double):
    double("""
        def agree(call, error):
            got, wanted = on_host(call(np)), on_host(call(native))
            numpy.testing.assert_allclose(got, wanted, error, 1e-44, strict=True)

        for arguments in [(5,), (0.5, 9.0, 0.1), (-1e3, 1e3, 0.7), (1e-30, 5), (3.0, 3.5), (3.0, 1),
                          (1e-40, 1e-39, 1e-40), (3e38, -3e38, -7e37)]:
            agree(lambda xp: xp.arange(*arguments, dtype="f"), 1e-7)
        for arguments in [(0, 1, 50), (-1, 1, 1000), (2, 3, 1), (2, 3, 0), (0, 0, 3),
                          (1, 2, 7, False)]:
            agree(lambda xp: xp.linspace(*arguments, dtype="f"), 1e-7)
        agree(lambda xp: xp.linspace(1j, 3 - 2j, 9, dtype="F"), 1e-7)

        agree(lambda xp: xp.logspace(-3, 2, 9, dtype="f"), 1e-6)
        agree(lambda xp: xp.geomspace(-2, -500.0, 9, dtype="f"), 1e-6)

        values = numpy.array([3, -1, 4, 1.5, 9, numpy.nan], "f")
        assert float(np.asarray(values)[3]) == complex(np.asarray(values)[3]) == 1.5
        agree(lambda xp: xp.unwrap(xp.asarray(values)), 1e-6)
        agree(lambda xp: xp.histogram(xp.asarray(values), 3, (0.0, 9.5))[1], 1e-6)
        agree(lambda xp: xp.logaddexp.reduce(xp.asarray(values[:0])), 0)
        for q in (0, 0.3, 1):
            agree(lambda xp: xp.quantile(xp.asarray(values[:-1]), q), 1e-6)
        agree(lambda xp: xp.nanmean(xp.asarray(values)), 1e-6)
        a = numpy.array([[1, 2], [2, 4]], "f")
        agree(lambda xp: xp.linalg.pinv(xp.asarray(a)), 1e-4)
        for cutoff in ({}, {"tol": 1e-3}, {"rtol": 1}):
            agree(lambda xp: xp.linalg.matrix_rank(xp.asarray(a), **cutoff), 0)

        for wide in (lambda: np.linspace(0, 1, 3), lambda: np.random.default_rng(0).random(3)):
            with pytest.raises(Exception, match="has no float64; use float32"):
                wide()
    """)


def test_bodies_and_solvers_need_no_float64(double):
    double("""
        x = numpy.linspace(1, 3, 8, dtype="f").reshape(4, 2)
        drift = lambda step: np.vmap(lambda x: np.fori_loop(0, 3, step, x))(np.asarray(x))
        assert_same(drift(lambda i, y: y + np.astype(i, "f") / 2), x + 1.5)
        with pytest.raises(np.BackendError, match="has no float64"):
            drift(lambda i, y: y + i / 2)  # That is a Python float.
        assert_same(np.vmap(np.grad(lambda v: np.special.expit(v).sum()))(np.asarray(x)),
                    1 / (2 + 2 * numpy.cosh(x)), ulps=8)
        found = np.optimize.least_squares(lambda v: v * v - 2, np.asarray(x), bounds=(0.5, 9.0))
        assert_same(found.x, numpy.full_like(x, 2**0.5), ulps=8)
    """)


def test_a_seed_gives_the_same_numbers_without_float64(double):
    double("""
        ours, natives = np.random.default_rng(3), native.random.default_rng(3)
        normals = (on_host(rng.standard_normal(20001, "f")) for rng in (ours, natives))
        numpy.testing.assert_allclose(*normals, 0, 4e-6, strict=True)
        for draw in (lambda g: g.standard_exponential(20001, "f"),
                     *(lambda g, k=k: g.standard_gamma(k, 2001, "f") for k in (0.5, 3, 1e4))):
            got, wanted = on_host(draw(ours)), on_host(draw(natives))
            numpy.testing.assert_allclose(got, wanted, 2e-5, strict=True)
        for draw in (lambda g: g.random(999, "f"), lambda g: g.integers(-3, 9, 50),
                     lambda g: g.permutation(50)):
            got, wanted = on_host(draw(ours)), on_host(draw(natives))
            numpy.testing.assert_array_equal(got, wanted, strict=True)
    """)


def test_a_body_draws_the_same_numbers_without_float64(double):
    double("""
        def drawn(xp):
            rng = xp.random.default_rng(3)
            body = lambda x: rng.standard_normal(3, "f") + rng.standard_normal(None, "f")
            more = lambda x: rng.random(3, "f") + rng.standard_exponential(3, "f")
            draw = xp.gufunc("()->(3)")(lambda x: body(x) + more(x))
            return on_host(draw(xp.zeros(500, "f")))

        numpy.testing.assert_allclose(drawn(np), drawn(native), 0, 8e-6, strict=True)
    """)


def test_the_drivers_codes_for_no_memory_are_a_memory_error(double):
    double("""
        x = np.asarray([1, 2])
        for function in (b"clBuildProgram", b"clEnqueueNDRangeKernel"):
            for status in (-4, -5, -6):
                fail_calls(function, status, 99)
                with pytest.raises(MemoryError, match=f"no memory left .* error {status}"):
                    x + x
        fail_calls(b"clEnqueueNDRangeKernel", -54, 99)
        with pytest.raises(np.BackendError, match="error -54"):
            x + x
        fail_calls(b"clEnqueueNDRangeKernel", -4, 1)
        assert (x + x).tolist() == [2, 4]  # At the second attempt, without the pool.
        fail_calls(b"clFlush", -5, 1)
        with pytest.raises(np.BackendError, match="queued kernel"):
            x += x
        assert x.tolist() == [2, 4]
    """)


def test_the_queue_is_finished_at_exit_with_its_thread_locals_alive(double):
    assert double("    np.asarray([1, 2]) + 1; print('done', flush=True)").endswith(
        "done\nfinished\n"
    )


@pytest.mark.parametrize("copy", [None, True])
def test_dlpack_says_when_it_has_copied(np, copy):
    for xp in (np, corewise.backend("disk"), corewise.backend("native")):
        x = xp.asarray([1.0, 2.0])
        capsule = x.__dlpack__(max_version=(1, 0), dl_device=(1, 0), copy=copy)
        assert is_marked_as_copied(capsule) == (copy or x.device != "native")
        assert '"dltensor"' in repr(x.__dlpack__(dl_device=(1, 0), copy=copy))


def test_an_array_goes_through_a_dask_worker(np, tmp_path, monkeypatch):
    import dask.array as da
    from dask.distributed import Client

    monkeypatch.chdir(tmp_path)
    a = numpy.random.default_rng(0).normal(size=(40, 3, 3)) + 4 * numpy.eye(3)
    with Client(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as client:
        there = client.submit(lambda x: (os.getpid(), x.device.name, x + x), np.asarray(a))
        process, device, doubled = there.result()
        assert process != os.getpid()
        assert device == doubled.device == "opencl"
        assert_same(doubled, a + a)

        launches = lambda: __import__("corewise").counters()["launches"]  # noqa: E731
        (before,) = client.run(launches).values()
        inverses = np.linalg.inv(da.from_array(np.asarray(a), chunks=(10, 3, 3))).compute()
        assert inverses.device == "opencl"
        numpy.testing.assert_allclose(on_host(inverses), numpy.linalg.inv(a), atol=1e-12)
        assert min(client.run(launches).values()) >= before + 4


def test_teams_are_right_under_pocls_optimiser():
    """The other tests turn it off. PoCL 3.1 gets this kernel wrong without PER_THREAD."""
    script = """
        import corewise.opencl as np
        from cases import run_cases
        run_cases(np, (2, 32, 32), "complex64", "^svd$")
        print("right")
    """
    assert child(script, POCL_EXTRA_BUILD_FLAGS="", POCL_WORK_GROUP_METHOD="auto") == "right\n"
