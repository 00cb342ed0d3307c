"""Each function that is not a ufunc, on random shapes, dtypes, layouts and arguments."""

import numpy
import pytest
from hypothesis import assume, given, settings, strategies as st
from support import (
    DTYPES,
    agree,
    arrays,
    assert_same,
    axes_of,
    axis_of,
    broadcastable,
    dtypes,
    shapes,
)

FEW = settings(max_examples=settings().max_examples // 3)

# x has at least one axis; i and j are axes of it, k is a small integer and n a small count.
EXACT = [
    "np.sum(x, axes, keepdims=flag)",
    "np.max(x, axes, keepdims=flag)",
    "x.min(axes, initial=1)",
    "np.all(x, axes)",
    "x.any(axes, keepdims=flag)",
    "np.count_nonzero(x, axes, keepdims=flag)",
    "np.sum(x, axes, where=x != 1)",
    "np.cumsum(x, i if flag else None)",
    "np.cumulative_sum(x, axis=i, include_initial=flag)",
    "np.cumulative_prod(x != 0, axis=i, include_initial=flag)",
    "np.argmax(x, i, keepdims=flag)",
    "x.argmin(keepdims=flag)",
    "np.diff(x, n + 1, i)",
    "np.diff(x, axis=i, prepend=1, append=x)",
    "np.sort(x, i)",
    "np.argsort(x, i, stable=True)",
    "np.sort(x, None)",
    "np.nonzero(x)",
    "np.where(x)",
    "np.argwhere(x)",
    "np.flatnonzero(x)",
    "np.searchsorted(np.sort(x, None), y, 'left' if flag else 'right')",
    "np.searchsorted(x.ravel(), y, sorter=np.argsort(x, None))",
    "np.isin(x, y, invert=flag)",
    "np.unique(x, True, True, True, equal_nan=flag)",
    "np.unique_counts(x)",
    "np.unique_all(x)",
    "np.take_along_axis(x, np.argsort(x, i), i)",
    "np.take(x, [[k], [0]], i) if x.size else 0",
    "np.where(y != 0, x, 2)",
    "np.flip(x, axes)",
    "np.roll(x, k, axes)",
    "np.roll(x, (k, 1), (i, j))",
    "np.squeeze(x, axes)",
    "np.expand_dims(x, (i, -1))",
    "np.swapaxes(x, i, j)",
    "np.moveaxis(x, (i, j), (0, -1))",
    "x.transpose()",
    "np.unstack(x, axis=i)",
    "np.array_split(x, n + 1, i % x.ndim)",
    "np.split(x, [1, 3], i % x.ndim)",
    "np.split(x, 2)",
    "x.ravel('F')",
    "x.flatten('F' if flag else 'C')",
    "x.reshape(x.shape[::-1], order='F')",
    "x.reshape(-1, n + 1)",
    "np.concatenate([x, x], i if flag else None)",
    "np.stack([x, x], i)",
    "np.hstack([x, x])",
    "np.vstack([x, x])",
    "np.column_stack([x, x])",
    "np.append(x, y)",
    "np.repeat(x, k if x.size else 2, i if flag else None)",
    "np.repeat(x, np.arange(len(x)) % 3, 0)",
    "np.tile(x, (n, 2)[flag:])",
    "np.pad(x, (n, 1), constant_values=(1, 0))",
    *(f"np.pad(x, (n, 7), '{mode}')" for mode in ("edge", "wrap", "reflect", "symmetric")),
    "np.lib.stride_tricks.sliding_window_view(x, n, i)",
    "np.broadcast_arrays(x, y)",
    "np.meshgrid(x.ravel()[:9], y.ravel()[:9], [1, 2], indexing='xy' if flag else 'ij')",
    "np.tril(x, k)",
    "np.triu(x, k)",
    "np.diag(x, k)",
    "np.diagonal(x, k, i, j)",
    "np.trace(x, k)",
    "np.clip(x, y, 2)",
    "x.clip(max=y)",
    "np.isclose(x, y, atol=1, equal_nan=flag)",
    "np.allclose(x, x)",
    "np.array_equal(x, x + False, flag)",
    "(np.real(x), x.imag, x.conj())",
    "np.outer(x.ravel()[:30], y)",
    "np.full_like(x, y != 0)",
    "np.ones_like(x, 'f4', shape=n)",
    "(x.copy('F').flags.f_contiguous, x.nbytes, len(x), 1 in x, repr(x.tolist()), x.tobytes())",
    "np.array(x, complex, ndmin=3)",
    "(np.nansum(x, axes), np.nanmax(x, axes, keepdims=flag), np.nanmin(x))",
    "np.ptp(x, axes)",
    "np.nan_to_num(x / (x != 1), nan=7)",
    "(np.flipud(x), np.fliplr(x))",
    "np.inner(np.nan_to_num(x), y)",
    "np.vdot(x, x[::-1]) if x.size < 50 else 0",
    "np.unravel_index([n, k], x.shape)",
    "np.ix_([n, k], x.ravel() != 0)",
    "x.size and np.bincount(np.arange(x.size) % 5 + k, x.ravel() != 0 if flag else None, n)",
    "(np.fill_diagonal(x, [1, 0]), x)",
    "(np.isscalar(x), np.isscalar(x.any()), np.isscalar(k))",
]
ROUNDED = [
    "np.nanmean(x, axes, keepdims=flag)",
    "(np.nanvar(x, axes, keepdims=flag), np.nanstd(x, axes), np.nanprod(x / 4, axes))",
    "(np.nancumsum(x), np.nancumprod(x / 4, -1))",
    "(np.nanargmax(x.real, 0, keepdims=flag), np.nanargmin(x.real))",
    "np.nanmedian(x.real, axes, keepdims=flag)",
    "np.nanquantile(x.real * 1.0, [0, 0.3, 1], axes) if x.size else 0",
    "np.nanpercentile(x.real * 1.0, 40, axes, keepdims=flag) if x.size else 0",
    "np.angle(x * 1.0, flag)",
    "np.logspace(k, 2, n, flag, 2)",
    "n and np.interp(x.real, [-2, 0, 3][: n + 1], [1, 5j if flag else 5, -1][: n + 1], right=k)",
    "np.mean(x, axes, keepdims=flag)",
    "x.mean(axes, where=x != 1)",
    "np.var(x, axes, keepdims=flag)",
    "x.std(axes)",
    "np.median(x, axes, keepdims=flag) if x.size else 0",
]


def check(xp, code, data, ulps=0):
    x = data.draw(
        arrays(shapes(1), None if "sum" not in code and not ulps else "?bHlLfdD", nans=True)
    )
    names = (
        {"x": x, "y": data.draw(arrays(broadcastable(x.shape)))}
        if "y" in code.replace("array", "")
        else {"x": x}
    )
    strategies = {
        "axes": axes_of(x),
        "i": axis_of(x),
        "j": axis_of(x),
        "k": st.integers(-3, 3),
        "n": st.integers(0, 3),
        "flag": st.booleans(),
    }
    used = compile(code, "", "eval").co_names
    names |= {
        name: data.draw(strategy, name) for name, strategy in strategies.items() if name in used
    }
    agree(xp, lambda np, names: eval(code, {"np": np, **names}), names, ulps=ulps)


@pytest.mark.parametrize("code", EXACT)
@FEW
@given(st.data())
def test_exactly(xp, code, data):
    check(xp, code, data)


@pytest.mark.parametrize("code", ROUNDED)
@given(st.data())
def test_within_rounding(xp, code, data):
    check(xp, code, data, ulps=200)


@given(st.data())
def test_quantile(xp, data):
    x = data.draw(arrays(shapes(1, sides=(1, 2, 3, 19)), "blfd", nans=True))
    q = data.draw(st.sampled_from([0, 0.3, 1.0, 1.5, [0.5, 0.9]]))
    axis = data.draw(st.none() | st.integers(0, x.ndim - 1))
    agree(xp, lambda np, x: np.quantile(x, q, axis).astype(float).round(4), x, ulps=8)


@given(arrays(shapes(2, sides=(1, 2, 3, 19)), "?lfD", 0, 2), st.integers(-2, 1))
def test_unique_slices(xp, x, axis):
    agree(xp, lambda np, x: np.unique(x, True, True, True, axis), x)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("size", [25, 1000, 100_000])
def test_sorting_any_bits(xp, dtype, size):
    rng = numpy.random.default_rng(size)
    noise = rng.integers(0, 2 if dtype.kind == "b" else 256, size * dtype.itemsize, "u1").view(
        dtype
    )
    with numpy.errstate(all="ignore"):
        clustered = (rng.normal(size=size) ** 5).astype(dtype)
    for x in (noise, clustered, rng.choice(noise[:7], size)):
        agree(xp, lambda np, x: (np.argsort(x, stable=True), x.argmax(), x.argmin()), x)
        assert xp.sort(x).tobytes() == x[numpy.argsort(x, stable=True)].tobytes()
        falling = size - 1 - numpy.argsort(x[::-1], stable=True)[::-1]
        assert_same(xp.argsort(x, descending=True), falling)


@pytest.mark.parametrize("shape", [(3000, 9), (9, 3000), (130, 130)])
def test_extremes_in_any_block(xp, shape):
    x = numpy.random.default_rng(0).integers(0, 2000, shape).astype(float)
    x[x == 7] = numpy.nan
    agree(
        xp,
        lambda np, x: [f(x, axis) for f in (np.argmax, np.argmin, np.max) for axis in (0, 1, None)],
        x,
    )


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "f4", "i8", "c16"])
def test_folds_of_every_length(xp, dtype):
    x = numpy.random.default_rng(0).integers(1, 99, 300).astype(dtype)
    agree(xp, lambda np, x: [f(x[-n:]) for n in range(1, 300) for f in (np.sum, np.max)], x)


