"""CUDA without a GPU: our driver against a double, and its kernels against the real NVRTC."""

import importlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy
import pytest
from kernel_resources import WHEELS, compile_with_nvrtc
from support import child

import corewise

ROOT = Path(__file__).parents[2]
ON_THE_DOUBLE = "devices", "device_kernels", "device_programs", "cuda_exchange", "cuda_libraries"


@pytest.fixture(scope="module")
def double(tmp_path_factory):
    """The folder with libcuda.so.1."""
    folder = tmp_path_factory.mktemp("cuda")
    header = shutil.copy(ROOT / "tests/cuda_double/on_cpu.hpp", folder)
    subprocess.run(["c++", "-fPIC", "-x", "c++-header", header], check=True)
    includes = [ROOT / "include", ROOT / "src", ROOT / "tests", WHEELS / "include"]
    command = ["c++", "-std=c++20", "-fPIC", "-shared", f'-DFOLDER="{folder}"']
    command += [*(f"-I{path}" for path in includes), *ROOT.glob("tests/cuda_double/*.cpp")]
    subprocess.run([*command, "-o", folder / "libcuda.so.1"], check=True)
    return folder


def all_on(double):
    """The settings that put the double in place of the toolkit too."""
    return {
        "LD_LIBRARY_PATH": str(double),
        **{f"COREWISE_{name}": "libcuda.so.1" for name in ("NVRTC", "CUBLAS", "CUFFT", "CUSOLVER")},
        "COREWISE_CACHE_SIZE": "0",
        "BACKENDS": "cuda",
    }


