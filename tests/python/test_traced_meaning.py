"""A traced function means what the untraced code does, or is refused."""

import gc
import math
import pickle
import random
import types
import warnings
import weakref

import numpy
import pytest
from support import FREEING_AT_ONCE, assert_same, child

import corewise

SCALE = 2.0
SIZES = pytest.mark.parametrize("n", [2, 600], ids=["lanes", "whole stack"])


@pytest.fixture(params=["gufunc", "fuse"])
def traced(request, xp):
    return xp.gufunc("(n)->(n)") if request.param == "gufunc" else xp.fuse


def test_draws_from_other_generators_are_refused(xp, traced):
    theirs = numpy.random.default_rng(0)

    def helper():
        return theirs.normal()

    for body in (
        lambda x: x + helper(),
        lambda x: x + numpy.random.rand(),  # noqa: NPY002
        lambda x: x + random.random(),
        lambda x: x + xp.random.default_rng(theirs.bit_generator).random(),
    ):
        with pytest.raises(TypeError, match="same random numbers"):
            traced(body)(xp.zeros(3))


def test_a_generator_that_the_body_seeds_is_a_constant(xp, traced):
    def body(x):
        return x + xp.random.default_rng(5).random(3)

    assert traced(body)(xp.ones(3)).tolist() == body(xp.ones(3)).tolist()


@pytest.mark.parametrize(
    "write",
    [
        lambda np, x, outer: np.add(x, 1, out=outer),
        lambda np, x, outer: np.copyto(outer[1:], x[0]),
        lambda np, x, outer: np.add(outer, 1, out=outer),
        lambda np, x, outer: np.add.at(outer, [0], x[0]),
        lambda np, x, outer: np.asarray(outer)[::-1].fill(1),
        lambda np, x, outer: np.cumsum(x, out=outer),
    ],
)
def test_a_write_to_an_array_from_outside_is_refused(xp, traced, write):
    for outer in (xp.zeros(3), numpy.zeros(3)):
        with pytest.raises(ValueError, match="did not make"):
            traced(lambda x, outer=outer: (write(xp, x, outer), x)[1])(xp.ones(3))
        assert not outer.any()

    def accumulating(x):
        total = xp.zeros(3)
        return xp.fori_loop(0, 3, lambda i, s: (write(xp, x, total), s + total)[1], x)

    with pytest.raises(ValueError, match="part of the loop's state"):
        traced(accumulating)(xp.ones(3))


@pytest.mark.parametrize(
    "make",
    [
        lambda np: np.zeros(3),
        lambda np: np.array([0.0, 0, 0]),
        lambda np: np.reshape([[0.0, 0, 0]], 3),
        lambda np: np.asarray(numpy.zeros(6)[::2]),
        lambda np: np.eye(3)[0] * 0,
    ],
)
def test_a_body_may_write_to_what_it_made(xp, traced, make):
    def body(x):
        y = make(xp)
        y[0] = 7
        y[1:] += x[1:]
        return y

    assert traced(body)(xp.arange(3.0)).tolist() == [7, 1, 2]


def test_an_inner_function_sees_the_present_elements(xp, traced):
    def body(x):
        y = xp.zeros(3)
        y[0] = x[0]
        return xp.gufunc("(n)->(n)")(lambda z: z + y)(x)

    assert traced(body)(xp.ones(3)).tolist() == [2, 1, 1]


@pytest.mark.parametrize("start", [lambda np: np.zeros(3), lambda np: 0.0])
def test_a_loop_cannot_assign_a_variable_outside_it(xp, traced, start):
    def body(x):
        total = start(xp)

        def step(i, s):
            nonlocal total
            total = total + 1
            return s + total

        return xp.fori_loop(0, 3, step, x)

    assert body(xp.zeros(3)).tolist() == [6, 6, 6]
    with pytest.raises(ValueError, match="assigns total only once"):
        traced(body)(xp.zeros(3))


def test_static_arguments_that_are_equal_have_their_own_traces(xp):
    total, m = xp.fuse(lambda a, at: a[at].sum()), xp.arange(9.0).reshape(3, 3)
    assert [total(m, at).item() for at in ((1, 1), (True, True), ((1,),), ((True,) * 3,))] == [
        4,
        36,
        12,
        36,
    ]
    parts = xp.fuse(lambda x: (x[0], x[1]) if x.ndim == 2 else x)
    assert [type(parts(x)) for x in (m, m[0], m)] == [tuple, xp.ndarray, tuple]


