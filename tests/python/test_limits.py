"""Sizes past 32 bits, a cap on memory, and long runs. They are slow, so only SLOW=1 runs them."""

import os

import numpy
import pytest
from support import child

import corewise.native as np

pytestmark = pytest.mark.skipif("SLOW" not in os.environ, reason="./dev check-all runs it")
PAST = 2**31 + 10


def test_a_vector_past_2_to_the_31():
    x = np.zeros(PAST, "int8")
    x[-3] = 5
    x += 1
    assert (x.sum(), x.argmax(), x[::-1].argmax()) == (PAST + 5, PAST - 3, 2)
    assert x[np.asarray([PAST - 3, -1])].tolist() == [6, 1]
    np.add.at(x, [PAST - 1, PAST - 1], 2)
    assert np.nonzero(x > 1)[0].tolist() == [PAST - 3, PAST - 1]
    assert x.reshape(-1, 2).sum(0).tolist() == [PAST // 2, PAST // 2 + 9]
    assert x.reshape(2, -1).T.copy()[-3:].tolist() == [[1, 6], [1, 1], [1, 5]]
    assert np.searchsorted(np.broadcast_to(x[0], PAST), 2) == PAST


def test_a_stack_past_2_to_the_31():
    count = PAST // 9 + 1
    a = np.empty((count, 3, 3), "float32")
    a[...] = 2 * np.eye(3)
    a[-2] = 0
    with pytest.raises(np.linalg.LinAlgError) as raised:
        np.linalg.inv(a, out=a)
    assert raised.value.indices == [(count - 2,)]
    assert a[-1].tolist() == (numpy.eye(3) / 2).tolist()


def test_a_file_past_4_gib(tmp_path):
    x = np.zeros(PAST, "int16")
    x[-1] = 7
    np.save(tmp_path / "x.npy", x)
    del x
    assert numpy.load(tmp_path / "x.npy", mmap_mode="r")[-1] == 7
    assert (
        np.load(tmp_path / "x.npy")[-1]
        == np.backend("disk").open(tmp_path / "x.npy").sum().item()
        == 7
    )


def test_every_allocation_may_fail():
    script = """
        import resource, numpy, corewise.native as np
        a = np.random.default_rng(0).normal(size=(900, 900))
        kept = numpy.array(a)
        traced = np.gufunc("(n)->()")(lambda v: np.sort(v * v)[0])
        calls = [
            lambda: a + a, lambda: a @ a, lambda: np.argsort(a, axis=None), lambda: np.unique(a),
            lambda: np.linalg.solve(a, a), lambda: np.linalg.qr(a).R, lambda: np.linalg.eigh(a)[0],
            lambda: np.linalg.svd(a).S, lambda: np.linalg.inv(a.reshape(-1, 30, 30)),
            lambda: traced(a),
        ]
        wanted = [numpy.array(call()) for call in calls]
        _, most = resource.getrlimit(resource.RLIMIT_AS)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        ballast, outcomes = [], set()
        resource.setrlimit(resource.RLIMIT_AS, (used + (64 << 20), most))
        try:
            while True:
                ballast.append(np.empty(1 << 18))
        except MemoryError:
            pass
        for _ in range(14):
            del ballast[-3:]
            for call, right in zip(calls, wanted):
                try:
                    outcomes.add(bool((call() == right).all()))
                except MemoryError:
                    outcomes.add("refused")
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
        print(sorted(map(str, outcomes)), numpy.array_equal(a, kept))
    """
    assert child(script) == "['True', 'refused'] True\n"


def test_a_million_calls_leave_memory_flat():
    script = """
        import resource, numpy, corewise.native as np
        a, host = np.eye(3) + 1, numpy.ones(3)
        traced = np.gufunc("(n)->()")(lambda v: (v * v).sum())
        def run(rounds):
            for i in range(rounds):
                np.linalg.solve(a, host), np.ones(i % 700 + 1).sum(), a[[0, 1]], traced(a)
                np.evaluate("a * a + 1", a=a), numpy.asarray(a.T), a.item(0), str(a[0, 0])
                try:
                    np.linalg.inv(a * 0)
                except np.linalg.LinAlgError:
                    pass
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        settled = run(20_000)
        print(run(100_000) - settled)
    """
    assert int(child(script)) < 1024  # KiB, or a byte for each call.
