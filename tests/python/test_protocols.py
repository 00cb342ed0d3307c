import array
import copy
import ctypes
import gc
import io
import pickle
import weakref

import numpy
import pytest
from hypothesis import given
from support import arrays, assert_same

import corewise
import corewise.native as cw


@given(arrays())
def test_exchange_with_numpy_copies_nothing(x):
    for ours in (cw.asarray(x, copy=False), cw.from_dlpack(x), cw.asarray(memoryview(x))):
        assert_same(ours, x)
        for back in (numpy.asarray(ours), numpy.from_dlpack(ours), ours.__array__()):
            assert (back.dtype, back.shape, back.flags.writeable) == (x.dtype, x.shape, True)
            assert x.size == 0 or back.ctypes.data == x.ctypes.data
            numpy.testing.assert_array_equal(back, x)


@pytest.mark.parametrize("take", [cw.asarray, cw.from_dlpack])
def test_the_owner_lives_as_long_as_a_view(take):
    owner = numpy.arange(5.0)
    alive = weakref.ref(owner)
    view = numpy.from_dlpack(take(owner)[1:])
    del owner
    gc.collect()
    assert view.tolist() == [1, 2, 3, 4]
    assert alive() is not None
    del view
    assert alive() is None


def test_read_only_stays_read_only():
    frozen = numpy.broadcast_to(numpy.arange(3.0), 3)
    for ours in (cw.asarray(frozen), cw.from_dlpack(frozen), cw.asarray(memoryview(b"abc"))):
        assert not numpy.asarray(ours).flags.writeable
        assert not numpy.from_dlpack(ours).flags.writeable
        with pytest.raises(ValueError, match="read-only"):
            ours[0] = 1
        with pytest.raises(BufferError):
            ours.__dlpack__()  # Before version 1 there was no flag to say so.
        with pytest.raises(TypeError):
            io.BytesIO(b"abc").readinto(ours)


def awkward_arrays():
    values = numpy.array([1.5, -2, 3])
    records = numpy.zeros(3, [("flag", "u1"), ("value", "f8")])
    records["value"] = values
    wide = numpy.zeros(3, [("z", "c16"), ("gap", "f8")])
    wide["z"] = values
    shifted = numpy.frombuffer(bytearray(b"\0" + values.tobytes()), offset=1)
    return [values.astype(">f8"), values.astype(">c8"), records["value"], wide["z"], shifted]


@pytest.mark.parametrize("x", awkward_arrays())
def test_unaligned_and_swapped_input_is_converted(x):
    assert cw.asarray(x).tolist() == (cw.zeros(3) + x).tolist() == [1.5, -2, 3]
    with pytest.raises(ValueError, match="unaligned or byte-swapped"):
        cw.asarray(x, copy=False)
    with pytest.raises(ValueError, match="unaligned or byte-swapped"):
        cw.add(cw.ones(3), 1, out=x)


def test_a_bool_is_any_byte_but_zero():
    flags = cw.asarray(numpy.array([0, 2, 255, 1] * 50, "u1").view(bool))
    assert (flags.sum(), flags[1:4].all(), (~flags).sum(), flags.argmax()) == (150, True, 50, 1)
    assert cw.flatnonzero(flags).size == cw.where(flags, 1, 0).sum() == 150
    assert flags[1].item() is (flags[1:2] @ flags[3:4]).item() is True
    assert (flags[1:3, None] @ flags[None, 3:6]).tolist() == [[True, False, True]] * 2
    assert cw.sort(flags).tolist() == [False] * 50 + [True] * 150
    assert cw.multiply.accumulate(flags[1:5], dtype=bool).tolist() == [True] * 3 + [False]


def test_buffers():
    assert_same(cw.asarray(array.array("h", [1, 2])), numpy.array([1, 2], "h"))
    assert_same(cw.asarray((ctypes.c_float * 2)(1, 2)), numpy.array([1, 2], "f"))
    x = cw.arange(6, dtype="u1").reshape(2, 3)
    assert (memoryview(x.T).tolist(), bytes(x.T)) == (x.T.tolist(), x.T.tobytes())
    assert io.BytesIO().write(x) == 6
    with pytest.raises(BufferError, match="contiguous"):
        io.BytesIO().write(x.T)


def test_a_mask_is_never_dropped_unasked():
    masked = numpy.ma.array([1, 2], mask=[0, 1])
    assert cw.sum(masked) == 1
    assert (cw.ones(2) + masked).mask.tolist() == [False, True]
    with pytest.raises(TypeError, match="MaskedArray"):
        corewise.backend("disk").sum(masked)


