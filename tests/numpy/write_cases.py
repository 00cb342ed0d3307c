"""Writes seeded random calls with NumPy's answers, one file for each group.

Usage: write_cases.py FOLDER [SEED]
"""

import io
import itertools
import re
import sys
import warnings
from pathlib import Path

import numpy as np
from numpy._core import _umath_tests
from recorder import DTYPES, Recorder
from samples import (
    broadcastable,
    edge_values,
    pick,
    random_array,
    random_shape,
    scattered,
    whole_numbers,
)

UFUNCS = """
add subtract multiply divide floor_divide remainder maximum minimum negative abs square sqrt conj
equal not_equal less less_equal greater greater_equal isnan isinf isfinite logical_and logical_or
logical_xor logical_not bitwise_and bitwise_or bitwise_xor bitwise_invert bitwise_left_shift
bitwise_right_shift
""".split()  # noqa: SIM905
NUMBERS = [True, 0, 3, -2, 200, 70000, 2**63 + 5, 0.5, -1e30, 1.5 - 2j]
CASTINGS = ["no", "equiv", "safe", "same_kind", "unsafe", "unsafe"]


def tolerance(name, inputs):
    """NumPy fuses complex products, and the sign of max(0, -0) is anyone's choice."""
    is_complex = any(np.iscomplexobj(value) for value in inputs)
    rounded = is_complex and name in ("multiply", "divide", "abs", "square", "sqrt")
    return 4 if rounded or name in ("maximum", "minimum") else 0


def tame(name, values, others):
    """Leaves out the values where we follow the Array API, or where NumPy's own loops disagree."""
    if values.dtype.kind != "f":
        return values
    if any(np.iscomplexobj(other) for other in others) and name in ("multiply", "divide"):
        return values[np.isin(np.abs(values), [1, 3, 7.5])]
    return values[~np.isinf(values)] if name == "floor_divide" else values


def elementwise(out, rng):
    for name in UFUNCS:
        ufunc = getattr(np, name)
        for dtypes in itertools.product(DTYPES, repeat=ufunc.nin):
            edges = [edge_values(dtype) for dtype in dtypes]
            inputs = np.ix_(*(tame(name, values, edges) for values in edges))
            out.record(name, ufunc, inputs, ulps=tolerance(name, inputs))
        for dtype, number in itertools.product(DTYPES, NUMBERS if ufunc.nin == 2 else []):
            if name.startswith("logical") and number == 2**63 + 5:
                continue  # NumPy overflows on the way to a truth value.
            if name == "floor_divide" and dtype == np.float16 and abs(number) > 1e4:
                continue
            inputs = (whole_numbers(rng, 5, dtype), number)[:: pick(rng, [1, -1])]
            out.record(name, ufunc, inputs, ulps=tolerance(name, inputs))
    for first, second in itertools.product(DTYPES, repeat=2):
        inputs = [random_array(rng, (7,), dtype) for dtype in (pick(rng, DTYPES), first, second)]
        out.record("where", np.where, inputs)


def casts(out, rng):
    for source, target in itertools.product(DTYPES, repeat=2):
        values = edge_values(source)
        if source.kind in "fc" and target.kind in "iu":
            values = np.array(
                [0, 0.9, 1.5, 100.7, *([-0.9, -100.7] if target.kind == "i" else [])], source
            )
        for casting in CASTINGS[:5]:
            many = scattered(rng, np.tile(values, (12 if casting == "unsafe" else 1, 1)))
            out.record("astype", np.ndarray.astype, [many], {"dtype": target, "casting": casting})
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    out.record("astype", np.ndarray.astype, [halves], {"dtype": np.dtype("f4")})
    finite = np.append(halves[:0x7C00].astype("f8"), 2**16)
    between = (finite[:-1] + finite[1:]) / 2
    for nudged in (between, np.nextafter(between, 0), -np.nextafter(between, np.inf)):
        out.record("astype", np.ndarray.astype, [nudged], {"dtype": np.dtype("f2")})


def random_keywords(rng, dtypes, count):
    keywords = {}
    if rng.random() < 0.15:
        keywords["dtype"] = pick(rng, dtypes)
    if rng.random() < 0.08:
        keywords["signature"] = tuple(
            pick(rng, [None, None, pick(rng, dtypes)]) for _ in range(count)
        )
    if rng.random() < 0.25:
        keywords["casting"] = pick(rng, CASTINGS)
    if rng.random() < 0.3:
        keywords["order"] = pick(rng, "CFAK")
    return keywords


