"""Each everyday function against NumPy on one thread, to find the ones that fall behind.

`python every_function.py [ROWS]`. Each call is timed on small and large operands, contiguous and
strided. A figure is NumPy's time over ours, and the results are compared too.
"""

import re
import statistics
import sys
import timeit
from typing import Any

import numpy
import threadpoolctl

import corewise.native

TARGET = 0.5
SIDES = {"small": 6, "large": 700}

# `m` is a square matrix of floats and `k` one of small integers. `v`, `w`, `i`, `u` (of uint8), `b`
# (of bool), `nans` and the sorted `s` are vectors with as many elements, and `r` is one row.
ON_A_VECTOR = """
sin cos tan arcsin arctan sinh tanh arcsinh exp exp2 expm1 log log2 log10 log1p sqrt cbrt square abs
fabs sign negative floor rint trunc isnan isfinite signbit reciprocal deg2rad sinc i0 modf frexp
spacing round fix nan_to_num angle real isposinf copy zeros_like ones_like empty_like flip ravel
sum prod mean std var min max argmin argmax ptp median average any all count_nonzero cumsum cumprod
nansum nanmean nanstd nanmax nanargmax nanmedian nancumsum sort argsort unique nonzero flatnonzero
argwhere diff ediff1d gradient trapezoid unwrap histogram atleast_2d squeeze linalg.norm trim_zeros
"""
ON_TWO_VECTORS = """
add multiply divide power maximum fmax hypot arctan2 logaddexp logaddexp2 remainder floor_divide
divmod copysign heaviside nextafter less logical_and isclose allclose array_equal dot vdot inner
vecdot append cov corrcoef histogram2d
"""
ON_A_MATRIX = "transpose trace diagonal diag tril triu rot90 fliplr cov corrcoef gradient sort"
ALONG_EACH_AXIS = "sum mean std max argmax any cumsum median nanmean diff"
OTHERS = """
v[3]; v[1:4]; m[2, 3]; m[:, 1]; m.T; v[0] * v[1] + 2.0; float(v[0]); len(v); v.shape; np.zeros(3)
v + w; v * 2.0; v > 0.5; -v; v**2; v**0.5; v**-1; v**2.5; i**2; u // 3; i % 7; i & 3; i << 1; ~b
m + r; m.T + m; m @ r; r @ m; m @ m; np.vecdot(m, r); np.outer(r, r); np.einsum('ij,ij->i', m, m)
v[i]; v[b]; m[k[0]]; m[:, k[0]]; m[k, k]; v.astype('f4'); i.astype(float); v.tolist(); m.flatten()
np.exp(nans); b.any(); b.all(); b.argmax(); b.sum(); np.array(scalars); np.array(floats)
np.where(b, v, w); np.clip(v, 0.2, 0.8); np.select([b], [v], 1); np.choose(b, [v, w]); np.take(v, i)
np.compress(b, v); np.take_along_axis(m, k, 1); np.interp(v, s, w); np.interp(v, s[:5], w[:5])
np.searchsorted(s, v); np.digitize(v, s[:5]); np.isin(i, [1, 5]); np.isin(i, i[::2] + 3)
np.isin(v, w); np.unique(i); np.unique(i, return_counts=True); np.intersect1d(i, i + 1)
np.union1d(v, w); np.setdiff1d(i, [1]); np.bincount(i); np.add.at(v.copy(), i, w); np.gcd(i, 12)
np.add.reduceat(v, [0, 3, 9]); np.partition(v, 5)[5]; v[np.argpartition(v, 5)[5]]
np.lexsort((v, i)); np.percentile(v, 30); np.quantile(m, [0.1, 0.9], 1); np.repeat(v, 3)
np.repeat(v, i % 3); np.repeat(m, 2, 0); np.tile(v, 2); np.roll(v, 3); np.roll(m, 1, 1)
np.pad(v, 2); np.pad(m, 2, 'edge'); np.pad(m, 2, 'reflect'); np.concatenate([v, w])
np.stack([v, w], 1); np.hstack([m, m]); np.vstack([m, r]); np.column_stack([v, w])
np.block([[m], [m]]); np.r_[v, 0, w]; np.insert(v, 3, 1); np.delete(v, 3); np.delete(m, [0, 2], 1)
np.split(v, 2); np.reshape(m, -1); np.expand_dims(v, 0); np.moveaxis(m, 0, 1)
np.broadcast_to(r, m.shape); np.meshgrid(r, r); np.kron(m, m[:2, :2]); np.cross(m[:, :3], m[:, 3:6])
np.convolve(v, r[:5]); np.correlate(r, r, 'full'); np.polyval(r[:4], v); np.polyfit(v, w, 2)
np.vander(v, 4); np.packbits(b); np.unpackbits(u); np.unravel_index(i, m.shape); np.arange(v.size)
np.linspace(0, 1, v.size); np.full(v.size, 2.0); np.ones(m.shape); np.eye(len(m))
np.indices(m.shape); np.triu_indices(len(m)); np.hanning(v.size); np.asarray(v); np.array(v)
np.ascontiguousarray(m); np.result_type(v, i); np.shape(v); np.isscalar(v); np.linalg.solve(m, r)
"""
CALLS = [
    *(f"np.{name}(v)" for name in ON_A_VECTOR.split()),
    *(f"np.{name}(v, w)" for name in ON_TWO_VECTORS.split()),
    *(f"np.{name}(m)" for name in ON_A_MATRIX.split()),
    *(f"np.{name}(m, axis={axis})" for name in ALONG_EACH_AXIS.split() for axis in (0, 1)),
    *re.split("; |\n", OTHERS.strip()),
]


