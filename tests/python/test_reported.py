"""Inputs modelled on faults reported against other array libraries, with NumPy as the judge.

Each case names the GitHub thread that prompted it. Each fault's whole kind is covered by the random
layouts, keywords and dtypes of the other files, of tests/numpy/ and of tests/linalg_test.cpp.
"""

import math
import struct
import tempfile
from pathlib import Path

import numpy
import pytest
from support import EXCEPTIONS

NAN = math.nan
CASES = []


def case(thread, raises=None, rtol=1e-12):
    return lambda body: CASES.append(
        pytest.param(body, raises, rtol, id=f"{body.__name__}-{thread}")
    )


def mk(xp, shape, seed=0, dtype="float64"):
    """Small whole numbers, whose products are exact in any order."""
    return xp.asarray(numpy.random.default_rng(seed).integers(-11, 12, shape), dtype)


def fill(xp, shape, value, dtype="float64"):
    return xp.full(shape, value, dtype)


def good(xp, batch, n):
    return mk(xp, (*batch, n, n)) + 60 * xp.eye(n)


def spoiled(xp, bad):
    return xp.asarray([[[9.0, 3.0], [3.0, 5.0]], bad, [[4.0, -2.0], [-2.0, 10.0]]])


def load(xp, descr, shape, body, fortran=False, major=1):
    header = f"{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
    length = len(header).to_bytes(2 if major == 1 else 4, "little")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.npy")
        path.write_bytes(b"\x93NUMPY" + bytes([major, 0]) + length + header + body)
        return xp.asarray(xp.load(path), copy=True)


@case("numpy/numpy#19876")
def axes_keepdims_position(xp):
    a, b = mk(xp, (3, 2, 4)), mk(xp, (3, 2, 4), 1)
    return (
        xp.vecdot(a, b, axis=0, keepdims=True),
        xp.vecdot(a, b, axes=[0, 0], keepdims=True),
        xp.vecdot(a, b, axes=[0, 0, 1], keepdims=True),
    )


@case("IntelPython/dpnp#1705")
def axes_with_vector_operand(xp):
    return xp.matmul(mk(xp, (4, 2, 5)), mk(xp, (4,), 1), axes=[(2, 0), 0, 0])


@case("numpy/numpy#22675", raises="AxisError")
def axes_entry_too_long(xp):
    return xp.matmul(mk(xp, (2, 3)), mk(xp, (3,)), axes=[(0, 1), (0, 1), (0, 1)])


@case("numpy/numpy#20775")
def vecdot_axis_is_per_operand(xp):
    return xp.vecdot(mk(xp, (2, 3, 4)), mk(xp, (2, 3, 4), 1), axis=1), xp.vecdot(
        mk(xp, (3, 5)), mk(xp, (3,), 1), axis=0
    )


@case("data-apis/array-api-compat#200")
def conjugation(xp):
    v, m = xp.asarray([[2 + 1j, -3j], [1j, 4 - 2j]]), xp.asarray([[1 - 1j, 2j], [3 + 0j, 1 + 5j]])
    return xp.vecdot(v, m), xp.vecmat(v, m), xp.matvec(m, v), xp.matmul(v[0], m)


@case("cupy/cupy#9481", raises="ValueError")
def core_dim_never_broadcasts(xp):
    return xp.vecdot(mk(xp, (4, 1)), mk(xp, (4, 6)))


@case("dask/dask#8948", raises="ValueError")
def core_mismatch_fails_at_call(xp):
    return xp.matmul(mk(xp, (2, 3, 1)), mk(xp, (2, 5, 2)))


@case("cupy/cupy#736", raises="ValueError")
def loop_mismatch(xp):
    return xp.matmul(mk(xp, (4, 2, 2)), mk(xp, (6, 2, 2)))


@case("numpy/numpy#15349")
def solve_b_is_vector_only_if_1d(xp):
    a = good(xp, (3,), 3)
    return xp.linalg.solve(a, mk(xp, (3, 3), 1)), xp.linalg.solve(a, mk(xp, (3,), 2))


@case("cupy/cupy#6214")
def out_is_input(xp):
    a = mk(xp, (3, 17, 17))
    xp.matmul(a, a, out=a)
    return a


@case("numpy/numpy#16484")
def out_broadcasts_inputs(xp):
    o = fill(xp, (3, 2, 2, 4), NAN)
    xp.matmul(mk(xp, (2, 2, 3)), mk(xp, (3, 4), 1), out=o)
    return o


@case("numpy/numpy#16484", raises="ValueError")
def out_too_small(xp):
    return xp.matmul(mk(xp, (5, 2, 3)), mk(xp, (3, 4)), out=fill(xp, (1, 2, 4), 0.0))


