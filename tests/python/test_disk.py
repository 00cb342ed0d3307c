"""Computing on disk: the case table in tiles, the bytes moved, the budget and progress.

The searches of test_ufuncs.py, test_functions.py and test_indexing.py run in tiles too.
"""

import io
import math
import os
import pty
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest
from cases import CASES, COMPOSED, operands_for, sample, worst_error
from support import FREEING_AT_ONCE, assert_same, child, counting, memory_limit, scattered

import corewise.disk as np

rng = numpy.random.default_rng(0)


@pytest.fixture(autouse=True)
def _small_budget():
    with memory_limit(64 << 10):
        yield


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_case_table_in_tiles(case, dtype):
    rng = numpy.random.default_rng(1)
    name = case.name.split(",")[0]
    shapes = [(300, 4, 4), (9, 11, 11)]
    if name in ("qr", "svd", "svdvals", "lstsq", "pinv", "polar"):
        shapes += [(2, 1500, 5)] if case.name not in ("qr, complete", "svd") else []
        shapes += [(1, 3, 2000)] if case.name in ("svd, reduced", "svdvals") else []
    elif not name.startswith(("eig", "schur", "logm", "sqrtm", "hermitian")):
        shapes += [(2, 97, 97), (1, 150, 150)]
        shapes += [(1, 300, 7), (1, 7, 3000)] if name == "matmul" else []
    elif name in COMPOSED:
        shapes = [(300, 3, 3)]
    for shape in shapes:
        operands = operands_for(case, sample(rng, shape, dtype), rng)
        operands = [x[..., :5] if i > 0 and name == "lstsq" else x for i, x in enumerate(operands)]
        with counting() as moved:
            assert worst_error(np, case, [scattered(rng, x) for x in operands]) < 12, shape
        assert moved["bytes_written"] > 0


@pytest.mark.parametrize("device", ["native", "blas"])
def test_every_form_of_a_large_solve(device):
    before = np.get_tile_device()
    np.set_tile_device(device)
    a, b = sample(rng, (120, 120), complex) + 20 * numpy.eye(120), sample(rng, (120, 70), complex)
    la, x, y = np.linalg, np.asarray(a), np.asarray(b)
    assert f"on {device} by" in np.explain(la.inv, x)
    for trans, turned in enumerate([a, a.T, a.conj().T]):
        assert_same(la.lu_solve(la.lu_factor(x), y, trans), numpy.linalg.solve(turned, b), 100)
        for lower in (False, True):
            triangle = (numpy.tril if lower == (trans == 0) else numpy.triu)(turned)
            got = la.solve_triangular(x, y, trans, lower)
            assert_same(got, numpy.linalg.solve(triangle, b), 100)
    definite = a @ a.conj().T
    upper = la.cholesky(np.asarray(numpy.triu(definite)), upper=True)
    assert_same(upper, numpy.linalg.cholesky(definite, upper=True), 100)
    assert_same(la.cho_solve((upper, False), y), numpy.linalg.solve(definite, b), 100)
    assert_same(la.det(x / 20), numpy.linalg.det(a / 20), 1000)
    assert_same(np.vecmat(y.T, x), numpy.vecmat(b.T, a), 100)
    x @= x
    assert_same(x, a @ a, 100)
    np.set_tile_device(before)


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float16"])
def test_exact_products(dtype):
    a, b = rng.integers(-3, 4, (2, 230, 230)).astype(dtype)
    assert_same(np.asarray(a) @ np.asarray(b).T, a @ b.T)


def test_large_matrices_fail_one_by_one():
    a = np.stack([np.eye(100), np.ones((100, 100)), 4 * np.eye(100)])
    for routine, last in [(np.linalg.inv, 0.25), (np.linalg.cholesky, 2)]:
        with pytest.raises(np.linalg.LinAlgError) as raised:
            routine(a)
        assert raised.value.indices == [(1,)]
        assert_same(routine(a, errors="nan")[:, 5, 5], numpy.array([1, numpy.nan, last]))
        assert routine(a, where=a[:, 0, 1] == 0)[:, 5, 5].tolist() == [1, 0, last]
    a[0, 3, 4] = numpy.nan
    assert np.isnan(np.linalg.solve(a[0], np.ones(100))).any()
    stack = np.ones((70, 80, 1, 1)).swapaxes(0, 1)
    stack[[79, 3], [2, 69]] = 0
    with pytest.raises(np.linalg.LinAlgError) as raised:
        np.linalg.inv(stack)
    assert raised.value.indices == [(3, 69), (79, 2)]


