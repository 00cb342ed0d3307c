"""Each distribution of a generator against SciPy's, from a fixed seed."""

import pickle

import numpy
import pytest
from scipy import stats
from support import assert_same, on_host

import corewise.native as cw

COUNT = 40_000
LEAST_P = 1e-4

# The parameters lie on both sides of each place where a sampler changes its method.
CASES = [
    *[("beta", p, stats.beta(*p)) for p in [(0.2, 0.4), (2, 5), (0.5, 300)]],
    *[("chisquare", (n,), stats.chi2(n)) for n in (0.5, 7)],
    ("exponential", (2.5,), stats.expon(scale=2.5)),
    ("f", (4, 9), stats.f(4, 9)),
    *[("gamma", (a, 2), stats.gamma(a, scale=2)) for a in (0.05, 0.99, 1, 1.01, 1e6)],
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("lognormal", (0, 0.5), stats.lognorm(0.5)),
    *[("noncentral_chisquare", p, stats.ncx2(*p)) for p in [(0.5, 3), (4, 30)]],
    ("noncentral_f", (3, 20, 2), stats.ncf(3, 20, 2)),
    ("pareto", (3,), stats.lomax(3)),
    ("power", (2.5,), stats.powerlaw(2.5)),
    ("rayleigh", (2,), stats.rayleigh(scale=2)),
    ("standard_cauchy", (), stats.cauchy()),
    ("standard_exponential", (), stats.expon()),
    ("standard_gamma", (3,), stats.gamma(3)),
    *[("standard_t", (n,), stats.t(n)) for n in (1.5, 40)],
    ("triangular", (1, 2, 5), stats.triang(0.25, 1, 4)),
    *[("vonmises", (0, kappa), stats.vonmises(kappa)) for kappa in (1e-9, 0.5, 40, 1e7)],
    ("wald", (2, 3), stats.invgauss(2 / 3, scale=3)),
    ("weibull", (1.5,), stats.weibull_min(1.5)),
    *[
        ("binomial", p, stats.binom(*p))
        for p in [(1, 0.3), (19, 0.5), (21, 0.5), (400, 0.97), (10**9, 0.2), (10**9, 2e-9)]
    ],
    *[("geometric", (p,), stats.geom(p)) for p in (0.001, 0.6)],
    *[
        ("hypergeometric", (good, bad, n), stats.hypergeom(good + bad, good, n))
        for good, bad, n in [(5, 7, 4), (300, 200, 150), (30, 2000, 1900)]
    ],
    *[("logseries", (p,), stats.logser(p)) for p in (0.3, 0.95)],
    ("negative_binomial", (2.5, 0.2), stats.nbinom(2.5, 0.2)),
    *[("poisson", (mean,), stats.poisson(mean)) for mean in (0.1, 9.9, 10.1, 300, 1e9)],
    *[("zipf", (a,), stats.zipf(a)) for a in (2.5, 6)],
]
each_case = pytest.mark.parametrize(
    ("name", "parameters", "law"), CASES, ids=[f"{name}{p}" for name, p, _ in CASES]
)


def assert_follows(sample, law):
    """By Pearson's test, on up to 40 bins of about equal probability."""
    sample = numpy.sort(on_host(sample))
    edges = numpy.unique(sample[(numpy.linspace(0.02, 0.98, 40) * len(sample)).astype(int)])
    edges = edges[edges < sample[-1]]
    counts = numpy.diff(sample.searchsorted(edges, "right"), prepend=0, append=len(sample))
    expected = numpy.diff(law.cdf(edges), prepend=0, append=1) * len(sample)
    assert stats.chisquare(counts, expected).pvalue > LEAST_P


@each_case
def test_it_follows_its_law(name, parameters, law):
    sample = getattr(cw.random.default_rng(1), name)(*parameters, size=COUNT)
    assert sample.dtype == getattr(numpy.random.default_rng(), name)(*parameters, size=1).dtype
    assert_follows(sample, law)


