"""Opening and saving on disk. Nothing is lost, whatever happens meanwhile."""

import collections
import os
import signal
import subprocess
import sys
import time

import h5py
import numpy
import pytest
import zarr
from hypothesis import given, strategies as st
from support import assert_same, child, counting, memory_limit

import corewise.disk as np

VALUES = numpy.arange(6 * 40 * 50).reshape(6, 40, 50)
LARGE = 3 << 20  # Elements of float64 that get a scratch file of their own.

pytestmark = pytest.mark.usefixtures("small_budget_and_own_folder")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", "<f4", ">f8", ">c8", "<c16"])
def test_any_ordinary_file_is_read_and_updated(tmp_path, dtype, order):
    path, values = tmp_path / "a.npy", (VALUES % 251).astype(dtype, order)
    numpy.save(path, values)
    with counting() as moved:
        x = np.open(path)
        views = x.T[::-3, 1:], x[2, ::7], x.real
    assert moved["bytes_read"] <= 128
    plain = values.astype(values.dtype.newbyteorder("="))
    assert_same(views, (plain.T[::-3, 1:], plain[2, ::7], plain.real))
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 1
    y = np.open(path, "r+")
    y[1::2, :, ::-3] = y[0, 0, 1]
    y[[0, 4], [5, 6]] = 0
    np.flush(y)
    values[1::2, :, ::-3], values[[0, 4], [5, 6]] = values[0, 0, 1], 0
    numpy.testing.assert_array_equal(numpy.load(path), values, strict=True)


class Recorded:
    """A sliceable array that counts how often it is asked."""

    def __init__(self, values):
        self.values, self.shape, self.dtype, self.calls = values, values.shape, values.dtype, 0

    def __getitem__(self, box):
        self.calls += 1
        return self.values[box]

    def __setitem__(self, box, values):
        self.values[box] = values


@given(
    st.sampled_from([(6, 40, 50), (12_000,), (240, 50), (3, 4000), (20, 3, 200), (1, 12, 1000)]),
    st.data(),
)
def test_any_view_of_a_sliceable_array(shape, data):
    key = tuple(data.draw(st.slices(side) | st.integers(0, side - 1)) for side in shape) + (...,)
    source, wanted = Recorded(VALUES + 1j), (VALUES + 1j).reshape(shape)
    x = np.open(source, "r+").reshape(shape)
    assert_same(x[key].T, wanted[key].T)
    x[key] += 1
    x.imag[key] = 7
    wanted[key] += 1
    wanted.imag[key] = 7
    assert (source.values.reshape(shape) == wanted).all()


def test_a_sliceable_array_is_asked_for_few_boxes():
    source = Recorded(VALUES.reshape(240, 50))
    x = np.open(source)
    assert source.calls == 0
    assert_same((x.sum(0), x.T @ x), (source.values.sum(0), source.values.T @ source.values))
    assert source.calls < 150
    assert_same(x.diagonal(), source.values.diagonal())
    source.values = source.values[:100]
    with pytest.raises(ValueError, match="changed its shape"):
        x.sum()
    with pytest.raises(TypeError, match="open: wants a path"):
        np.open([1, 2])


@pytest.mark.parametrize("chunks", [(600, 10), (10, 500), (75, 60)], ids=str)
def test_no_chunk_is_read_twice(chunks):
    class Chunked(Recorded):
        def __getitem__(self, key):
            reads.update(numpy.unique(numbers[key]).tolist())
            return super().__getitem__(key)

    rows, columns = numpy.indices((600, 500))
    numbers = rows // chunks[0] * 500 + columns // chunks[1]
    source = Chunked(numpy.sin(rows * columns))
    source.chunks = chunks
    with memory_limit(1 << 20):
        for job in (lambda x: x.max(0), lambda x: x.argmax(1), lambda x: x.max(), lambda x: x + 1):
            reads = collections.Counter()
            assert_same(job(np.open(source)), job(source.values))
            assert set(reads.values()) == {1}


def test_zarr_and_hdf5(tmp_path):
    a = numpy.random.default_rng(0).normal(size=(3000, 3, 3))
    stored = zarr.create_array(tmp_path / "a.zarr", data=a, chunks=(500, 3, 3))
    with h5py.File(tmp_path / "b.h5", "w") as file, memory_limit(1 << 20):
        inverses = file.create_dataset("inverses", a.shape, ">f8")
        np.linalg.inv(np.open(stored), out=np.open(inverses, "r+"))
        np.open(stored, "r+")[...] = np.open(inverses) @ np.asarray(a)
    numpy.testing.assert_allclose(stored[...] - numpy.eye(3), 0, atol=1e-9)


