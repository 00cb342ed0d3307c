"""Our arrays as Dask's chunks, our gufuncs on its arrays, and both on real worker processes."""

import os
import pickle
import runpy
import signal
import sys
import time
from pathlib import Path

import dask
import dask.array as da
import numpy
import pytest
import zarr
from dask.distributed import Client
from dask.sizeof import sizeof
from dask.tokenize import tokenize
from support import assert_same, child, counting

import corewise

rng = numpy.random.default_rng(0)
A = rng.integers(-5, 6, (12, 10)).astype(float)
STACK = rng.normal(size=(6, 10, 3, 3)) + 4 * numpy.eye(3)
EXAMPLE = Path(__file__).parents[2] / "examples/cluster.py"


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.parametrize(
    "code",
    [
        "x[1:9:2, ::-3].T + 1",
        "x[[7, 0, 3]]",
        "da.concatenate([x, x], 1)",
        "da.stack([x, -x]).rechunk((1, 5, 7))",
        "x.reshape(3, 4, 10).astype('float32')",
        "x.sum()",
        "x.mean(0)",
        "x.std(1, keepdims=True)",
        "x.var()",
        "x.max(0) + x.prod(0)",
        "x.argmin(1)",
        "x.argmax()",
        "(x > 0).any(1)",
        "x.cumsum(0)",
        "da.nansum(x, 0) + da.nanmean(x, 0) + da.nanmax(x, 0)",
        "da.tensordot(x, x, axes=(0, 0))",
        "da.einsum('ij,kj->ik', x, x)",
        "x @ x.T",
        "x.dot(x[0])",
        "da.where(x > 0, numpy.sin(x), 0).clip(0, 0.5)",
        "da.apply_gufunc(numpy.vecdot, '(n),(n)->()', *[x.rechunk((4, -1))] * 2)",
        "x.map_overlap(lambda y: y + y, depth=1, boundary='reflect')",
        "x + chunk",
        "chunk * x",
        "numpy.concatenate([chunk, x])",
        "da.zeros_like(x) + da.tril(x)",
    ],
)
def test_chunks_stay_ours(xp, code):
    ours, theirs = (
        eval(code, {"da": da, "numpy": numpy, "x": da.from_array(chunk, (5, 4)), "chunk": chunk})
        for chunk in (xp.asarray(A), A)
    )
    assert ours.dtype == theirs.dtype
    computed = ours.compute()
    assert_same(computed, numpy.asarray(theirs.compute()), ulps=16)
    assert computed.device == xp.zeros(0).device


@pytest.mark.parametrize(
    "first",
    ["x + y", "y + x", "numpy.stack([x, y])", "da.from_array(y) + y", "corewise.sin(x) + y"],
)
def test_the_two_meet_with_no_registration_by_the_user(first):
    script = f"""
        import sys, numpy, corewise
        assert "dask" not in sys.modules
        import dask.array as da
        x, y = da.ones(2), corewise.ones(2)
        print(type({first}).__name__)
    """
    assert child(script) == "Array\n"


def test_sizes_tokens_and_pickles(xp):
    x = xp.asarray(STACK)
    assert x.nbytes < sizeof(x) < x.nbytes + 200 and sizeof(
        xp.broadcast_to(x, (99, *x.shape))
    ) == sizeof(x)
    variants = [x, x + 1, x.mT, x.reshape(-1), x.view("int64"), x.to_device("disk"), x[0, 0, 0, 0]]
    assert len({tokenize(y, ensure_deterministic=True) for y in variants}) == len(variants)
    assert tokenize(x) == tokenize(x.copy("F"))
    script = """
        import dask.array as da, corewise.native as np
        double = np.gufunc("(n)->(n)")(lambda x: 2 * x)
        print(np.linalg.eigh(double(da.from_array(np.eye(3))), "U")[0].name)
    """
    assert child(script) == child(script)
    buffers = []
    header = pickle.dumps(x, 5, buffer_callback=buffers.append)
    assert len(header) < 400 and numpy.shares_memory(pickle.loads(header, buffers=buffers), x)


def test_the_array_backend_setting():
    with dask.config.set({"array.backend": "corewise"}):
        made = [
            da.ones(5, chunks=2),
            da.zeros(5),
            da.full(5, 3),
            da.empty(5),
            da.arange(5, chunks=2),
        ]
        made += [da.random.default_rng(0).normal(size=5, chunks=2), da.random.poisson(size=5)]
    made.append(da.ones(5).to_backend("corewise"))
    assert all(isinstance(x.compute(), corewise.ndarray) and x.shape == (5,) for x in made)
    assert all(isinstance(x._meta, corewise.ndarray) for x in made)
    assert (
        made[4].compute().tolist() == [0, 1, 2, 3, 4] and len(set(made[5].compute().tolist())) == 5
    )
    assert isinstance(made[0].to_backend("numpy").compute(), numpy.ndarray)