@each_case
def test_so_it_does_in_a_body_with_traced_parameters(name, parameters, law):
    draw = getattr(cw.random.default_rng(2), name)
    stacks = [cw.full(COUNT // 10, p) for p in (0, *parameters)]
    assert_follows(cw.vmap(lambda _, *parameters: draw(*parameters))(*stacks), law)


@pytest.mark.parametrize(
    "code",
    ["gamma(0.7, size=9)", "poisson([2, 50] * 4)", "choice(9, 4, False)", "permuted([3, 1, 2, 5])"],
)
def test_a_seed_gives_one_stream_on_every_back_end(anywhere, code):
    got, wanted = (eval("rng." + code, {"rng": np.random.default_rng(3)}) for np in (anywhere, cw))
    assert got.device == anywhere.zeros(0).device
    assert_same(got, on_host(wanted), ulps=64)


def test_vectors():
    rng, p = cw.random.default_rng(4), numpy.array([0.5, 0.3, 0.2])
    counts = rng.multinomial(50, p, COUNT)
    shares = rng.dirichlet(4 * p, COUNT)
    colours = rng.multivariate_hypergeometric([10, 30, 20], 25, COUNT)
    covariance = numpy.array([[2, 1, 0], [1, 1, 0], [0, 0, 0.0]])
    points = rng.multivariate_normal(p, covariance, COUNT)
    assert (counts.sum(1) == 50).all() and (colours.sum(1) == 25).all()
    assert cw.allclose(shares.sum(1), 1) and cw.allclose(points[:, 2], p[2])
    assert_follows(counts[:, 1], stats.binom(50, 0.3))
    assert_follows(shares[:, 2], stats.beta(0.8, 3.2))
    assert_follows(colours[:, 2], stats.hypergeom(60, 20, 25))
    assert_follows(points[:, 0] - points[:, 1], stats.norm(0.2, 1))


def test_choice_and_permuted():
    rng, p = cw.random.default_rng(5), numpy.array([0.5, 0, 0.3, 0.2])
    law = stats.rv_discrete(values=(range(4), p))
    assert_follows(rng.choice(4, COUNT, p=p), law)
    pairs = cw.vmap(lambda _: rng.choice(4, 2, False, p))(cw.zeros(COUNT))
    assert (pairs[:, 0] != pairs[:, 1]).all() and 1 not in pairs
    assert_follows(pairs[:, 0], law)
    rows = rng.permuted(cw.tile(cw.arange(5), (COUNT, 1)), axis=1)
    assert (cw.sort(rows) == cw.arange(5)).all()
    assert_follows(rows[:, 3], stats.randint(0, 5))
    assert rng.choice(cw.eye(3), 2, axis=1).shape == (3, 2)
    assert set(rng.choice(["a", "b"], 50)) == {"a", "b"}


def test_spawned_generators_differ_and_survive_a_pickle():
    parent = cw.random.default_rng(6)
    children = parent.spawn(2) + pickle.loads(pickle.dumps(parent)).spawn(2)
    assert len({rng.random() for rng in (parent, *children)}) == 5
    assert cw.random.default_rng(6).spawn(1)[0].random(2)[1] == children[0].random()


def test_other_libraries_draw_from_a_generator():
    first, second = (stats.norm.rvs(size=3, random_state=cw.random.default_rng(7)) for _ in "ab")
    assert first.tolist() == second.tolist()


@pytest.mark.parametrize(
    "code",
    [
        "gamma(-1)",
        "beta(0, 1)",
        "poisson(numpy.nan)",
        "poisson(1e19)",
        "binomial(-1, 0.5)",
        "binomial(3, [0.5, 1.5])",
        "zipf(1)",
        "triangular(2, 1, 3)",
        "hypergeometric(1, 1, 3)",
        "multinomial(3, [0.7, 0.7, 0])",
        "choice(3, 4, False)",
        "choice(3, p=[0.5, 0.2, 0.1])",
        "choice(3, 2, False, [1, 0, 0])",
        "choice(0)",
    ],
)
def test_what_numpy_refuses_is_refused_by_name(code):
    with pytest.raises(ValueError):
        eval("rng." + code, {"rng": numpy.random.default_rng(), "numpy": numpy})
    with pytest.raises(ValueError, match=code.partition("(")[0]):
        eval("rng." + code, {"rng": cw.random.default_rng(), "numpy": numpy})
