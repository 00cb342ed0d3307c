import contextlib
import os
import signal
import tempfile

import pytest
from hypothesis import HealthCheck, settings
from support import memory_limit

import corewise

# The same examples on every run. EXAMPLES=2000 searches further, from a fresh seed.
settings.register_profile(
    "seeded",
    max_examples=int(os.environ.get("EXAMPLES", 10 if "BACKENDS" in os.environ else 100)),
    derandomize="EXAMPLES" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

CACHE = tempfile.TemporaryDirectory()
os.environ["COREWISE_CACHE_DIR"] = CACHE.name
os.environ["SCIPY_ARRAY_API"] = "1"  # Before SciPy is imported.
# PoCL then compiles in a fraction of the time. `./dev check-all` lets it optimise.
os.environ.setdefault("POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable")
os.environ.setdefault("POCL_WORK_GROUP_METHOD", "loops")

# A shell's background job ignores Ctrl-C, and so would every child of the tests.
signal.signal(signal.SIGINT, signal.default_int_handler)

AVAILABLE = [name for name, info in corewise.backends().items() if info.available]

# Besides native, the back ends on which each file is worth running, if not just blas. Outside
# linalg that runs native's very kernels. BACKENDS=a,b overrides this, with fewer examples.
ALSO_ON = {
    **dict.fromkeys(
        ["accuracy", "evaluate", "functions", "indexing", "traced_bodies", "ufuncs"], []
    ),
    "clients": [],
    "derivative_rules": [],
    "derivatives": ["disk"],
    "optimize": ["disk"],
    "everyday_edges": [],
    "everyday_functions": ["disk", "tiny"],
    "fft": ["disk", "tiny"],
    "matrix_functions": [],
    "special": [],
    "random_programs": [],
    "traced_meaning": [],
    "traced_numbers": [],
    "draws": ["disk", "tiny", "opencl"],
    "vmap": ["disk", "opencl"],
    "failed_items": ["blas", "disk", "tiny", "opencl"],
    "control": ["disk"],
    "linalg_functions": ["blas", "disk"],
    "polar": ["blas", "disk"],
    "natural_programs": ["disk"],
    "random": ["blas", "disk"],
    "reported": ["blas", "disk"],
    "traced_closures": ["disk"],
    "traced_gufuncs": ["disk"],
    "traced_keywords": ["disk"],
    "traced_methods": ["disk"],
}


@pytest.fixture(scope="module")
def xp(request):
    """The namespace of each back end that runs here. "tiny" is disk with a few tiles' memory."""
    with memory_limit(3000) if request.param == "tiny" else contextlib.nullcontext():
        yield corewise.backend("disk" if request.param == "tiny" else request.param)


@pytest.fixture(params=os.environ.get("BACKENDS", "opencl,cuda").split(","))
def np(request):
    """The namespace of each kind of device."""
    if not (info := corewise.backends()[request.param]).available:
        pytest.skip(info.reason)
    return corewise.backend(request.param)


@pytest.fixture(params=["native", "disk", "opencl"])
def anywhere(request):
    """The namespace of a back end of each kind."""
    if not (info := corewise.backends()[request.param]).available:
        pytest.skip(info.reason)
    return corewise.backend(request.param)


@pytest.fixture
def small_budget_and_own_folder(tmp_path):
    disk = corewise.backend("disk")
    before = disk.get_scratch_folder()
    disk.set_scratch_folder(tmp_path)
    with memory_limit(64 << 10):
        yield
    disk.set_scratch_folder(before)


def pytest_generate_tests(metafunc):
    if "xp" in metafunc.fixturenames:
        others = ALSO_ON.get(metafunc.module.__name__.removeprefix("test_"), ["blas"])
        names = os.environ.get("BACKENDS", ",".join(["native", *others])).split(",")
        chosen = [name for name in names if name in [*AVAILABLE, "tiny"]]
        metafunc.parametrize("xp", chosen, indirect=True, scope="module")