@given(st.data())
def test_einsum(xp, data):
    sizes = {letter: data.draw(st.sampled_from([0, 1, 2, 2, 3, 3, 5])) for letter in "ijkLm"}
    loop = data.draw(shapes(most=2, sides=(1, 2, 3)))
    terms = data.draw(st.lists(st.text("ijkLm", max_size=3), min_size=1, max_size=4))
    dots = data.draw(st.sampled_from(["", "..."]))
    operands = [
        data.draw(
            arrays(
                (*(data.draw(broadcastable(loop)) if dots else ()), *map(sizes.get, term)),
                "?bldD",
                -2,
                3,
            )
        )
        for term in terms
    ]
    subscripts = ", ".join(dots + term for term in terms)
    if data.draw(st.booleans()):
        letters = data.draw(st.permutations(sorted(set("".join(terms)))))
        subscripts += "->" + "".join(letters[: data.draw(st.integers(0, 3))]) + dots
    agree(xp, lambda np, x: np.einsum(subscripts, *x), operands)


def test_einsum_contracts_the_cheap_pair_first(xp):
    a, v = xp.ones((50, 50)), xp.ones(50)
    plan = xp.explain(xp.einsum, "ij,jk,k", a, a, v)
    assert plan.count("matmul on") == 2
    assert "-> float64(50, 50)" not in plan


