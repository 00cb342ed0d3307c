import itertools
import pickle

import numpy
import pytest
from hypothesis import assume, given, strategies as st
from support import DTYPES, agree, arrays, assert_same, axis_of, broadcastable, dtypes, shapes

import corewise

EVERY = sorted(name for name, value in vars(corewise).items() if isinstance(value, corewise.ufunc))
ELEMENTWISE = [name for name in EVERY if getattr(corewise, name).signature is None]
FOLDS = [
    "add",
    "multiply",
    "maximum",
    "fmin",
    "bitwise_and",
    "bitwise_xor",
    "logical_or",
    "logical_xor",
    "subtract",
    "copysign",
    "equal",
]


@pytest.mark.parametrize("name", EVERY)
def test_attributes_are_numpys(xp, name):
    ours, theirs = getattr(xp, name), getattr(numpy, name)
    assert ours.__name__ == theirs.__name__ or name in ("degrees", "radians")
    for attribute in ("nin", "nout", "nargs", "signature", "identity"):
        assert getattr(ours, attribute) == getattr(theirs, attribute)
    assert ours.ntypes == len(ours.types)
    assert {loop.replace("q", "l").replace("Q", "L") for loop in theirs.types} >= set(ours.types)
    assert pickle.loads(pickle.dumps(ours)) is ours


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_every_pair_of_dtypes(xp, name):
    for pair in itertools.product(DTYPES, repeat=getattr(xp, name).nin):
        # Off the branch cuts, and off zero where NumPy's integers give no defined result.
        values = [
            numpy.array([1, 2, 3, -3, 5]) + (0.5j if dtype.kind == "c" else 0) for dtype in pair
        ]
        values[-1] = abs(values[-1]) if name in ("pow", "power") else values[-1]
        operands = numpy.meshgrid(*map(numpy.astype, values, pair), sparse=True)
        agree(xp, lambda np, *x: getattr(np, name)(*x), *(x.copy() for x in operands), ulps=8)


@given(st.data())
def test_elementwise_keywords(xp, data):
    name = data.draw(st.sampled_from(["add", "maximum", "less", "copysign", "bitwise_or"]))
    shape = data.draw(shapes(sides=(0, 1, 2, 3, 5, 70)))
    numbers = st.sampled_from([True, 3, 2.5, 300, numpy.float32(2), numpy.int8(1)])
    a, b = data.draw(arrays(shape, low=0)), data.draw(arrays(broadcastable(shape), low=0) | numbers)
    keywords = data.draw(
        st.fixed_dictionaries(
            {},
            optional={
                "out": arrays(shape),
                "order": st.sampled_from("CFAK"),
                "subok": st.booleans(),
                "casting": st.sampled_from(["safe", "unsafe"]),
                "dtype": dtypes("?ld"),
            },
        )
    )
    assume(b is not None and not (isinstance(b, int) and b == 300 and keywords))
    if "out" in keywords and data.draw(st.booleans()):
        keywords["where"] = data.draw(arrays(broadcastable(shape), "?"))
        # NumPy passes the elements that it skips through the loop's dtype.
        keywords["out"] = numpy.ones_like(keywords["out"])
    agree(xp, lambda np, a, b, keywords: getattr(np, name)(a, b, **keywords), a, b, keywords)


