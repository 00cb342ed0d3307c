"""Textbook algorithms, written for one item as a user would, against the same source on NumPy."""

import sys
from pathlib import Path

import numpy
import pytest
from numpy.testing import assert_allclose
from support import as_tuple, on_host

sys.path.append(str(Path(__file__).parents[2] / "bench"))
import plain_numpy

PROGRAMS = {}


def program(signature, sample):
    """Lists a body, whose first parameter is the namespace. `sample` makes its operands."""

    def add(body):
        PROGRAMS[body.__name__] = signature, body, sample
        return body

    return add


def gufunc_of(np, signature, body):
    return np.gufunc(signature)(lambda *item, **keywords: body(np, *item, **keywords))


def normal(*cores):
    return lambda rng, count, n: [
        rng.normal(size=(count, *(n if side == "n" else side for side in core))) for core in cores
    ]


@program("(k,k),(t,k)->(t),()", normal((4, 4), ("n", 4)))
def viterbi(np, transitions, evidence):
    def forward(score, seen):
        paths = score[:, None] + transitions
        return paths.max(axis=0) + seen, paths.argmax(axis=0)

    score, sources = np.scan(forward, np.zeros(len(transitions)), evidence)
    path = np.scan(lambda at, source: (source[at], at), score.argmax(), sources, reverse=True)[1]
    return path, score.max()


@program("(n),(m)->()", normal(("n",), (9,)))
def time_warping(np, a, b):
    def row(above, x):
        def cell(left, column):
            y, diagonal, up = column
            cost = abs(x - y) + np.minimum(left, np.minimum(diagonal, up))
            return cost, cost

        costs = np.scan(cell, np.inf, (b, above[:-1], above[1:]))[1]
        return np.concatenate([np.array([np.inf]), costs]), None

    top = np.full(len(b) + 1, np.inf)
    top[0] = 0
    return np.scan(row, top, a)[0][-1]


@program("(n),(m)->()", lambda rng, count, n: [rng.integers(0, 4, (count, k)) for k in (n, 7)])
def edit_distance(np, a, b):
    def row(i, table):
        def cell(j, table):
            change = table[i - 1, j - 1] + (a[i - 1] != b[j - 1])
            table[i, j] = np.minimum(change, 1 + np.minimum(table[i - 1, j], table[i, j - 1]))
            return table

        return np.fori_loop(1, len(b) + 1, cell, table)

    table = np.arange(len(a) + 1)[:, None] + np.arange(len(b) + 1)
    return np.fori_loop(1, len(a) + 1, row, table)[-1, -1]


@program("(n),(n),(n)->(n)", normal(("n",), ("n",), ("n",)))
def tridiagonal_solve(np, below, above, right):
    def eliminate(i, state):
        c, d = state
        pivot = 9 - below[i] * c[i - 1]
        c[i], d[i] = above[i] / pivot, (right[i] - below[i] * d[i - 1]) / pivot
        return c, d

    def substitute(k, x):
        i = len(x) - 2 - k
        x[i] -= c[i] * x[i + 1]
        return x

    c, d = np.fori_loop(1, len(right), eliminate, (above / 9, right / 9))
    return np.fori_loop(0, len(right) - 1, substitute, d)


@program("(2)->(2),()", normal((2,)))
def adaptive_runge_kutta(np, start):
    """Bogacki and Shampine's pair, on van der Pol's oscillator."""

    def slope(y):
        return np.array([y[1], (1 - y[0] ** 2) * y[1] - y[0]])

    def attempt(s):
        y, h = s["y"], np.minimum(s["h"], 2 - s["t"])
        k1 = slope(y)
        k2 = slope(y + h / 2 * k1)
        k3 = slope(y + 3 * h / 4 * k2)
        new = y + h * (2 * k1 + 3 * k2 + 4 * k3) / 9
        error = np.linalg.norm(h * (-5 * k1 + 6 * k2 + 8 * k3 - 9 * slope(new)) / 72) / 1e-4
        t, y = np.cond(error <= 1, lambda: (s["t"] + h, new), lambda: (s["t"], y))
        return {"t": t, "y": y, "h": h * np.clip(0.9 / np.cbrt(error), 0.2, 5), "n": s["n"] + 1}

    first = {"t": 0.0, "y": start, "h": 0.1, "n": 0}
    last = np.while_loop(lambda s: s["t"] < 2 - 1e-12, attempt, first, max_iterations=1000)
    return last["y"], last["n"]


