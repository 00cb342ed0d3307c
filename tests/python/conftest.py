import os
import tempfile

import pytest
from hypothesis import HealthCheck, settings

import corewise

# The same examples on every run. EXAMPLES=2000 searches further, from a fresh seed.
settings.register_profile(
    "seeded",
    max_examples=int(os.environ.get("EXAMPLES", 100)),
    derandomize="EXAMPLES" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

CACHE = tempfile.TemporaryDirectory()
os.environ["COREWISE_CACHE_DIR"] = CACHE.name

AVAILABLE = [name for name, info in corewise.backends().items() if info.available]


@pytest.fixture(scope="session", params=AVAILABLE)
def xp(request):
    """The namespace of each back end that runs here."""
    return corewise.backend(request.param)


def pytest_collection_modifyitems(items):
    """Outside linalg, blas runs native's very kernels, so the long searches are not repeated."""
    topics = ("accuracy", "evaluate", "functions", "indexing", "traced_bodies", "ufuncs")
    searches = {f"test_{topic}.py" for topic in topics}
    if "EXAMPLES" not in os.environ:
        items[:] = [x for x in items if not (x.path.name in searches and "[blas" in x.name)]
