"""The GPU layer, on each device here. A kernel takes a moment to compile, so each test uses few.

BACKENDS=opencl or BACKENDS=cuda runs any other file there.
"""

import ctypes.util
import math
import os
import pickle
import re

import numpy
import pytest
from cases import errors_on_views, products_of_views, run_cases, sample
from support import assert_same, child, counting, on_host, scattered, twin

import corewise


@pytest.mark.parametrize(
    ("shape", "dtype", "provider"),
    [
        ((70, 3, 3), "float64", "threads"),
        ((2, 10, 10), "float64", "groups"),
        ((2, 80, 80), "complex64", "stack"),
    ],
    ids=["threads", "groups", "large"],
)
def test_the_case_table(np, shape, dtype, provider):
    if provider == "stack" and np.empty(0).device == "cuda":
        provider = "library"
    assert f"{provider} runs it" in np.explain(np.linalg.inv, np.empty(shape, dtype))
    # These take long to compile, and their steps have cases of their own.
    spared = "herm|eigh, g|logm" + ("|sqrtm" if provider != "groups" else "")
    run_cases(np, shape, dtype, "" if "SLOW" in os.environ else f"^(?!{spared})")


def test_one_large_matrix(np):
    run_cases(np, (80, 80), "complex64", "solve|cholesky|eig.+h|svdvals")


@pytest.mark.parametrize("shape", [(2, 900, 9), (2, 9, 900)], ids=["tall", "wide"])
def test_oblong_matrices_stay_on_the_device(np, shape):
    a = np.asarray(sample(numpy.random.default_rng(0), shape, "complex64"))
    with counting() as moved:
        np.linalg.lstsq(a, a[..., :2])
    assert moved["bytes_from_device"] < 8
    run_cases(np, shape, "complex64", "svd, r|svdvals|lstsq")


@pytest.mark.parametrize(
    ("n", "precision"), [(12, "d"), (32, "f"), (35, "d"), (256, "f"), (131, "d")]
)
def test_fourier_transforms(np, n, precision):
    """In a thread, and then in the vendor's library or by way of shorter ones."""
    z = sample(numpy.random.default_rng(0), (n, 3), precision.upper())
    given = np.asarray(z)
    calls = [
        lambda fft, z: fft.fft(z.T),
        lambda fft, z: fft.ifft(z, axis=0, norm="ortho"),
        lambda fft, z: fft.rfft(z.imag, axis=0),
        lambda fft, z: fft.irfft(z.T, n),
    ]
    for call in calls if n < 100 or "BACKENDS" in os.environ else calls[:1]:
        with counting() as moved:
            got = call(np.fft, given)
        assert moved["bytes_from_device"] == 0
        assert_same(got, call(numpy.fft, z), ulps=10)
    assert_same(given, z)


def test_special_functions_are_the_hosts(np):
    x = numpy.linspace(-3.3, 7, 50)
    each = lambda s, x: (s.gammaln(x), s.log_ndtr(x), s.ndtri(s.expit(x)), s.i1e(x))  # noqa: E731
    got = np.gufunc("()->(),(),(),()")(lambda x: each(np.special, x))(np.asarray(x))
    assert_same(got, [*map(on_host, each(corewise.backend("native").special, x))], ulps=100)


def products(np, a, b):
    """Stacks of every kind that a vendor's call has to be told about."""
    apart = np.empty((*a.shape, 2), a.dtype)[..., 0]
    return (
        a @ b,
        a.mT @ b[0, 0],
        a[:, :1] @ b[:1].mT,
        a[::-1, 0, :, 1:] @ b[:, 1, 1:, :-1],
        a[0, 0, ::-1] @ b[0, 0],
        np.matmul(a, b, out=apart),
        np.matmul(a, b, axes=[(-1, -2), (-2, -1), (-1, -2)]),
    )


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_products_in_the_vendors_library(np, dtype):
    n = 10 if np.empty(0).device == "cuda" else 130
    if n > 10 and dtype != "float32" and "BACKENDS" not in os.environ:
        pytest.skip("CLBlast takes long to compile for each dtype")
    given = sample(numpy.random.default_rng(0), (2, 2, 3, n, n), dtype)
    plan = np.explain(np.matmul, *np.asarray(given))
    if "library declined" in plan:
        pytest.skip(plan)
    assert "library runs it" in plan
    assert_same(products(np, *np.asarray(given)), products(numpy, *given), ulps=30)