@case("numpy/numpy#22606")
def imatmul_writes_through(xp):
    base = mk(xp, (4, 2, 3))
    view = base[::2]
    view @= mk(xp, (3, 3), 1)
    return base


@case("cupy/cupy#6179")
def out_other_dtype(xp):
    o, w = fill(xp, (2, 2, 2), NAN, "float32"), fill(xp, (1, 1), 0, "int32")
    xp.matmul(mk(xp, (2, 2, 3)), mk(xp, (3, 2), 1), out=o)
    xp.matmul(
        fill(xp, (1, 3), 90, "int8"), fill(xp, (3, 1), 7, "int8"), out=w
    )  # wraps in int8 first
    return o, w


@case("cupy/cupy#6179", raises="TypeError")
def out_cast_refused(xp):
    return xp.matmul(mk(xp, (3, 3)), mk(xp, (3,)), out=fill(xp, (3,), 0, "int32"))


@case("cupy/cupy#5260", raises="TypeError")
def casting_no(xp):
    return xp.matmul(mk(xp, (2, 2), 0, "float32"), mk(xp, (2, 2)), casting="no")


@case("numpy/numpy#29164")
def order_f(xp):
    r = xp.matmul(mk(xp, (3, 4, 2)), mk(xp, (3, 2, 6), 1), order="F")
    return r, xp.asarray(r.strides)


@case("numpy/numpy#29179")
def out_negative_strides(xp):
    o = fill(xp, (2, 6, 12), -99.0)
    xp.matmul(mk(xp, (2, 3, 5)), mk(xp, (2, 5, 4), 1), out=o[::-1, ::-2, ::-3])
    return o


@case("xtensor-stack/xtensor-blas#100")
def negative_stride_inputs(xp):
    a, g = mk(xp, (2, 5, 4)), good(xp, (3,), 4)[::-1, ::-1, ::-1]
    return (
        xp.matmul(a[0, ::-1, 2], a[1, :, 1]),
        xp.matmul(a[::-1, ::-2], a[0, 0, ::-1]),
        xp.linalg.inv(g),
    )


@case("huggingface/candle#3744")
def zero_batch_stride(xp):
    return xp.matmul(xp.broadcast_to(mk(xp, (3, 4)), (5, 3, 4)), mk(xp, (5, 4, 2), 1))


@case("arrayfire/arrayfire#1711")
def same_buffer_twice(xp):
    a = mk(xp, (2, 5, 3))
    z = a + 1j * mk(xp, (2, 5, 3), 1)
    return xp.matmul(xp.matrix_transpose(a), a), xp.matmul(xp.matrix_transpose(z), z)


@case("pytorch/pytorch#31421")
def zero_contraction(xp):
    a, b, o = mk(xp, (2, 4, 1))[..., :0], mk(xp, (2, 1, 5))[:, :0], fill(xp, (2, 4, 5), NAN)
    xp.matmul(a, b, out=o)
    return o, xp.matmul(a, b), xp.vecdot(a, a)


@case("numpy/numpy#8212")
def det_0x0(xp):
    e = mk(xp, (3, 1, 1))[:, :0, :0]
    return (xp.linalg.det(e), *xp.linalg.slogdet(e))


@case("cupy/cupy#6160")
def factor_0x0(xp):
    e = mk(xp, (2, 1, 1), 0, "float32")[:, :0, :0]
    return (
        xp.linalg.cholesky(e),
        xp.linalg.inv(e),
        xp.linalg.matrix_power(e, -2),
        *xp.linalg.eigh(e),
    )


@case("numpy/numpy#6027", raises="LinAlgError")
def solve_one_singular(xp):
    return xp.linalg.solve(spoiled(xp, [[2.0, 8.0], [1.0, 4.0]]), xp.asarray([1.0, 2.0]))


@case("numpy/numpy#28782", raises="LinAlgError")
def inv_one_singular(xp):
    return xp.linalg.inv(spoiled(xp, [[0.0, 3.0], [0.0, 7.0]]))


@case("pytorch/pytorch#134334")
def inv_one_nan(xp):
    return xp.linalg.inv(spoiled(xp, [[NAN, NAN], [NAN, NAN]]))


@case("pytorch/pytorch#187759", raises="LinAlgError")
def svdvals_one_nan(xp):
    return xp.linalg.svdvals(spoiled(xp, [[6.0, 2.0], [1.0, NAN]]))


@case("jax-ml/jax#39905", rtol=2e-3)
def det_cancellation_f32(xp):
    k = 30011.0
    return xp.linalg.det(
        xp.asarray([[[k + 5, k, k], [k, k + 7, k], [k, k, k + 3]]], dtype=xp.float32)
    )


