"""Fourier transforms against NumPy's, on both sides of each handover between methods."""

import itertools

import dask.array
import numpy
import pytest
from cases import sample
from hypothesis import given, strategies as st
from support import (
    agree,
    arrays,
    assert_same,
    axis_of,
    child,
    heat,
    launches,
    memory_limit,
    on_host,
    scattered,
    shapes,
)

import corewise.disk
import corewise.native

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
SEVERAL_AXES = [f"{name}{end}" for name in ONE_AXIS[:4] for end in "2n"]
NORMS = st.sampled_from([None, "backward", "ortho", "forward"])
# One in each lane, in four steps with one panel and several, and as a convolution.
LENGTHS = [*range(1, 35), 49, 60, 64, 65, 77, 127, 128, 254, 256, 270, 512, 625, 1000, 1024, 1026]
LENGTHS += [2048, 4096, 4608, 8192, 3**9, 2**16, 127 * 127, 131, 262, 1009, 2018, 131 * 137]


def error_of(got, wanted):
    return float(numpy.linalg.norm((got - wanted).ravel()) / numpy.linalg.norm(wanted.ravel()))


def signals(rng, name, count, n, precision):
    length = n // 2 + 1 if name == "irfft" else n
    return sample(rng, (count, length), precision if name == "rfft" else precision.upper())


@pytest.mark.parametrize("precision", "fd")
@pytest.mark.parametrize("name", ONE_AXIS[:4])
def test_each_method_errs_at_most_twice_as_much_as_numpy(name, precision):
    rng = numpy.random.default_rng(0)
    for n in [*LENGTHS, 46_349, 2**19]:
        x = signals(rng, name, max(8000 // n, 17 if n < 2000 else 1), n, precision)
        exact = getattr(numpy.fft, name)(x.astype(numpy.result_type(x, "longdouble")), n)
        # NumPy computes some transforms of float32 in float64. SciPy has its code without that.
        theirs = error_of(getattr(pytest.importorskip("scipy.fft"), name)(x, n), exact)
        ours = error_of(on_host(getattr(corewise.native.fft, name)(x, n)), exact)
        assert ours <= 2 * max(theirs, numpy.finfo(precision).eps / 4), n


@pytest.mark.parametrize("precision", "fd")
@pytest.mark.parametrize("name", ONE_AXIS[:4])
def test_each_method_takes_any_layout(xp, name, precision):
    rng = numpy.random.default_rng(1)
    is_tiny = corewise.disk.get_memory_limit() < 10_000
    for n in [1, 2, 7, 12, 131, 254, 300] if is_tiny else LENGTHS:
        for count in (1, 37) if n < 5000 and not is_tiny else (2,):
            x = signals(rng, name, count, n, precision)
            wanted = getattr(numpy.fft, name)(x, n)
            for laid_out in [x, x.copy("F"), scattered(rng, x)]:
                out = xp.asarray(scattered(rng, 0 * wanted))
                assert getattr(xp.fft, name)(xp.asarray(laid_out), n, out=out) is out
                assert error_of(on_host(out), wanted) < 5 * numpy.finfo(precision).eps, (n, count)


@given(st.data(), st.sampled_from(ONE_AXIS), NORMS, st.none() | st.integers(-1, 9))
def test_along_one_axis(xp, data, name, norm, n):
    x = data.draw(arrays(shapes(), "?lfdFD"))
    axis = data.draw(axis_of(x))
    agree(xp, lambda np, x: getattr(np.fft, name)(x, n, axis, norm), x, ulps=20)


@given(st.data(), st.sampled_from(SEVERAL_AXES), NORMS)
def test_along_several_axes(xp, data, name, norm):
    x = data.draw(arrays(shapes(1, 4, (1, 2, 3, 4, 5)), "lfdFD"))
    axes = data.draw(st.permutations(range(x.ndim)))[: data.draw(st.integers(1, x.ndim))]
    s = data.draw(st.none() | st.tuples(*[st.sampled_from([-1, 2, 3, 4, 7])] * len(axes)))
    agree(xp, lambda np, x: getattr(np.fft, name)(x, s, axes, norm), x, ulps=40)


@given(st.data(), st.sampled_from(["fftshift", "ifftshift"]))
def test_shifts(xp, data, name):
    x = data.draw(arrays(shapes(1)))
    axes = data.draw(st.none() | axis_of(x) | st.lists(axis_of(x), min_size=1, max_size=2))
    agree(xp, lambda np, x: getattr(np.fft, name)(x, axes), x)


def test_frequencies(xp):
    for name, n, d in itertools.product(["fftfreq", "rfftfreq"], [1, 2, 7, 8], [1.0, 0.3]):
        agree(xp, lambda np: getattr(np.fft, name)(n, d), ulps=2)  # noqa: B023
    assert xp.fft.fftfreq(4, dtype="float32").dtype == "float32"
    each = xp.vmap(lambda d: xp.fft.rfftfreq(4, d))
    assert each(xp.asarray([1, 0.5])).tolist() == [[0, 0.25, 0.5], [0, 0.5, 1]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda fft, x: fft.fft(x[:, :0]), ValueError, "fft: .*0"),
        (lambda fft, x: fft.irfft(x[:, :1]), ValueError, "irfft: .*0"),
        (lambda fft, x: fft.fft(x, axis=2), IndexError, "axis 2"),
        (lambda fft, x: fft.fft2(x[0]), IndexError, "axis -2"),
        (lambda fft, x: fft.fftn(x, axes=(0, -2)), ValueError, "fftn: .*distinct"),
        (lambda fft, x: fft.fftn(x, (3,), (0, 1)), ValueError, "fftn: "),
        (lambda fft, x: fft.fft(x, norm="unit"), ValueError, "fft: .*unit"),
        (lambda fft, x: fft.fft(x, 2.5), TypeError, "float"),
        (lambda fft, x: fft.rfft(x * 1j), TypeError, "rfft: "),
        (lambda fft, x: fft.fft(x, out=x), TypeError, "fft: "),
        (lambda fft, x: fft.rfft(x, out=x * 1j), ValueError, "rfft: "),
        (lambda fft, x: fft.fftfreq(2.5), ValueError, "fftfreq: "),
    ],
)
def test_mistakes(call, error, message):
    with pytest.raises(error, match=message):
        call(corewise.native.fft, corewise.native.ones((3, 4)))