def use_clblasts_large_kernel_from(order):
    """Its own threshold is 64 to 1,984 by device. At those sizes PoCL needs its optimiser."""
    opencl, clblast = ctypes.CDLL("libOpenCL.so.1"), ctypes.CDLL("libclblast.so.1")
    size, count = ctypes.c_size_t, ctypes.c_uint()
    platforms, devices = (ctypes.c_void_p * 16)(), (ctypes.c_void_p * 16)()
    opencl.clGetPlatformIDs(16, platforms, ctypes.byref(count))
    for platform in map(ctypes.c_void_p, platforms[: count.value]):
        if opencl.clGetDeviceIDs(platform, size(0xFFFFFFFF), 16, devices, ctypes.byref(count)) == 0:
            for device in map(ctypes.c_void_p, devices[: count.value]):
                name = ctypes.byref(ctypes.c_char_p(b"XGEMM_MIN_INDIRECT_SIZE"))
                arguments = device, b"GemmRoutine", 32, size(1), name, ctypes.byref(size(order))
                assert clblast.CLBlastOverrideParameters(*arguments) == 0


def test_products_of_views_past_the_vendors_threshold(np):
    """Packed matrices of a power of two, which CLBlast's large kernel takes without a copy."""
    n = 16 if np.empty(0).device == "cuda" else 1024 if "SLOW" in os.environ else 256
    if "library declined" in (plan := np.explain(np.matmul, *np.empty((2, n, n), "f"))):
        pytest.skip(plan)
    if n == 256:
        use_clblasts_large_kernel_from(192)
    given = numpy.random.default_rng(0).integers(-3, 4, (2, 3, n, n)).astype("float32")
    assert_same(products_of_views(np, *np.asarray(given)), products_of_views(numpy, *given))


@pytest.mark.skipif("SLOW" not in os.environ, reason="it wants PoCL's optimiser")
def test_an_inverse_past_the_vendors_threshold(np):
    run_cases(np, (2048, 2048), "float32", "^inv")


@pytest.mark.parametrize("count", [1, 2])
def test_factorisations_of_views(np, count):
    chosen = "solve$|cholesky|eigh|svd, r" if np.empty(0).device == "cuda" else "^inv|cholesky"
    assert max(errors_on_views(np, 80, count, "complex64", chosen)) < 12


@pytest.mark.parametrize("n", [3, 10, 80])
def test_launches_do_not_grow_with_the_stack(np, n):
    launches = []
    for count in (2, 5):
        a = np.asarray([numpy.eye(n, dtype="complex64" if n == 80 else "float64")] * count)
        with counting() as spent:
            np.linalg.inv(a, errors="nan")
        launches.append(spent["launches"])
    assert launches[0] == launches[1]
    assert (launches[0] == 1) == (n < 80)


def test_a_staged_kernel_heeds_strides_and_works_in_place(np):
    rng = numpy.random.default_rng(0)
    a = scattered(rng, rng.normal(size=(5, 15, 3, 3)) + 4 * numpy.eye(3))
    stack = np.asarray(a.mT.copy()).mT[::-1, 1:]
    assert "staging" in np.explain(np.linalg.inv, stack)
    np.linalg.inv(stack, out=stack)
    assert_same(stack, numpy.linalg.inv(a[::-1, 1:]), ulps=20)


def test_a_negative_power_of_an_integer_is_refused(np):
    x = np.asarray([2, -1])
    traced = np.gufunc("()->()")(lambda x: 1 + 2**x), np.fuse(lambda x: 1 + 2**x)
    for mistake in (lambda: x**-1, lambda: x**x, lambda: traced[0](x), lambda: traced[1](x)):
        with pytest.raises(ValueError, match="at least 0, got -1"):
            mistake()


def test_other_libraries_get_a_copy_only_by_asking(np):
    x = np.asarray([1.0, 2.0])
    assert numpy.from_dlpack(x, device="cpu").tolist() == [1, 2]
    with pytest.raises(BufferError, match="to_device"):
        x.__dlpack__(dl_device=(1, 0), copy=False)


def test_devices_are_numbered(np):
    name = np.empty(0).device.name
    assert corewise.Device(f"{name}:0") == name
    with pytest.raises(corewise.BackendError, match=f"{name}:31 is unavailable"):
        corewise.Device(f"{name}:31")
    for unknown in (f"{name}:", f"{name}:-1", f"{name}:99", "native:1"):
        with pytest.raises(ValueError, match="expected native"):
            corewise.Device(unknown)


