"""How the kernels share out their work, on both sides of each size at which that changes."""

import os
import re

import numpy
import pytest
from cases import run_cases
from support import assert_same, child, counting, on_host


def plan(np, routine, *shapes, dtype="float64"):
    return np.explain(routine, *(np.empty(shape, dtype) for shape in shapes))


@pytest.mark.parametrize("n", [511, 512, 513])
def test_a_map_covers_whole_groups_and_their_remainders(np, n):
    x = numpy.arange(3.0 * n).reshape(3, n)
    ours = np.asarray(x)
    assert "every 4 elements" in np.explain(np.add, ours, ours)
    assert_same((ours[0] + ours[1], ours[::-1] + ours[:, :1]), (x[0] + x[1], x[::-1] + x[:, :1]))


def test_offsets_are_exact_for_any_extents(np):
    rng = numpy.random.default_rng(0)
    for shape in [(2, 4, 8), (3, 1025, 7), (5, 3, 4097), *rng.integers(2, 40, (10, 3))]:
        x = rng.random(shape)
        assert_same(np.asarray(x) + np.asarray(x.T.copy()).T, 2 * x)


@pytest.mark.parametrize("inputs", [3, 30])
def test_arguments_past_a_drivers_limit(np, inputs):
    weigh = lambda *xs: sum(k * x for k, x in enumerate(xs, 1))  # noqa: E731
    given = numpy.random.default_rng(0).integers(-9, 10, (inputs - 1, 70)).astype(float)
    gufunc = np.gufunc(",".join(["()"] * inputs) + "->()")(weigh)
    assert_same(gufunc(*np.asarray(given), 0.5), weigh(*given, 0.5))


@pytest.mark.parametrize("dtype", ["int64", "complex128"])
def test_scans_of_any_length_along_either_axis(np, dtype):
    rng = numpy.random.default_rng(0)
    for shape in [(1, 1), (70, 3), (3, 16), (17, 32), (33, 65), (2, 1025)]:
        x = rng.integers(-9, 10, shape).astype(dtype)
        for axis in (0, 1):
            assert_same(np.cumsum(np.asarray(x), axis), x.cumsum(axis))
    assert_same(np.subtract.accumulate(np.asarray(x), 1), numpy.subtract.accumulate(x, 1))


@pytest.mark.parametrize("dtype", ["int8", "float64", "complex128"])
def test_sorts_are_stable_at_any_length(np, dtype):
    """A thread takes 7 elements and a group 1,792."""
    rng = numpy.random.default_rng(0)
    shapes = [(1, 1), (300, 7), (129, 8), (3, 897), (2, 1792), (2, 1793), (2, 3585), (1, 5 * 1792)]
    for shape in shapes:
        x = rng.integers(-40, 40, shape).astype(dtype)
        if dtype != "int8":
            x[x == 7] = numpy.nan
        ours = np.asarray(x)
        assert_same(np.sort(ours), numpy.sort(x))
        assert_same(np.argsort(ours, stable=True), x.argsort(stable=True))
    x = x.reshape(-1, 4)[::-1]
    assert_same(np.argsort(ours.reshape(-1, 4)[::-1], 0, stable=True), x.argsort(0, stable=True))


def test_the_first_extreme_is_found_without_a_copy(np):
    rng = numpy.random.default_rng(0)
    for shape in [(1, 1), (32, 33), (3, 1025)]:
        x = rng.integers(0, 4, shape).astype(float)
        x[-1, rng.integers(0, shape[1], 2)] = numpy.nan
        for axis in (0, 1):
            assert_same(np.argmax(np.asarray(x), axis), x.argmax(axis))
    assert_same(np.argmin(np.asarray(x), 1), x.argmin(1))
    ours = np.zeros(1 << 15)
    np.free_cached_memory(ours.device)
    assert np.argmax(ours) == 0
    assert np.free_cached_memory(ours.device) < ours.nbytes / 8


@pytest.mark.parametrize("name", ["add", "subtract", "maximum", "floor_divide", "assign"])
def test_runs_of_duplicates_in_a_scatter(np, name):
    rng = numpy.random.default_rng(0)
    places = rng.permutation(numpy.repeat(numpy.arange(6), [32, 1, 31, 33, 2100, 64]))
    values = rng.choice([1, -1, 1, 1, 3], len(places)) * (1 + (places == 1))
    results = []
    for xp in (np, numpy):
        target, index, given = map(xp.asarray, ([9, -9, 1 << 40, 0, 5, 1, 7], places, values))
        if name == "assign":
            target[index] = given
        else:
            getattr(xp, name).at(target, index, given)
        results.append(target)
    assert_same(*results)


