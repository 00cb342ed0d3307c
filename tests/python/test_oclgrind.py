"""Each kind of kernel under Oclgrind, which finds races and stray accesses. Only SLOW=1 runs it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

RUNTIME = Path("/usr/lib/oclgrind/liboclgrind-rt.so")

pytestmark = [
    pytest.mark.skipif("SLOW" not in os.environ, reason="./dev check-all runs it"),
    pytest.mark.skipif(not RUNTIME.exists(), reason="Oclgrind is not installed"),
]

START = """
import numpy, corewise, corewise.opencl as np
from support import assert_same, twin
from cases import run_cases
from test_device_programs import recurrence, whole_program

def agree(body):
    rng = numpy.random.default_rng(0)
    given = rng.integers(-9, 10, (40, 70)), rng.integers(-40, 40, 150)
    assert_same(body(np, *twin(given, np.asarray)), body(numpy, *twin(given, numpy.copy)))
"""

FACTORISATIONS = "^solve|slogdet|cholesky|^qr$"

KINDS = {
    "map": "agree(lambda np, x, i: (x * 2, x.T[::-1] + 0.5, np.add(x, 2, out=x, where=x > 0)))",
    "reduce": "agree(lambda np, x, i: (x.sum(), x.sum(0), x[::-1, ::3].max(1), x.argmax(1)))",
    "scan": "agree(lambda np, x, i: (x.cumsum(), x.cumsum(0), np.subtract.accumulate(x[0])))",
    "sort": "agree(lambda np, x, i: (np.argsort(i, stable=True), np.searchsorted(np.sort(i), i)))",
    "merges": "agree(lambda np, x, i: (np.sort(x), np.argsort(x.ravel(), stable=True)))",
    "gather": "agree(lambda np, x, i: (x[x > 7], x[i], x[i, i], np.nonzero(x)[1]))",
    "scatter": "agree(lambda np, x, i: (np.add.at(x, (i, i), i), x.__setitem__(i, 1), x)[-1])",
    "long runs": "agree(lambda np, x, i: (np.add.at(x[0], (x > 0).ravel() * 1, x.ravel()), x)[-1])",
    "many arguments": "np.gufunc('(),' * 29 + '()->()')(lambda *x: sum(x))"
    "(*np.ones((30, 9))).tolist()",
    "large arrays": "np.gufunc('()->()')(lambda x: np.cumsum(x + np.arange(400.0)).max())"
    "(np.ones(40)).tolist()",
    "failing teams": "np.linalg.cholesky(np.ones((3, 10, 10)), errors='nan').tolist()",
    "products in teams": "(np.ones((65, 6, 6)) @ np.ones((65, 6, 6))).tolist()",
    "product": "agree(lambda np, x, i: (x @ x.T, x.reshape(-1, 4, 7) @ x[:7, :3], x @ x[0]))",
    "random": "np.random.default_rng(0).standard_normal(99).tolist()",
    "traced": "np.gufunc('(n,n),(n)->(n)')(lambda a, v: np.tanh(a @ v))"
    "(np.ones((70, 3, 3)), np.ones(3)).tolist()",
    "whole program": "np.gufunc('(t),()->(t),(m)')(lambda x, k: whole_program(np, x, k))"
    "(np.linspace(-2, 2, 9 * 600).reshape(9, 600), np.arange(9))[0].tolist()",
    "derivatives": "[np.vmap(np.grad(lambda x: recurrence(np, x)))(np.ones((35, t))).tolist()"
    " for t in (9, 700)]",
    "solvers": "np.optimize.least_squares(lambda x: x * x - 2, np.ones((35, 2))).x.tolist()",
    "special": "np.special.gammaln(np.special.logsumexp(np.ones((9, 70)), 1)).tolist()",
    "rejection": "np.random.default_rng(0).poisson(np.arange(70.0)).tolist()",
    "transforms": "[np.fft.irfft(np.fft.rfft(np.ones((3, n)))).tolist() for n in (12, 70, 131)]",
    "threads": "run_cases(np, (70, 3, 3), 'float64')",
    "real groups": "run_cases(np, (2, 10, 10), 'float64')",
    "complex groups": "run_cases(np, (2, 9, 9), 'complex64')",
    "oblong groups": "run_cases(np, (2, 14, 6), 'float32')",
    "workspace": "run_cases(np, (2, 47, 47), 'complex128', '^eigh|^svd$')",
    "matrix functions": "run_cases(np, (2, 17, 17), 'float32', 'expm|logm|schur|^eig$')",
    "real panels": f"run_cases(np, (1, 66, 66), 'float64', '{FACTORISATIONS}')",
    "complex panels": f"run_cases(np, (2, 47, 47), 'complex128', '{FACTORISATIONS}')",
    "tall panels": "run_cases(np, (2, 500, 9), 'float64', '^qr$|lstsq')",
    "panels in blocks": "run_cases(np, (8193, 2), 'float32', '^qr$')",
}


def complaints_about(script, folder):
    # Oclgrind's own wrapper crashes with a loader that is opened at run time.
    (folder / "libOpenCL.so.1").symlink_to(RUNTIME)
    settings = {
        "LD_LIBRARY_PATH": str(folder),
        "OCLGRIND_DATA_RACES": "1",
        "OCLGRIND_UNIFORM_WRITES": "1",  # Threads that write the same value also race.
        "OCLGRIND_CHECK_API": "1",
        "OCLGRIND_MAX_ERRORS": "5",
        "COREWISE_OPENCL_DEVICE": "Oclgrind",
    }
    done = subprocess.run(
        [sys.executable, "-B", "-c", START + script],
        env=os.environ | settings,
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return re.sub(r"\d+ warnings? generated\.\n", "", done.stderr)  # Its compiler's, despite -w.


@pytest.mark.parametrize("kind", KINDS)
def test_kernels_are_clean(kind, tmp_path):
    complaints = complaints_about(KINDS[kind], tmp_path)
    assert not complaints, complaints
