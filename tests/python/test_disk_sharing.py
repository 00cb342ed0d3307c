"""Files and datasets that have other handles, other processes or other programs."""

import multiprocessing
import os
import tempfile

import h5py
import numpy
import pytest
import zarr
from support import assert_same, child, counting, memory_limit

import corewise.disk as np

VALUES = numpy.arange(30_000.0)
LARGE = 2 << 20  # Elements of float64 that get a scratch file of their own.

pytestmark = pytest.mark.usefixtures("small_budget_and_own_folder")


@pytest.fixture
def path(tmp_path):
    numpy.save(tmp_path / "a.npy", VALUES)
    return tmp_path / "a.npy"


@pytest.fixture(params=["path", "link", "memmap", "loaded", "numpy", "hdf5", "zarr"])
def handles(request, path):
    """A writable array, and a second one that has the same elements."""
    kind, other = request.param, path.with_name("other")
    if kind == "link":
        other.hardlink_to(path)
        yield np.open(path, "r+"), np.open(other)
    elif kind == "memmap":
        yield np.open(numpy.load(path, "r+"), "r+"), np.open(path)
    elif kind == "numpy":
        values = VALUES[::-1].copy()
        yield np.open(values[::-1], "r+"), np.open(values)[::-1]
    elif kind == "hdf5":
        with h5py.File(other, "w") as first, h5py.File(other, "r+") as second:
            yield np.open(first.create_dataset("x", data=VALUES), "r+"), np.open(second["x"])
    elif kind == "zarr":
        stored = zarr.create_array(other, data=VALUES, chunks=(10_000,))
        yield np.open(stored, "r+"), np.open(zarr.open_array(other))
    else:
        yield np.open(path, "r+"), (np.load if kind == "loaded" else np.open)(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda np, x, y: np.copyto(x, y[::-1]),
        lambda np, x, y: np.add(y[:-9000], y[9000:], out=x[9000:]),
        lambda np, x, y: np.multiply(y, 2, out=x),
        lambda np, x, y: np.copyto(x.reshape(150, 200)[:, :150], y.reshape(150, 200)[:, :150].T),
    ],
    ids=["reversed", "shifted", "in place", "transposed"],
)
def test_two_handles_overlap_as_two_views_do(handles, change):
    wanted = VALUES.copy()
    change(numpy, wanted, VALUES)
    with memory_limit(200 << 10):
        change(np, *handles)
    assert_same(handles[0], wanted)


def test_handles_that_do_not_overlap_cost_no_copy(path):
    with h5py.File(path.with_name("b.h5"), "w") as file:
        first, second = (file.create_dataset(name, data=VALUES) for name in "ab")
        with counting() as moved:
            np.open(first, "r+")[...] = np.open(second)[::-1]
            np.open(second, "r+")[...] = np.open(path)[::-1]
            np.open(path, "r+")[:100] = np.open(path)[-100:]
        assert moved["bytes_written"] == 800


def test_a_loaded_array_is_unchanged_by_a_handle_opened_before_it(path):
    opened = np.open(path, "r+")
    loaded = np.load(path)
    opened[...] = 0
    assert_same(loaded, VALUES)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("saver", ["parent", "child"])
def test_a_saved_file_never_changes_whichever_process_saved_it(path, saver):
    with memory_limit(8 << 20):
        x = np.zeros(LARGE)
        fork = multiprocessing.get_context("fork")
        saved = fork.Event()

        def play(role):
            if role == saver:
                np.save(path, x)
                saved.set()
            elif saved.wait(60):
                x[...] = 1

        process = fork.Process(target=play, args=("child",))
        process.start()
        play("parent")
        process.join()
    assert process.exitcode == 0 and not numpy.load(path).any()