@given(st.data())
def test_gufunc_axes_and_keywords(xp, data):
    name, *cores = data.draw(
        st.sampled_from(
            [
                ("matmul", "nk", "km", "nm"),
                ("matmul", "k", "km", "m"),
                ("matmul", "nk", "k", "n"),
                ("matvec", "mn", "n", "m"),
                ("vecmat", "n", "nm", "m"),
                ("vecdot", "n", "n", ""),
            ]
        )
    )
    sizes = {letter: data.draw(st.sampled_from([1, 2, 3, 4, 9])) for letter in "nkm"}
    loop = data.draw(shapes(most=2, sides=(1, 2, 3, 17)))
    loops = [data.draw(broadcastable(loop)) for _ in range(2)]
    loops = [() if core == "k" else own for core, own in zip(cores, loops, strict=False)]
    loops.append(numpy.broadcast_shapes(*loops))
    operands, axes = [], []
    for core, own in zip(cores, loops, strict=True):
        x = data.draw(arrays((*own, *(sizes[letter] for letter in core)), "?bilfd"))
        axes.append(tuple(data.draw(st.permutations(range(x.ndim)))[: len(core)]))
        operands.append(numpy.moveaxis(x, range(len(own), x.ndim), axes[-1]))
    keywords = data.draw(
        st.fixed_dictionaries(
            {"axes": st.just(axes)},
            optional={
                "out": st.just(operands[2]),
                "order": st.sampled_from("CFK"),
                "dtype": dtypes("ldD"),
                "casting": st.sampled_from(["safe", "unsafe"]),
            },
        )
    )
    assume(not (name == "vecmat" and keywords.get("dtype") == "D"))  # NumPy 2.4 errs there.
    assume(
        keywords.get("casting") != "unsafe"
        or "out" not in keywords
        or keywords.get("dtype") is None
    )
    agree(
        xp, lambda np, a, b, keywords: getattr(np, name)(a, b, **keywords), *operands[:2], keywords
    )


@given(st.data())
def test_reduce(xp, data):
    name = data.draw(st.sampled_from(FOLDS))
    x = data.draw(arrays(shapes(1), "?bHlLdD", low=-1, high=2))
    keywords = data.draw(
        st.fixed_dictionaries(
            {},
            optional={
                "axis": st.none() | axis_of(x),
                "keepdims": st.booleans(),
                "initial": st.just(1),
            },
        )
    )
    if name in ("add", "maximum", "logical_or") and data.draw(st.booleans()):
        keywords["where"] = data.draw(arrays(broadcastable(x.shape), "?"))
    # With two faults, either may be named.
    assume(name not in ("subtract", "copysign", "equal") or keywords.get("axis", 0) is not None)
    assume(
        x.dtype.char
        in {"equal": "?", "copysign": "d", "subtract": "bHlLdD"}.get(
            name, "?bHlL" if "bitwise" in name else "?bHlLdD"
        )
    )
    assume(name != "multiply" or x.size < 100)
    agree(xp, lambda np, x, keywords: getattr(np, name).reduce(x, **keywords), x, keywords)


@given(st.data())
def test_accumulate_and_outer(xp, data):
    name = data.draw(st.sampled_from(FOLDS[:-2]))
    x = data.draw(
        arrays(
            shapes(1, 2, sides=(0, 1, 3, 9, 40)), "bHlL" if "bitwise" in name else "bHlfd", -1, 2
        )
    )
    axis = data.draw(axis_of(x))
    agree(xp, lambda np, x: getattr(np, name).accumulate(x, axis), x)
    agree(xp, lambda np, x, y: getattr(np, name).outer(x, y), x, data.draw(arrays(shapes(most=2))))


@pytest.mark.parametrize("name", ["add", "maximum", "bitwise_xor", "subtract"])
@pytest.mark.parametrize("shape", [(70001,), (3, 5001), (5001, 3), (1100, 1030)])
def test_long_folds_cross_their_blocks(xp, name, shape):
    x = numpy.random.default_rng(0).integers(-999, 999, shape)
    for axis in range(x.ndim):
        agree(
            xp,
            lambda np, x, i: (getattr(np, name).reduce(x, i), getattr(np, name).accumulate(x, i)),
            x,
            axis,
        )