def test_tiles_of_arrays_on_disk_are_computed_there(np):
    script = f"""
        import numpy, corewise, corewise.disk as disk
        from support import assert_same, counting
        disk.set_memory_limit(20_000)
        disk.set_tile_device("{np.empty(0).device}")
        a = numpy.random.default_rng(0).normal(size=(700, 3, 3)) + 4 * numpy.eye(3)
        with counting() as moved:
            assert_same(disk.linalg.inv(disk.asarray(a)), numpy.linalg.inv(a), ulps=1000)
        print(moved["bytes_to_device"] == a.nbytes, moved["launches"] > 3)
    """
    assert child(script) == "True True\n"


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float64", "complex64"])
def test_every_ufunc_gives_what_native_does(np, dtype):
    values = numpy.array([0, 1, 2, 3, 7, 64, 127, -1, -7, -128]).astype(dtype)
    if values.dtype.kind == "f":
        values = numpy.append(values, [-0.0, 0.5, -2.5, math.inf, -math.inf, math.nan])
    elif values.dtype.kind == "c":
        values = numpy.add.outer([0.5, 2, -3], [0.25j, 1.5j, -2j])
    host = [corewise.asarray(x.ravel().astype(dtype)) for x in numpy.meshgrid(values, values)]
    calls = {}

    def output(ufunc, i):
        return lambda *xy: ufunc(*xy[: ufunc.nin])[i] if ufunc.nout > 1 else ufunc(*xy[: ufunc.nin])

    for name, ufunc in sorted(vars(np).items()):
        if isinstance(ufunc, np.ufunc) and ufunc.signature is None:
            for i in range(ufunc.nout):
                try:
                    calls[f"{name} {i}"] = (output(ufunc, i), on_host(output(ufunc, i)(*host)))
                except (TypeError, ValueError):
                    continue

    kernels = math.ceil(len(calls) / 28)
    for first in range(kernels):
        some = list(calls.items())[first::kernels]
        body = lambda *xy, some=some: tuple(f(*xy) for _, (f, _) in some)  # noqa: E731
        gufunc = np.gufunc("(),()->" + ",".join(["()"] * len(some)))(body)
        results = gufunc(*(np.asarray(on_host(x)) for x in host))
        for got, (name, (_, wanted)) in zip(results, some, strict=True):
            if wanted.dtype.kind in "fc":
                error = 16 * numpy.finfo(wanted.dtype).eps
                numpy.testing.assert_allclose(on_host(got), wanted, error, err_msg=name)
            else:
                numpy.testing.assert_array_equal(on_host(got), wanted, name, strict=True)


def test_complex_special_values_are_natives(np):
    parts = [0.0, -0.0, 0.5, -3, 50, math.inf, -math.inf, math.nan]
    z = numpy.array([complex(x, y) for x in parts for y in parts], "complex64")
    names = [
        "exp",
        "log",
        "sqrt",
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "sinh",
        "cosh",
        "tanh",
        "asinh",
        "acosh",
        "atanh",
    ]
    all_of = np.gufunc("()->(k)")(lambda x: np.stack([getattr(np, name)(x) for name in names]))
    for name, got in zip(names, on_host(all_of(np.asarray(z))).T, strict=True):
        wanted = on_host(getattr(corewise, name)(corewise.asarray(z)))
        for part in (numpy.real, numpy.imag):
            # Beside a NaN, C leaves signs open.
            ours, theirs = (
                numpy.where(numpy.isnan(wanted), abs(part(x)), part(x)) for x in (got, wanted)
            )
            numpy.testing.assert_allclose(ours, theirs, 1e-5, 1e-30, err_msg=name)


@pytest.mark.parametrize(
    "body",
    [
        lambda np, x, i: (x.sum(), x.sum(0), x[::-1, ::3].sum(1), x.max(1), x.argmax(1)),
        lambda np, x, i: (x.cumsum(), x.cumsum(0), np.subtract.accumulate(x[0])),
        lambda np, x, i: (np.sort(x), np.argsort(i, stable=True), np.searchsorted(np.sort(i), i)),
        lambda np, x, i: (x[x > 7], x[i], x[i, i], np.nonzero(x)[1], np.arange(5000)),
        lambda np, x, i: (np.add.at(x, (i, i[::-1]), i), x.__setitem__(i, x[0].copy()), x)[-1],
        lambda np, x, i: (x @ x.T, x[:, :70].reshape(-1, 10, 7) @ x[:7, :3], x @ x[0]),
        lambda np, x, i: (np.add(x, 2, out=x, where=x > 0), np.add(x[:-1], x[1:], out=x[1:])),
        lambda np, x, i: (x[:0].sum(0), x[:, :0] @ x[:0], np.sort(x[:, :0]), x[i[:0]]),
    ],
    ids=["reduce", "scan", "sort", "gather", "scatter", "product", "out", "empty"],
)
def test_each_skeleton(np, body):
    rng = numpy.random.default_rng(0)
    given = scattered(rng, rng.integers(-9, 10, (130, 400))), rng.integers(-130, 130, 500)
    assert_same(body(np, *twin(given, np.asarray)), body(numpy, *twin(given, numpy.copy)))