@corewise.gufunc("(n,n),()->(m),()")
def steps_and_trace(a, scale):
    return scale * (a[0, 1:] - a[0, :-1]), a.trace().astype("float32")


@pytest.mark.parametrize(
    "code",
    [
        "la.inv(a)",
        "la.solve(a, [1, 2, 3])",
        "la.solve(a[0, 0], a[..., :2])",
        "la.solve(a[:, :1], a[0, 0, 0])",
        "la.det(a.astype('float32'))",
        "la.eigh(a, 'U')",
        "la.svd(a[..., :2], full_matrices=False)",
        "la.qr(a.T, 'r', axes=[(0, 1), (-1, 0)])",
        "la.lstsq(a[..., :2], a[..., :1])",
        "la.cholesky(a - 4, errors='nan')",
        "la.inv(a, where=a[..., 0, 1] > 0)",
        "np.matmul(a[0, 0, 0], a)",
        "np.matmul(a[0, 0], a[0, 1])",
        "np.matmul(a[..., 0, 0], a[..., 1, 1].T)",
        "np.vecdot(a, a, axis=1, keepdims=True)",
        "np.add(a.astype('float32'), 2.5)",
        "np.multiply(a, a[0], dtype='complex128')",
        "steps_and_trace(a, 2)",
        "steps_and_trace(a.T, a[0, 0, 0, 0], axes=[(1, 0), (), 0, ()])",
    ],
)
@pytest.mark.parametrize("adopt", [corewise.asarray, numpy.asarray], ids=["ours", "NumPy's"])
def test_any_gufunc_is_lazy_on_a_dask_array(code, adopt):
    names = {"np": corewise, "la": corewise.linalg, "steps_and_trace": steps_and_trace}
    touched = []
    a = da.from_array(adopt(STACK), (4, 3, 3, 3))
    a = a.map_blocks(lambda x: touched.append(1) or x, meta=a._meta)
    lazy, wanted = (eval(code, names | {"a": x}) for x in (a, corewise.asarray(STACK)))
    assert not touched
    for got, right in zip(
        *(x if isinstance(x, tuple) else (x,) for x in (lazy, wanted)), strict=True
    ):
        assert isinstance(got, da.Array) and (got.shape, got.dtype) == (right.shape, right.dtype)
        assert_same(got.compute(), numpy.asarray(right), ulps=200)


def test_chunked_cores_and_mistakes():
    a = da.from_array(STACK, (4, 3, 2, 1))
    assert_same(corewise.linalg.inv(a).compute(), numpy.linalg.inv(STACK), ulps=16)
    with counting() as work, pytest.raises(ValueError, match=r"rechunk\({0: -1, 1: -1}\)"):
        corewise.linalg.inv(da.ones((100_000, 100_000)))
    assert work["launches"] == 0
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        corewise.vecdot(a[a > 0], a[a > 0])
    with pytest.raises(ValueError, match="solve"):
        corewise.linalg.solve(a, [1, 2])
    with pytest.raises(TypeError, match="takes no out"):
        corewise.sin(a, out=a)
    with pytest.raises(corewise.linalg.LinAlgError, match="singular"):
        corewise.linalg.inv(0 * a).compute()


def test_on_worker_processes(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("COREWISE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with dask.config.set(scheduler=None), Client(**settings) as client:
        assert set(client.run(lambda: __import__("corewise").get_num_threads()).values()) == {1}
        for name in ("native", "blas", "disk"):
            there = client.submit(lambda x: (str(x.device), x + 1), corewise.ones(3, device=name))
            assert there.result()[0] == there.result()[1].device == name

        values = rng.normal(size=(400_000, 3, 3))
        zarr.create_array("in.zarr", data=values, chunks=(50_000, 3, 3), compressors=None)
        monkeypatch.setattr(
            sys, "argv", ["", "in.zarr", "out.zarr", "--scheduler", client.scheduler.address]
        )
        rotation = runpy.run_path(EXAMPLE, run_name="__main__")["rotation"]
        assert "Wrote float64 of shape (400000, 3, 3)" in capsys.readouterr().out
        u, _, vh = numpy.linalg.svd(values[::100])
        wanted = zarr.open_array("out.zarr")[...]
        numpy.testing.assert_allclose(wanted[::100], u @ vh, atol=1e-8)
        compiles = client.run(lambda: __import__("corewise").counters()["compiles"])
        assert sum(compiles.values()) == 1

        victim = min(client.run(os.getpid).values())
        slowed = da.from_zarr("in.zarr").map_blocks(lambda x: time.sleep(0.25) or x, dtype=float)
        future = client.compute(rotation(slowed))
        while not any(client.has_what().values()):
            time.sleep(0.01)
        assert not future.done()
        os.kill(victim, signal.SIGKILL)
        assert_same(future.result(), wanted)
