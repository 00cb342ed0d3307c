"""Other libraries on our arrays, with their results on NumPy's as the judge."""

import functools
import io

import dask.array as da
import numpy
import pandas
import pytest
import sklearn
import threadpoolctl
import xarray
from matplotlib.figure import Figure
from scipy import special, stats
from scipy.cluster import vq
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from support import assert_same, child

import corewise

rng = numpy.random.default_rng(0)
X = rng.normal(size=(60, 5)) * [1, 2, 3, 4, 5]
LABELS = (X[:, 0] + X[:, 1] > 0) + (X[:, 2] > 1).astype(int)
GAPPY = numpy.where(rng.random(X.shape) < 0.1, numpy.nan, X)


def agrees(xp, code, adopt=lambda x: x, **names):
    """`code` sees the data as x, y and gappy. Its results must be our arrays, once adopted."""

    def run(np):
        data = {"x": np.array(X), "y": np.array(LABELS), "gappy": np.array(GAPPY)}
        results = eval(code, {"np": np, "numpy": numpy, **names, **data})
        return results if isinstance(results, tuple) else (results,)

    for got, wanted in zip(run(xp), run(numpy), strict=True):
        assert_same(adopt(got), numpy.asarray(wanted), ulps=1e4)


def agrees_by_the_array_api(backend, code, **names):
    """These libraries take a host array for one of NumPy's, and may answer with those."""
    if not (info := corewise.backends()[backend]).available:
        pytest.skip(info.reason)
    xp = corewise.backend(backend)
    agrees(xp, code, xp.asarray if backend == "native" else lambda x: x, **names)


def labelled(values):
    return xarray.DataArray(
        values, dims=("t", "k"), coords={"t": numpy.arange(60), "k": list("abcde")}
    )


@pytest.mark.parametrize(
    "code",
    [
        "d(x) * 2 + d(x).isel(t=0)",
        "d(x).sel(k=['c', 'a'], t=slice(3, 9)).T",
        "d(gappy).sum('t') + d(gappy).mean('t') + d(gappy).max('t') + d(gappy).min('t')",
        "d(gappy).std('t') + d(gappy).var('t', ddof=1) + d(gappy).prod('t')",
        "d(gappy).median('t')",
        "d(gappy).count('t') + d(gappy).argmax('t')",
        "d(gappy).cumsum('t')",
        "d(gappy).fillna(0).where(d(x) > 0).clip(0, 1)",
        "d(x).diff('t').shift(t=2).roll(k=1)",
        "d(x).pad(t=1).astype('float32').round(1)",
        "d(x).rolling(t=4).mean()",
        "d(x).coarsen(t=4).sum()",
        "d(x).groupby(d(x).t % 3).mean()",
        "d(x).quantile([0.2, 0.5], 't') + d(x).quantile(0.3, 't', method='lower', skipna=False)",
        "d(x).weighted(abs(d(x))).mean('t')",
        "xarray.concat([d(x), d(x)], 'r').stack(z=('r', 'k'))",
        "xarray.dot(d(x), d(x), dim='t')",
        "numpy.sin(d(x))",
        "along_k(np.vecdot, d(x), d(x))",
        "d(x).chunk(t=16).mean('t').compute()",
        "(d(gappy).chunk(t=16).std('t') + d(x)).compute()",
        "along_k(np.vecdot, d(x).chunk(t=16), d(x).chunk(t=16), dask='allowed').compute()",
        "along_k(np.vecdot, d(x).chunk(t=16), d(x), dask='parallelized').compute()",
    ],
)
def test_xarray(xp, code):
    along_k = functools.partial(xarray.apply_ufunc, input_core_dims=[["k"], ["k"]])
    agrees(xp, f"({code}).data", d=labelled, along_k=along_k, xarray=xarray)


def test_xarray_shows_our_arrays_and_takes_a_gufunc(xp):
    assert "array([[" in repr(labelled(xp.asarray(X)))
    unit = xp.gufunc("(n)->(n)")(lambda x: x / xp.linalg.norm(x))
    cores = {"input_core_dims": [["k"]], "output_core_dims": [["k"]]}
    lazy = xarray.apply_ufunc(unit, labelled(X).chunk(t=16), **cores, dask="allowed")
    assert isinstance(lazy.data, da.Array)
    numpy.testing.assert_allclose((lazy**2).sum("k").to_numpy(), 1)


