"""What a call needs besides its operands does not grow with them."""

import numpy
import pytest
from support import FREEING_AT_ONCE, assert_same, child

import corewise


def growth(setup, call, **variables):
    """By how many MiB the call raises the peak memory of a new process."""
    script = f"""
        import numpy, corewise, corewise.native as np
        def peak():
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10
        {setup}
        before = peak()
        {call}
        print(peak() - before)
    """
    return int(child(script, **FREEING_AT_ONCE, **variables))


def test_a_dot_product_does_not_copy_long_strided_vectors():
    setup = "a = np.broadcast_to(np.ones(1), 10**7)"
    assert growth(setup, "assert np.vecdot(a, a) == 10**7") < 20


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128", "int16", "bool"])
def test_a_dot_product_of_long_strided_vectors(xp, dtype):
    re, im = numpy.random.default_rng(0).integers(-3, 4, (2, 2, 90_003))
    a, b = (re + 1j * im if dtype == "complex128" else re).astype(dtype)
    got = xp.vecdot(xp.asarray(a)[::-3], xp.asarray(b)[1::3])
    assert_same(got, numpy.vecdot(a[::-3], b[1::3]))


PAIRWISE = "lambda x: np.abs(x[:, None] - x[None, :]).cumsum(0).max()"


@pytest.mark.parametrize(("order", "count"), [(23, 100_000), (70, 10_000), (300, 600), (1100, 30)])
def test_a_gufunc_needs_no_more_for_a_longer_stack(order, count):
    setup = f"g, a = np.gufunc('(n)->()')({PAIRWISE}), np.ones(({count}, {order}))"
    assert growth(setup, "assert not g(a).any()", COREWISE_NUM_THREADS=2) < 64


def test_a_gufunc_on_a_device_takes_a_share_of_its_memory():
    info = corewise.backends()["opencl"]
    if not info.available:
        pytest.skip(info.reason)
    # The whole stack's differences would take 195 MiB, and PoCL is told that it has 1 GiB.
    body = "lambda x: (d := x[:, None] - x)[3, 5] + d[5, 3]"
    setup = f"import corewise.opencl as np; g = np.gufunc('(n)->()')({body})"
    setup += "; a = np.ones((2560, 100)); g(a[:64]).any().item()"
    assert growth(setup, "assert not g(a).any()", POCL_MEMORY_LIMIT=1) < 150


@pytest.mark.parametrize(("order", "count"), [(70, 3000), (180, 300)])
def test_a_gufunc_on_disk_keeps_the_budget(tmp_path, order, count):
    setup = f"import corewise.disk as np; g = np.gufunc('(n)->()')({PAIRWISE})"
    call = f"assert not g(np.ones(({count}, {order}))).any()"
    assert growth(setup, call, COREWISE_MEMORY_LIMIT="16 MiB", COREWISE_SCRATCH_DIR=tmp_path) < 48