@given(st.data())
def test_dot_and_tensordot(xp, data):
    a, b = (data.draw(arrays(shapes(sides=(2, 2, 2, 0, 3)), "?blfD")) for _ in range(2))
    agree(xp, lambda np, a, b: np.dot(a, b), a, b)
    assume(a.ndim and b.ndim)
    axes = data.draw(st.integers(0, min(a.ndim, b.ndim)) | st.just(([0], [-1])))
    agree(xp, lambda np, a, b: np.tensordot(a, b, axes), a, b)


@given(
    st.integers(-9, 9) | st.floats(-9, 9),
    st.integers(-9, 9),
    st.sampled_from([1, -2, 3, 0.1, -0.7]),
    st.integers(-1, 9),
    st.booleans(),
)
def test_ranges(xp, start, stop, step, count, flag):
    assume(start == 0 or abs(start) > 1e-9)
    agree(xp, lambda np: np.arange(start, stop, step))
    agree(xp, lambda np: np.linspace(start, stop, count, flag))
    agree(xp, lambda np: np.eye(count, 3, stop, "i2"))


@given(dtypes(), dtypes(), st.sampled_from(["no", "safe", "same_kind"]))
def test_dtype_functions(xp, a, b, casting):
    agree(
        xp,
        lambda np: (
            np.can_cast(a, b.name, casting),
            np.promote_types(a, b.type),
            np.result_type(a, np.ones(1, b), 1.0),
        ),
    )
    agree(xp, lambda np: [np.isdtype(a, kind) for kind in ("numeric", "integral", ("bool", b))])
    agree(
        xp,
        lambda np: [float(getattr(np.finfo(a), name)) for name in ("eps", "min", "tiny", "bits")],
    )
    agree(xp, lambda np: (np.iinfo(a).min, np.iinfo(a).max))
    if b.kind != "b":
        agree(xp, lambda np, x: x.view(b).view("u1"), numpy.ones((2, 16), a))