def test_a_fresh_result_is_saved_without_being_written_again(tmp_path):
    path = tmp_path / "a.npy"
    with memory_limit(8 << 20):
        x = np.arange(LARGE).reshape(3, -1).T
        with counting() as moved:
            np.save(path, x)
        assert moved["bytes_written"] <= 4096 and moved["bytes_read"] == 0
        (tmp_path / "plain").touch()
        assert path.stat().st_mode == (tmp_path / "plain").stat().st_mode
        wanted = numpy.arange(LARGE).reshape(3, -1).T
        x += 1
        assert (numpy.load(path) == wanted).all()
        np.save(path, x)
        np.open(path, "r+")[0] = -5
        assert_same(x, wanted + 1)


def test_a_loaded_array_is_independent_of_its_file(tmp_path):
    path = tmp_path / "a.npy"
    numpy.save(path, VALUES.astype(">i8"))
    with counting() as moved:
        x, y = np.load(path), np.load(path)
    assert moved["bytes_read"] <= 256
    x[0] = -1
    assert (numpy.load(path) == VALUES).all() and x.min() == -1 and x.max() == VALUES.max()
    numpy.save(path, -VALUES.astype(">i8"))
    os.utime(path, (0, 0))
    with pytest.raises(ValueError, match="another program has changed"):
        y.sum()


def test_saving_over_an_input(tmp_path):
    path = tmp_path / "a.npy"
    numpy.save(path, VALUES)
    x = np.open(path)
    np.save(path, x[::-1].swapaxes(0, 1))
    assert (numpy.load(path) == VALUES[::-1].swapaxes(0, 1)).all()
    assert_same(x, VALUES)


def test_a_truncated_file_is_never_read_as_zeros(tmp_path):
    path = tmp_path / "a.npy"
    numpy.save(path, VALUES)
    x = np.open(path, "r+")
    os.truncate(path, 5000)
    for use in (x.sum, lambda: x[-1].tolist(), lambda: x[-1].fill(1), lambda: np.save(path, x)):
        with pytest.raises(ValueError, match="a.npy: the file shrank"):
            use()
    with pytest.raises(ValueError, match="a.npy: the file is truncated"):
        np.open(path)
    assert [*tmp_path.iterdir()] == [path] and path.stat().st_size == 5000


@pytest.mark.parametrize("array", ["x", "x[::-1]", "x.to_device('native')"])
def test_a_kill_during_save_leaves_a_whole_file_and_no_scratch(tmp_path, array):
    path = tmp_path / "a.npy"
    script = f"""if True:
        import itertools, corewise.disk as np
        for i in itertools.count():
            x = np.full({LARGE}, i)
            np.save("a.npy", {array})
            print(flush=True)
    """
    environment = os.environ | {"COREWISE_MEMORY_LIMIT": "8M", "COREWISE_SCRATCH_DIR": "."}
    for delay in (0.003, 0.02, 0.045):
        command = [sys.executable, "-c", script]
        with subprocess.Popen(
            command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE
        ) as saver:
            saver.stdout.readline()
            time.sleep(delay)
            saver.kill()
        assert saver.returncode == -signal.SIGKILL
        # A kill between naming the whole new file and renaming it leaves that beside the old.
        for name in {path, *tmp_path.iterdir()}:
            saved = numpy.load(name)
            assert saved.shape == (LARGE,) and (saved == saved[0]).all()


def test_a_full_disk_is_an_error_and_spoils_nothing(tmp_path):
    numpy.save(tmp_path / "old.npy", VALUES[0])
    script = f"""
        import os, resource, corewise.disk as np
        os.chdir({str(tmp_path)!r})
        x = np.ones({LARGE})
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_001, -1))
        for call in (lambda: np.save("old.npy", x[1:]), lambda: x + 1, lambda: x[:200_000] + 1,
                     lambda: np.save("old.npy", x.to_device("native"))):
            try:
                call()
            except OSError as error:
                print(error.strerror)
        print(x.sum())
    """
    *errors, total = child(
        script, COREWISE_MEMORY_LIMIT="8M", COREWISE_SCRATCH_DIR=tmp_path
    ).splitlines()
    assert len(errors) == 4 and all("cannot write: File too large" in error for error in errors)
    assert float(total) == LARGE and len([*tmp_path.iterdir()]) == 1
    assert (numpy.load(tmp_path / "old.npy") == VALUES[0]).all()