@pytest.mark.parametrize(
    "code",
    [
        "special.logsumexp(x, 1), special.softmax(x, 0), special.log_softmax(x)",
        "special.erf(x), special.expit(x), special.gammaln(abs(x)), special.xlogy(x, abs(x))",
        "stats.zscore(x), stats.skew(x), stats.kurtosis(x), stats.moment(x, 3), stats.sem(x)",
        "stats.gmean(abs(x)), stats.entropy(abs(x)), stats.variation(x), stats.circmean(x)",
        "tuple(stats.ttest_ind(x[:30], x[30:])) + tuple(stats.pearsonr(x[:, 0], x[:, 1]))",
        "stats.describe(x).variance, stats.rankdata(x), stats.quantile(x, 0.3), stats.iqr(x)",
        "tuple(stats.chisquare(abs(x))) + tuple(stats.normaltest(x))",
        "stats.tmean(gappy[:, 0], nan_policy='omit')",
        "(vq.whiten(x), *vq.vq(x, x[:4]))",
        "vq.kmeans(x, x[:3]) + vq.kmeans2(x, x[:3], minit='matrix')",
    ],
)
def test_scipy(code):
    agrees_by_the_array_api("native", code, special=special, stats=stats, vq=vq)


@pytest.mark.parametrize(
    "code",
    [
        "PCA(3, svd_solver='full').fit_transform(x)",
        "PCA(3, svd_solver='covariance_eigh', whiten=True).fit(x).transform(x)",
        "PCA(2, svd_solver='randomized', power_iteration_normalizer='QR', random_state=0)"
        ".fit(x).components_",
        "PCA(3, svd_solver='full').fit(x).score_samples(x)",
        "Ridge(solver='svd').fit(x, x[:, 0] - y).predict(x)",
        "Ridge(solver='svd').fit(x, x[:, :2], sample_weight=y + 1.0).coef_",
        "LDA().fit(x, y).predict(x), LDA().fit(x, y).predict_proba(x)",
        "abs(LDA().fit_transform(x, y))",
    ],
)
@pytest.mark.parametrize("backend", ["native", "opencl"])
def test_scikit_learn(backend, code):
    with sklearn.config_context(array_api_dispatch=True):
        agrees_by_the_array_api(backend, code, PCA=PCA, Ridge=Ridge, LDA=LinearDiscriminantAnalysis)


def test_matplotlib_draws_the_same_picture(xp):
    def picture(x):
        axes = Figure(figsize=(2, 2), dpi=40).subplots(2, 2).ravel()
        axes[0].plot(x[:, 0], x[:, 1:])
        axes[0].axhline(x.mean())
        axes[1].scatter(x[:, 0], x[:, 1], c=x[:, 2], s=abs(x[:, 3]))
        axes[2].imshow(x)
        axes[2].contour(x)
        axes[3].hist(x[:, 0])
        axes[3].errorbar(x[:5, 0], x[:5, 1], abs(x[:5, 2]))
        axes[0].figure.savefig(pixels := io.BytesIO(), format="raw")
        return pixels.getvalue()

    assert picture(xp.asarray(X)) == picture(X)


def test_pandas(xp):
    x = xp.asarray(X)
    pandas.testing.assert_frame_equal(pandas.DataFrame(x), pandas.DataFrame(X))
    frame = pandas.DataFrame({"a": x[:, 0], "b": xp.asarray(LABELS)}, index=xp.arange(60))
    frame["c"] = x[:, 1]
    wanted = pandas.DataFrame({"a": X[:, 0], "b": LABELS, "c": X[:, 1]}, index=numpy.arange(60))
    pandas.testing.assert_frame_equal(frame, wanted)
    for total in (frame.a + x[:, 1], x[:, 1] + frame.a, xp.add(frame.a, x[:, 1])):
        pandas.testing.assert_series_equal(total, wanted.a + X[:, 1])
    assert_same(xp.asarray(frame[["a", "c"]]), X[:, :2])


def test_threadpoolctl_sees_and_limits_the_pool():
    before = corewise.get_num_threads()
    (ours,) = (x for x in threadpoolctl.threadpool_info() if x["user_api"] == "corewise")
    assert (ours["num_threads"], ours["version"]) == (before, corewise.__version__)
    with threadpoolctl.threadpool_limits(1):
        assert corewise.get_num_threads() == 1
    assert corewise.get_num_threads() == before


def test_workers_stand_back_for_callers_on_their_own_threads():
    script = """
        import time, corewise.native as np
        from concurrent.futures import ThreadPoolExecutor
        a = np.ones((300_000, 4, 4))
        def work(_):
            start = time.thread_time()
            for _ in range(3):
                np.linalg.svdvals(a)
            return time.thread_time() - start
        start = time.process_time()
        callers = sum(ThreadPoolExecutor(4).map(work, range(4)))
        print(callers / (time.process_time() - start))
    """
    assert float(child(script, COREWISE_NUM_THREADS=2)) > 0.85
