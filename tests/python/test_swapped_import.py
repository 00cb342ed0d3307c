"""Programs written for NumPy: its names resolve, and our results pass for its own."""

import importlib
import io

import numpy
import pandas
import pytest
from support import assert_same, counting, on_host

import corewise
import corewise.disk
import corewise.native as cw


@pytest.mark.parametrize("backend", ["", ".native", ".blas", ".disk", ".opencl", ".cuda"])
def test_every_public_name_of_numpy_resolves(backend):
    np = importlib.import_module("corewise" + backend)
    for ours, theirs in [(np, numpy), (np.linalg, numpy.linalg), (np.random, numpy.random)]:
        assert [name for name in theirs.__all__ if not hasattr(ours, name)] == []
    assert not hasattr(np, "sine")


def test_submodules_can_be_imported():
    from corewise.native.lib.stride_tricks import as_strided
    from corewise.native.polynomial import Polynomial
    from corewise.native.testing import assert_allclose

    assert_allclose(Polynomial([1, 2])(as_strided(cw.arange(3.0), (2,), (16,))), [1, 5])
    with pytest.raises(ImportError):
        importlib.import_module("corewise.native.absent")


def test_text_and_archives_come_back_on_the_back_end(anywhere, tmp_path):
    np, wanted = anywhere, numpy.arange(6.0).reshape(3, 2)
    np.savetxt(tmp_path / "a.csv", np.asarray(wanted), delimiter=",")
    np.savez(tmp_path / "a.npz", x=np.asarray(wanted))
    np.asarray(wanted).tofile(tmp_path / "a.bin")
    with counting() as gained, np.load(tmp_path / "a.npz") as archive:
        loaded = [
            np.loadtxt(tmp_path / "a.csv", delimiter=","),
            np.genfromtxt(io.StringIO("0 1\n2 3\n4 5")),
            np.fromfile(tmp_path / "a.bin").reshape(3, 2),
            archive["x"],
        ]
    assert gained["numpy_calls"] == 4
    for got in loaded:
        assert_same(got, wanted)
        assert got.device == np.zeros(0).device


def test_legacy_random_numbers_are_numpys(anywhere):
    def draws(np):
        np.random.seed(11)
        order = np.arange(5) if np in (cw, numpy) else numpy.arange(5)
        np.random.shuffle(order)
        state = np.random.RandomState(12)
        return np.random.randn(3), np.random.randint(9, size=4), state.rand(2), np.asarray(order)

    assert_same(draws(anywhere), draws(numpy))


@pytest.mark.parametrize(
    "code",
    [
        "np.unique(np.array(['b', 'a', 'b']))",
        "np.where(np.arange(3) > 0, 'yes', 'no')",
        "np.where(np.arange(3) > 0, None, None)",
        "np.arange(3).astype(str)",
        "np.datetime64('2020-02-27') + np.arange(4)",
        "np.arange('2020-01', '2020-04', dtype='M8[M]')",
        "np.zeros(2, [('a', 'f4'), ('b', 'i2')])",
        "np.concatenate([np.arange(2), np.array([{}], object)])",
        "np.full(2, 2**70) + 1",
        "np.ones(2, np.longdouble) * np.ones(2)",
    ],
)
def test_what_is_not_numeric_is_numpys_and_is_counted(code):
    with counting() as gained:
        got = eval(code, {"np": cw})
    assert type(got) is numpy.ndarray and gained["numpy_calls"] > 0
    numpy.testing.assert_array_equal(got, eval(code, {"np": numpy}), strict=True)


@pytest.mark.parametrize(
    "code", ["np.emath.sqrt(x)", "np.where(x > 0, 'a', 'b')", "x.astype(str)", "np.ma.array(x)"]
)
def test_numpy_never_gets_elements_from_disk_unasked(code):
    with pytest.raises((TypeError, ValueError), match="host memory|wants bool"):
        eval(code, {"np": corewise.disk, "x": corewise.disk.ones(3)})