def operands(np: Any, side: int, step: int) -> dict[str, Any]:
    rng, count = numpy.random.default_rng(0), side * side
    v = rng.uniform(0.1, 1, count)
    plain: dict[str, Any] = {
        "m": rng.random((side, side)),
        "k": rng.integers(side, size=(side, side)),
        "v": v,
        "w": rng.uniform(0.1, 1, count),
        "i": rng.integers(side, size=count),
        "u": rng.integers(256, size=count, dtype="uint8"),
        "b": rng.random(count) < 0.5,
        "nans": numpy.where(v < 0.5, numpy.nan, v),
        "s": numpy.sort(v),
        "r": rng.random(side),
    }
    scope = {name: np.array(x.repeat(step, -1))[..., ::step] for name, x in plain.items()}
    return scope | {"np": np, "scalars": list(scope["r"]), "floats": scope["r"].tolist()}


def agree(got: Any, wanted: Any) -> bool:
    if isinstance(wanted, tuple):
        return all(map(agree, got, wanted))
    is_exact = wanted is None or isinstance(wanted, numpy.dtype)
    return bool(got == wanted if is_exact else numpy.allclose(got, wanted, equal_nan=True))


def ratio(call: str, scopes: list[dict[str, Any]]) -> float:
    wanted, got = (eval(call, scope) for scope in scopes)
    if "empty" not in call and not agree(got, wanted):
        raise AssertionError(f"{call} differs from NumPy's")
    timers = [timeit.Timer(call, globals=scope) for scope in scopes]
    number = max(1, int(1e-3 / max(min(timer.repeat(2, 1)) for timer in timers)))
    rounds = [[timer.timeit(number) for timer in timers] for _ in range(5)]
    theirs, ours = map(min, zip(*rounds, strict=True))
    return float(theirs / ours)


def main(rows: str = "") -> None:
    columns = {
        size + (", strided" if step > 1 else ""): [
            operands(np, side, step) for np in (numpy, corewise.native)
        ]
        for size, side in SIDES.items()
        for step in (1, 2)
    }
    print(f"| Call | {' | '.join(columns)} |\n| --- |{' ---: |' * len(columns)}")
    table = []
    for call in filter(re.compile(rows).search, CALLS):
        table.append([ratio(call, scopes) for scopes in columns.values()])
        print(f"| `{call}` | {' | '.join(f'{x:.2f}' for x in table[-1])} |", flush=True)
    by_column = list(zip(*table, strict=True))
    means = (f"{statistics.geometric_mean(column):.2f}" for column in by_column)
    print(f"| Geometric mean of {len(table)} | {' | '.join(means)} |")
    behind = (str(sum(x < TARGET for x in column)) for column in by_column)
    print(f"| Under the target of {TARGET} | {' | '.join(behind)} |")


if __name__ == "__main__":
    with threadpoolctl.threadpool_limits(1), numpy.errstate(all="ignore"):
        main(*sys.argv[1:])
