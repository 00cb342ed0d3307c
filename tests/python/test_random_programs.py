"""Every way of running a traced body gives NumPy's answer. EXAMPLES=2000 tries more programs."""

import os

import numpy
import pytest
from programs import INTEGERS, ITEMS, OneSide, Program
from support import as_tuple, assert_same, counting, heat, on_host

COUNT = int(os.environ.get("EXAMPLES", 4 if "BACKENDS" in os.environ else 60))


class Splitting:
    """The namespace, where some results pass through a sort that no program can hold."""

    def __init__(self, xp):
        self.xp = xp

    def split(self, x):
        return self.xp.sort(self.xp.broadcast_to(x, (33, *x.shape)), axis=0)[0, ...].copy()

    def __getattr__(self, name):
        found = getattr(self.xp, name)
        return (lambda *x: self.split(found(*x))) if name in ("where", "clip") else found


def gufuncs_of(xp, program, wanted):
    """The body as one program, and split into regions, with one more result."""
    body, np = program.body, Splitting(xp)
    cores = (",".join(f"o{i}_{k}" for k in range(1, x.ndim)) for i, x in enumerate(wanted))
    inputs, outputs = "(r,c),(c),(c),(),()", f"({'),('.join(cores)})"
    return (
        xp.gufunc(f"{inputs}->{outputs}")(lambda *item: body(xp, *item)),
        xp.gufunc(f"{inputs}->{outputs},(r,c)")(
            lambda a, *rest: (*as_tuple(body(np, np.split(a), *rest)), np.split(a))
        ),
    )


def overflows(result):
    return isinstance(result, OverflowError) and "out of bounds for" in str(result)


@pytest.mark.parametrize("seed", range(COUNT))
def test_a_random_program_means_what_it_does_under_numpy(xp, seed):
    program = Program(seed)
    print(program.source)
    wanted = program.expected()
    stacks = [xp.asarray(x) for x in program.stacks]
    operands = [*stacks, *program.numbers]
    in_lanes, in_regions = gufuncs_of(xp, program, wanted)

    assert_same(as_tuple(in_lanes(*operands)), wanted)
    with counting() as gained:
        assert_same(in_regions(*operands)[:-1], wanted)
    assert gained["launches"] > 1

    chosen = numpy.arange(ITEMS) % 3 == 1
    for gufunc in (in_lanes, in_regions):
        masked = as_tuple(gufunc(*operands, where=xp.asarray(chosen)))[: len(wanted)]
        assert_same([x[1::3] for x in masked], [x[chosen] for x in wanted])

    body = program.body
    for function in (lambda *item: body(xp, *item), xp.fuse(lambda *item: body(xp, *item))):
        assert_same(function(*(x[0] for x in stacks), *program.numbers), [x[0] for x in wanted])

    # The traces that there are by now must not be used for numbers that they do not suit.
    for k in INTEGERS:
        other = program.expected([k, 0.25])
        if isinstance(other, list):
            assert_same(as_tuple(in_lanes(*stacks, k, 0.25)), other)
        elif overflows(other) and overflows(program.expected([k, 0.25], OneSide)):
            with pytest.raises(OverflowError):
                in_lanes(*stacks, k, 0.25)

    if seed % 4 == 0 and xp.__name__ == "corewise.native":
        heat(in_lanes, *operands)
        assert_same(as_tuple(in_lanes(*operands)), wanted)


@pytest.mark.parametrize("seed", range(COUNT // 2))
def test_a_random_programs_derivative_is_that_of_numpys_results(xp, seed):
    program = Program(seed, is_smooth=True)
    print(program.source)
    body, (a, b, m), rng = program.body, program.stacks, numpy.random.default_rng(seed)
    sizes = [numpy.abs(x).max(initial=0) for x in program.expected()]
    # Larger results would drown the differences in their rounding.
    weights = {i: rng.normal() for i, size in enumerate(sizes) if size < 1e5}

    def total(np, results, axis=None):
        return sum(w * np.sum(np.sin(results[i] * 0.01), axis) for i, w in weights.items())

    def moved(step):
        program.stacks = [a + step * da, b + step * db, m]
        return total(numpy, [x.reshape(ITEMS, -1) for x in program.expected()], 1)

    def slopes(a, b, m, da, db):
        f = lambda a, b: 0 * b[0] + total(xp, body(xp, a, b, m, *program.numbers))  # noqa: E731
        of_a, of_b = xp.grad(f, (0, 1))(a, b)
        return xp.jvp(f, (a, b), (da, db))[1], xp.sum(of_a * da) + of_b @ db

    da, db = rng.normal(size=a.shape), rng.normal(size=b.shape)
    wanted = (moved(1e-7) - moved(-1e-7)) / 2e-7
    operands = [xp.asarray(x) for x in (a, b, m, da, db)]
    for got in xp.vmap(slopes)(*operands):
        numpy.testing.assert_allclose(on_host(got), wanted, 1e-3, 1e-4)
    for got in slopes(*(x[0] for x in operands)):
        numpy.testing.assert_allclose(on_host(got), wanted[0], 1e-3, 1e-4)