@pytest.mark.parametrize("row", [0, 60, 119])
def test_a_failure_in_any_tile_fails_its_item_alone(row):
    la = np.linalg
    square, tall = np.stack([np.eye(120)] * 2), np.ones((2, 3000, 3))
    square[1, row, row] = 0
    tall[1, 25 * row, 1] = numpy.nan
    sides, (lu, pivots) = np.ones((120, 200)), la.lu_factor(square[0])
    pivots = np.stack([pivots] * 2)
    pivots[1, row] = 120
    for routine in [
        lambda **keywords: la.cholesky(square, **keywords),
        lambda **keywords: la.solve_triangular(square, sides, **keywords),
        lambda **keywords: la.cho_solve((square, True), sides, **keywords),
        lambda **keywords: la.lu_solve((lu, pivots), sides, **keywords),
        lambda **keywords: la.svd(tall, full_matrices=False, **keywords).U,
        lambda **keywords: la.lstsq(tall, tall, **keywords)[0],
    ]:
        with pytest.raises(la.LinAlgError) as raised:
            routine()
        assert raised.value.indices == [(1,)]
        good, bad = routine(errors="nan")
        assert np.isfinite(good).all() and np.isnan(bad).all()


@pytest.mark.parametrize("dtype", ["uint8", "float64", "complex64"])
def test_a_long_sort_is_stable(dtype):
    values = rng.integers(0, 200, 30_000).astype(dtype)
    if dtype != "uint8":
        values[::97] = numpy.nan
    x = np.asarray(values)
    assert_same(np.sort(x), numpy.sort(values))
    assert_same(np.argsort(x), numpy.argsort(values, stable=True))
    assert_same(np.unique(x[1:97]), numpy.unique(values[1:97]))
    assert_same(
        np.searchsorted(np.sort(x), x[:50]), numpy.searchsorted(numpy.sort(values), values[:50])
    )


def test_long_cores():
    values = rng.integers(-9, 10, (300, 400))
    rows = rng.integers(-300, 300, 500)
    for body in [
        lambda np, x, i: (
            x.sum(),
            x.max(0),
            x.T.min(0),
            x[::-1, ::3].sum(1),
            x.reshape(-1, 2).sum(0),
        ),
        lambda np, x, i: (x.cumsum(), x.cumsum(0), np.subtract.accumulate(x.ravel())),
        lambda np, x, i: (x.argmax(), x.argmin(0), x.reshape(2, -1).argmax(1), np.median(x)),
        lambda np, x, i: (x[x > 7], x[i], x[:, i], x[i, i], np.nonzero(x)[1], np.arange(50_000)),
        lambda np, x, i: (np.add.at(x, (i, i[::-1]), i), x.__setitem__(i, x[0]), x)[-1],
        lambda np, x, i: (x > 0).astype("float16").sum(0),
    ]:
        assert_same(
            body(np, np.asarray(values), np.asarray(rows)), body(numpy, values.copy(), rows)
        )


def test_float16_accumulates_in_float32_across_tiles():
    x = np.full(40_000, 0.1, "float16")
    wide = numpy.full(40_000, 0.1, "float16").astype("float32")
    assert_same(x.sum(), wide.sum().astype("float16"))
    assert_same(x.cumsum(), wide.cumsum().astype("float16"))


