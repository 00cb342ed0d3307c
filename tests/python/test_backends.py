"""Swapping back ends, and the libraries that blas can open."""

import mmap
import os
import pickle
import re
import subprocess
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest
from cases import support_table
from support import UNDER_ASAN, child

import corewise
import corewise.blas as blas
import corewise.native as native

ROOT = Path(__file__).parents[2]
SYSTEM = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or "")
REFERENCE = {"LD_LIBRARY_PATH": f"{SYSTEM / 'lapack'}:{SYSTEM / 'blas'}"}

needs_blas = pytest.mark.skipif(not corewise.backends()["blas"].available, reason="no BLAS here")


def system_library(path):
    if path == "MKL":
        if "MKL_FOLDER" not in os.environ:
            pytest.skip("./dev check-all installs MKL")
        return Path(os.environ["MKL_FOLDER"], "libmkl_rt.so.3")
    if not (SYSTEM / path).exists():
        pytest.skip(f"there is no {path}, which ./dev installs on Debian")
    return SYSTEM / path


@pytest.mark.parametrize(
    ("path", "bits", "variables"),
    [
        ("libopenblas.so.0", 32, {}),
        ("libopenblas64.so.0", 64, {}),
        ("openblas-openmp/libopenblas.so.0", 32, {}),
        ("MKL", 32, {}),
        ("lapack/liblapack.so.3", 32, REFERENCE),
        ("NumPy's own, with a prefix and a suffix", 64, {}),
    ],
)
def test_the_case_table_on_other_libraries(path, bits, variables):
    bundled = Path(numpy.__file__).parents[1].glob("numpy.libs/libscipy_openblas64_*")
    library = system_library(next(bundled, path) if "NumPy" in path else path)
    script = """
        import numpy, corewise.blas as xp
        from cases import *
        from support import assert_same
        rng = numpy.random.default_rng(0)
        for case in (case for case in CASES if case.name not in COMPOSED):
            for dtype in "fdFD":
                shape = (1, 200 if case.square else 230, 200)
                operands = operands_for(case, sample(rng, shape, dtype), rng)
                assert "library runs it" in xp.explain(case.call, xp.linalg, *operands), case.name
                assert worst_error(xp, case, operands) < 12, (case.name, dtype)
        assert max(errors_on_views(xp, 200, 2, "d", "^(?!logm|sqrtm|expm|herm)")) < 12
        given = rng.integers(-3, 4, (2, 3, 256, 256)).astype("f")
        assert_same(products_of_views(xp, *xp.asarray(given)), products_of_views(numpy, *given))
        print(xp.backends()["blas"].details)
    """
    details = child(script, COREWISE_BLAS=library, **variables)
    assert details.startswith(f"{library}, {bits}-bit integers")
    assert ("OpenBLAS" in details) == (variables != REFERENCE and path != "MKL")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/nowhere/libblas.so", "cannot open"),
        (__file__, "invalid ELF header"),
        ("libm.so.6", "is no BLAS"),
        ("blas/libblas.so.3", "must have all of BLAS and LAPACK"),
    ],
    ids=["missing", "text", "other", "without LAPACK"],
)
def test_a_wrong_library_is_a_reason_and_an_error(path, cause):
    script = """
        import corewise, corewise.blas
        auto = corewise.backend("auto").__name__
        print(corewise.backends()["blas"], corewise.zeros(1).device, auto)
        try:
            corewise.blas.ones(3)
        except corewise.BackendError as error:
            print(error)
    """
    path = system_library(path) if path.startswith("blas/") else path
    listed, raised = child(script, COREWISE_BLAS=path).splitlines()
    assert "available=False" in listed and listed.endswith("native corewise.native")
    assert all(part in listed and part in raised for part in (cause, "COREWISE_BLAS", str(path)))


def test_where_the_library_and_the_default_come_from():
    script = """
        import sys
        if {hidden}:
            sys.modules["scipy_openblas32"] = None
        import corewise
        print(corewise.zeros(1).device, corewise.backends()["blas"].details)
    """
    pytest.importorskip("scipy_openblas32")
    system_library("libopenblas.so.0")
    assert "libscipy_openblas.so" in child(script.format(hidden=False))
    assert child(script.format(hidden=True)).startswith("blas libopenblas.so.0")
    assert child(script.format(hidden=False), COREWISE_BACKEND="native").startswith("native")
    assert child(script.format(hidden=False), COREWISE_BACKEND="auto").startswith("blas")


