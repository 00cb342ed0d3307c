"""Calls of NumPy's everyday functions, as text, so that either library can run them.

In each, `x` is a 4 by 5 matrix, `v` and `w` are vectors of 5 that are positive and of any sign, `k`
is a vector of 5 small integers, and `z` is a complex vector.
"""

import numpy

SMOOTH = """
np.cross(x[:, :3], v[:3])
np.cross(x[:3], x[1:], axisa=0, axisb=0, axisc=0)
np.kron(x[:2, :2], v)
np.cov(x)
np.cov(v, w, ddof=0)
np.cov(x, rowvar=False, aweights=v[:4], fweights=[1, 2, 3, 1])
np.var(x, mean=0), x.std(0, ddof=1, mean=v), np.nanvar(x, 1, keepdims=True, mean=w[:4, None])
np.corrcoef(x)
np.corrcoef(v, w)
np.average(x)
np.average(x, 1, v, returned=True)
np.average(x, (0, 1), abs(x), keepdims=True)
np.gradient(x)
np.gradient(x, 0.5, v.cumsum(), edge_order=2)
np.gradient(w, v.cumsum())
np.trapezoid(x, v)
np.trapezoid(x, dx=0.3, axis=0)
np.ediff1d(x, to_end=[7.0], to_begin=w)
np.diff(x, 2, prepend=0.0, append=x[:, :1])
np.unwrap(9 * x)
np.unwrap(5 * x, axis=0, period=3)
np.interp(x, v.cumsum() - 2, w)
np.interp(x, v.cumsum() - 2, w, left=-7, right=7)
np.interp(3 * x, v.cumsum(), w, period=2.5)
[np.convolve(x.ravel(), v, mode) for mode in ("full", "same", "valid")]
[np.correlate(w[:4], x.ravel(), mode) for mode in ("full", "same", "valid")]
np.sinc(x)
np.i0(8 * x)
np.polyval(v, x)
np.polyfit(v.cumsum(), w, 2)
np.polyfit(v.cumsum(), x.T, 1, w=v, cov=True)
np.vander(w), np.vander(w, 3, increasing=True)
np.polyadd(v, w[:2]), np.polysub(v[:2], w)
np.polyder(w, 2), np.polyint(w, 2, [1, 2])
np.poly(w)
np.insert(x, 2, v, axis=0)
np.insert(w, [0, 3, 3, -1], v[:4])
np.insert(x, slice(0, 4, 2), 0.5, axis=1)
np.delete(x, [0, -1], 1), np.delete(x, slice(1, None, 3)), np.delete(x, 1, 0)
np.block([[x, x[:, :1]], [v, 1.0]])
np.dstack([x, -x]), np.atleast_3d(v)
np.hsplit(x, [1, 3]), np.vsplit(x, 2), np.dsplit(x[None], 5)
[np.rot90(x, turns) for turns in range(-1, 4)]
np.rollaxis(x[None], 2), np.resize(v, (3, 4)), np.diagflat(w[:3], 1)
np.r_[0.5, v, 1:4, w], np.c_[v, w], np.r_["0,2", v, w]
np.select([x > 1, x < 0], [x * x, v], 7)
np.choose(k % 3, [v, w, 2.0]), np.choose(k, [v, w], mode="wrap")
np.take(w, 3 * k, mode="wrap"), np.take(x, k - 2, 0, mode="clip")
np.piecewise(x, [x < 0, x > 1], [lambda t: t * t, 3, np.sin])
np.apply_along_axis(lambda line: line[:2] * line.sum(), 0, x)
np.apply_over_axes(np.sum, x, [0, 1])
np.partition(x, 2)[:, 2], np.partition(x, (0, 3), 0)[::3]
np.add.reduceat(x, [0, 3, 1, 1], 1), np.maximum.reduceat(w, [0, 2])
np.logaddexp2(x, v), np.float_power(v, x), np.fabs(x), np.ldexp(x, k)
np.modf(3 * x), np.divmod(x, v), np.frexp(x)[0]
[np.pad(x, (2, 7), mode) for mode in ("constant", "edge", "reflect", "symmetric", "wrap")]
[np.pad(x, 3, mode, reflect_type="odd") for mode in ("reflect", "symmetric")]
[np.pad(x, (1, 2), mode, stat_length=3) for mode in ("maximum", "mean", "median", "minimum")]
np.pad(x, ((1, 2), (3, 0)), "linear_ramp", end_values=(5, -4))
[np.quantile(x, [0, 0.3, 0.5, 0.62, 1], 1, method=method) for method in METHODS]
np.linspace(v, w, 4, axis=1), np.logspace(v, w, 3, base=2), np.geomspace(v, 9, 4)
np.linspace(v[0], 9, 4, retstep=True)
"""

