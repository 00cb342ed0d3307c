"""Arrays to test with."""

import numpy as np


def pick(rng, options):
    return options[rng.integers(len(options))]


def edge_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        negatives = [-1, -7, info.min + 1] if dtype.kind == "i" else []
        return np.array([0, 1, 2, 7, info.bits, info.max, info.min, *negatives], dtype)
    if dtype.kind == "c":
        parts = [(0, 0), (1, 0), (-4, 0), (1.5, -2), (1.5, 3), (-0.25, 7), (np.nan, 1), (2, np.nan)]
        return np.array([complex(*pair) for pair in parts], dtype)
    info = np.finfo(dtype)
    extremes = [info.max, info.smallest_subnormal, np.inf, -np.inf, np.nan]
    return np.array([0.0, -0.0, 1, -1, 0.1, -7.5, 3, *extremes], dtype)


def whole_numbers(rng, shape, dtype):
    """Small enough that sums of products are exact in any order."""
    dtype = np.dtype(dtype)
    values = rng.integers(0 if dtype.kind in "bu" else -3, 2 if dtype.kind == "b" else 4, shape)
    if dtype.kind == "c":
        values = values + 1j * rng.integers(-3, 4, shape)
    return np.array(values, dtype)


def scattered(rng, values):
    """The same values with permuted, stepped or reversed strides."""
    if rng.random() < 0.4 or values.ndim == 0:
        return values
    order = rng.permutation(values.ndim)
    steps = [pick(rng, [1, 1, 1, 2, -1, -2]) for _ in order]
    room = np.zeros(
        [values.shape[a] * abs(s) for a, s in zip(order, steps, strict=True)], values.dtype
    )
    view = room[tuple(slice(None, None, step) for step in steps)].transpose(np.argsort(order))
    view[...] = values
    return view


def random_shape(rng, most_dimensions, extents=(1, 2, 3, 3, 4, 5, 0, 2, 3, 4, 17)):
    return tuple(pick(rng, extents) for _ in range(rng.integers(most_dimensions + 1)))


def random_array(rng, shape, dtype):
    return scattered(rng, whole_numbers(rng, shape, dtype))


def broadcastable(rng, shape):
    kept = shape[rng.integers(len(shape) + 1) :] if rng.random() < 0.3 else shape
    return tuple(1 if rng.random() < 0.15 else extent for extent in kept)