def record_unless_doubly_wrong(out, name, function, inputs, keywords, **how):
    """Which of two faults is reported first is no part of the contract."""
    typing = {key: keywords[key] for key in ("dtype", "signature", "casting") if key in keywords}
    others = {key: value for key, value in keywords.items() if key not in typing}
    if "out" in others:
        others["out"] = others["out"].astype("D")
    try:
        function(*inputs, **others, casting="unsafe")
    except (ValueError, TypeError):
        keywords = {**others, "casting": "unsafe"}
    out.record(name, function, inputs, keywords, **how)


def ufunc_keywords(out, rng):
    dtypes = [np.dtype(code) for code in "?bhlfdD"]
    for _ in range(2500):
        name = pick(rng, ["add", "multiply", "less", "negative", "maximum"])
        ufunc = getattr(np, name)
        shape = random_shape(rng, 3)
        inputs = [
            random_array(rng, broadcastable(rng, shape), pick(rng, dtypes))
            for _ in range(ufunc.nin)
        ]
        keywords = random_keywords(rng, dtypes, ufunc.nargs)
        if rng.random() < 0.5:
            out_shape = pick(rng, [shape, shape, shape, (2, *shape), broadcastable(rng, shape)])
            keywords["out"] = pick(
                rng,
                [inputs[0], inputs[0].T, *[random_array(rng, out_shape, pick(rng, dtypes))] * 4],
            )
            if rng.random() < 0.5:
                keywords["where"] = random_array(rng, broadcastable(rng, shape), bool)
        record_unless_doubly_wrong(out, name, ufunc, inputs, keywords, ulps=1, same_strides=True)


GUFUNCS = {
    "matmul": np.matmul,
    "matvec": np.matvec,
    "vecmat": np.vecmat,
    "vecdot": np.vecdot,
    # replay_test.cpp defines these as a user would.
    "cross1d": _umath_tests.cross1d,
    "cumsum": _umath_tests.cumsum,
    "innerwt": _umath_tests.innerwt,
    "conv1d_full": _umath_tests.conv1d_full,
}


def gufunc_call(rng, gufunc, dtypes):
    cores = [re.findall(r"\w+\??", core) for core in re.findall(r"\(.*?\)", gufunc.signature)]
    extents = [1, 2, 3, 4, 5, 9] + ([0, 19] if gufunc.__name__ != "conv1d_full" else [])
    sizes = {name: pick(rng, extents) for core in cores for name in core} | {"3": 3}
    sizes["p"] = sizes.get("m", 0) + sizes.get("n", 0) - 1
    absent = {name for name in sizes if name.endswith("?") and rng.random() < 0.2}
    loop = random_shape(rng, 2) if rng.random() < 0.9 else (pick(rng, [35, 50]),)
    keywords = random_keywords(rng, dtypes, gufunc.nargs)
    moved = rng.random() < 0.4
    operands, axes = [], []
    for index, core in enumerate(cores):
        core_shape = [sizes[name] + (rng.random() < 0.02) for name in core if name not in absent]
        is_input = index < gufunc.nin
        own_loop = broadcastable(rng, loop) if is_input or rng.random() < 0.2 else loop
        if is_input and absent & set(core):
            own_loop = ()
        array = random_array(rng, (*own_loop, *core_shape), pick(rng, dtypes))
        places = rng.permutation(array.ndim)[: len(core_shape)].tolist()
        operands.append(
            np.moveaxis(array, range(len(own_loop), array.ndim), places) if moved else array
        )
        axes.append(tuple(place - pick(rng, [0, array.ndim]) for place in places))
    if moved:
        keywords["axes"] = axes if rng.random() < 0.8 else axes[:-1]
    if rng.random() < (0.02 if moved else 0.2):
        keywords["axis"] = pick(rng, [0, -1, -1, 1])
    if rng.random() < (0.3 if not cores[-1] else 0.03):
        keywords["keepdims"] = True
    if rng.random() < 0.4:
        keywords["out"] = pick(rng, [operands[-1]] * 5 + [operands[0]])
    return operands[:-1], keywords


def trustworthy(gufunc):
    """NumPy 2.4 goes wrong when `out` is an input, so give it a copy."""

    def call(*inputs, **keywords):
        if keywords.get("out") is inputs[0]:
            inputs = (inputs[0].copy(), *inputs[1:])
        return gufunc(*inputs, **keywords)

    return call