@case("kornia/kornia#4122", rtol=1e-5)
def inv_extreme_scale_f32(xp):
    s = xp.asarray([[[2.0**-90]], [[2.0**90]]], dtype=xp.float32)
    return xp.linalg.inv(xp.asarray([[4.0, 1.0], [2.0, 3.0]], dtype=xp.float32) * s) * s


@case("numpy/numpy#14439")
def bool_matmul_512(xp):
    r = xp.matmul(xp.asarray([[[True] * 512, [False] * 512]]), fill(xp, (512, 2), True, "bool"))
    return r, xp.astype(r, xp.int32)


@case("cupy/cupy#3941")
def int64_exact(xp):
    return (
        xp.matmul(
            xp.asarray([[[2**63 + 11, 5]]], dtype=xp.uint64),
            xp.asarray([[3], [7]], dtype=xp.uint64),
        ),
        xp.matmul(
            xp.asarray([[[2**55 + 1, 1]]], dtype=xp.int64), xp.asarray([[3], [4]], dtype=xp.int64)
        ),
    )


@case("cupy/cupy#6566")
def dtype_widens_first(xp):
    return xp.matmul(fill(xp, (2, 1, 3), 90, "int8"), fill(xp, (3, 2), -70, "int8"), dtype=xp.int32)


@case("nv-legate/cupynumeric#74")
def float16_dot(xp):
    v = fill(xp, (2, 4400), 1.0, "float16")
    big = (
        xp.asarray([400.0, 400.0, 3.0], dtype=xp.float16),
        xp.asarray([400.0, -400.0, 2.0], dtype=xp.float16),
    )
    return xp.matmul(v, xp.matrix_transpose(v)), xp.vecdot(v, v), xp.matmul(*big)


@case("cupy/cupy#7418")
def nep50_promotion(xp):
    f = mk(xp, (2, 2), 0, "float32")
    return (
        f * 3,
        f * 0.5,
        f * xp.asarray(3, dtype=xp.int64),
        f * 2j,
        xp.matmul(f, mk(xp, (2,), 0, "int16")),
        xp.matmul(f, mk(xp, (2,), 0, "int32")),
        xp.matmul(fill(xp, (1, 2), 3, "uint64"), mk(xp, (2,), 0, "int8")),
    )


@case("cupy/cupy#8323", raises="OverflowError")
def nep50_out_of_range(xp):
    return xp.asarray([1, 2], dtype=xp.int8) + 200


@case("pytorch/pytorch#21643")
def solve_batch_66001(xp):
    return xp.linalg.solve(good(xp, (66001,), 2), mk(xp, (66001, 2, 1), 1))


@case("cupy/cupy#883")
def size_beyond_32_bits(xp):
    a = xp.broadcast_to(mk(xp, (2, 2)), (2**32 + 5, 2, 2))
    return xp.asarray(a.size), xp.matmul(a[-2:], a[2**31 + 1])


@case("cupy/cupy#9186")
def big_reduction(xp):
    return xp.sum(xp.broadcast_to(xp.asarray([[1], [2]], dtype=xp.int64), (2, 2**30 + 3)), axis=1)


@case("htwaijry/npy4th#2")
def npy_fortran(xp):
    return load(xp, "<i2", "(2, 3, 4)", struct.pack("<24h", *range(24)), fortran=True)


@case("pmontalb/NpyCpp#2")
def npy_big_endian(xp):  # astype: keeping '>' in the dtype is not required
    return (
        xp.astype(load(xp, ">i4", "(3,)", struct.pack(">3i", 1, -2, 70000)), xp.int32),
        xp.astype(load(xp, ">c8", "(2,)", struct.pack(">4f", 1.5, -2, 3, 0.25)), xp.complex64),
    )


@case("rogersce/cnpy#77")
def npy_v2_v3(xp):
    return tuple(load(xp, "<f8", "(1, 2)", struct.pack("<2d", m, -0.5), major=m) for m in (2, 3))


@case("SciSharp/NumSharp#517")
def npy_0d(xp):
    return load(xp, "<f4", "()", struct.pack("<f", -6.25))


@case("fhs/NPZ.jl#11")
def npy_python2_long(xp):
    return load(xp, "<i8", "(2L, 1L)", struct.pack("<2q", 2**40, -3))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("body", "raises", "rtol"), CASES)
def test_as_numpy(xp, body, raises, rtol):
    if raises:
        with pytest.raises(next(kind for kind in EXCEPTIONS if kind.__name__ == raises)):
            body(xp)
        return
    results = (x if isinstance(x, tuple) else (x,) for x in (body(xp), body(numpy)))
    for got, wanted in zip(*results, strict=True):
        host = numpy.asarray(got.to_device("native"))
        if wanted.dtype.kind in "fc":
            numpy.testing.assert_allclose(host, wanted, rtol, 1e-12, strict=True)
        else:
            numpy.testing.assert_array_equal(host, wanted, strict=True)