@given(st.data())
def test_at_counts_repeated_indices(xp, data):
    name = data.draw(st.sampled_from(["add", "multiply", "minimum", "subtract", "negative"]))
    x = data.draw(arrays(shapes(1, sides=(2, 3, 19)), "bilefdD"))
    rows = data.draw(arrays(shapes(most=2, sides=(0, 1, 2, 3)), "il", -2, 2))
    values = (
        []
        if name == "negative"
        else [data.draw(arrays(broadcastable(x[rows].shape), "b" + x.dtype.char, -1, 2))]
    )

    def update(np, x, rows, values):
        if np is numpy:  # NumPy 2.4 reads past values that broadcast over a matrix of indices.
            values = [numpy.broadcast_to(value, x[rows].shape).copy() for value in values]
        getattr(np, name).at(x, rows, *values)
        return x

    agree(xp, update, x, rows, values)


def test_at_computes_in_the_promoted_dtype(xp):
    x = xp.asarray([10, 10])
    xp.multiply.at(x, [0, 0], 1.5)
    assert x.tolist() == [22, 10]


@pytest.mark.parametrize(
    "code",
    [
        "np.matmul.reduce(a)",
        "np.matmul.accumulate(a)",
        "np.matmul.outer(a, a)",
        "np.sin.reduce(a)",
        "np.sin.outer(a, a)",
        "np.subtract.reduce(a, None)",
        "np.maximum.reduce(a[:0])",
        "np.less.reduce(a)",
        "np.add.at(a, 0)",
        "np.add.at(a, [5], 1)",
        "np.matmul.at(a, 0, a)",
        "np.add(a)",
        "np.add(a, a, a, a)",
        "np.add(a, a, a, out=a)",
        "np.add(a, a, out=[1])",
        "np.add(a, a, out=(a, a))",
        "np.add(a, a, bogus=1)",
        "np.add(a, a, casting='x')",
        "np.add(a, a, order='x')",
        "np.add(a, a, dtype='x')",
        "np.add(a, a, axis=0)",
        "np.add(a, a, signature='dd')",
        "np.add(a, 'x')",
        "np.add(a, None)",
        "np.matmul(a, a, axes=(0, 1))",
        "np.matmul(a, 2)",
        "np.add(a, a, where=a)",
        "np.pow(a.astype(int), -1)",
        "np.add(a, a, signature='ff->f')",
        "np.add(a, a, signature=(None, None, 'f4'))",
        "np.add(1, 2, out=...)",
        "a.astype(int) + 2**70",
        "a + 2**70",
        "a.astype(int) / 2**70",
        "a.astype('u8') < 2**64",
        "a.astype(int) == -2**70",
        "a.__imatmul__(a[0])",
        "a.astype(int).__iadd__(0.5)",
        "divmod(a, 2)",
        "divmod(7, a)",
        "2 ** a",
        "+a",
        "~a",
        "np.linalg.inv(a[0])",
        "np.linalg.det(a[:1])",
        "np.linalg.eigh(a, 'X')",
        "np.linalg.solve(a, a[0, :1])",
    ],
)
def test_call(xp, code):
    agree(xp, lambda np, a: eval(code, {"np": np, "a": a}), numpy.array([[4.0, 1], [2, 3]]))


def test_out_is_returned_itself(xp):
    x, out = xp.ones(3), xp.empty(3)
    assert xp.add(x, x, out) is out
    assert xp.add(x, x, out=(out,)) is out
    assert xp.sum(xp.ones((2, 3)), 0, out=out) is out
    assert_same(out, numpy.full(3, 2.0))


def test_failed_matrices_are_listed(xp):
    stack = xp.stack([xp.eye(2), xp.zeros((2, 2))] * 2).reshape(2, 2, 2, 2)
    with pytest.raises(numpy.linalg.LinAlgError, match="2 of 4") as caught:
        xp.linalg.inv(stack)
    assert pickle.loads(pickle.dumps(caught.value)).indices == [(0, 1), (1, 1)]
    assert xp.isnan(xp.linalg.inv(stack, errors="nan")).all((2, 3)).tolist() == [[False, True]] * 2
