"""The table of everyday_cases.py against NumPy: on each back end, traced, and differentiated."""

import numpy
import pytest
from everyday_cases import OF_ANY_SIZE, SMOOTH, TRACEABLE, operands, run
from support import assert_same, counting

import corewise.native as cw


@pytest.mark.parametrize("code", SMOOTH + TRACEABLE + OF_ANY_SIZE)
def test_it_gives_what_numpy_does(xp, code):
    for seed in range(3 if xp is cw else 1):
        with counting() as gained:
            got = run(code, xp, *map(xp.asarray, operands(seed)))
        assert_same(got, run(code, numpy, *operands(seed)), ulps=2000)
        assert gained["numpy_calls"] == 0


@pytest.mark.parametrize("code", SMOOTH + TRACEABLE)
def test_it_traces(code):
    items = [operands(seed) for seed in range(3)]
    got = cw.vmap(lambda *item: run(code, cw, *item))(*map(numpy.stack, zip(*items, strict=True)))
    wanted = zip(*(run(code, numpy, *item) for item in items), strict=True)
    assert_same(got, list(map(numpy.stack, wanted)), ulps=2000)


@pytest.mark.parametrize("code", SMOOTH)
def test_its_derivative_is_that_of_numpys_differences(code):
    *point, k, z = operands(5)
    directions = operands(6)[:3]

    def total(np, *point):
        return sum(np.sin(x).sum() for x in run(code, np, *point, np.asarray(k), z))

    def moved(step):
        return total(numpy, *(x + step * d for x, d in zip(point, directions, strict=True)))

    slopes = cw.grad(lambda *point: total(cw, *point), (0, 1, 2))(*point)
    got = sum((slope * d).sum() for slope, d in zip(slopes, directions, strict=True))
    assert got == pytest.approx((moved(1e-8) - moved(-1e-8)) / 2e-8, rel=1e-4, abs=1e-5)