def collatz(np, start):
    """It never ends for 0."""

    def step(s):
        return np.where(s[0] % 2 == 0, s[0] // 2, 3 * s[0] + 1), s[1] + 1

    return np.while_loop(lambda s: s[0] != 1, step, (start, 0 * start), 10**15)[1]


@SIZES
def test_a_masked_item_neither_loops_nor_raises(xp, n):
    x = xp.zeros((4, n), int)
    x[:, 0] = xp.arange(4)
    inner = xp.gufunc("(n)->()")(lambda x: collatz(xp, x.sum()) + 2 ** (x.sum() - 1))
    wanted = [0, 1, 3, 11]
    assert inner(x, where=x[:, 0] > 0).tolist() == wanted
    assert xp.gufunc("(n)->()")(lambda x: inner(x, where=x[0] > 0))(x).tolist() == wanted
    power = xp.gufunc("(n)->()")(lambda x: xp.pow(2, x.sum() - 1, where=x[0] > 0))
    assert power(x).tolist() == [0, 1, 2, 4]
    with pytest.raises(ValueError, match="at least 0, got -1"):
        xp.gufunc("(n)->()")(lambda x: 2 ** (x.sum() - 1))(x)


@SIZES
@pytest.mark.parametrize("shape", [(), (1,)], ids=["flag", "mask"])
@pytest.mark.parametrize(
    "term",
    [
        lambda np, k: 2 ** (k - 1),
        lambda np, k: np.pow(2, k - 1, where=k < 9),
        lambda np, k: np.pow.reduce(np.stack([k, k - 1])),
        lambda np, k: np.gufunc("()->()")(lambda k: collatz(np, k))(k),
        lambda np, k: collatz(np, k),
        lambda np, k: np.arange(4)[3 // np.maximum(k, 1) + 9 * (k == 0)],
    ],
)
def test_a_finished_item_neither_loops_nor_raises(xp, n, shape, term):
    def body(x):
        start = x.sum().reshape(shape), xp.zeros(shape, int)
        step = lambda s: (s[0] - 1, s[1] + term(xp, s[0]))  # noqa: E731
        return xp.while_loop(lambda s: s[0] > 0, step, start, 99)[1].sum()

    x = xp.zeros((3, n), int)
    x[:, 0] = xp.asarray([1, 3, 0])
    assert xp.gufunc("(n)->()")(body)(x).tolist() == [body(item).item() for item in x]


@pytest.mark.parametrize("name", ["native", "blas", "disk", "opencl"])
def test_a_traced_function_puts_what_it_converts_on_its_back_end(name):
    if not corewise.backends()[name].available:
        pytest.skip(f"there is no {name} here")
    xp = corewise.backend(name)
    gufunc = xp.gufunc("()->()")(numpy.negative)
    for function in (gufunc, pickle.loads(pickle.dumps(gufunc)), xp.fuse(numpy.negative)):
        assert function(numpy.ones(3)).device == name
        assert function(corewise.native.ones(3)).device == "native"


@pytest.mark.parametrize("compiler", ["", "none"])
def test_ctrl_c_ends_short_loops_that_are_nested(compiler):
    script = """
        import signal, time, corewise.native as np
        def nested(depth, x):
            inner = (lambda i, s: nested(depth - 1, s)) if depth else (lambda i, s: s * 0.5 + 1)
            return np.fori_loop(0, 500, inner, x)
        def leaving(x):
            short = lambda i, s: np.while_loop(lambda y: y > 1, lambda y: y / 2, s + 3, 10**9)
            return np.fori_loop(0, 900, lambda i, s: np.fori_loop(0, 10**9, short, s), x)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for traced, count in ((np.gufunc("()->()"), 400), (np.fuse, 2)):
            for body in (lambda x: nested(4, x), leaving):
                signal.setitimer(signal.ITIMER_REAL, 0.5)
                try:
                    traced(body)(np.ones(count))
                except KeyboardInterrupt:
                    print("stopped")
    """
    assert child(script, COREWISE_COMPILER=compiler) == "stopped\n" * 4


def test_a_dead_function_frees_its_closure():
    script = """
        import corewise.native as np
        resident = lambda: int(open("/proc/self/statm").read().split()[1]) >> 8
        a, before = np.ones((2, 10**6)), resident()
        for k in range(60):
            c = np.ones(10**6) * k
            np.gufunc("(n)->(n)")(lambda x, c=c: x * c + 1)(a), np.fuse(lambda x, c=c: x * c)(a)
        print(resident() - before)
    """
    assert int(child(script, **FREEING_AT_ONCE)) < 200


def test_a_function_that_captures_itself_is_collected(xp, traced):
    holder = types.SimpleNamespace(scale=2.0)
    holder.function = traced(lambda x, holder=holder: x * holder.scale)
    assert holder.function(xp.ones(1)).tolist() == [2]
    reference = weakref.ref(holder.function)
    del holder
    gc.collect()
    assert reference() is None


def test_kernels_fit_a_small_stack():
    script = """
        import threading, numpy, corewise.native as np
        from cases import CASES, operands_for, sample, worst_error
        rng = numpy.random.default_rng(0)
        a = np.asarray(rng.normal(size=(2000, 16, 16)))
        g = np.gufunc("(n,n)->(n,n)")(lambda a: np.linalg.inv(np.exp(a @ a * 0.01) + a))
        wanted = g(a)
        def work():
            for case in CASES:
                for n in (4, 16, 40):
                    operands = operands_for(case, sample(rng, (9, n, n), "D"), rng)
                    assert worst_error(np, case, operands) < 12
            print((g(a) == wanted).all(), "lanes, compiled" in np.explain(g, a))
        threading.stack_size(128 << 10)
        (thread := threading.Thread(target=work)).start()
        thread.join()
    """
    assert child(script) == "True True\n"


class Model:
    rate = 2.0

    def __call__(self, x):
        return x * self.rate


def scaled(x):
    return x * SCALE


def test_a_captured_number_that_changes_is_warned_of_once(xp, traced, monkeypatch):
    factor, settings, model = 2, {"gain": (2.0,)}, Model()

    def change():
        nonlocal factor
        factor, settings["gain"], model.rate = 3, (3.0,), 3.0
        monkeypatch.setitem(globals(), "SCALE", 3.0)

    functions = {
        "factor": traced(lambda x: xp.fori_loop(0, 1, lambda i, s: s * factor, x)),
        "SCALE": traced(lambda x: scaled(x)),
        r"settings\['gain'\]\[0\]": traced(lambda x: x * settings["gain"][0]),
        "model.rate": traced(lambda x: x * model.rate),
        "self.rate": traced(model),
    }
    x = xp.ones(1)
    with warnings.catch_warnings(action="error"):
        assert all(f(x) == 2 and f(x) == 2 for f in functions.values())
        change()
        for name, function in functions.items():
            with pytest.warns(RuntimeWarning, match=f"{name} was 2.* is now 3") as caught:
                assert function(x) == 2
            assert [warning.filename for warning in caught] == [__file__]
            assert function(x) == 2


def test_a_captured_number_that_keeps_its_value_is_not(xp, traced):
    missing, traces, large = math.nan, 0, 1e3

    @traced
    def body(x):
        nonlocal traces
        traces += 1
        return xp.fmax(x, missing) * large

    with warnings.catch_warnings(action="error"):
        for size in (1, 2, 1):
            assert body(xp.ones(size)).tolist() == [1000] * size
            missing, large = float("nan"), float("1000")
    assert traces == 2


@pytest.mark.parametrize(
    "view",
    [
        lambda np, s: s[None],
        lambda np, s: s[...],
        lambda np, s: s.reshape(1),
        lambda np, s: s.ravel(),
        lambda np, s: s.flat,
        lambda np, s: s.real,
        lambda np, s: s.view("int64"),
        lambda np, s: s.to_device("native" if s.device == "blas" else s.device),
        lambda np, s: np.atleast_2d(s),
        lambda np, s: np.expand_dims(s, 0),
        lambda np, s: np.squeeze(s),
        lambda np, s: np.broadcast_arrays(s, 1)[0],
        lambda np, s: np.from_dlpack(s),
        lambda np, s: numpy.asarray(s),
        lambda np, s: numpy.from_dlpack(s),
    ],
)
def test_a_scalar_does_not_change_through_a_view(view):
    total = corewise.ones(3).sum()
    part = view(corewise, total)
    part += 1
    assert_same(total, numpy.float64(3))
