"""JAX as a second judge of each rule, and of the conventions, wherever it takes the same source."""

import functools
import re

import numpy
import pytest
from derivative_cases import CASES, assert_near, draw

import corewise.native

jax = pytest.importorskip("jax", reason="./dev check-all installs it")
jax.config.update("jax_enable_x64", True)

# JAX symmetrises a matrix of which NumPy reads one triangle, and holds a complex sign constant.
DIFFERENT = re.compile(r"cholesky\(shifted|eig(vals)?h\(x, .* [fc]$|^np.sign\(x\) .* c$")
NAMED = {f"{x.name} {x.shape} {kind}": (x, kind) for x in CASES for kind in x.kinds}


@pytest.mark.parametrize("name", [name for name in NAMED if not DIFFERENT.search(name)])
def test_both_modes_agree_with_jax(name):
    case, kind = NAMED[name]
    np, rng = corewise.native, numpy.random.default_rng(0)
    x, t = draw(rng, case.shape, kind), draw(rng, case.shape, kind)
    ours, theirs = (functools.partial(case.function, xp) for xp in (np, jax.numpy))
    try:
        value, change = jax.jvp(theirs, (jax.numpy.asarray(x),), (jax.numpy.asarray(t),))
    except (AttributeError, TypeError, NotImplementedError) as lacking:
        pytest.skip(f"JAX refuses it: {lacking}")
    g = draw(rng, value.shape, value.dtype.kind)
    our_value, our_change = np.jvp(ours, (np.asarray(x),), (np.asarray(t),))
    assert_near(our_value, value, 1e-9)
    assert_near(our_change, change, 1e-9)
    assert_near(np.vjp(ours, np.asarray(x))[1](np.asarray(g))[0], jax.vjp(theirs, x)[1](g)[0], 1e-9)
