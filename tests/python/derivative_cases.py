"""Functions to differentiate, each of one array, and the checks that all of them go through."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy
from support import on_host


@dataclass
class Case:
    name: str
    function: Callable
    """Of a namespace and an array."""
    shape: tuple = (3, 4)
    kinds: str = "fc"
    """Whether it takes real and complex numbers."""


def draw(rng, shape, kind):
    x = rng.uniform(0.2, 0.9, shape) * rng.choice([-1, 1], shape)
    return x + 1j * draw(rng, shape, "f") if kind == "c" else x


def flat(np, *arrays):
    return np.concatenate([np.ravel(x) for x in arrays])


def h(a):
    return a.conj().mT


def positive(np, a):
    return a @ h(a) + np.eye(a.shape[-2])


def shifted(np, a):
    return a + 3 * np.eye(*a.shape[-2:])


def assigned(np, x):
    y = np.zeros((4, 5), x.dtype)
    y[:3, 1:] = x * x
    y[1] += x[0, 0]
    y[::-1, 0] *= x[2]
    y[0, 0] = y[1, 1] * y[2, 2]
    y.real[3, 1:] = x[1].real ** 3
    return y


def at(name, index=(0, 2, 0, 0)):
    def function(np, x):
        y = x[0].copy()
        ufunc = getattr(np, name)
        ufunc.at(y, np.asarray(index), *[x[1]][: ufunc.nin - 1])
        return y

    return function


def fancy_assignment(np, x):
    y = x * x
    y[np.asarray([0, 2, 0]), np.asarray([1, 1, 1])] = x[1, :3] ** 3
    y[np.argmax(abs(x[:, 0]))] = x[0] * x[2]
    return y


def masked(np, x):
    y = x * 2
    np.multiply(x, y, out=y, where=x.real > 0)
    y[x.real < -0.5] = 7
    return flat(np, y, np.sum(x * x, where=x.real > 0))


def into_outputs(np, x):
    y = np.ones((2, 3, 3), x.dtype)
    np.matmul(x, x.T, out=y[1])
    np.sin(y[1, :2], out=y[1, 1:])
    return y


def recurrence(np, x):
    def step(i, y):
        y[i] = np.sin(y[i - 1]) * x[i % 3, i % 4] + y[i - 2]
        return y

    return np.fori_loop(2, 9, step, np.concatenate([x[0], np.zeros(5, x.dtype)]))


def scanned(np, x):
    def step(carry, row):
        a, b = carry
        return (b * row + x[0], np.tanh(a) * x[1, 1]), a @ b

    (a, b), ys = np.scan(step, (x[0], np.ones(4, x.dtype)), x, reverse=True)
    return flat(np, a, b, ys)


def nested_loops(np, x):
    def outer(total, row):
        inner = np.fori_loop(0, 3, lambda i, s: np.cos(s * row[i]) + total, row)
        return total + inner * 0.3, inner.sum()

    return flat(np, *np.scan(outer, np.zeros(4, x.dtype), x))


def newton(limit):
    def function(np, x):
        a = np.sum(abs(x) ** 2)
        return np.while_loop(lambda r: abs(r * r - a) > 1e-3, lambda r: (r + a / r) / 2, a, limit)

    return function


def elements_stop_alone(np, x):
    return np.while_loop(lambda y: abs(y) < 3, lambda y: y * (1.2 + abs(x)), x, 50)


def traced_bounds(np, x):
    count = np.sum(x.real > 0)
    return np.fori_loop(1, count, lambda i, y: np.sin(y / 2) * x[i % 3] + x[0] / 2, x[1])


def branches(np, x):
    def step(y, row):
        larger = lambda y: np.sqrt(row[0] + 0 * y) * np.exp(y) + np.linalg.norm(y)  # noqa: E731
        y = np.cond(row[0].real > 0, larger, lambda y: y * row, y)
        return y, y

    return np.scan(step, x[0] / 3, x)[1]


def updates_in_branches(np, x):
    def add(y, i):
        y[i] += np.exp(np.sin(np.cos(y[i - 1] * x[0, i])))
        return y

    step = lambda i, y: np.cond(x[1, i].real > 0, lambda y: add(y, i), lambda y: y, y)  # noqa: E731
    return np.fori_loop(0, 4, step, x[2])


def inner_gufunc(np, x):
    inner = np.gufunc("(n),(n)->(n),()")(lambda a, b: (np.sin(a) * b * x[0, 0], a @ b))
    return flat(np, *inner(x[:, None], x[:2]))


def inner_loop(np, x):
    halve = lambda a: np.while_loop(lambda y: abs(y[0]) > 0.1, lambda y: y * a / 2, a, 20)  # noqa: E731
    return np.vmap(halve, 1, 1)(x)


def shared_table(np, x):
    table = np.sin(np.tile(x, (10, 8)))

    def item(row, i):
        weights = np.cond(row[0].real > 0, lambda: table[i] * table[0], lambda: np.cos(table[i]))
        return np.fori_loop(0, 2, lambda _, y: np.tanh(y * row[1]), table @ weights / 50)

    return np.vmap(item)(x, np.asarray([3, 17, 3]))[:, :5]


def many_operands(np, x):
    weigh = np.vmap(lambda *xs: sum(np.sin(k * y) for k, y in enumerate(xs)))
    return weigh(*(x * k for k in numpy.linspace(0.1, 0.3, 18).tolist()))


def spectral(np, values, vectors):
    """Whatever the signs or phases of the vectors."""
    return flat(np, values, vectors[:, None] * vectors.conj())


def singular(np, u, s, vh):
    k = len(s)
    further = (u[:, k:], vh[k:].T) if abs(len(u) - vh.shape[1]) == 1 else ()
    return flat(np, s, u[:, :k, None] * vh[:k], *(x[:, None] * x.conj() for x in further))


def eigenpairs(np, a):
    values, vectors = np.linalg.eig(a + np.diag(np.asarray([0.0, 3, 6])))
    order = np.argsort(values.real)
    return spectral(np, values[order], vectors[:, order])


def triangle_in_place(np, a):
    """What does not depend on the phases of the basis."""
    t, z = np.linalg.schur(a + np.diag(np.asarray([0.0, 3, 6])), "complex")
    return flat(np, z @ np.diag(np.diag(t)) @ h(z), abs(t) ** 2)


def with_factors(trans):
    def function(np, x):
        return np.linalg.lu_solve((shifted(np, x[:, :3]), np.asarray([2, 2, 2])), x[:, 2:], trans)

    return function


def triangular(**form):
    return lambda np, x: np.linalg.solve_triangular(shifted(np, x[:, :3]), x[:, 2:], **form)


def from_text(text, shape=(3, 4), kinds="fc"):
    return Case(text, eval(f"lambda np, x: {text}"), shape, kinds)


UNARY = """positive negative abs sign square reciprocal conj sqrt exp exp2 expm1 log log2 log10
    log1p sin cos tan asin acos atan sinh cosh tanh asinh atanh rint real imag angle"""
REAL_UNARY = "cbrt deg2rad rad2deg floor ceil trunc"
REAL_BINARY = """floor_divide remainder fmod maximum minimum fmax fmin copysign nextafter
    heaviside atan2 hypot logaddexp"""
FOLDS = "maximum minimum fmax fmin hypot logaddexp"

ELEMENTWISE = [
    *(
        from_text(f"np.{name}({'x * x' if 'log' in name or name == 'sqrt' else 'x'})", (4,))
        for name in UNARY.split()
    ),
    from_text("np.acosh(x + 2)", (4,)),
    *(from_text(f"np.{name}(x)", (4,), "f") for name in REAL_UNARY.split()),
    *(from_text(f"x[0] {symbol} x[1:]") for symbol in "+-*/"),
    *(from_text(f"np.{name}(x[0], x[1:])", kinds="f") for name in REAL_BINARY.split()),
    from_text("flat(np, (x[0] + 1) ** x[1], x**0, x**1, x**2, x**3, x**-2, 2**x, (x + 1) ** 0.5)"),
    from_text("np.where(x.real > 0, x * x, np.exp(x[0]))"),
    from_text("np.clip(x[0], -abs(x[1]), abs(x[2]))", kinds="f"),
    from_text("flat(np, x.astype(complex) * 1j, x.real.astype(int) + x, np.round(x, 1) * x)"),
]

ARRAYS = [
    *map(
        from_text,
        [
            "flat(np, x.T * 2, x[::-1, ::2] ** 2, x.reshape(2, 6)[1], np.diagonal(x) * x[0, 0])",
            "np.broadcast_to(x[0], (2, 3, 4)) * np.broadcast_to(x[:, :1], (3, 4))",
            "np.lib.stride_tricks.sliding_window_view(x, (2, 3)) ** 2",
            "flat(np, x.real * x.imag, np.roll(x, 1) * np.flip(x), np.tile(x, 2), x.repeat(2))",
            "np.stack([x[0], x[1] * x[2]]) @ np.pad(x, 1, 'reflect')[:4]",
            "flat(np, np.tril(x), np.diag(x[0]), np.trace(x), np.diff(x), np.outer(x[0], x[1]))",
            "flat(np, x[np.asarray([0, 0, 2])], x[np.asarray([1, 1]), np.asarray([3, -1])]) ** 2",
            "np.take_along_axis(x, np.argsort(x.real), 1) * x[np.argmax(x.real[:, 0])]",
            "np.dynamic_slice(x, (np.argmax(x.real[:, 0]), 1), (2, 2)) ** 2",
            "np.dynamic_update_slice(x, x[:1, :2] ** 2, (np.argmax(x.real[:, 0]), 1)) * x",
            "flat(np, x.sum(), x.sum(0) ** 2, x.mean(1), x.var(0), x.std(), x.prod(), x.prod(1))",
            "flat(np, x.cumsum(0) ** 2, x.cumprod(1), x.cumprod(), x[:1].cumprod(0))",
            "flat(np, np.subtract.accumulate(x), np.divide.accumulate(x, 1), np.divide.reduce(x))",
            "flat(np, np.sort(x) ** 2, np.sort(x, 0))",
            "flat(np, np.nansum(x * x), np.nanmean(x, 0), np.nanprod(x, 1))",
            "flat(np, x @ x.T, x @ x[0], x[:, 0] @ x, np.vecdot(x[0], x), np.vecmat(x[:, 0], x))",
            "flat(np, x[:, None, None] @ x[:2, :, None], x.reshape(3, 2, 2) @ x[:2, :3])",
            "flat(np, np.einsum('ij,kj,k->i', x, x, x[:, 0]), np.einsum('ii', x[:, :3]))",
            "flat(np, np.tensordot(x, x, 2), np.linalg.cross(x[0, :3], x[:, 1:]))",
            "flat(np, *(np.linalg.norm(x, p) for p in [None, 1, 2, -2, 'nuc', np.inf]))",
            "flat(np, *(np.linalg.norm(x, p, 1) for p in [None, 1, 3, np.inf]))",
        ],
    ),
    from_text("np.lib.stride_tricks.sliding_window_view(x, 70)[::7] @ x[:70]", (140,), "f"),
    from_text("np.tanh(x @ x.T) @ x[:, 0]", (9, 7)),
    *(
        from_text(f"flat(np, np.{f}.reduce(x, None), np.{f}.accumulate(x, 1))", kinds="f")
        for f in FOLDS.split()
    ),
    from_text("flat(np, np.median(x, 1), np.quantile(x, 0.3), np.ptp(x))", kinds="f"),
    from_text("np.interp(x[0], np.sort(x[1]), x[2])", kinds="f"),
    *(Case(f.__name__, f) for f in (assigned, fancy_assignment, masked, into_outputs)),
    *(Case(f"{name}.at", at(name)) for name in ("add", "subtract", "multiply", "divide", "sin")),
    Case("maximum.at", at("maximum"), kinds="f"),
]

CONTROL = [
    *(
        Case(f.__name__, f)
        for f in (
            recurrence,
            scanned,
            nested_loops,
            elements_stop_alone,
            traced_bounds,
            branches,
            updates_in_branches,
            inner_gufunc,
            inner_loop,
            shared_table,
            many_operands,
        )
    ),
    *(Case(f"while_loop to {limit}", newton(limit)) for limit in (2, 30, 10**9)),
]

OBLONG = [(3, 3), (4, 3), (2, 3), (5, 2)]
LINALG = [
    *(
        from_text(f"np.linalg.solve(shifted(np, x[..., :-2]), x[..., -2:])", shape)  # noqa: F541
        for shape in [(3, 5), (2, 2, 4)]
    ),
    from_text("np.linalg.solve(shifted(np, np.outer(x, x[::-1]) / 9), x)", (18,)),
    from_text("np.linalg.solve(shifted(np, x[:, :3]), x.T[:, :, None])"),
    from_text("np.linalg.inv(shifted(np, x))", (2, 3, 3)),
    *(from_text("np.linalg.det(x)", (n, n)) for n in (1, 2, 3, 4, 5)),
    from_text("flat(np, *np.linalg.slogdet(x))", (2, 3, 3)),
    from_text("np.linalg.lu_factor(x)[0]", (3, 3)),
    *(Case(f"lu_solve, {trans}", with_factors(trans)) for trans in range(3)),
    *(
        Case(f"solve_triangular, {form}", triangular(**form))
        for form in [{}, {"lower": True, "trans": 1}, {"trans": 2}, {"unit_diagonal": True}]
    ),
    *(
        from_text(f"np.linalg.cho_solve((shifted(np, x[:, :3]), {lower}), x[:, 3])")
        for lower in (True, False)
    ),
    *(
        from_text(f"np.linalg.cholesky(shifted(np, x), upper={upper})", (3, 3))
        for upper in (True, False)
    ),
    *(
        from_text(text, shape)
        for shape in OBLONG
        for text in [
            "flat(np, *np.linalg.qr(x))",
            "flat(np, *np.linalg.qr(x, 'complete'), np.linalg.qr(x, 'r'))",
            "singular(np, *np.linalg.svd(x))",
            "np.linalg.svdvals(x)",
            "flat(np, *np.linalg.polar(x), *np.linalg.polar(x, 'left'))",
            "np.linalg.pinv(x)",
            "flat(np, *np.linalg.lstsq(x, np.sin(x[:, :2]))[::3])",
        ]
    ),
    from_text("np.linalg.lstsq(x[:, :2], x[:, 2:])[1]", (4, 3)),
    *(from_text(f"spectral(np, *np.linalg.eigh(x, '{side}'))", (3, 3)) for side in "LU"),
    *(from_text(f"np.linalg.eigvalsh(x, '{side}')", (2, 3, 3)) for side in "LU"),
    Case("eig", eigenpairs, (3, 3)),
    from_text("np.sum(np.exp(np.linalg.eigvals(x)))", (3, 3)),
    from_text("flat(np, np.linalg.matrix_power(shifted(np, x), -2), np.linalg.cond(x))", (3, 3)),
    from_text("np.linalg.pinv(positive(np, x), hermitian=True)", (3, 3)),
]

MATRIX_FUNCTIONS = [
    from_text("np.linalg.expm(3 * x)", (3, 3)),
    *(from_text(f"np.linalg.{name}(shifted(np, x))", (3, 3)) for name in ("logm", "sqrtm")),
    from_text("np.linalg.hermitian_function(lambda w: np.sin(w * x[0, 2].real), x)", (3, 3)),
    from_text("spectral(np, *np.linalg.eigh(x[0], b=shifted(np, x[1])))", (2, 3, 3)),
    Case("schur", triangle_in_place, (3, 3)),
]

TRANSFORMS = [
    from_text("flat(np, np.fft.fft(x, 5), np.fft.ifft(x, axis=0, norm='ortho'))"),
    from_text("flat(np, np.fft.irfft(x), np.fft.irfft(x, 5), np.fft.hfft(x, 4, 0))"),
    from_text("flat(np, np.fft.rfft(x), np.fft.rfft(x, axis=0), np.fft.ihfft(x, 6))", kinds="f"),
    from_text("np.fft.irfft2(np.fft.rfft2(x) ** 2)", kinds="f"),
    from_text("np.fft.fftshift(np.fft.fft(x)) ** 2", (70,)),
]

SPECIAL = [
    *(
        from_text(f"np.special.{name}({argument})", (4,), "f")
        for names, argument in {
            "erf erfc ndtr log_ndtr expit i0e i1e": "12 * x**3",
            "erfinv gamma gammaln digamma": "x",
            "ndtri logit": "abs(x)",
        }.items()
        for name in names.split()
    ),
    from_text("np.special.betaln(9 * abs(x[0]), abs(x[1:]))", kinds="f"),
    from_text("np.special.xlogy(x[0], x[1:] + 1)"),
    from_text("flat(np, np.special.softmax(x, 0), np.special.log_softmax(x))"),
    from_text("flat(np, np.special.logsumexp(x, 1), np.special.logsumexp(x, 0, x[0] + 1))"),
]

CASES = [*ELEMENTWISE, *ARRAYS, *CONTROL, *LINALG, *MATRIX_FUNCTIONS, *TRANSFORMS, *SPECIAL]


def central_difference(np, f, x, t, step):
    return (on_host(f(np.asarray(x + step * t))) - on_host(f(np.asarray(x - step * t)))) / (
        2 * step
    )


def assert_near(got, wanted, error):
    got = got if isinstance(got, numpy.ndarray | numpy.generic) else on_host(got)
    scale = max(numpy.abs(wanted).max(initial=0), 1)
    numpy.testing.assert_allclose(got, wanted, 0, error * scale, equal_nan=False)


def check_both_modes(np, f, x, rng, step=1e-6, error=1e-6):
    """Forward mode against differences, and reverse mode against forward mode."""
    t = draw(rng, x.shape, x.dtype.kind)
    value, change = map(on_host, np.jvp(f, (np.asarray(x),), (np.asarray(t),)))
    assert_near(value, on_host(f(np.asarray(x))), 1e-12)
    assert_near(change, central_difference(np, f, x, t, step), error)
    g = draw(rng, value.shape, value.dtype.kind)
    (pulled,) = np.vjp(f, np.asarray(x))[1](np.asarray(g))
    assert (pulled.shape, pulled.dtype) == (x.shape, x.dtype)
    assert_near(numpy.sum(on_host(pulled) * t).real, numpy.sum(g * change).real, 1e-10)