@pytest.mark.parametrize("order", "CF")
def test_a_streamed_operation_reads_each_input_once(order):
    with memory_limit(2 << 20):
        a, b = (np.asarray(rng.normal(size=(700, 900)), order=order) for _ in range(2))
        row, stack = a[0].copy(), a.reshape(-1, 3, 3)
        normalized = np.gufunc("(n)->(n)")(lambda x: x / np.linalg.norm(x))
        for call, inputs, outputs in [
            (lambda: a + b, 2, 1),
            (lambda: np.add(a, row, out=b), 1, 1),
            (lambda: a.T.copy(order), 1, 1),
            (lambda: (a.sum(0), a.sum(1), a.sum()), 3, 0),
            (lambda: (a.cumsum(0), a.argmax(1)), 2, 1),
            (lambda: np.evaluate("sum(exp(-a*a)*b)", a=a, b=b), 2, 0),
            (lambda: np.nanstd(a), 2, 0),
            (lambda: np.histogram(a, 20, (-1, 1)), 1, 0),
            (lambda: np.linalg.inv(stack), 1, 1),
            (lambda: normalized(stack), 1, 1),
            (lambda: np.linalg.svdvals(stack.reshape(-1, 9)), 1, 0),
            (lambda: (a.T[5:, ::-2], a[3, 4:9].sum(), a[[5, 600], [7, 8]]), 0, 0),
        ]:
            with counting() as moved:
                call()
            assert moved["bytes_read"] / a.nbytes == pytest.approx(inputs, abs=0.06), call
            assert moved["bytes_written"] / a.nbytes == pytest.approx(outputs, abs=0.06), call


@pytest.mark.parametrize(
    "sizes",
    [(n, n, n) for n in (300, 420, 470, 500, 750, 1300)]
    + [(9000, 40, 40), (40, 9000, 40), (900, 600, 1)],
    ids=str,
)
def test_a_product_reads_little_more_than_it_must(sizes):
    m, k, n = sizes
    with memory_limit(1 << 20):
        a, b = np.ones((m, k)), np.ones((k, n))
        with counting() as moved:
            c = a @ b
        assert (c == k).all()
    assert moved["bytes_read"] / 8 <= 1.5 * max(k * (m + n), 2 * m * n * k / math.sqrt(2**17))
    assert moved["bytes_written"] <= c.nbytes


def test_small_results_stay_in_the_cache_until_it_is_full():
    np.ones(10)  # What a larger budget left in the cache goes now.
    with counting() as moved:
        x = np.arange(10.0) * 2
    assert moved["bytes_written"] == moved["bytes_read"] == 0
    descriptors = len([*Path("/proc/self/fd").iterdir()])
    many = [np.tile(x, 10) + i for i in range(1500)]
    assert len([*Path("/proc/self/fd").iterdir()]) <= descriptors + 1
    assert [y[1].item() for y in many] == list(range(2, 1502))


def test_what_does_not_fit_names_the_least_budget():
    for call in (
        np.linalg.eigh,
        np.linalg.svd,
        np.gufunc("(n,n)->()")(lambda a: np.linalg.eigvals(a)[0]),
    ):
        a = np.eye(100)
        with pytest.raises(MemoryError, match="limit of at least .* got 65536") as raised:
            call(a)
        least = int(re.search(r"least (\d+)", str(raised.value))[1])
        with memory_limit(least - 8), pytest.raises(MemoryError):
            call(a)
        with memory_limit(least):
            call(a)
    with (
        memory_limit(10),
        pytest.raises(MemoryError, match="add: needs a memory limit of at least"),
    ):
        a + a


def test_the_budget_is_kept(tmp_path):
    script = """
        import re, corewise.disk as np
        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10
        idle = peak()
        a = np.random.default_rng(0).random((2500, 2500))
        np.linalg.solve(a, a[0]), np.linalg.cholesky(a @ a.T + np.eye(2500)), np.sort(a.ravel())
        np.linalg.inv(a.reshape(-1, 4, 4)), np.linalg.qr(a.reshape(-1, 25)), a.T.copy()[a > 0.9]
        print(peak() - idle)
    """
    settings = {"COREWISE_MEMORY_LIMIT": "16 MiB", "COREWISE_SCRATCH_DIR": tmp_path}
    assert int(child(script, **settings, **FREEING_AT_ONCE)) <= 16 + 32