def gufunc_keywords(out, rng):
    for _ in range(6000):
        name = pick(rng, ["matmul", "matmul", *GUFUNCS])
        gufunc = GUFUNCS[name]
        dtypes = (
            [pick(rng, DTYPES), pick(rng, DTYPES)]
            if hasattr(np, name)
            else [np.dtype(code) for code in "hlfd"]
        )
        inputs, keywords = gufunc_call(rng, gufunc, dtypes)
        if name == "vecmat" and any(dtype.kind == "c" for dtype in dtypes):
            # NumPy 2.4 ignores the strides of this result, and may write outside it.
            keywords = {key: keywords[key] for key in keywords if key not in ("out", "order")}
        unsigned = any(dtype.kind == "u" for dtype in dtypes)
        if unsigned and keywords.get("casting") == "unsafe":
            continue  # Negative floats have no defined unsigned value.
        record_unless_doubly_wrong(
            out, name, trustworthy(gufunc), inputs, keywords, ulps=1, same_strides=True
        )


def reductions(out, rng):
    for _ in range(2500):
        name = pick(rng, ["sum", "sum", "prod", "max", "min", "all", "any", "mean"])
        x = random_array(rng, random_shape(rng, 3, (0, 1, 2, 3, 5, 9, 17, 33)), pick(rng, DTYPES))
        if name == "prod" and x.dtype.kind in "fc":
            x = np.sign(x.real).astype(x.dtype)
        if name in ("max", "min") and x.dtype.kind == "f" and x.size:
            x[tuple(rng.integers(x.shape))] = pick(rng, [np.nan, np.inf, -np.inf])
        keywords = {"keepdims": bool(rng.integers(2))}
        if rng.random() < 0.8:
            axes = rng.permutation(x.ndim)[: rng.integers(x.ndim + 1)].tolist()
            keywords["axis"] = (
                tuple(axis - pick(rng, [0, x.ndim]) for axis in axes)
                if rng.random() < 0.95
                else (0, 2)
            )
        if name == "sum" and x.dtype.kind in "biu" and rng.random() < 0.3:
            keywords["dtype"] = np.dtype(pick(rng, "?bLfD"))
        out.record(name, getattr(np, name), [x], keywords, ulps=2)


def manipulation(out, rng):
    def index(x, entries):
        kinds = [
            lambda i, *_: i,
            lambda *bounds: slice(*(None if bound == 99 else bound for bound in bounds)),
            lambda *_: Ellipsis,
            lambda *_: None,
        ]
        return x[
            tuple(kinds[entries[i]](*entries[i + 1 : i + 4]) for i in range(0, len(entries), 4))
        ]

    for _ in range(500):
        x = random_array(rng, random_shape(rng, 4, (0, 1, 1, 2, 2, 3, 4, 6, 6)), pick(rng, DTYPES))
        axis = int(rng.integers(-x.ndim - 1, x.ndim + 1))
        entries = []
        for _ in range(rng.integers(4)):
            bounds = [pick(rng, [99, 99, -8, -2, -1, 0, 1, 3, 8]) for _ in range(2)]
            entries += [pick(rng, [0, 1, 1, 1, 2, 3]), *bounds, pick(rng, [1, 1, 2, -1, -3])]
        out.record("index", index, [x], {"entries": entries}, same_strides=True)
        factors = [f for extent in x.shape for f in {4: (2, 2), 6: (3, 2)}.get(extent, (extent,))]
        shape = pick(
            rng, [factors, factors[::-1], [*factors[:1], -1], [-1, *factors[-1:], 1], [5, -1]]
        )
        out.record("reshape", np.reshape, [x], {"shape": shape}, same_strides=True)
        out.record(
            "broadcast_to", np.broadcast_to, [x], {"shape": (2, *(n + (n == 1) for n in x.shape))}
        )
        out.record("expand_dims", np.expand_dims, [x], {"axis": axis})
        out.record(
            "stack",
            lambda *xs, axis: np.stack(xs, axis),
            [x, x.astype(pick(rng, "?fD"))],
            {"axis": axis},
        )
        if x.ndim == 0:
            continue
        out.record(
            "concat", lambda *xs, axis: np.concat(xs, axis), [x, x[:1] != 0, x], {"axis": axis}
        )
        positions = rng.integers(-3, 3, random_shape(rng, 2, (1, 2, 3))).astype(pick(rng, "bl"))
        if x.size:
            out.record("take", np.take, [x, positions], pick(rng, [{}, {"axis": axis}]))