@pytest.mark.parametrize(
    "code",
    [
        "np.round(np.array([0.5, 1.5, -2.675, 1234.5]), 2)",
        "np.round(np.array([15, 25, -35, 26]), -1)",
        "np.array([1.25 + 2.35j]).round(1)",
        "np.clip(np.arange(3, dtype='u1'), -5, 300)",
        "np.isin(np.array([2**63 + 1], 'u8'), np.array([2**63 - 1, -2**63 + 1]))",
        "np.einsum(a, [0, 1], a, [1, 2], [2, 0])",
        "np.einsum(a, [..., 0])",
        "np.einsum('ij,jk', a, a[:1])",
        "np.einsum('ij,jk', a)",
        "np.einsum('i', a)",
        "np.einsum('i1', a)",
        "np.einsum('ij->ii', a)",
        "np.einsum('ij->k', a)",
        "np.einsum('ii', a[:1])",
        "np.einsum('i...->i', a)",
        "np.zeros(-1)",
        "np.zeros(2.5)",
        "np.zeros((1,) * 65)",
        "np.zeros(2**70)",
        "np.zeros((2**40, 2**40))",
        "np.zeros(3, 'x')",
        "np.array([[1], [2, 3]])",
        "np.array([300], 'u1')",
        "np.array([2**63])",
        "np.array([a, a])",
        "np.array([a.sum(), 1])",
        "np.array(range(3))",
        "np.full((2, 2), [1, 2])",
        "np.full(2, np.float32(1))",
        "np.full(2, 2.7, int)",
        "np.asarray(a, int, copy=False)",
        "np.asarray([1], copy=False)",
        "np.linspace(a.min(), a.max(), 3)",
        "np.linspace(0, 1j, 3)",
        "np.linspace(-5, 5, 4, dtype=int)",
        "np.arange(a.size, dtype=float)",
        "np.arange(stop=3)",
        "np.arange(2**63, 2**63 + 2, dtype='u8')",
        "np.concatenate([])",
        "np.concatenate([a, a[0]])",
        "np.stack([a, a[0]])",
        "np.concatenate(a)",
        "np.hstack([a[0], 1])",
        "np.pad(a, -1)",
        "np.pad(a, 1.5)",
        "np.pad(a, 1, 'x')",
        "np.pad(a, ((1, 0), (0, 2)), constant_values=((1, 2), (3, 4)))",
        "a.T.reshape(4, copy=False)",
        "np.searchsorted(a[0], 1, 'x')",
        "np.where(a, 1)",
        "np.percentile(a, [10, 50])",
        "np.var(a, ddof=1)",
        "np.std(a, correction=1)",
        "np.prod(a, dtype=int)",
        "np.broadcast_shapes((2, 1), 3, ())",
        "int(a)",
        "bool(a)",
        "len(a[0, 0])",
        "hash(a)",
        "a.item(3)",
        "a.item(1, 0)",
        "a.item()",
        "f'{a.mean():.1f} {a[0, 0]}'",
        "round(a.mean() + 0.2)",
        "[0] * a.astype(int).max()",
        "list(range(a.astype(int)[1, 1]))",
        "{a[0, 0]: 1}[4.0]",
        "list(a)",
        "str(a)",
        "repr(a.astype('f4'))",
        "list(a.flat)",
    ],
)
def test_call(xp, code):
    agree(xp, lambda np, a: eval(code, {"np": np, "a": a}), numpy.array([[4.0, 1], [2, 3]]))


def test_the_standard_wins_over_numpy(xp):
    assert xp.asarray(xp.inf) // 2 == xp.inf
    assert xp.isnan(xp.var(xp.asarray([1.0, 2.0]), correction=2))
    assert type(xp.finfo(xp.float32).eps) is float


@pytest.mark.parametrize("k", [2**70, -(2**70)])
def test_a_diagonal_past_64_bits_is_empty(xp, k):
    a = xp.ones((2, 2))
    assert xp.eye(2, k=k).sum() == xp.trace(a, k) == xp.diag(a, k).size == a.diagonal(k).size == 0
    assert (xp.tril(a, k).sum(), xp.triu(a, k).sum()) == ((4, 0) if k > 0 else (0, 4))


def test_integers_round_without_floats(xp):
    assert xp.round(xp.asarray([2**62 + 1]), -1).tolist() == [round(2**62 + 1, -1)]
