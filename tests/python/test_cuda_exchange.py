"""What only cuda has. It runs on a GPU, and test_cuda.py runs it on the double."""

import ctypes
import gc
import types
import weakref

import numpy
import pytest
from support import assert_same, child, counting, is_marked_as_copied

import corewise
import corewise.cuda as np

CUDA = corewise.backends()["cuda"]
pytestmark = pytest.mark.skipif(not CUDA.available, reason=CUDA.reason)
on_the_double = pytest.mark.skipif(CUDA.details != "A double", reason="needs the double's log")


def recent_calls():
    ask = ctypes.CDLL("libcuda.so.1").recent_calls
    ask.restype = ctypes.c_char_p
    return ask().decode().splitlines()


class Foreign:
    """Offers an array of ours by just one protocol."""

    def __init__(self, x, protocol):
        self.x, self.protocol = x, protocol

    def __getattr__(self, name):
        if self.protocol not in name:
            raise AttributeError(name)
        return getattr(self.x, name)


def through(protocol, x, **keywords):
    return (np.from_dlpack if protocol == "dlpack" else np.asarray)(
        Foreign(x, protocol), **keywords
    )


@pytest.mark.parametrize("protocol", ["dlpack", "cuda_array"])
def test_memory_is_shared_and_kept_alive(protocol):
    host = numpy.arange(24.0).reshape(4, 6)
    x = np.asarray(host)
    view = x[::-1, 1::2]
    with counting() as moved:
        shared, copied = through(protocol, view), through(protocol, view, copy=True)
    assert moved["bytes_to_device"] == moved["bytes_from_device"] == 0
    shared[np.asarray([0, 3])] = -1
    assert_same(copied, host[::-1, 1::2])
    host[::3, 1::2] = -1
    assert_same(x, host)

    watched = weakref.ref(view)
    del x, view
    assert_same(shared, host[::-1, 1::2])
    assert watched() is not None
    del shared
    gc.collect()
    assert watched() is None


@pytest.mark.parametrize("protocol", ["dlpack", "cuda_array"])
def test_every_kind_of_array_crosses(protocol):
    for dtype in "?bBhHiIlLefdFD":
        assert_same(through(protocol, np.asarray([1, 0], dtype)), numpy.array([1, 0], dtype))
    assert through(protocol, np.empty((0, 3))).shape == (0, 3)
    assert through(protocol, np.asarray(2.5)).item() == 2.5
    assert not through(protocol, np.broadcast_to(np.asarray(1.0), 3)).flags.writeable
    assert through(protocol, np.asarray([1.0]), device="native").device == "native"


def test_two_loans_of_one_block_are_seen_to_overlap():
    x = np.asarray(numpy.arange(200.0))
    np.add(through("dlpack", x[:-1]), 0, out=through("dlpack", x[1:]))
    assert_same(x[1:], numpy.arange(199.0))


def test_bad_offers_are_refused():
    host = numpy.ones(3)
    with pytest.raises(ValueError, match="memory on a GPU"):
        np.asarray(types.SimpleNamespace(__cuda_array_interface__=host.__array_interface__))
    with pytest.raises(ValueError, match="stream must be"):
        np.asarray(host).__dlpack__(stream=0)
    with pytest.raises(BufferError, match="read-only"):
        np.broadcast_to(np.asarray(1.0), 3).__dlpack__()
    assert not hasattr(corewise.backend("native").ones(3), "__cuda_array_interface__")


@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_a_peer_reads_and_writes_in_stream_order(name):
    if CUDA.details == "A double":
        pytest.skip("needs a GPU")
    peer = pytest.importorskip(name)
    stream = peer.cuda.Stream(non_blocking=True) if name == "cupy" else peer.cuda.Stream()
    x = np.zeros(1 << 24)
    with stream if name == "cupy" else peer.cuda.stream(stream):
        for _ in range(50):
            x += 1
        theirs = peer.from_dlpack(x)
        for _ in range(50):
            theirs += 1
        assert np.from_dlpack(theirs).min() == 100


@on_the_double
def test_streams_are_ordered():
    x = np.asarray([1.0])
    recent_calls()
    for stream in (None, -1, 1, 77):
        x.__dlpack__(stream=stream)
    np.asarray(
        types.SimpleNamespace(__cuda_array_interface__=x.__cuda_array_interface__ | {"stream": 88})
    )
    assert recent_calls() == ["record 0", "wait 77", "record 88", "wait 0"]


@on_the_double
def test_a_stack_is_one_call_of_the_library():
    a = np.asarray(numpy.ones((2, 3, 10, 10), "float32"))
    large = np.asarray([[numpy.eye(80)] * 3], "complex64")
    recent_calls()
    a @ a, a @ a[0, 0], a[:, :1] @ a[:1], a[:, :1, :, 1:] @ a[:1, :, 1:], np.linalg.eigh(large)
    assert recent_calls() == ["strided 6", "strided 6", "tables 6", "strided 6", "syev 3"]
    with counting() as moved:
        np.linalg.solve(large[0, 0], large[0, 0]), np.linalg.cholesky(large[0, 0])
        np.linalg.svd(large[0, 0]), np.linalg.svd(large[0, :2])
    assert [call for call in recent_calls() if "strided" not in call] == [
        "getrf 1",
        "getrs 1",
        "potrf 1",
        "gesvd 1",
    ]
    assert moved["bytes_from_device"] < 64


@on_the_double
def test_tf32_only_when_asked_for():
    script = """
        from test_cuda_exchange import np, recent_calls
        for dtype in "fd":
            np.empty((9, 9), dtype) @ np.empty((9, 9), dtype)
        print(recent_calls())
    """
    assert child(script, COREWISE_TF32=1) == "['strided 1 tf32', 'strided 1']\n"


@on_the_double
def test_a_second_device_has_its_own_memory():
    assert corewise.backend("auto") is np
    first, second = np.asarray([1.0, 2.0]), corewise.backend("cuda:1").asarray([3.0, 4.0])
    assert (str(second.device), second.__dlpack_device__()) == ("cuda:1", (2, 1))
    assert through("cuda_array", second).device == through("dlpack", second).device == "cuda:1"
    assert (first.to_device("cuda:1") + second).tolist() == [4, 6]
    with pytest.raises(ValueError, match="got cuda and cuda:1; move one with to_device"):
        first + second


@pytest.mark.parametrize("copy", [None, False, True])
def test_dlpack_says_when_it_has_copied(copy):
    assert is_marked_as_copied(np.ones(2).__dlpack__(max_version=(1, 0), copy=copy)) == bool(copy)