def ordering(out, rng):
    for dtype, _ in itertools.product(DTYPES, range(8)):
        pool = edge_values(dtype) if rng.random() < 0.5 else whole_numbers(rng, 30, dtype)
        x = scattered(rng, rng.choice(pool, (pick(rng, [1, 4, 40]), pick(rng, [1, 2, 7]))))
        axis = {"axis": pick(rng, [0, 1, -1, 2])}
        out.record("sort", np.sort, [x], axis, ulps=1)
        out.record("argsort", lambda x, axis: np.argsort(x, axis, stable=True), [x], axis)
        for side in ("left", "right"):
            search = lambda a, v, right: np.searchsorted(a, v, "right" if right else "left")  # noqa: E731
            out.record("searchsorted", search, [np.sort(x[:, 0]), x], {"right": side == "right"})
        if dtype.kind != "c":
            out.record("median", np.median, [x], pick(rng, [{}, axis]), ulps=2)


def nans(out, rng):
    reductions = ["nansum", "nanprod", "nanmean", "nanvar", "nanstd", "nanmax", "nanmin"]
    along_one_axis = ["nanargmax", "nanargmin", "nancumsum", "nancumprod"]
    for _ in range(1500):
        name = pick(rng, [*reductions, *along_one_axis, "nanpercentile", "nan_to_num"])
        dtype = pick(rng, "hlfdd" if name == "nanpercentile" else "hlfddD")
        x = random_array(rng, (3, *random_shape(rng, 2, (1, 2, 3))), dtype)
        holes = [np.nan, np.inf, -np.inf] if name == "nan_to_num" else [np.nan]
        for hole in holes if x.dtype.kind in "fc" else []:
            x[rng.random(x.shape) < 0.3] = hole
        inputs, keywords = [x], pick(rng, [{}, {"axis": 0}, {"axis": -1}, {"axis": 1}])
        if name == "nan_to_num":
            keywords = pick(rng, [{}, {"nan": 7}, {"posinf": 8, "neginf": -9}])
        elif "cum" not in name:
            keywords["keepdims"] = bool(rng.integers(2))
        if name in ("nanvar", "nanstd"):
            keywords["ddof"] = int(rng.integers(2))
        if name == "nanpercentile":
            inputs.append(pick(rng, [0, 25, 62.5, np.array([100.0, 12.5]), 101]))
        out.record(name, getattr(np, name), inputs, keywords, ulps=8)


def compositions(out, rng):
    def record(name, *inputs, function=None, ulps=0, **keywords):
        out.record(name, function or getattr(np, name), inputs, keywords, ulps=ulps)

    def fill_diagonal(x, values):
        np.fill_diagonal(x, values)
        return x

    for _ in range(200):
        x = random_array(rng, random_shape(rng, 3, (1, 2, 3, 4, 6)), pick(rng, "?hLfdD"))
        y = random_array(rng, pick(rng, [x.shape, x.shape, x.shape[-1:]]), pick(rng, "lfD"))
        for name in ("amax", "amin", "around", "argwhere", "atleast_1d", "atleast_2d", "copy"):
            if name != "around" or x.dtype != bool:  # NumPy rounds bool to float16.
                record(name, x)
        record("ascontiguousarray", x, dtype=pick(rng, [x.dtype, np.dtype("D")]))
        record("angle", y, deg=bool(rng.integers(2)), ulps=4)
        record("inner", x, y, ulps=1)
        record("vdot", x, y, ulps=1)
        record("divmod", x, y + 4)
        record("column_stack", x, y, function=lambda *arrays: np.column_stack(arrays))
        record("append", x, y)
        record("percentile", y.real, pick(rng, [50, 12.5, np.array([[0.0], [75]]), -1]), ulps=8)
        if x.ndim == 0:
            continue
        axis = int(rng.integers(-x.ndim, x.ndim))
        record("ptp", x, axis=axis, keepdims=bool(rng.integers(2)))
        record("append", x, x[::-1], axis=axis)
        record("flipud", x)
        if x.ndim > 1:
            record("fliplr", x)
        for name in ("split", "array_split"):
            record(name, x, indices_or_sections=int(rng.integers(1, 5)), axis=axis)
        cuts = rng.integers(-7, 7, rng.integers(4)).tolist()
        record("split_at", x, function=np.split, indices_or_sections=cuts, axis=axis)
        record("fill_diagonal", x.copy(), x.ravel()[::-2][:3], function=fill_diagonal)

        places = rng.integers(pick(rng, [0, 0, 0, -1]), x.size + pick(rng, [0, 0, 0, 1]), 5)
        record("unravel_index", places, shape=x.shape)
        record("ix_", places, x.ravel() != 0)
        weights = pick(rng, [[], [whole_numbers(rng, 5, "f")], [np.ones(4)]])
        record("bincount", places.astype(pick(rng, "hl")), *weights, minlength=axis + 1)
        knots = np.unique(rng.integers(-4, 4, rng.integers(1, 6))) / 2
        values = whole_numbers(rng, knots.size, pick(rng, "lfD"))
        record("interp", y.real, knots, values, *pick(rng, [[], [7, -0.5]]), ulps=8)
        ends = pick(rng, [(0, 2.5), (np.float32(1), -1), (1, 1j)])
        count, endpoint = int(rng.integers(6)), bool(rng.integers(2))
        record("logspace", *ends, num=count, endpoint=endpoint, base=2, ulps=8)


