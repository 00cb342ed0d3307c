"""Every way of running a traced body gives NumPy's answer. EXAMPLES=2000 tries more programs."""

import os

import numpy
import pytest
from programs import INTEGERS, ITEMS, Program
from support import as_tuple, assert_same, heat

COUNT = int(os.environ.get("EXAMPLES", 4 if "BACKENDS" in os.environ else 60))


def gufuncs_of(xp, program, wanted):
    """The body in lanes, and with a last argument so large that it runs on the whole stack."""
    body = program.body
    cores = (",".join(f"o{i}_{k}" for k in range(1, x.ndim)) for i, x in enumerate(wanted))
    inputs, outputs = "(r,c),(c),(c),(),()", f"({'),('.join(cores)})"
    return (
        xp.gufunc(f"{inputs}->{outputs}")(lambda *item: body(xp, *item)),
        xp.gufunc(f"{inputs},(large)->{outputs}")(lambda *item: body(xp, *item[:-1])),
    )


@pytest.mark.parametrize("seed", range(COUNT))
def test_a_random_program_means_what_it_does_under_numpy(xp, seed):
    program = Program(seed)
    print(program.source)
    wanted = program.expected()
    stacks, large = [xp.asarray(x) for x in program.stacks], xp.zeros(600)
    operands = [*stacks, *program.numbers]
    in_lanes, on_the_stack = gufuncs_of(xp, program, wanted)

    assert_same(as_tuple(in_lanes(*operands)), wanted)
    assert "whole-stack" in xp.explain(on_the_stack, *operands, large)
    assert_same(as_tuple(on_the_stack(*operands, large)), wanted)

    chosen = numpy.arange(ITEMS) % 3 == 1
    for gufunc, last in ((in_lanes, []), (on_the_stack, [large])):
        masked = as_tuple(gufunc(*operands, *last, where=xp.asarray(chosen)))
        assert_same([x[1::3] for x in masked], [x[chosen] for x in wanted])

    body = program.body
    for function in (lambda *item: body(xp, *item), xp.fuse(lambda *item: body(xp, *item))):
        assert_same(function(*(x[0] for x in stacks), *program.numbers), [x[0] for x in wanted])

    # The traces that there are by now must not be used for numbers that they do not suit.
    for k in INTEGERS:
        other = program.expected([k, 0.25])
        if isinstance(other, list):
            assert_same(as_tuple(in_lanes(*stacks, k, 0.25)), other)
        elif "out of bounds for" in str(other) and isinstance(other, OverflowError):
            with pytest.raises(OverflowError):
                in_lanes(*stacks, k, 0.25)

    if seed % 4 == 0 and xp.__name__ == "corewise.native":
        heat(in_lanes, *operands)
        assert_same(as_tuple(in_lanes(*operands)), wanted)