@pytest.mark.parametrize(
    "replace",
    [
        lambda path: np.save(path, np.open(path)),
        lambda path: (path.with_name("old").hardlink_to(path), np.save(path, VALUES)),
        lambda path: path.unlink(),
    ],
    ids=["saved over", "with a backup", "removed"],
)
def test_a_write_that_would_reach_no_file_is_refused(path, replace):
    opened = np.open(path, "r+")
    replace(path)
    for write in (
        lambda: opened.fill(1),
        lambda: np.add.at(opened, [1], 1),
        lambda: np.flush(opened),
    ):
        with pytest.raises(ValueError, match="a.npy: the file has been replaced or removed"):
            write()
    assert_same(opened, VALUES)


def test_a_file_that_never_had_a_name_can_be_written():
    with tempfile.TemporaryFile() as file:
        numpy.save(file, VALUES)
        file.flush()
        np.open(f"/proc/self/fd/{file.fileno()}", "r+")[0] = 5
        file.seek(0)
        assert numpy.load(file)[0] == 5


def test_a_file_may_move_and_the_process_change_its_folder(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    opened = np.open("a.npy", "r+")
    monkeypatch.chdir("/")
    opened[0] = 5
    moved = path.rename(path.with_name("b.npy"))
    opened[1] = 6
    assert numpy.load(moved)[:3].tolist() == [5, 6, 2]


@pytest.mark.parametrize("other", [VALUES.astype(int), VALUES.reshape(2, -1), VALUES.astype(">d")])
def test_a_file_that_is_rewritten_as_another_array_is_refused(path, other):
    opened = np.open(path, "r+")
    numpy.save(path, -VALUES)
    assert_same(opened, -VALUES)
    numpy.save(path, other)
    for use in (opened.sum, lambda: opened.fill(0)):
        with pytest.raises(ValueError, match="another dtype, shape or order"):
            use()
    assert (numpy.load(path) == other).all()


@pytest.mark.parametrize("origin", ["saved", "loaded"])
def test_a_borrowed_file_may_be_touched_but_not_changed(path, origin):
    with memory_limit(8 << 20):
        x = np.ones(LARGE)
        np.save(path, x)
        x = x if origin == "saved" else np.load(path)
        for touch in (path.touch, lambda: os.utime(path, (0, 0)), lambda: path.chmod(0o600)):
            touch()
            assert x.sum() == LARGE
        # One byte, with the times put back.
        with path.open("r+b") as file:
            file.seek(LARGE)
            file.write(b"!")
        os.utime(path, (0, 0))
        with pytest.raises(ValueError, match="a.npy: another program has changed"):
            x[0].item()


def test_a_dataset_of_no_dimensions(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for source in (
            file.create_dataset("x", data=2.5 + 1j),
            zarr.create_array(tmp_path / "z", data=numpy.array(2.5 + 1j)),
            numpy.array(2.5 + 1j),
        ):
            x = np.open(source, "r+")
            assert (x.item(), x.imag.item(), (x * np.ones(2)).real.tolist()) == (
                2.5 + 1j,
                1,
                [2.5] * 2,
            )
            x += 1
            x.imag = 4
            assert source[()] == 3.5 + 4j


def test_a_mask_is_never_dropped_nor_a_shrunken_dataset_written(tmp_path):
    assert np.open(numpy.ma.array([1.0, 2, 3])).sum() == 6
    with pytest.raises(ValueError, match="mask"):
        np.open(numpy.ma.array([1.0, 2, 3], mask=[0, 1, 0])).sum()
    stored = zarr.create_array(tmp_path / "z", data=numpy.arange(4))
    x = np.open(stored, "r+")
    stored.resize(2)
    with pytest.raises(ValueError, match="changed its shape"):
        x[3] = 1


@pytest.mark.parametrize(
    "work",
    [
        "(x + 1).sum()",
        "disk.open(numpy.ones((20000, 4, 4))).sum()",
        "disk.fuse(lambda x: disk.fori_loop(0, 2, lambda i, s: sum(range(9999)) * s, x))(x[0])",
        "blas.ones((1500, 1500)) @ blas.ones((1500, 1500))",
    ],
    ids=["tiles", "callbacks", "tracing", "blas"],
)
def test_the_interpreter_exits_beside_daemon_threads(work):
    script = f"""
        import threading, time, numpy, corewise, corewise.disk as disk
        blas = corewise.backend(disk.get_tile_device())
        disk.set_memory_limit(1 << 20)
        x = disk.ones((20000, 4, 4))
        def work():
            while True:
                {work}
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
        print("done")
    """
    assert [child(script) for _ in range(3)] == ["done\n"] * 3


def test_children_that_are_forked_beside_working_threads_can_work():
    script = """
        import os, signal, threading, corewise.disk as disk
        disk.set_tile_device("native"), disk.set_memory_limit(1 << 20)
        x = disk.ones((3000, 4, 4))
        def work():
            while True:
                disk.set_progress(None), disk.get_scratch_folder(), float((x + 1).sum())
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        for _ in range(150):
            if (pid := os.fork()) == 0:
                signal.alarm(20)
                os._exit(disk.evaluate("sum(x + 1)", x=x).item() != 96000)
            assert os.waitpid(pid, 0)[1] == 0
    """
    assert child(script) == ""


def passes_of(call, size):
    """How many vectors of that size it reads."""
    keys = numpy.random.default_rng(0).integers(0, size, size)
    given = numpy.arange(size), keys
    operands = [np.asarray(x) for x in given]
    with counting() as moved:
        result = call(np, *operands)
    assert_same(result, call(numpy, *given))
    return moved["bytes_read"] / keys.nbytes


@pytest.mark.parametrize(
    ("call", "most"),
    [
        (lambda np, a, keys: np.searchsorted(a, a), 5),
        (lambda np, a, keys: np.searchsorted(a, keys, "right"), 6),
        (lambda np, a, keys: a[keys], 8),
        (lambda np, a, keys: (np.add.at(a, keys, keys), a)[1], 8),
        (lambda np, a, keys: np.repeat(a, keys % 3), 20),
        (lambda np, a, keys: np.unique(keys, return_inverse=True), 30),
    ],
    ids=["sorted values", "searchsorted", "gather", "scatter", "repeat", "unique"],
)
def test_scattered_work_reads_in_proportion_to_its_size(call, most):
    with memory_limit(1 << 20):
        assert max(passes_of(call, size) for size in (200_000, 800_000)) < most


@pytest.mark.parametrize("limit", [3000, 40_000])
def test_scattered_work_gives_numpys_results(limit):
    rng = numpy.random.default_rng(0)
    table = numpy.sort(numpy.append(rng.integers(0, 900, 6000), [numpy.nan] * 400)).astype("f")
    values = numpy.append(rng.integers(-9, 999, 1499) / 2, numpy.nan).reshape(30, 50).T
    keys = numpy.concatenate([rng.integers(-1600, 1600, 1500), numpy.arange(700)])

    def work(np, table, values, keys):
        rows = np.arange(6400, dtype="int16").reshape(-1, 4)[::-1, 1::2]
        taken = rows[keys], table[keys]
        rows[keys] = np.stack([keys, -keys], 1)
        np.negative.at(rows[:, 0], keys)
        np.subtract.at(table[::-1], keys[:, None], np.ones((1, 1)))
        return *taken, rows, table

    with memory_limit(limit):
        for side in ("left", "right"):
            got = np.searchsorted(np.asarray(table), np.asarray(values), side)
            assert_same(got, numpy.searchsorted(table, values, side))
        each = np.gufunc("(n),(k)->(k)")(np.searchsorted)
        got = each(np.asarray([table, table + 1]), np.asarray(values[:2]))
        assert_same(got, numpy.stack([numpy.searchsorted(table + i, values[i]) for i in (0, 1)]))
        given = table, values, keys
        assert_same(work(np, *map(np.asarray, given)), work(numpy, *given))
