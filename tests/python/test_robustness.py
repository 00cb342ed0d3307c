"""Hostile arguments, signals and threads. What might take the interpreter down runs in a child."""

import inspect
import random
import resource
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import numpy
import pytest

import corewise.native as cw
from corewise import _numpy_fallback
from corewise._namespace import NUMPYS


def run_child(*arguments):
    child = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=150
    )
    assert child.returncode == 0, child.stdout[-500:] + child.stderr[-2000:]
    return child.stdout


def odd_arguments():
    nested = []
    nested.append(nested)
    numbers = [
        0,
        1,
        -1,
        2,
        2**62,
        2**63 - 1,
        -(2**63),
        2**64 - 1,
        10**400,
        0.5,
        cw.nan,
        cw.inf,
        1j,
        True,
    ]
    arrays = [
        cw.ones(()),
        cw.ones(0),
        cw.ones((0, 2**58)),
        cw.ones((2, 2)),
        cw.arange(3),
        cw.ones((1,) * 64),
        cw.ones(2, bool),
        cw.ones((2, 0, 2), "c8"),
        cw.asarray([2**63 - 1, -(2**63)]),
        cw.asarray([2**64 - 1]),
        cw.broadcast_to(cw.ones(1, "f2"), (2, 2)),
        cw.ones(3)[::-1],
        cw.ones(2).sum(),
        cw.ndarray(0),
        numpy.ones(2, ">f4"),
        numpy.array(["x"]),
    ]
    others = [
        None,
        ...,
        "",
        "ij",
        "F",
        "\udc80",
        (),
        (0, 0),
        (-1, 2**62),
        (2**31,) * 3,
        [],
        [[], 1],
        nested,
        {},
        slice(None, None, -(2**63)),
        int,
        object(),
        (arrays[3], arrays[4]),
    ]
    return numbers + arrays * 2 + others


def allow_more_memory(size):
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + size, in_use + size))


def call_everything(calls):
    # Or bincount, given 2**31, would fill 16 GiB on a machine that grants them.
    allow_more_memory(8 << 30)
    warnings.simplefilter("ignore")
    # NumPy gets the calls that hold objects, and on some of these arguments it would run for ever.
    _numpy_fallback.run = lambda function, /, *args, **kwargs: None
    skipped = {
        "save",
        "set_num_threads",
        "errstate",
        "__init__",
        "__new__",
        "__class__",
        "__setattr__",
        "__delattr__",
        "dtype",
    }
    skipped |= {"savetxt", "tofile", "dump", "__format__", "_adopt", *NUMPYS}
    owners = [cw, cw.linalg, cw.ndarray, cw.add, cw.subtract, cw.negative, cw.random.default_rng(0)]
    for owner in [*owners, cw.fft, cw.special]:
        for name in sorted(set(dir(owner)) - skipped):
            function = getattr(owner, name)
            if not callable(function) or inspect.isclass(function):
                continue
            print(owner, name, flush=True)
            values, rng = odd_arguments(), random.Random(name)
            for _ in range(calls):
                try:
                    function(*rng.choices(values, k=rng.choice([1, 2, 2, 3, 3, 4, 5])))
                except Exception as error:
                    assert not isinstance(error, SystemError), error


def test_no_argument_crashes_the_interpreter():
    assert "einsum" in run_child(__file__, "400")


def test_an_impossible_allocation_is_a_memory_error():
    for call in (lambda: cw.zeros(2**55), lambda: cw.broadcast_to(1.0, 2**55) + 1):
        with pytest.raises(MemoryError, match="cannot allocate"):
            call()


def test_files(tmp_path):
    cw.save(tmp_path / "x", [[1, 2]])
    assert (
        cw.load(tmp_path / "x.npy").tolist() == numpy.load(tmp_path / "x.npy").tolist() == [[1, 2]]
    )
    with (tmp_path / "x.npy").open("rb") as file:
        assert cw.load(file).shape == (1, 2)
    numpy.save(tmp_path / "text-\udcff.npy", ["a"])
    assert cw.load(tmp_path / "text-\udcff.npy").tolist() == ["a"]
    with pytest.raises(ValueError, match=r"text-.*\.npy"):
        cw.backend("disk").load(tmp_path / "text-\udcff.npy")
    with pytest.raises(FileNotFoundError, match="absent"):
        cw.load(tmp_path / "absent")


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_long_call(threads):
    """Each of these would run for hours."""
    script = f"""if True:
        import signal
        import corewise.native as np
        np.set_num_threads({threads})
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        wide = lambda *shape: np.broadcast_to(np.ones(shape[-1]), shape)
        endless = wide(2**22, 2**22)
        for call in (
            lambda: endless.sum(),
            lambda: endless.argmax(1),
            lambda: np.linalg.det(wide(2**22, 300, 300)),
            lambda: np.linalg.eigvalsh(wide(2**20, 60, 60)),
            lambda: np.vecdot(endless, endless),
            lambda: np.diff(np.ones(2**22), 2**21),
            lambda: np.maximum.reduce(endless, 0),
        ):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            try:
                call()
            except KeyboardInterrupt:
                print("stopped", np.ones(10**6).sum())
    """
    assert run_child("-c", script) == "stopped 1000000.0\n" * 7


def test_other_threads_run_during_a_long_call():
    x, seen = cw.zeros(4_000_000), set()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # So that only a call that lets go of the GIL gives it up.
    try:
        worker = threading.Thread(target=lambda: [cw.add(x, 1, out=x) for _ in range(50)])
        worker.start()
        while worker.is_alive():
            seen.add(float(x[0]))
            worker.join(0.001)
    finally:
        sys.setswitchinterval(interval)
    assert seen - {0, 50}


def test_a_daemon_thread_in_a_kernel_does_not_spoil_the_exit():
    script = """if True:
        import threading, time, numpy, corewise
        def work():
            while True:
                corewise.sin(numpy.ones(5000))
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
        print("done")
    """
    assert run_child("-c", script) == "done\n"


if __name__ == "__main__":
    call_everything(int(sys.argv[1]))
