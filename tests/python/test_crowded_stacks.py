"""Stacks whose loop axis is last, and whose elements lie a large power of two apart.

Past a number of elements they are computed on padded copies, which must change nothing.
"""

import numpy
import pytest
from numpy.testing import assert_array_equal

import corewise.native as np

COUNT = 301  # Two whole batches, and one that ends within a cache line.
UNTOUCHED = 7


def spaced(x, distance=32 << 10, order="C"):
    """The items of `x` side by side, with so many bytes from one element to the next."""
    core = x.shape[1:] if order == "C" else x.shape[:0:-1]
    whole = np.full((*core, distance // x.itemsize), UNTOUCHED, x.dtype)
    stack = (np.moveaxis(whole, -1, 0) if order == "C" else whole.T)[: len(x)]
    stack[...] = x
    return stack


def follows(stack):
    """The item after the last."""
    longer = (len(stack) + 1, *stack.shape[1:])
    return numpy.lib.stride_tricks.as_strided(numpy.asarray(stack), longer)[-1]


def whole_numbers(*core, dtype="float64", seed=0):
    return numpy.random.default_rng(seed).integers(-9, 9, (COUNT, *core)).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("n", [5, 6])
def test_products(n, order, dtype):
    a, b = (whole_numbers(n, n, dtype=dtype, seed=seed) for seed in (0, 1))
    left, right, out = spaced(a, order=order), spaced(b), spaced(0 * a, order=order)
    assert_array_equal(np.matmul(left, right, out=out), a @ b)
    assert (follows(out) == UNTOUCHED).all()
    assert_array_equal(np.matmul(left, b[0], out=out), a @ b[0])
    assert_array_equal(np.matmul(left[::-2], right[::2]), a[::-2] @ b[::2])
    assert_array_equal(np.matmul(left, right, out=right), a @ b)


@pytest.mark.parametrize("n", [36, 37])
def test_the_largest_items_that_are_copied(n):
    a = whole_numbers(n, n)
    stack = spaced(a)
    assert_array_equal(np.matmul(stack, stack, out=spaced(a)), a @ a)


@pytest.mark.parametrize("distance", [16 << 10, 32 << 10, 96 << 10])
def test_failed_items_keep_their_positions(distance):
    a, failing = whole_numbers(8, 8) + 80 * numpy.eye(8), [3, 128, COUNT - 1]
    a[failing] = 0
    stack, out = spaced(a, distance), spaced(a, distance)
    assert_array_equal(np.linalg.inv(stack, out=out, errors="nan"), np.linalg.inv(a, errors="nan"))
    with pytest.raises(np.linalg.LinAlgError) as raised:
        np.linalg.inv(stack, out=out)
    assert numpy.ravel(raised.value.indices).tolist() == failing


def test_a_traced_body_with_several_dtypes_and_a_mask():
    @np.gufunc("(n,n),(n)->(n,n),(n)")
    def body(a, counts):
        return a @ a.T, counts + (a[0] > 0)

    a, counts = whole_numbers(6, 6), whole_numbers(6, dtype="int16")
    wanted = a @ a.mT, counts + (a[:, 0] > 0)
    given = spaced(a), spaced(counts)
    for is_chosen in (True, counts[:, 0] > 0):
        out = spaced(0 * a, order="F"), spaced(0 * counts)
        body(*given, out=out, where=is_chosen)
        for got, right in zip(out, wanted, strict=True):
            assert_array_equal(got.T, right.T * is_chosen)

    out = spaced(0 * a), spaced(0 * counts)
    while "until" in np.explain(body, *given, out=out):
        body(*given, out=out)
    for got, right in zip(body(*given, out=out), wanted, strict=True):
        assert_array_equal(got, right)
        assert (follows(got) == UNTOUCHED).all()