def kernels_of(double, *arguments):
    """The sources that Python, run with these arguments, has the double compile."""
    for source in double.glob("*.cu"):
        source.unlink()
    done = subprocess.run(
        [sys.executable, "-B", *arguments],
        env=os.environ | all_on(double),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert all("needs a GPU" in line for line in re.findall("SKIPPED.*", done.stdout)), done.stdout
    return sorted(double.glob("*.cu"))


@pytest.mark.parametrize(
    "chosen",
    [
        "skeleton or ufunc and not complex",
        "not (skeleton or every_ufunc or an_inverse_past or the_largest_iter)",
    ],
    ids=["arrays", "matrices"],
)
def test_kernels_are_right_on_the_double_and_compile_for_gpus(double, chosen):
    tests = [ROOT / f"tests/python/test_{name}.py" for name in ON_THE_DOUBLE]
    sources = kernels_of(
        double, "-m", "pytest", "-qrs", "-p", "no:cacheprovider", *tests, "-k", chosen
    )
    assert len(sources) > 10
    for i, source in enumerate(sources):
        # The matrix methods use many a single ufunc, and the other half has compiled them all.
        if chosen.startswith("not") and "fetched" in source.read_text():
            continue
        for architecture in (80, 90) if "SLOW" in os.environ else [(80, 90)[i % 2]]:
            log = compile_with_nvrtc(source.read_bytes(), architecture)
            assert f"'run' for 'sm_{architecture}'" in log
            assert all(int(size) <= 4096 for size in re.findall(r"(\d+) bytes stack", log))


SURVEYS = [
    ("^(solve|inv|cholesky|eigh|svd|matmul)$", "4,8", "float64"),
    ("^svd$", "32", "float64,complex128"),
    ("^(polar|hermitian_function)$", "16", "float64"),
]
if "SLOW" in os.environ:
    SURVEYS = [
        (".", orders, dtype)
        for orders in ("3,4,5,6,7", "8,11,16,32,128")
        for dtype in ("float32", "float64", "complex64", "complex128")
    ]


@pytest.mark.parametrize("survey", SURVEYS, ids=" ".join)
def test_kernels_suit_the_hardware(double, survey):
    script = ROOT / "tests/python/kernel_resources.py"
    settings = {
        "LD_LIBRARY_PATH": str(double),
        "COREWISE_CUBLAS": "/no",
        "COREWISE_CUSOLVER": "/no",
    }
    lines = subprocess.check_output(
        [sys.executable, "-B", script, *survey], env=os.environ | settings
    )
    kernels = [json.loads(line) for line in lines.splitlines()]
    assert len(kernels) >= 2
    for kernel in kernels:
        assert kernel["stack"] <= 4096, kernel
        if kernel["teams"]:
            matrix_bytes = kernel["order"] ** 2 * numpy.dtype(kernel["dtype"]).itemsize
            if kernel["case"] in ("logm", "sqrtm") and kernel["dtype"].startswith("float"):
                matrix_bytes *= 2  # They work on the complex Schur form.
            assert kernel["warps"] >= 16 or matrix_bytes > 11 << 10, kernel
        else:
            assert kernel["spills"] == 0, kernel


def test_the_wheels_nvrtc_is_found_and_its_cubins_are_cached(double, tmp_path):
    script = " import corewise.cuda as np; print(np.ones(3).device)"
    assert child(script, LD_LIBRARY_PATH=double, COREWISE_CACHE_DIR=tmp_path) == "cuda\n"
    (entry,) = tmp_path.glob("*.kernel")
    assert re.search(
        rb"NVRTC 13\.\d+ --gpu-architecture=sm_90\n.*\x7fELF", entry.read_bytes(), re.S
    )
    stored = entry.stat().st_ino
    child(script, LD_LIBRARY_PATH=double, COREWISE_CACHE_DIR=tmp_path)
    assert entry.stat().st_ino == stored


def test_the_wheels_libraries_have_all_that_we_call(double):
    script = """
        import corewise.cuda as np
        a = np.empty((99, 99))
        print(np.explain(np.matmul, a, a), np.explain(np.linalg.eigh, a))
        print(np.explain(np.fft.rfft, a))
    """
    assert child(script, LD_LIBRARY_PATH=double).count("library runs it") == 3
    plans = child(
        script,
        LD_LIBRARY_PATH=double,
        **{f"COREWISE_CU{x}": "/no" for x in ("BLAS", "SOLVER", "FFT")},
    )
    assert re.search(
        r"CUBLAS\s+stack runs it.*CUSOLVER\s+host runs it.*CUFFT\s+stack runs it", plans, re.S
    )


def test_without_nvrtc_the_reason_names_the_extra(double):
    script = " import corewise; print(corewise.backends()['cuda'])"
    assert "corewise[cuda]" in child(script, LD_LIBRARY_PATH=double, COREWISE_NVRTC="/none")


WHY_NOT = " import corewise as c; print(c.backends()['cuda'].reason, c.Device('auto') == 'cuda')"


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"DOUBLE_VERSION": 11080}, r"for CUDA 11\.8; install one for CUDA 12"),
        (
            {"DOUBLE_VERSION": 12040, "COREWISE_NVRTC": "/none"},
            r"for CUDA 12\.4; install corewise\[cuda12\]",
        ),
        (
            {"DOUBLE_VERSION": 12040, "COREWISE_NVRTC": WHEELS / "lib/libnvrtc.so.13"},
            r"for CUDA 12\.4, and cannot load what NVRTC 13",
        ),
        ({"DOUBLE_ARCHITECTURE": 35}, r"NVRTC 13\S+ cannot compile for this GPU, which is sm_35"),
        ({"DOUBLE_ARCHITECTURE": 990}, "sm_990; install a later NVRTC"),
    ],
    ids=["old driver", "no wheels for 12", "NVRTC past the driver", "old GPU", "new GPU"],
)
def test_what_cannot_run_is_unavailable_and_auto_passes_it_by(double, settings, reason):
    assert re.search(reason + ".* False$", child(WHY_NOT, LD_LIBRARY_PATH=double, **settings))