def test_a_narrow_library_in_the_program_does_not_answer_for_a_wide_one():
    script = f"""
        import ctypes, numpy
        ctypes.CDLL("{system_library("libopenblas.so.0")}", ctypes.RTLD_GLOBAL)
        import corewise.blas as xp
        a = xp.random.default_rng(0).normal(size=(200, 200))
        u, s, vh = xp.linalg.svd(a)
        print(xp.allclose(u * s @ vh, a), xp.allclose(a @ xp.linalg.inv(a), xp.eye(200)))
    """
    if UNDER_ASAN:
        pytest.skip("the sanitizer refuses RTLD_DEEPBIND")
    assert child(script, COREWISE_BLAS=system_library("libopenblas64.so.0")) == "True True\n"


def test_the_library_follows_the_thread_count_and_survives_a_fork():
    script = f"""
        import ctypes, os, time, corewise.blas as xp
        a = xp.ones((700, 700)) + xp.eye(700)
        library = ctypes.CDLL("{system_library("libopenblas.so.0")}")
        for count in (1, 2):
            xp.set_num_threads(count)
            before = time.process_time() - time.thread_time()
            for _ in range(5):
                a @ a.copy()
            elsewhere = time.process_time() - time.thread_time() - before
            print(elsewhere > 0.005, library.openblas_get_num_threads())
        if os.fork() == 0:
            os._exit(0 if xp.allclose(a @ xp.linalg.inv(a), xp.eye(700)) else 1)
        print(os.wait()[1])
    """
    variables = {"COREWISE_BLAS": SYSTEM / "libopenblas.so.0", "OPENBLAS_NUM_THREADS": 1}
    assert child(script, **variables) == "False 1\nTrue 1\n0\n"


def test_mkl_is_found_by_its_name():
    script = """
        import sys
        sys.modules["scipy_openblas32"] = None
        import corewise
        print(corewise.zeros(1).device, corewise.backends()["blas"].details)
    """
    with tempfile.TemporaryDirectory() as folder:
        # The system's OpenBLAS would come first.
        Path(folder, "libopenblas.so.0").write_bytes(b"no library" * 99)
        found = child(script, LD_LIBRARY_PATH=f"{folder}:{system_library('MKL').parent}")
    assert found.startswith("blas libmkl_rt.so.3")


OPENMP_BUILDS = pytest.mark.parametrize("path", ["openblas-openmp/libopenblas.so.0", "MKL"])


@OPENMP_BUILDS
@pytest.mark.parametrize("parent", ["uses it", "has imported it", "knows nothing of it"])
def test_an_openmp_build_does_not_hang_after_a_fork(path, parent):
    script = f"""
        import ctypes, os, signal
        # Some other library's threads, as PyTorch's or scikit-learn's would be.
        nothing = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
        ctypes.CDLL("libgomp.so.1", ctypes.RTLD_GLOBAL).GOMP_parallel(nothing, None, 2, 0)
        def works():
            import corewise.blas as xp
            a = xp.ones((500, 500)) + xp.eye(500)
            return xp.allclose(a @ xp.linalg.inv(a), xp.eye(500))
        if "{parent}" == "uses it":
            works()
        elif "{parent}" == "has imported it":
            import corewise
        if os.fork() == 0:
            signal.alarm(30)
            os._exit(0 if works() else 1)
        print(os.wait()[1])
    """
    variables = {"COREWISE_NUM_THREADS": 2, "MKL_THREADING_LAYER": "GNU"}
    assert child(script, COREWISE_BLAS=system_library(path), **variables) == "0\n"


@OPENMP_BUILDS
def test_an_openmp_build_keeps_to_the_thread_count(path):
    script = """
        import ctypes, os, threading, corewise.blas as xp
        openmp = ctypes.CDLL("libgomp.so.1")
        a = xp.ones((400, 400))
        xp.set_num_threads(1)
        done, counts = threading.Barrier(4), []
        def work(count):
            openmp.omp_set_num_threads(count)
            for _ in range(10):
                a @ a.copy()
            counts.append(openmp.omp_get_max_threads())
            done.wait(), done.wait()
        threads = lambda: len(os.listdir("/proc/self/task"))
        before = threads()
        for count in (2, 3, 4):
            threading.Thread(target=work, args=(count,)).start()
        done.wait()
        print(threads() - before, sorted(counts))
        done.wait()
    """
    variables = {"OMP_NUM_THREADS": 4, "MKL_THREADING_LAYER": "GNU"}
    assert child(script, COREWISE_BLAS=system_library(path), **variables) == "3 [2, 3, 4]\n"