def linalg(out, rng):
    for _ in range(600):
        name = pick(rng, ["solve", "inv", "det", "slogdet", "cholesky", "eigvalsh"])
        n = pick(rng, [0, 1, 2, 3, 4, 6, 11])
        loop = random_shape(rng, 2, (0, 1, 2, 3, 9))
        a = whole_numbers(rng, (*loop, n, n), pick(rng, "hlfdFDe"))
        a += (5 * n * np.eye(n)).astype(a.dtype)
        inputs = [scattered(rng, a if rng.random() < 0.95 else a * 0)]
        if name == "solve":
            shape = pick(
                rng, [(n,), (n, 1), (n, n), (*broadcastable(rng, loop), n, 2), (2, *loop, n, 7)]
            )
            inputs.append(random_array(rng, shape, pick(rng, "lfdF")))
        keywords = {"upper": bool(rng.integers(2))} if name in ("cholesky", "eigvalsh") else {}
        function = getattr(np.linalg, name)
        if name == "eigvalsh":
            function = lambda a, upper: np.linalg.eigvalsh(a, "U" if upper else "L")  # noqa: E731
        if not (name == "solve" and inputs[1].size == 0):
            out.record(name, function, inputs, keywords, ulps=200)


def printing(out, rng):
    shapes = [
        (),
        (1,),
        (0,),
        (2, 0),
        (5,),
        (40,),
        (3, 4),
        (2, 25),
        (2, 3, 2),
        (2, 1, 2, 2),
        (1001,),
        (40, 40),
        (7, 3, 50),
    ]
    for dtype, shape, _ in itertools.product(DTYPES, shapes, range(4)):
        if dtype.kind in "fc":
            parts = rng.normal(size=(2, *shape)).round(pick(rng, [0, 2, 15])) * 10.0 ** pick(
                rng, [0, 0, 1, 3, -5, 9]
            )
            x = np.array(parts[0] + 1j * parts[1], dtype)
        else:
            x = whole_numbers(rng, shape, dtype)
        if x.size and rng.random() < 0.3:
            x.flat[0] = rng.choice(edge_values(dtype))
        out.record("str", str, [x])
        out.record("repr", repr, [x])


def files(out, rng):
    def saved(x, version=None):
        buffer = io.BytesIO()
        np.lib.format.write_array(buffer, x, version)
        return buffer.getvalue()

    def load(content):
        x = np.load(io.BytesIO(content.tobytes()))
        return x.astype(x.dtype.newbyteorder("="))

    for dtype, shape in itertools.product(DTYPES, [(), (0, 3), (5,), (2, 3, 4)]):
        x = random_array(rng, shape, dtype)
        out.record("save", saved, [x])
        for mark, order, major in itertools.product("<>", "CF", (1, 2, 3)):
            content = saved(x.astype(dtype.newbyteorder(mark), order=order), (major, 0))
            out.record("load", load, [np.frombuffer(content, np.uint8).copy()], same_strides=True)


GROUPS = [
    elementwise,
    casts,
    ufunc_keywords,
    gufunc_keywords,
    reductions,
    manipulation,
    ordering,
    nans,
    compositions,
    linalg,
    printing,
    files,
]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for group in GROUPS:
        with (folder / f"{group.__name__}.txt").open("w") as file:
            group(Recorder(file), np.random.default_rng(int(sys.argv[2]) if sys.argv[2:] else 0))