def test_random_numbers_are_natives(np):
    ours, natives = (xp.random.default_rng(3) for xp in (np, corewise.backend("native")))
    assert_same(ours.random(1001), on_host(natives.random(1001)))


def test_a_users_gufunc_is_one_launch_and_moves_nothing(np):
    @np.gufunc("(n,n),(n)->(n),()")
    def step(a, v):
        w = np.tanh(a @ v)
        return w, np.linalg.norm(w)

    rng = numpy.random.default_rng(0)
    step(np.asarray([numpy.eye(3)] * 2), np.asarray([1.0, 2, 3]))
    for count in (3, 5000):
        a, v = rng.normal(size=(count, 3, 3)), rng.normal(size=3)
        with counting() as sent:
            operands = np.asarray(a), np.asarray(v)
        with counting() as computed:
            results = step(*operands)
        with counting() as fetched:
            w = numpy.tanh(a @ v)
            assert_same(results, (w, numpy.linalg.norm(w, axis=-1)), ulps=20)
        assert sent["bytes_to_device"] == a.nbytes + v.nbytes
        assert (computed["launches"], computed["compiles"]) == (1, 0)
        assert computed["bytes_to_device"] == computed["bytes_from_device"] == 0
        assert fetched["bytes_from_device"] == 32 * count


def test_only_status_comes_back_unless_the_plan_names_the_host(np):
    rng = numpy.random.default_rng(0)
    small, large = np.asarray(rng.normal(size=(500, 3, 3))), np.asarray(rng.normal(size=(130, 130)))
    la = np.linalg
    for routine, a, on_device in [
        (la.inv, small, True),
        (la.eigvals, small, True),
        (la.schur, large, False),
    ]:
        with counting() as moved:
            routine(a)
        assert (moved["bytes_from_device"] <= 8) == on_device
        assert ("host runs it" in np.explain(routine, a)) != on_device


@pytest.mark.parametrize(("n", "dtype"), [(3, "float64"), (10, "float64"), (80, "complex64")])
def test_matrices_fail_one_by_one(np, n, dtype):
    a = np.asarray([numpy.eye(n), numpy.ones((n, n)), 4 * numpy.eye(n)], dtype)
    with pytest.raises(np.linalg.LinAlgError) as raised:
        np.linalg.cholesky(a)
    assert raised.value.indices == [(1,)]
    roots = np.linalg.cholesky(a, errors="nan")[:, 1, 1]
    assert_same(roots, numpy.array([1, math.nan, 2], dtype))
    a[1, 1, 0] = math.inf
    for routine in (np.linalg.eigvalsh, np.linalg.svdvals):
        values = routine(a, errors="nan")[:, 0]
        assert_same(values, numpy.array([1, math.nan, 4], values.dtype), ulps=4)


def test_memories_do_not_mix(np):
    x = np.asarray([1.0, 2.0])
    for mistake in (lambda: x + corewise.ones(2), lambda: x + numpy.ones(2), x.__array__):
        with pytest.raises((TypeError, ValueError), match="to_device"):
            mistake()
    copy = pickle.loads(pickle.dumps(x))
    assert (copy.device, copy.tolist()) == (x.device, [1, 2])


def test_running_out_of_memory_spoils_nothing(np):
    x = np.asarray([1.0, 2.0])
    with pytest.raises(MemoryError, match=r"cannot allocate 8796093022208 bytes .* are in use"):
        np.empty(1 << 40)
    assert x.tolist() == [1, 2]


def test_cached_memory_can_be_given_back(np):
    x = np.asarray([1.0, 2.0])
    np.empty(1 << 20, "uint8")
    assert corewise.free_cached_memory(x.device) >= 1 << 20
    assert np.free_cached_memory(x.device.name) == corewise.free_cached_memory("native") == 0
    assert x.tolist() == [1, 2]


def test_use_after_a_fork_is_an_error(np):
    script = f"""
        import os, {np.__name__} as np
        x = np.asarray([1.0])
        if os.fork() == 0:
            try:
                x + x
            except np.BackendError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
    """
    assert "after a fork" in child(script)


@pytest.mark.skipif(not ctypes.util.find_library("OpenCL"), reason="there is no loader")
@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("OCL_ICD_VENDORS", "has no device"),
        ("COREWISE_OPENCL_DEVICE", '(got "/none"|has no device)'),
    ],
)
def test_without_an_opencl_device_the_rest_works(setting, reason):
    script = " import corewise; print(corewise.backends()['opencl'], corewise.ones(3).sum())"
    assert re.search(f"available=False.*{reason}.* 3", child(script, **{setting: "/none"}))
