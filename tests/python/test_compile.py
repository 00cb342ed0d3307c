"""`compile` against NumPy. tests/realtime counts its allocations."""

import copy
import pickle

import numpy
import pytest
from hypothesis import given, strategies as st
from programs import Program
from support import as_tuple, assert_same, counting, on_host, scattered
from test_random_programs import gufuncs_of

import corewise.native as np

uniform = numpy.random.default_rng(0).uniform


def blend(np, cube, table, x):
    return cube * x[..., None, None, None] + table[..., :2, :2, None], x + table.sum((-2, -1))


@pytest.fixture(scope="module")
def compiled():
    """A core of three dimensions, a shared one large enough to be held once, and an empty one."""
    f = np.gufunc("(a,a,b),(n,n),()->(a,a,b),()")(lambda *x: blend(np, *x))
    return np.compile(f, np.ones((5, 2, 2, 3), int), np.ones((8, 8), int), np.ones(5, int))


@given(
    loop=st.sampled_from([(), (0,), (1,), (2,), (5,), (47,), (48,), (5000,), (3, 1, 4), (7, 9)]),
    shared=st.tuples(st.booleans(), st.booleans()),
    gaps=st.booleans(),
    out=st.sampled_from([None, "apart", "in place", "reversed"]),
    seed=st.integers(0, 999),
)
def test_any_stack_layout_and_overlap(compiled, loop, shared, gaps, out, seed):
    rng = numpy.random.default_rng(seed)
    shapes = [(*loop, 2, 2, 3), (8, 8) if shared[0] else (*loop, 8, 8), () if shared[1] else loop]
    operands = [rng.integers(-9, 9, shape) for shape in shapes]
    wanted = [
        numpy.broadcast_to(x, shape).copy()
        for x, shape in zip(blend(numpy, *operands), [shapes[0], loop], strict=True)
    ]
    lay_out = lambda x: np.asarray(scattered(rng, x) if gaps else x)  # noqa: E731
    cube, table, x = map(lay_out, operands)
    outs = [lay_out(numpy.zeros_like(x)) for x in wanted] if out else [None, None]
    if out in ("in place", "reversed"):
        outs = [cube if out == "in place" else cube[::-1], outs[1] if shared[1] else x]
    assert_same(compiled(cube, table, x, out=tuple(outs)), wanted)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_program(seed):
    program = Program(seed)
    wanted = program.expected()
    for f in gufuncs_of(np, program, wanted):
        ready = np.compile(f, *program.stacks, *program.numbers)
        with counting() as gained:
            for count in (1, len(wanted[0])):
                got = ready(*(x[:count] for x in program.stacks), *program.numbers)
                assert_same(as_tuple(got)[: len(wanted)], [x[:count] for x in wanted])
        assert "interpreted" not in np.explain(ready, *program.stacks, *program.numbers)
        assert gained["compiles"] == 0


def test_it_traces_once_and_is_still_a_gufunc(anywhere):
    traced = []

    @anywhere.gufunc("(n)->()")
    def norm(x, *, power):
        traced.append(power)
        return (x**power).sum()

    x = anywhere.asarray([[1.0, 2], [3, 4], [5, 6]])
    ready = anywhere.compile(norm, x, power=2)
    before = len(traced)
    with counting() as gained:
        assert on_host(ready(x)).tolist() == [5, 25, 61]
    assert gained["compiles"] == 0 and len(traced) == before
    assert ready(x).device == x.device
    assert on_host(ready(x.T, axis=0, where=anywhere.asarray([True, False, True]))).tolist() == [
        5,
        0,
        61,
    ]
    assert on_host(anywhere.grad(ready)(x[0])).tolist() == [2, 4]
    with pytest.raises(ValueError, match=r"norm: was compiled for float64 with the core \(2,\)"):
        ready(x.T)


def test_a_number_that_the_trace_relied_on_is_checked_again():
    ready = np.compile(lambda x, k: x * (k * k), np.ones(2), 3)
    assert ready(np.ones(2), 5).tolist() == [25, 25]
    assert ready(np.ones(2), 2**40).tolist() == [2.0**80] * 2
    with pytest.raises(TypeError, match="was compiled for int64 .* got float64"):
        ready(np.ones(2), 0.5)


def test_a_vector_for_solve_is_never_taken_for_a_stack():
    a = np.stack([2 * np.eye(3)] * 3)
    ready = np.compile(np.linalg.solve, a, np.ones(3))
    assert (ready(a, np.ones(3)) == 0.5).all()
    with pytest.raises(ValueError, match=r"float64 of shape \(3,\) as input 1"):
        ready(a, np.ones((3, 3)))
    assert (pickle.loads(pickle.dumps(ready))(a, np.ones((3, 3))) == 0.5).all()


def test_a_function_that_stands_for_a_gufunc_takes_stacks():
    a = np.stack([np.diag([4.0, 9.0])] * 3)
    assert np.compile(np.linalg.qr, a, mode="r")(a[:2]).shape == (2, 2, 2)
    assert np.compile(np.linalg.solve_triangular, a, np.ones(2))(a[0], [4.0, 9]).tolist() == [1, 1]


@pytest.mark.parametrize("n", [17, 64, 65])
def test_matrices_on_both_sides_of_one_kernel(n):
    a = uniform(size=(9, n, n)) + n * numpy.eye(n)
    ready = np.compile(np.gufunc("(n,n)->(n,n)")(lambda x: np.linalg.inv(x) + 1), a)
    assert ("prepared kernel" in np.explain(ready, a)) == (n <= 64)
    for count in (1, 9):
        assert_same(ready(a[:count]), numpy.linalg.inv(a[:count]) + 1, ulps=8)


def test_failed_items_and_draws_are_as_without_it():
    rng = np.random.default_rng(3)
    twin = copy.deepcopy(rng)
    make = lambda own: np.gufunc("(n,n),()->(n)")(  # noqa: E731
        lambda a, i: np.linalg.inv(a)[i] + own.normal(size=2)
    )
    a, i = np.tile(np.eye(2), (2, 20000, 1, 1)), np.zeros((2, 20000), int)
    ready, general = np.compile(make(rng), a, i), make(twin)
    a[1, [5, 19999]] = 0
    threads = np.get_num_threads()
    for count in (1, threads):
        np.set_num_threads(count)
        assert_same(ready(a, i, errors="nan"), on_host(general(a, i, errors="nan")))
    with pytest.raises(np.linalg.LinAlgError, match="inv at test_compile.py") as raised:
        ready(a, i)
    assert raised.value.indices == [(1, 5), (1, 19999)]
    i[0, 700] = 2
    with pytest.raises(IndexError, match=r"for the item at \(0, 700\)"):
        ready(a, i, errors="nan")


def test_mistakes():
    with pytest.raises(TypeError, match="compile: wants a function, got int"):
        np.compile(3, np.ones(2))
    with pytest.raises(TypeError, match="compile: wants keywords for the body, got out"):
        np.compile(np.sqrt, np.ones(2), out=np.ones(2))
    with pytest.raises(TypeError, match="compile: cannot be called in a traced body"):
        np.vmap(lambda x: np.compile(np.sqrt, x)(x))(np.ones(2))
    with pytest.raises(ValueError, match="must be writable"):
        np.compile(np.sqrt, np.ones(2))(np.ones(2), out=np.broadcast_to(np.ones(1), 2))