def test_a_wrong_setting_is_refused(tmp_path):
    shown = child(
        " import corewise; print(corewise.backends()['disk'])", COREWISE_MEMORY_LIMIT="1 lot"
    )
    assert "available=False" in shown and "1 lot" in shown
    with pytest.raises(ValueError, match="set_memory_limit.*got 0"):
        np.set_memory_limit(0)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        np.set_scratch_folder(tmp_path / "nowhere")
    with pytest.raises(ValueError, match="got disk"):
        np.set_tile_device("disk")


def test_memories_do_not_mix_unasked():
    x, plain = np.ones(3), numpy.ones(3)
    for call in (
        lambda: x + plain,
        lambda: plain + x,
        lambda: np.add(plain, x),
        lambda: np.add(x, 1, out=plain),
        lambda: x + x.to_device("native"),
        lambda: numpy.asarray(x),
        lambda: np.asarray(plain, copy=False),
    ):
        with pytest.raises(ValueError, match="to_device"):
            call()
    with pytest.raises(ValueError, match=r"^numpy.asarray: needs host memory"):
        numpy.asarray(x)
    with pytest.raises(ValueError, match=r"^savetxt: NumPy runs .* on disk; use to_device"):
        numpy.savetxt(io.StringIO(), x)
    assert (np.add(plain, plain) + [1, 2, 3] + numpy.float64(1)).tolist() == [4, 5, 6]
    assert np.array([x, x]).device == "disk" and str(x) == "[1. 1. 1.]"


def test_progress_is_reported_and_can_stop_the_work():
    a, reports = np.eye(200) + 1, []

    def stop(name, done, ended):
        reports.append((name, done, ended))
        if len(reports) == 3:
            raise KeyboardInterrupt

    try:
        np.set_progress(lambda *report: reports.append(report))
        np.linalg.inv(a)
        names, done, ended = zip(*reports, strict=True)
        assert set(names) == {"inv"} and ended == (False,) * (len(ended) - 1) + (True,)
        assert list(done) == sorted(done) and done[-1] == 1 and max(numpy.diff(done)) < 0.1
        reports.clear()
        np.set_progress(stop)
        with pytest.raises(KeyboardInterrupt):
            a @ a
        assert len(reports) == 4 and reports[-1][1] < 1 and reports[-1][2]
    finally:
        np.set_progress(np.progress_bar)
    assert a.sum() == 200 * 201


def test_a_terminal_gets_a_bar_and_ctrl_c_works():
    script = """if True:
        import corewise.disk as np
        np.set_memory_limit(8 << 20)
        a = np.ones((4000, 4000), "int64")
        try:
            a @ a
        except KeyboardInterrupt:
            print("stopped", a[:2, :3].sum())
    """
    ours, theirs = pty.openpty()
    environment = os.environ | {"TQDM_NCOLS": "80", "TQDM_NROWS": "24"}
    with subprocess.Popen(
        [sys.executable, "-c", script], stderr=theirs, stdout=subprocess.PIPE, env=environment
    ) as process:
        os.close(theirs)
        shown = b""
        while b"%|" not in shown:
            shown += os.read(ours, 100)
        process.send_signal(2)
        assert process.communicate(timeout=20)[0] == b"stopped 6\n"
    os.close(ours)


def test_threads_take_turns_and_a_fork_keeps_its_arrays():
    x = np.arange(40_000.0)
    assert list(ThreadPoolExecutor(4).map(lambda i: (x + i).max().item(), range(12))) == [
        39_999 + i for i in range(12)
    ]
    script = """
        import os, time, corewise.disk as np
        x = np.arange(40_000.0)
        if os.fork() == 0:
            time.sleep(0.2)
            os._exit(0 if (x + np.ones(40_000)).sum() == 20_000 * 40_001 else 1)
        del x
        y = np.zeros(40_000)
        print(os.wait()[1], y.any())
    """
    assert child(script, COREWISE_MEMORY_LIMIT=65536) == "0 False\n"