@pytest.mark.parametrize(
    "code",
    [
        "frame.iloc[x > 0].a.tolist()",
        "frame[x > 0].a.tolist(), frame.loc[x < 0, 'a'].tolist()",
        "frame.iloc[x.argsort()].a.tolist(), frame.a.iloc[x.argmax()]",
        "str(pandas.Series([x.mean(), x.max()]).dtype), str(pandas.Series([x.argmax()]).dtype)",
        "str(pandas.DataFrame({'m': [x.mean()], 'ok': [x.any()]}).dtypes)",
        "frame.groupby(x > 0).a.agg(np.median).tolist(), frame.apply(np.sqrt).a.tolist()",
        "json.dumps({'mean': x.mean()})",
        "isinstance(x.mean(), float), isinstance(x.argmax(), numbers.Integral)",
        "isinstance(x[0], np.floating), np.isscalar(x[0]), numpy.isscalar(x[0])",
        "isinstance(x, numpy.ndarray), isinstance(x, np.ndarray)",
        "numpy.testing.assert_equal({'a': x, 'b': x[0]}, {'a': [1.5, -2, 3, -4], 'b': 1.5})",
        "repr(x.argmax()), repr(x.any()), str(x.argmax()), str(x.any()), f'{x.argmax()}'",
        "repr(x), repr(x[0]), str(x.sum()), f'{x[0]:.2f}', {x[0]: 1}[1.5]",
        "statistics.fmean(x), sorted(x), [0] * x.argmax(), round(x[0]), x[0].is_integer()",
        "x[1:].base is x, x.ctypes.data == x[:1].ctypes.data",
    ],
)
def test_results_fit_other_libraries(code):
    modules = "json", "numbers", "numpy", "pandas", "statistics"
    names = {name: importlib.import_module(name) for name in modules}
    frame = pandas.DataFrame({"a": [10, 20, 30, 40]})
    got, wanted = (
        eval(code, names | {"np": np, "frame": frame, "x": np.array([1.5, -2, 3, -4])})
        for np in (cw, numpy)
    )
    assert got == wanted


def test_pandas_cannot_misread_a_mask_that_is_not_on_the_host():
    mask = corewise.disk.asarray([True, False, True])
    with pytest.raises((TypeError, ValueError, IndexError)):
        pandas.Series([1, 2, 3]).iloc[mask]


def test_what_numpy_changes_in_place_is_seen():
    x = cw.arange(6.0)
    x.shape = 2, 3
    assert x.sum(0).tolist() == [3, 5, 7]
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        x += 1
    x.flags.writeable = True
    x += 1
    x.dtype = "int64"
    assert_same(x + 0, on_host(cw.arange(1.0, 7)).view("int64").reshape(2, 3))


def test_printing_follows_the_options():
    with cw.printoptions(precision=2):
        assert str(cw.array([1 / 3])) == "[0.33]"


def test_a_subclass_keeps_its_class():
    class Tagged(cw.ndarray):
        pass

    x = cw.arange(3.0).view(Tagged)
    assert type(cw.sqrt(x + cw.ones(3))[1:]) is Tagged and isinstance(x, cw.ndarray)


@pytest.mark.parametrize(
    "code",
    [
        "np.nanmedian(np.asarray([1 + 1j, 2, np.nan, 3]))",
        "np.isclose(np.arange(2.0), np.asarray([0.1, 1.1]), atol=np.asarray([0.2, 0]))",
        "np.percentile(np.arange(5, dtype='float32'), 50, method='midpoint')",
        "np.zeros(3, device='cpu') + np.zeros_like(np.ndarray(3))",
        "np.linalg.matrix_power(np.asarray([[0, 1], [1, 0]]), 2**100)",
        "np.roll(np.arange(4), 2**100), np.clip(np.arange(3), -(2**70), 2**70)",
        "np.asarray(type('Box', (), {'__array__': lambda *_, **__: np.arange(3)})())",
    ],
)
def test_corners_of_numpys_own_tests(code):
    assert_same(eval(code, {"np": cw}), eval(code, {"np": numpy}))


def test_bytes_can_be_viewed_at_any_offset():
    assert (cw.zeros(9, "uint8")[1:].view("float64") + 1).tolist() == [1]


def test_an_open_file_holds_several_arrays():
    file = io.BytesIO()
    cw.save(file, cw.arange(2))
    cw.save(file, cw.ones(3))
    file.seek(0)
    assert [cw.load(file).tolist() for _ in range(2)] == [[0, 1], [1, 1, 1]]
    with pytest.raises(EOFError):
        cw.load(file)


def test_lstsq_of_unequal_lengths_raises_what_numpy_does():
    with pytest.raises(numpy.linalg.LinAlgError, match="lstsq"):
        cw.linalg.lstsq(cw.ones((4, 2)), cw.ones(5))


def test_the_numbers_that_numpy_gives_for_text_are_ours():
    names, counts = cw.unique(["b", "a", "b"], return_counts=True)
    assert isinstance(names, cw.ndarray) and counts.device == cw.zeros(0).device


def test_only_the_word_cpu_stands_for_any_host(xp):
    for source in (cw, corewise):
        x = source.zeros(2)
        assert x.to_device("cpu") is x
        assert x.to_device(xp.zeros(0).device).device == xp.zeros(0).device