@needs_blas
def test_sizes_past_32_bits_go_to_our_own_kernels():
    n, step = 200, 2**31 + 8
    try:
        sparse = mmap.mmap(-1, 4 * n * step, mmap.MAP_PRIVATE | 0x4000)  # MAP_NORESERVE
    except OSError:
        pytest.skip("the system will not map that much")
    sparse.madvise(mmap.MADV_NOHUGEPAGE)
    a = numpy.ndarray((n, n), "float32", sparse, strides=(4 * step, 4))
    a[...] = numpy.random.default_rng(0).integers(-3, 4, (n, n))
    b = numpy.ones((n, n), "float32")
    narrow = "32-bit" in corewise.backends()["blas"].details
    assert ("past the 32-bit integers" in blas.explain(blas.matmul, a, b)) == narrow
    assert (blas.matmul(a, b) == a.copy() @ b).all()


@needs_blas
def test_products_use_operands_where_they_lie():
    rng = numpy.random.default_rng(0)
    whole = rng.integers(-3, 4, (3, 400, 400)).astype(complex)
    views = [lambda x: x[:200, :200], lambda x: x[5:205, 9:209].T, lambda x: x[::2, ::-2]]
    for a, b, c in numpy.ndindex(3, 3, 3):
        x, y, out = views[a](whole[0]), views[b](whole[1]), views[c](whole[2])
        out[...] = numpy.nan
        assert "library runs it" in blas.explain(blas.matmul, x, y, out=out)
        assert (blas.matmul(x, y, out=out) == x @ y).all()
        assert (blas.matmul(x, x.T, out=out) == x @ x.T).all()


@needs_blas
def test_compute_follows_data_and_blas_wins_a_mix():
    x, y, plain = native.ones(3), blas.ones(3), numpy.ones(3)
    assert (x + y).device == (y + x).device == native.add(y, plain).device == "blas"
    for result in (
        x + plain,
        plain + x,
        x[[0, 1]],
        x.dot(plain),
        numpy.sin(x),
        native.add(x, plain),
    ):
        assert result.device == "native"
    assert numpy.shares_memory(x.to_device("blas"), x)
    assert pickle.loads(pickle.dumps(y)).device == "blas"
    assert y.__array_namespace__() is blas is corewise.backend("blas")
    with pytest.raises(
        ValueError, match='expected native, blas, disk, cuda, opencl or auto, got "tpu"'
    ):
        corewise.backend("tpu")


@needs_blas
def test_each_thread_has_its_own_back_end():
    a = numpy.random.default_rng(0).normal(size=(200, 200))

    def work(name):
        with corewise.use(name):
            stack = corewise.stack([a, a.T][: 1 + len(name) % 3])
            return corewise.linalg.solve(stack, corewise.ones(200))[0]

    names = ["native", "blas"] * 20
    for name, x in zip(names, ThreadPoolExecutor(8).map(work, names), strict=True):
        assert x.device == name
        numpy.testing.assert_allclose(a @ x, 1, atol=1e-9)


def test_a_back_end_from_outside_has_a_namespace(tmp_path):
    plugin = tmp_path / "compensated.so"
    source = ROOT / "examples/backend/compensated.cpp"
    flags = ["-std=c++20", "-shared", "-fPIC", f"-I{ROOT / 'include'}"]
    library = re.search(r"/.*/libcorewise\.so.*", Path("/proc/self/maps").read_text())[0]
    subprocess.run(["c++", *flags, source, library, "-o", plugin], check=True)
    script = f"""
        import ctypes, corewise
        ctypes.CDLL("{plugin}")
        xp = corewise.backend("compensated")
        x = xp.vecdot([1e20, 1, -1e20], xp.ones(3))
        print(x, x.device, x.__array_namespace__() is xp, corewise.backend("auto") is xp)
    """
    assert child(script) == "1.0 compensated True False\n"


@needs_blas
@pytest.mark.skipif(not corewise.backends()["opencl"].available, reason="no OpenCL here")
def test_the_support_table_is_current():
    table = support_table(["native", "blas", "opencl"])
    assert table in (ROOT / "docs/backends.md").read_text(encoding="utf-8")