def test_a_few_duplicates_are_added_in_numpys_order(np):
    rng = numpy.random.default_rng(0)
    places, values = rng.permutation(numpy.arange(31 * 9) % 9), rng.normal(size=31 * 9)
    ours, wanted = np.ones(9), numpy.ones(9)
    np.add.at(ours, np.asarray(places), np.asarray(values))
    numpy.add.at(wanted, places, values)
    assert_same(ours, wanted)


def test_teams_of_a_group_do_not_disturb_each_other(np):
    """One matrix is diagonal and so done at once, one fails, and the last group is not full."""
    a = numpy.random.default_rng(0).normal(size=(11, 10, 10))
    a += a.mT
    a[1], a[2, 5, 0] = numpy.eye(10), numpy.nan
    assert re.search("a team of [48] threads", plan(np, np.linalg.eigh, a.shape))
    together = np.linalg.eigh(np.asarray(a), errors="nan")
    for i in (0, 1, 2, 3, 10):
        alone = np.linalg.eigh(np.asarray(a[[i, i]]), errors="nan")
        for all_of, own in zip(together, alone, strict=True):
            assert_same(all_of[i], on_host(own[0]))
            assert bool(np.isnan(own).all()) == (i == 2)


def test_teams_work_in_place(np):
    a = numpy.random.default_rng(0).normal(size=(11, 10, 10)) + 6 * numpy.eye(10)
    ours = np.asarray(a)
    np.linalg.inv(ours[:-1], out=ours[:-1])
    assert_same(ours, numpy.concatenate([numpy.linalg.inv(a[:-1]), a[-1:]]), ulps=20)


@pytest.mark.parametrize(("n", "way"), [(5, "a thread"), (6, "a team"), (16, "a team")])
def test_small_products(np, n, way):
    a, b = numpy.random.default_rng(0).integers(-9, 10, (2, 65, n, n)).astype(float)
    assert way in plan(np, np.matmul, a.shape, b.shape)
    assert_same(np.asarray(a) @ np.asarray(b), a @ b)


def test_iterations_go_on_in_a_workspace(np):
    assert "a workspace" in plan(np, np.linalg.svd, (2, 33, 33))
    run_cases(np, (2, 33, 33), "float64", "^(svd|eigh)$")


@pytest.mark.parametrize(("n", "count"), [(128, 2), (128, 500), (129, 2), (33, 1)])
def test_stacks_of_svd_stay_in_one_kernel_to_order_128(np, n, count):
    stack = np.broadcast_to(np.empty((n, n)), (count, n, n))
    assert ("groups runs it" in np.explain(np.linalg.svd, stack)) == (n == 128)


@pytest.mark.skipif("SLOW" not in os.environ, reason="it wants PoCL's optimiser")
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_the_largest_iterations(np, dtype):
    run_cases(np, (3, 128, 128), dtype, "^svd$|eigh|lstsq")
    launches = []
    for count in (2, 9):
        a = np.ones((count, 128, 128), dtype)
        with counting() as spent:
            np.linalg.svd(a, errors="nan")
        launches.append(spent["launches"])
    assert launches == [1, 1]


def test_a_traced_function_with_large_arrays_keeps_them_off_the_stack(np):
    """With SLOW, there are more items than the groups take at once."""
    smooth = np.gufunc("(n)->()")(lambda x: np.cumsum(x[0] + np.arange(400.0)).max())
    x = numpy.arange(40.0 + 8192 * 32 * ("SLOW" in os.environ))[:, None]
    ours = np.asarray(x)
    assert "a workspace" in np.explain(smooth, ours)
    smooth(ours[:2])
    with counting() as spent:
        got = smooth(ours)
    assert spent["launches"] == 1
    assert_same(got, 400 * x[:, 0] + 399 * 200)


def test_tuning_moves_a_handover_and_refuses_a_mistake(np):
    script = f"""
        import {np.__name__} as np
        try:
            print(np.explain(np.linalg.inv, np.empty((2, 3, 3))))
            print(np.explain(np.fft.fft, np.empty((2, 64), "D")))
            print(np.explain(np.linalg.eigh, np.empty((40, 40))))
        except ValueError as error:
            print(error)
    """
    sizes = "thread_bytes=8,factor_order=3,transform_length=64,iteration_order=40"
    plans = child(script, COREWISE_GPU_TUNING=sizes)
    assert re.findall(r"(\w+) runs it", plans) == ["groups", "threads", "groups"]
    for mistake in ("threads=8", "thread_bytes", "thread_bytes=-1"):
        assert re.search(
            f'group_bytes.*got "{mistake}"', child(script, COREWISE_GPU_TUNING=mistake)
        )
