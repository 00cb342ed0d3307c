"""The methods of a generator that draw from NumPy's distributions."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from corewise import _core
from corewise._ndarray import ndarray
from corewise._support import deliver

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, DTypeLike, Shape


def shape_for(size: Shape | None, out: ndarray | None = None) -> Shape:
    return size if size is not None else () if out is None else out.shape


class Distributions:
    _state: _core.Generator

    def _draw(self, function: Callable[..., ndarray], *parameters: Any) -> ndarray:
        """Lists among the parameters become arrays where the generator is."""
        return _core.call_on(self._state.device, function, (self._state, *parameters), {})

    def beta(self, a: ArrayLike, b: ArrayLike, size: Shape | None = None) -> ndarray:
        """Beta, from 0 to 1."""
        return self._draw(_core.draws.beta, a, b, size)

    def chisquare(self, df: ArrayLike, size: Shape | None = None) -> ndarray:
        """Chi-square with `df` degrees of freedom."""
        return self._draw(_core.draws.chisquare, df, size)

    def exponential(self, scale: ArrayLike = 1.0, size: Shape | None = None) -> ndarray:
        """Exponential with mean `scale`."""
        return self._draw(_core.draws.exponential, scale, size)

    def f(self, dfnum: ArrayLike, dfden: ArrayLike, size: Shape | None = None) -> ndarray:
        """Fisher's F."""
        return self._draw(_core.draws.f, dfnum, dfden, size)

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Shape | None = None) -> ndarray:
        """Gamma, with mean `shape * scale`."""
        return self._draw(_core.draws.gamma, shape, scale, size)

    def gumbel(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape | None = None
    ) -> ndarray:
        """Gumbel's, of maxima."""
        return self._draw(_core.draws.gumbel, loc, scale, size)

    def laplace(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape | None = None
    ) -> ndarray:
        """Laplace's, or double exponential."""
        return self._draw(_core.draws.laplace, loc, scale, size)

    def logistic(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape | None = None
    ) -> ndarray:
        """Logistic."""
        return self._draw(_core.draws.logistic, loc, scale, size)

    def lognormal(
        self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Shape | None = None
    ) -> ndarray:
        """The exponential of a normal number."""
        return self._draw(_core.draws.lognormal, mean, sigma, size)

    def noncentral_chisquare(
        self, df: ArrayLike, nonc: ArrayLike, size: Shape | None = None
    ) -> ndarray:
        """Noncentral chi-square."""
        return self._draw(_core.draws.noncentral_chisquare, df, nonc, size)

    def noncentral_f(
        self, dfnum: ArrayLike, dfden: ArrayLike, nonc: ArrayLike, size: Shape | None = None
    ) -> ndarray:
        """Noncentral F."""
        return self._draw(_core.draws.noncentral_f, dfnum, dfden, nonc, size)

    def pareto(self, a: ArrayLike, size: Shape | None = None) -> ndarray:
        """Pareto's of the second kind, from 0 up."""
        return self._draw(_core.draws.pareto, a, size)

    def power(self, a: ArrayLike, size: Shape | None = None) -> ndarray:
        """From 0 to 1, with density `a * x**(a - 1)`."""
        return self._draw(_core.draws.power, a, size)

    def rayleigh(self, scale: ArrayLike = 1.0, size: Shape | None = None) -> ndarray:
        """Rayleigh's: the length of a normal vector in the plane."""
        return self._draw(_core.draws.rayleigh, scale, size)

    def standard_t(self, df: ArrayLike, size: Shape | None = None) -> ndarray:
        """Student's t."""
        return self._draw(_core.draws.standard_t, df, size)

    def triangular(
        self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: Shape | None = None
    ) -> ndarray:
        """Triangular."""
        return self._draw(_core.draws.triangular, left, mode, right, size)

    def vonmises(self, mu: ArrayLike, kappa: ArrayLike, size: Shape | None = None) -> ndarray:
        """Von Mises's, of angles from -pi to pi."""
        return self._draw(_core.draws.vonmises, mu, kappa, size)

    def wald(self, mean: ArrayLike, scale: ArrayLike, size: Shape | None = None) -> ndarray:
        """Wald's, or inverse Gaussian."""
        return self._draw(_core.draws.wald, mean, scale, size)

    def weibull(self, a: ArrayLike, size: Shape | None = None) -> ndarray:
        """Weibull's with scale 1."""
        return self._draw(_core.draws.weibull, a, size)

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Shape | None = None) -> ndarray:
        """The successes in `n` trials."""
        return self._draw(_core.draws.binomial, n, p, size)

    def geometric(self, p: ArrayLike, size: Shape | None = None) -> ndarray:
        """The trials up to the first success."""
        return self._draw(_core.draws.geometric, p, size)

    def hypergeometric(
        self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: Shape | None = None
    ) -> ndarray:
        """The good ones in a sample without replacement."""
        return self._draw(_core.draws.hypergeometric, ngood, nbad, nsample, size)

    def logseries(self, p: ArrayLike, size: Shape | None = None) -> ndarray:
        """Logarithmic series, from 1 up."""
        return self._draw(_core.draws.logseries, p, size)

    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: Shape | None = None) -> ndarray:
        """The failures before `n` successes."""
        return self._draw(_core.draws.negative_binomial, n, p, size)

    def poisson(self, lam: ArrayLike = 1.0, size: Shape | None = None) -> ndarray:
        """Poisson's with mean `lam`."""
        return self._draw(_core.draws.poisson, lam, size)

    def zipf(self, a: ArrayLike, size: Shape | None = None) -> ndarray:
        """Zipf's, with probabilities in proportion to `k**-a`."""
        return self._draw(_core.draws.zipf, a, size)

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: Shape | None = None) -> ndarray:
        """How often each category comes up in `n` trials."""
        return self._draw(_core.draws.multinomial, n, pvals, size)

    def standard_cauchy(self, size: Shape | None = None) -> ndarray:
        """Cauchy's, about 0."""
        return self._draw(_core.draws.standard_cauchy, shape_for(size))

    def standard_exponential(
        self,
        size: Shape | None = None,
        dtype: DTypeLike = None,
        method: str = "zig",
        out: ndarray | None = None,
    ) -> ndarray:
        """Exponential with mean 1, by inversion whatever `method` says."""
        x = self._draw(_core.draws.standard_exponential, shape_for(size, out), _core.dtype(dtype))
        return deliver("standard_exponential", x, out)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Shape | None = None,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
    ) -> ndarray:
        """Gamma with scale 1."""
        size = size if out is None else out.shape
        x = self._draw(_core.draws.standard_gamma, shape, size, _core.dtype(dtype))
        return deliver("standard_gamma", x, out)

    def dirichlet(self, alpha: ArrayLike, size: Shape | None = None) -> ndarray:
        """Dirichlet's, of vectors that sum to 1."""
        return self._draw(_core.draws.dirichlet, alpha, shape_for(size))

    def multivariate_hypergeometric(
        self,
        colors: ArrayLike,
        nsample: ArrayLike,
        size: Shape | None = None,
        method: str = "marginals",
    ) -> ndarray:
        """How many of each colour a sample without replacement holds."""
        return self._draw(_core.draws.multivariate_hypergeometric, colors, nsample, size)

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Shape | None = None,
        check_valid: Literal["warn", "raise", "ignore"] = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> ndarray:
        """Normal vectors. In a traced body, "warn" raises too."""
        draw, shape = _core.draws.multivariate_normal, shape_for(size)
        try:
            return self._draw(draw, mean, cov, shape, math.inf if check_valid == "ignore" else tol)
        except ValueError as error:
            if check_valid != "warn" or "semidefinite" not in str(error):
                raise
            warnings.warn(str(error), RuntimeWarning, stacklevel=2)
        return self._draw(draw, mean, cov, shape, math.inf)