@pytest.mark.parametrize("version", [12040, 13000])
def test_the_wheels_of_cuda_12_are_found(double, tmp_path, version):
    """By a driver of that release, and by a later one for a GPU that NVRTC 13 has dropped."""
    for package, file in [
        ("cuda_nvrtc", "libnvrtc.so.12"),
        ("cublas", "libcublas.so.12"),
        ("cufft", "libcufft.so.11"),
        ("cusolver", "libcusolver.so.11"),
    ]:
        (folder := tmp_path / "nvidia" / package / "lib").mkdir(parents=True)
        (folder / file).symlink_to(double / "libcuda.so.1")
    script = f"""
        import sys
        sys.path.insert(0, {str(tmp_path)!r})
        import numpy, corewise.cuda as np
        from test_cuda_exchange import recent_calls
        np.linalg.solve_triangular(*np.asarray([numpy.eye(120)] * 2))
        np.fft.fft(np.asarray([1j] * 99))
        print(recent_calls())
    """
    settings = {"DOUBLE_VERSION": version, "DOUBLE_ARCHITECTURE": 70, "COREWISE_CACHE_SIZE": 0}
    assert child(script, LD_LIBRARY_PATH=double, **settings) == "['trsm 1', 'plan 99', 'fft 1']\n"


@pytest.mark.parametrize(
    "function", ["cuLaunchKernel", "cuModuleLoadData", "create", "potrfBatched"]
)
def test_wherever_memory_runs_out_the_pool_is_freed(double, function):
    script = f"""
        import ctypes, numpy, pytest, corewise.cuda as np
        starve = ctypes.CDLL("libcuda.so.1").starve
        a = np.asarray([4 * numpy.eye(120)] * 2)
        for work in (lambda: a @ a, lambda: np.linalg.cholesky(a), lambda: a + a):
            np.empty(12345)
            starve(b"{function}")
            print(work()[0, 0, 0].item())
        np.free_cached_memory("cuda")
        starve(b"cuLaunchKernel")
        with pytest.raises(MemoryError, match="no memory left to launch"):
            a + a
    """
    assert child(script, **all_on(double)).split() == ["16.0", "2.0", "8.0"]


def test_freed_memory_goes_back_to_the_driver(double):
    script = """
        import ctypes, corewise.cuda as np
        allocated = ctypes.CDLL("libcuda.so.1").allocated_bytes
        kept = np.empty(1 << 10, "u1")
        np.empty(1 << 20, "u1")
        print(allocated() >> 10, np.free_cached_memory("cuda") >> 10, allocated() >> 10)
    """
    assert child(script, **all_on(double)) == "1025 1024 1\n"


def test_size_classes_leave_no_memory_out_of_reach(double):
    script = """
        import corewise.cuda as np
        print(np.empty(1_099_999, "u1").size)
        print(sum(x.size for x in [np.empty(1 << 19, "u1"), np.empty(575_712, "u1")]))
    """
    assert child(script, **all_on(double), DOUBLE_MEMORY=1_100_000) == "1099999\n1100000\n"


def test_the_device_works_while_another_thread_compiles(double):
    script = """
        import ctypes, faulthandler, threading, time, corewise.cuda as np
        faulthandler.dump_traceback_later(120, exit=True)
        hold = ctypes.CDLL("libcuda.so.1").hold_compiler
        x = np.asarray([1.0, 2.0])
        x + x
        hold(True)
        (compiling := threading.Thread(target=np.sin, args=[x])).start()
        while hold(True) == 0:
            time.sleep(0.01)
        print((x + x).tolist())
        hold(False)
        compiling.join()
    """
    assert child(script, **all_on(double)) == "[2.0, 4.0]\n"


@pytest.mark.skipif(corewise.backends()["cuda"].available, reason="there is a GPU")
def test_without_a_driver_it_says_so():
    with pytest.raises(corewise.BackendError, match=r"cuda is unavailable: .*driver"):
        importlib.import_module("corewise.cuda").zeros(3)
