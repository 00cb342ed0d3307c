import numpy
import pytest
from hypothesis import given, settings, strategies as st
from support import agree, arrays, broadcastable, shapes

MANY = settings(max_examples=5 * settings().max_examples)


@st.composite
def keys(draw, shape):
    """Any mix of integers, slices, new axes, an ellipsis, integer arrays and masks."""
    common = draw(shapes(most=2, sides=(0, 1, 2, 2, 3, 20)))
    entries, axis = [], 0
    while axis < len(shape):
        n = shape[axis]
        kind = draw(
            st.sampled_from(
                ["int", "slice", "slice", "array", "array", "mask", "new", "dots", "bool"]
            )
        )
        taken = {
            "new": 0,
            "bool": 0,
            "mask": draw(st.integers(1, 2)),
            "dots": draw(st.integers(0, 2)),
        }.get(kind, 1)
        if kind == "dots" and any(entry is ... for entry in entries):
            break
        entries.append(
            draw(
                {
                    "int": st.integers(-n, n),
                    "slice": st.slices(n + 1),
                    "array": arrays(broadcastable(common), "bil", -n, n + 1 if n < 2 else n),
                    "mask": arrays(shape[axis : axis + taken], "?"),
                    "new": st.none(),
                    "dots": st.just(...),
                    "bool": st.booleans(),
                }[kind]
            )
        )
        axis += taken
    return tuple(entries)


@MANY
@given(st.data())
def test_reading(xp, data):
    x = data.draw(arrays(shapes(most=4, sides=(0, 1, 2, 3, 3, 4, 4, 17))))
    agree(xp, lambda np, x, key: x[key], x, data.draw(keys(x.shape)))


@MANY
@given(st.data())
def test_writing(xp, data):
    x = data.draw(arrays(shapes(most=4, sides=(1, 2, 3, 3, 4, 4, 17))))
    key = data.draw(keys(x.shape))
    try:
        shape = x[key].shape
    except IndexError:
        shape = ()
    value = data.draw(arrays(broadcastable(shape), "?bf", low=0) | st.just(3))

    def assign(np, x, key, value):
        x[key] = value
        return x

    # Among repeated indices NumPy's winner depends on the layout, unless that is row-major.
    key = tuple(entry.copy() if isinstance(entry, numpy.ndarray) else entry for entry in key)
    agree(xp, assign, x, key, value.copy() if isinstance(value, numpy.ndarray) else value)


@pytest.mark.parametrize(
    "code",
    [
        "a[0, 0], a[1, 1] = a[1, 1], a[0, 0]",
        "t = a[0, 0]; t += 1",
        "t = a[0, 0, ...]; t += 1",
        "t = a[0]; t += 1",
        "s = t = a.sum(); s += 1; a[0] = t",
        "a[a.argmax() // 4][0] = 9",
        "a[[0, 0, 2]] += 1",
        "a[a > 5] *= -1",
        "a[a > 5] = 0.5",
        "a[[1, 0]] = a[:2]",
        "a[:, [3, 2, 1, 0]] = a",
        "a[1:] = a[:-1]",
        "a[a[0] % 3] = -1",
        "a[[]] = 1",
        "a[np.ones((3, 0), bool)] += 1",
        "a[[0], ...] = [[[1, 2, 3, 4]]]",
        "a[np.int8(1)] = (1, 2, 3, 4)",
        "a.flat[[1, 5]] = 0",
        "a.fill(2)",
        "a.T[::-1].sort()",
        "a.real = 3",
        "a @= a[:1].T * a[:1]",
        "a >>= 1",
        "a[1.0]",
        "a['x']",
        "a[[1.0]]",
        "a[0, 0, 0]",
        "a[..., ...]",
        "a[::0]",
        "a[1.5:]",
        "a[2**70]",
        "a[[0, 1], [0, 1, 2]]",
        "a[[True, False]]",
        "a[(None,) * 200]",
        "a[0] = 1j",
        "a[0] = float('nan')",
        "a[0] = 2**70",
        "a[0] = [1, 2]",
        "a[[0, 1]] = [1, 2, 3]",
        "a[-2**70:2**70] = 1",
        "del a[0]",
        "a.imag = 1",
        "np.broadcast_to(a, (2, 3, 4))[0] = 1",
        "np.broadcast_to(a, (2, 3, 4))[[0]] = 1",
        "np.diag(a)[0] = 1",
    ],
)
def test_statement(xp, code):
    def run(np, a):
        exec(code, {"np": np, "a": a})
        return a

    agree(xp, run, numpy.arange(12).reshape(3, 4))


def test_an_index_out_of_range_is_named_and_nothing_is_written(xp):
    a = xp.zeros((3, 4))
    with pytest.raises(IndexError, match="7 is out of bounds for axis 1 of size 4"):
        a[:, [0, 7]] = 1
    with pytest.raises(IndexError, match="-9 is out of bounds for axis 0 of size 3"):
        a[[0, -9]]
    assert not a.any()


def test_launches_do_not_grow_with_the_indices(xp):
    def launches(count):
        a, rows = xp.zeros((count, 3)), xp.arange(count)
        before = xp.counters()["launches"]
        a[rows, rows % 3] = a[rows, 0]
        return xp.counters()["launches"] - before

    assert launches(5) <= launches(5_000) == launches(50_000)