@pytest.mark.parametrize("n", [8, 60, 1024, 1009, 2**15])
def test_an_output_may_be_the_input_and_items_spoil_no_others(n):
    np = corewise.native
    x = sample(numpy.random.default_rng(2), (19, n), complex)
    wanted = on_host(np.fft.fft(x))
    assert_same(np.fft.fft(x[::-1].copy())[::-1], wanted)
    x[3, 1] = numpy.nan
    y = np.array(x)
    np.fft.fft(y, out=y)
    assert np.isnan(y[3]).all()
    assert_same(np.delete(y, 3, 0), numpy.delete(wanted, 3, 0))
    np.fft.ifft(y[:-1], out=y[1:], where=np.arange(18) != 3)
    assert_same(y[5:], x[4:-1], ulps=20)


@pytest.mark.parametrize("name", ["fftn", "rfftn", "irfftn"])
def test_several_axes_into_an_output(name):
    np = corewise.native
    x = sample(numpy.random.default_rng(7), (3, 4, 6), float)
    wanted = getattr(numpy.fft, name)(x, axes=(0, 2))
    out = np.zeros(wanted.shape, wanted.dtype)
    with pytest.raises(ValueError, match=name):
        getattr(np.fft, name)(x, axes=(0, 2), out=out[1:])
    assert not out.any()
    getattr(np.fft, name)(x, axes=(0, 2), out=out, where=np.arange(4) != 1)
    assert_same(out, wanted * [[1], [0], [1], [1]], ulps=10)
    assert_same(getattr(np.fft, name)(x, axes=(0, 2), out=out), wanted, ulps=10)


def test_known_values(xp):
    assert_same(xp.fft.rfft(xp.ones(2), n=4, norm="ortho"), numpy.array([1, 0.5 - 0.5j, 0]))
    assert_same(xp.fft.irfft(xp.asarray([4 + 9j, 0, 4 + 7j])), numpy.array([2.0, 0, 2, 0]))


def filtered(np, x, taps):
    return np.fft.irfft(np.fft.rfft(x) * np.fft.rfft(taps, x.shape[-1]), x.shape[-1])


@pytest.mark.parametrize("n", [1, 2, 15, 16, 17, 26, 64, 65, 131])
def test_in_a_body(xp, n):
    rng = numpy.random.default_rng(3)
    x, taps = sample(rng, (41, n), float), sample(rng, (3,), float)
    each = xp.gufunc("(n),(k)->(n)")(lambda x, taps: filtered(numpy, x, taps))
    assert_same(each(x, taps), filtered(numpy, x, taps), ulps=20)


def test_short_transforms_join_a_kernel():
    np = corewise.native
    x = sample(numpy.random.default_rng(4), (41, 4, 6), "float32")
    power = np.gufunc("(m,n)->()")(lambda x: np.max(abs(np.fft.rfft2(x))))
    heat(power, np.asarray(x))
    assert launches(power, x) == 1
    assert_same(power(x), abs(numpy.fft.rfft2(x)).max((1, 2)), ulps=10)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((200, 300), None), ((30, 40, 50), (2, 0)), ((60_000,), None), ((20_011,), None)],
)
def test_disk_transforms_what_exceeds_its_budget(shape, axes):
    np = corewise.disk
    x = sample(numpy.random.default_rng(5), shape, float)
    with memory_limit(128 << 10):
        spectrum = np.fft.rfftn(np.array(x), axes=axes)
        sides = [shape[axis] for axis in axes or range(len(shape))]
        back = np.fft.irfftn(spectrum, sides, axes)
    assert error_of(on_host(spectrum), numpy.fft.rfftn(x, axes=axes)) < 2e-15
    assert error_of(on_host(back), x) < 2e-15


def test_numpy_and_dask_dispatch():
    x = sample(numpy.random.default_rng(6), (6, 8), float)
    ours = corewise.native.asarray(x)
    assert_same(numpy.fft.rfft2(ours), numpy.fft.rfft2(x), ulps=10)
    lazy = corewise.native.fft.fft(dask.array.from_array(ours, (2, 8), asarray=False))
    assert isinstance(lazy, dask.array.Array)
    assert_same(lazy.compute(), numpy.fft.fft(x), ulps=10)


def test_a_long_transform_is_the_same_on_any_number_of_threads():
    script = """
        import corewise.native as np, zlib
        print(zlib.crc32(np.fft.fft(np.sin(np.arange(2.0**19))).tobytes()))
    """
    assert len({child(script, COREWISE_NUM_THREADS=n) for n in (1, 3)}) == 1


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("arguments", [(None, (0, -2)), ((None, 3), (0, 1))])
def test_numpy_itself_takes_from_our_arrays_what_we_refuse(arguments):
    x = numpy.arange(12.0).reshape(3, 4)
    got = numpy.fft.fftn(corewise.asarray(x), *arguments)
    numpy.testing.assert_array_equal(got, numpy.fft.fftn(x, *arguments))
