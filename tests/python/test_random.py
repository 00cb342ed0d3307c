import math
import pickle

import numpy
import pytest

import corewise
import corewise.native


def test_the_stream_is_philox(xp):
    """Random123's known answer for a zero counter and key: 6627e8d5 e169c58d bc57ac4c 9b00dbd8."""
    assert xp.random.default_rng(0).integers(2**64, dtype="u8") == 0xE169C58D_6627E8D5
    assert xp.random.default_rng(0).random() == (0xE169C58D_6627E8D5 >> 11) / 2**53


def test_the_stream_ignores_threads_and_sizes(xp):
    whole = corewise.native.random.default_rng(7).random(300_000).tolist()
    threads = corewise.get_num_threads()
    try:
        for count in (1, 3):
            corewise.set_num_threads(count)
            rng = xp.random.default_rng(7)
            assert [*rng.random(5).tolist(), *rng.random((5, 59_999)).ravel().tolist()] == whole
    finally:
        corewise.set_num_threads(threads)


def test_a_pickled_generator_goes_on(xp):
    rng = xp.random.default_rng([1, 2**80])
    rng.normal(size=3)
    assert pickle.loads(pickle.dumps(rng)).random() == rng.random()
    assert xp.random.default_rng().random() != xp.random.default_rng().random()


@pytest.mark.parametrize(
    ("draw", "cdf"),
    [
        (lambda rng, n: rng.random(n, "f4"), lambda x: x),
        (lambda rng, n: rng.uniform(-1, 3, n), lambda x: (x + 1) / 4),
        (lambda rng, n: rng.normal(1, 2, n), lambda x: (1 + math.erf((x - 1) / 8**0.5)) / 2),
        (lambda rng, n: rng.integers(3 * 2**62, size=n, dtype="u8"), lambda x: x / (3 * 2**62)),
        (lambda rng, n: rng.integers(-(2**63), 2**63, n), lambda x: x / 2**64 + 0.5),
    ],
)
def test_distributions(xp, draw, cdf):
    n = 100_001
    ranks = numpy.array([cdf(x) for x in draw(xp.random.default_rng(1), n).tolist()])
    # Kolmogorov's bound at the 0.1% level, and as much for the correlation of neighbours.
    assert abs(numpy.sort(ranks) - numpy.arange(n) / n).max() < 1.95 / n**0.5
    assert abs(numpy.corrcoef(ranks[1:], ranks[:-1])[0, 1]) < 3.3 / n**0.5


def test_bounds_and_shapes(xp):
    rng = xp.random.default_rng(2)
    assert xp.unique(rng.integers(-128, 128, 9000, "i1")).tolist() == list(range(-128, 128))
    assert rng.integers([0, 10], [1, 11], (500, 2), endpoint=True).max(0).tolist() == [1, 11]
    assert rng.normal([0, 100], [[1], [2], [3]]).shape == (3, 2)
    x = xp.arange(50)
    rng.shuffle(x)
    assert x.tolist() != sorted(x.tolist()) == sorted(rng.permutation(50).tolist())


@pytest.mark.parametrize(
    "code",
    [
        "integers(0)",
        "integers(5, 2)",
        "integers(300, dtype='u1')",
        "integers(-1, 5, dtype='u8')",
        "integers(3, dtype=float)",
        "normal(0, -1)",
        "normal([0, 1], 1, 3)",
        "uniform(0, 1e999)",
        "random(-1)",
        "random(2, int)",
    ],
)
def test_bad_parameters_raise_as_in_numpy(xp, code):
    with pytest.raises((ValueError, TypeError, OverflowError)) as theirs:
        eval(f"rng.{code}", {"rng": numpy.random.default_rng(0)})
    with pytest.raises(theirs.type):
        eval(f"rng.{code}", {"rng": xp.random.default_rng(0)})