TRACEABLE = """
np.gcd(6 * k, k[::-1] - 3), np.lcm(k, 4), np.bitwise_count(k * 37), np.spacing(x), np.frexp(x)[1]
np.gcd.reduce(6 * k), np.lcm.reduce(k + 1)
np.digitize(x, v.cumsum() - 2), np.digitize(x, [1, 0, -1], right=True)
np.histogram(x, 4), np.histogram(x, 3, (-1, 1), weights=x * x)
np.histogram(x, [-3, -0.5, 0, 2], density=True)
np.histogram2d(v, w, (2, 3)), np.histogramdd(x[:, :2], 2)
np.lexsort((w, k)), np.lexsort(x.round())
np.take_along_axis(x, np.argpartition(x, 2), 1)[:, 2]
np.isin(k, [0, 3]), np.isin(k, k[:2], invert=True)
np.isposinf(x), np.isneginf(-np.inf * v), np.iscomplex(z), np.isreal(z), np.fix(3 * x)
np.sort_complex(w), np.convolve(z, z[:3]), np.correlate(z, z[:3], "full"), np.cov(z, z * z)
np.packbits(x > 0), np.packbits(x > 0, 0, "little"), np.unpackbits((k * 50).astype("u1"), count=-3)
np.ravel_multi_index((k, k[::-1]), (3, 9), "clip"), np.unravel_index(k, (2, 3), "F")
np.quantile(x, [0.2, 0.7], 1, method="inverted_cdf", weights=v)
np.nanquantile(np.where(x > 1, np.nan, x), 0.4, 1, method="hazen")
np.roll(w, k[0])
"""

OF_ANY_SIZE = """
np.union1d(k, [9, 0]), np.intersect1d(k, k + 1, return_indices=True)
np.setdiff1d(k, [1]), np.setxor1d(k, k + 1)
np.unique(x.round()[:, :2], axis=0, return_index=True, return_inverse=True, return_counts=True)
np.trim_zeros(np.r_[0, 0, k, 1, 0]), np.trim_zeros(np.pad(x, 1), "f")
np.compress(w > 0, x, 1), np.extract(x > 0, x)
np.delete(w, k > 1), np.insert(w, k, v), np.add.reduceat(w, k)
[np.histogram_bin_edges(x, rule) for rule in RULES]
np.polydiv(w, v[:3]), np.polymul(v, w), np.sort_complex(np.roots(np.poly(w)))
np.real_if_close(z * z.conj()), np.array_equiv(v, v[None])
np.indices((2, 3)), np.indices((2, 3), sparse=True), np.fromfunction(np.hypot, (2, 3))
np.mgrid[0:3, -1:1:4j], np.ogrid[0:2, 0:1:0.25], np.tri(3, 4, -1)
np.tril_indices(3, -1, 4), np.triu_indices_from(x, 1), np.diag_indices(2, 3)
np.mask_indices(3, np.triu, 1)
[window(n) for window in (np.bartlett, np.blackman, np.hamming, np.hanning) for n in (0, 1, 8)]
np.kaiser(9, 14)
changed(x, np.put, [0, -1, 7], v[:2]), changed(x, np.put, [40], 3, "clip")
changed(x, np.putmask, x > 0, v[:3]), changed(x, np.place, x > 0, v[:3])
changed(x, np.put_along_axis, x.argmax(1, keepdims=True), 9, 1)
changed(x, np.fill_diagonal, v[:2])
"""

SMOOTH, TRACEABLE, OF_ANY_SIZE = (x.strip().splitlines() for x in (SMOOTH, TRACEABLE, OF_ANY_SIZE))
METHODS = """inverted_cdf averaged_inverted_cdf closest_observation interpolated_inverted_cdf hazen
weibull linear median_unbiased normal_unbiased lower higher midpoint nearest""".split()  # noqa: SIM905
RULES = ["auto", "fd", "doane", "scott", "stone", "rice", "sturges", "sqrt"]


def operands(seed):
    rng = numpy.random.default_rng(seed)
    x, v, w = rng.normal(size=(4, 5)), rng.uniform(0.5, 1.5, 5), rng.normal(size=5)
    return x, v, w, rng.integers(0, 5, 5), w + 1j * v


def changed(x, change, *arguments):
    x = x.copy()
    change(x, *arguments)
    return x


def leaves(tree):
    return (
        [x for branch in tree for x in leaves(branch)] if isinstance(tree, tuple | list) else [tree]
    )


def run(code, np, x, v, w, k, z):
    """All its results, as a flat list."""
    return leaves(eval(code, globals() | locals()))