@pytest.mark.parametrize(
    "code",
    [
        "numpy.sin(a)",
        "numpy.matmul(a, a, axes=[(1, 0), (0, 1), (0, 1)])",
        "numpy.ones(2) + a",
        "numpy.float32(2) * a",
        "numpy.eye(2) @ a",
        "numpy.add.reduce(a, initial=3)",
        "numpy.maximum.accumulate(a, 1)",
        "numpy.multiply.outer(a, [1, 2])",
        "numpy.absolute(a)",
        "numpy.concatenate([a, numpy.eye(2)])",
        "numpy.sum(a, axis=0)",
        "numpy.where(a > 2, a, 0)",
        "numpy.einsum('ij,jk', a, a, optimize=True)",
        "numpy.linalg.solve(a, a)",
        "numpy.linalg.eigh(a)[0]",
        "numpy.zeros_like(a)",
        "numpy.ones(3, like=a)",
        "numpy.clip(a, a_min=2, a_max=3)",
        "numpy.lib.stride_tricks.sliding_window_view(a, 2, 0)",
        "numpy.transpose(a)",
        "numpy.amax(a)",
        "numpy.round(a)",
        "numpy.histogram(a, 2)[0]",
        "numpy.modf(a)[1]",
        "numpy.add.reduceat(a, [0])",
        "numpy.take(a, [9], mode='clip')",
        "numpy.block([[a, a]])",
    ],
)
def test_numpy_hands_its_calls_to_us(xp, code):
    a = numpy.array([[4.0, 1], [2, 3]])
    assert_same(eval(code, {"numpy": numpy, "a": xp.asarray(a)}), eval(code), ulps=4)


@pytest.mark.parametrize(
    "code",
    [
        "numpy.char.mod('%d', a)",
        "numpy.frompyfunc(abs, 1, 1)(a)",
    ],
)
def test_numpy_itself_runs_what_we_lack(code):
    a = numpy.array([[4.0, 1], [2, 3]])
    got = eval(code, {"numpy": numpy, "a": cw.asarray(a)})
    assert type(got) is numpy.ndarray
    numpy.testing.assert_array_equal(got, eval(code))


def test_numpy_arrays_are_updated_in_place():
    total = before = numpy.ones(2)
    total += cw.ones(2)
    numpy.add.at(total, cw.asarray([0, 0]), cw.ones(2))
    assert total is before
    assert total.tolist() == [4, 2]


class Recorder:
    def __array_ufunc__(self, ufunc, method, *inputs, **keywords):
        return type(self), ufunc.__name__, method, len(inputs), sorted(keywords)


class Derived(Recorder):
    pass


class Aloof:
    __array_ufunc__ = None

    def __radd__(self, other):
        return "reflected"


class Unwilling:
    def __array_ufunc__(self, *arguments, **keywords):
        return NotImplemented


def test_other_types_override_our_ufuncs(xp):
    x = xp.ones(2)
    assert xp.add(x, Recorder(), dtype=int) == (Recorder, "add", "__call__", 2, ["dtype"])
    assert xp.asin(x, Recorder()) == (Recorder, "arcsin", "__call__", 1, ["out"])
    assert xp.add.reduce(Recorder()) == (Recorder, "add", "reduce", 1, ["axis"])
    assert xp.add.outer(x, Recorder())[2] == "outer"
    assert xp.linalg.inv(Recorder())[1] == "inv"
    assert xp.add(Recorder(), Derived())[0] is Derived
    assert xp.add(Unwilling(), Recorder())[0] is Recorder
    assert (x @ Recorder())[1] == "matmul"
    assert numpy.add(x, Recorder())[0] is Recorder
    assert x + Aloof() == "reflected"
    for other in (Aloof(), Unwilling()):
        with pytest.raises(TypeError, match="__array_ufunc__"):
            xp.add(x, other)


@given(arrays())
def test_pickling_and_copying(xp, x):
    ours = xp.asarray(x)
    for clone in (pickle.loads(pickle.dumps(ours)), copy.copy(ours), copy.deepcopy(ours)):
        assert_same(clone, x)
        assert clone.device == ours.device
        clone[...] = 1
        assert_same(ours, x)


def test_protocol_5_lends_the_elements():
    x, lent = cw.arange(1000.0), []
    stream = pickle.dumps(x, 5, buffer_callback=lent.append)
    assert len(stream) < 500
    assert numpy.shares_memory(pickle.loads(stream, buffers=lent), x)


def test_a_stored_pickle_opens():
    stored = b"ccorewise._ndarray\n_unpickle\n(cnumpy\narange\n(I3\ntRVnative\nI00\ntR."
    assert_same(pickle.loads(stored), numpy.arange(3))


def test_namespaces(xp):
    x = xp.ones(2)
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2025.12") is xp
    assert x.device == xp.__array_namespace_info__().default_device() == xp.add([1], 2).device
    assert xp.__name__ == f"corewise.{x.device}"
    with corewise.use(x.device):
        assert corewise.zeros(1).device == x.device
    assert pickle.loads(pickle.dumps((xp.sum, xp.linalg.eigh))) == (xp.sum, xp.linalg.eigh)
    with pytest.raises(ValueError, match="2025.12, got '2001'"):
        x.__array_namespace__(api_version="2001")
    with pytest.raises(ValueError, match="native.*got .abacus"):
        corewise.backend("abacus")