@program("(n)->(k),(k)", normal(("n",)))
def histogram(np, x):
    bins = np.clip(np.floor(2 * x + 4), 0, 7).astype(int)

    def count(i, counts):
        counts[bins[i]] += 1
        return counts

    sums = np.zeros(8)
    np.add.at(sums, bins, x)
    return np.fori_loop(0, len(x), count, np.zeros(8, int)), sums


@program("(n,2)->(3,2)", normal(("n", 2)))
def k_means(np, points):
    def move(_, centres):
        nearest = ((points[:, None] - centres) ** 2).sum(-1).argmin(1)
        members = nearest[:, None] == np.arange(3)
        return members.T @ points / np.maximum(members.sum(0), 1)[:, None]

    return np.fori_loop(0, 5, move, points[:3])


@program("(n)->(n)", normal(("n",)))
def heat_equation(np, start):
    def step(_, u):
        u[1:-1] += 0.25 * (u[2:] - 2 * u[1:-1] + u[:-2])
        return u

    return np.fori_loop(0, 20, step, start.copy())


@program("(n)->(n)", normal(("n",)))
def conjugate_gradients(np, b):
    def step(state):
        x, r, p, size = state
        q = 3 * p - np.roll(p, 1) - np.roll(p, -1)
        alpha = size / (p @ q)
        r = r - alpha * q
        return x + alpha * p, r, r + (r @ r) / size * p, r @ r

    return np.while_loop(lambda s: s[3] > 1e-24, step, (0 * b, b, b, b @ b), 100)[0]


@program("(n)->(n)", normal(("n",)))
def insertion_sort(np, x):
    def insert(i, x):
        def shift(state):
            j, x = state
            x[j] = x[j - 1]
            return j - 1, x

        held = x[i]
        j, x = np.while_loop(lambda s: (s[0] > 0) & (s[1][s[0] - 1] > held), shift, (i, x), len(x))
        x[j] = held
        return x

    return np.fori_loop(1, len(x), insert, x.copy())


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_gives_what_numpy_does(xp, name):
    signature, body, sample = PROGRAMS[name]
    operands = sample(numpy.random.default_rng(0), 5, 12)
    wanted = as_tuple(gufunc_of(plain_numpy, signature, body)(*operands))
    got = as_tuple(gufunc_of(xp, signature, body)(*operands))
    for ours, plain in zip(got, wanted, strict=True):
        assert_allclose(on_host(ours), plain, 1e-9, 1e-11, strict=True)


def test_metropolis_chains_reach_their_distribution(xp):
    rng = xp.random.default_rng(0)

    @xp.gufunc("()->()")
    def chain(mean, *, stride, steps):
        def log_density(x):
            return -((x - mean) ** 2) / 8

        def step(_, x):
            proposed = x + stride * rng.normal()
            is_taken = xp.log(rng.random()) < log_density(proposed) - log_density(x)
            return xp.where(is_taken, proposed, x)

        return xp.fori_loop(0, steps, step, 0.0)

    means = numpy.linspace(-1, 1, 2000)
    first, second = (on_host(chain(means, stride=s, steps=60)) - means for s in (4.0, 5.0))
    assert_allclose([first.mean(), first.std(), second.std()], [0, 2, 2], atol=0.2)
    assert abs(numpy.corrcoef(first, second)[0, 1]) < 0.1


def test_a_particle_filter_follows_the_kalman_filter(xp):
    class Filter:
        def __init__(self, particles):
            self.particles, self.rng = particles, xp.random.default_rng(0)

        @xp.gufunc("(t)->(t)")
        def means(self, readings):
            """Of a random walk that is read with noise, by systematic resampling."""

            def step(cloud, reading):
                cloud = cloud + self.rng.normal(size=self.particles)
                weights = xp.exp(-((reading - cloud) ** 2) / 2)
                weights /= weights.sum()
                comb = (xp.arange(self.particles) + self.rng.random()) / self.particles
                chosen = xp.searchsorted(xp.cumsum(weights)[:-1], comb)
                return cloud[chosen], weights @ cloud

            return xp.scan(step, xp.zeros(self.particles), readings)[1]

    readings = numpy.random.default_rng(0).normal(size=(8, 10)).cumsum(1)
    mean, variance, exact = 0, 0, []
    for reading in readings.T:
        variance = (variance + 1) / (variance + 2)
        mean = mean + variance * (reading - mean)
        exact.append(mean)
    errors = on_host(Filter(1000).means(readings)) - numpy.transpose(exact)
    assert errors.std() < 0.06
