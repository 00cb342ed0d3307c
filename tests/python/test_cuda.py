"""CUDA without a GPU: our driver against a double, and its kernels against the real NVRTC."""

import ctypes
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import child

import corewise

ROOT = Path(__file__).parents[2]
ON_THE_DOUBLE = "devices", "cuda_exchange", "cuda_libraries"
WHEELS = Path(importlib.util.find_spec("nvidia.cu13").submodule_search_locations[0])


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


def compile_with_nvrtc(source, architecture):
    """What the assembler says of the CUBIN."""
    nvrtc, program = ctypes.CDLL(WHEELS / "lib/libnvrtc.so.13"), ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), source.read_bytes(), b"kernel.cu", 0, None, None
    )
    options = [b"-arch=sm_%d" % architecture, b"--fmad=false", b"-w", b"-Xptxas=-v", b"--no-cache"]
    status = nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * 5)(*options))
    size = ctypes.c_size_t()
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    nvrtc.nvrtcGetProgramLog(program, log := ctypes.create_string_buffer(size.value))
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    assert status == 0, log.value.decode()
    return log.value.decode()


def kernels_of(double, *arguments):
    """The sources that Python, run with these arguments, has the double compile."""
    for source in double.glob("*.cu"):
        source.unlink()
    settings = {
        "LD_LIBRARY_PATH": str(double),
        **{f"COREWISE_{name}": "libcuda.so.1" for name in ("NVRTC", "CUBLAS", "CUSOLVER")},
        "COREWISE_CACHE_SIZE": "0",
        "BACKENDS": "cuda",
    }
    done = subprocess.run(
        [sys.executable, "-B", *arguments],
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert all("needs a GPU" in line for line in re.findall("SKIPPED.*", done.stdout)), done.stdout
    return sorted(double.glob("*.cu"))


@pytest.mark.parametrize(
    "chosen",
    ["skeleton or ufunc and not complex", "not (skeleton or every_ufunc or an_inverse_past)"],
    ids=["arrays", "matrices"],
)
def test_kernels_are_right_on_the_double_and_compile_for_gpus(double, chosen):
    tests = [ROOT / f"tests/python/test_{name}.py" for name in ON_THE_DOUBLE]
    sources = kernels_of(
        double, "-m", "pytest", "-qrs", "-p", "no:cacheprovider", *tests, "-k", chosen
    )
    assert len(sources) > 10
    for source in sources:
        # The matrix methods use many a single ufunc, and the other half has compiled them all.
        body = source.read_text().partition("KERNEL void run")[2]
        if chosen.startswith("not") and "OPERAND" in body and "for (" not in body:
            continue
        for architecture in (80, 90):
            assert f"'run' for 'sm_{architecture}'" in compile_with_nvrtc(source, architecture)


def test_small_matrices_stay_in_registers(double):
    script = """if True:
        import numpy, corewise.cuda as np
        for n in (3, 4):
            a, la = np.asarray([numpy.eye(n)] * 2), np.linalg
            la.solve(a, a[..., :1]), la.inv(a), la.cholesky(a), la.eigh(a), la.svd(a)
    """
    sources = kernels_of(double, "-c", script)
    assert len(sources) >= 10
    for source in sources:
        spills = re.findall(r"(\d+) bytes spill", compile_with_nvrtc(source, 90))
        assert set(spills) == {"0"}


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
    """
    assert child(script, LD_LIBRARY_PATH=double).count("library runs it") == 2
    plans = child(script, LD_LIBRARY_PATH=double, COREWISE_CUBLAS="/no", COREWISE_CUSOLVER="/no")
    assert re.search(r"CUBLAS\s+stack runs it.*CUSOLVER\s+host runs it", plans, re.S)


def test_without_nvrtc_the_reason_names_the_extra(double):
    script = " import corewise; print(corewise.backends()['cuda'])"
    assert "corewise[cuda]" in child(script, LD_LIBRARY_PATH=double, COREWISE_NVRTC="/none")


@pytest.mark.skipif(corewise.backends()["cuda"].available, reason="there is a GPU")
def test_without_a_driver_it_says_so():
    with pytest.raises(corewise.BackendError, match=r"cuda is unavailable: .*driver"):
        importlib.import_module("corewise.cuda").zeros(3)
