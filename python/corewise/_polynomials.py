"""Polynomials as vectors of coefficients, from the highest power down."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, Literal

import numpy
from numpy.exceptions import RankWarning

from corewise import _core
from corewise._errors import NotNumeric
from corewise._ndarray import as_array, ndarray

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, Integer

__all__ = [
    "poly",
    "polyadd",
    "polyder",
    "polydiv",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "polyval",
    "roots",
    "vander",
]


def _plain(function: str, *values: Any) -> tuple[Any, ...]:
    if any(isinstance(value, numpy.poly1d) for value in values):
        raise NotNumeric(f"{function}: wants coefficients, got a poly1d")
    return values


def polyval(p: ArrayLike, x: ArrayLike) -> ndarray:
    """The polynomial's value at each `x`, by Horner's rule."""
    return _core.polyval(p, *_plain("polyval", x))


def vander(x: ArrayLike, N: Integer | None = None, increasing: bool = False) -> ndarray:
    """A column for each power of a vector below N, by default its length."""
    return _core.vander(x, N, increasing)


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: Integer,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike | None = None,
    cov: bool | Literal["unscaled"] = False,
) -> Any:
    """The least-squares polynomial. `full` adds what `lstsq` gives, and `cov` the covariance."""
    points, terms = as_array(x), int(deg) + 1
    fit, residuals, rank, values, covariance = _core.polyfit(
        points, y, terms - 1, rcond, w, cov and not full
    )
    if not rank._is_traced and rank != terms and not full:
        warnings.warn("Polyfit may be poorly conditioned", RankWarning, stacklevel=2)
    if full:
        if not rank._is_traced and (rank != terms or points.size <= terms):
            residuals = _core.empty(fit.device, 0, values.dtype, "C")
        precision = _core.finfo(points.dtype if points.dtype.kind in "fc" else float)[1]
        cutoff = points.size * precision if rcond is None else rcond
        return fit, _core.atleast_1d(residuals), rank, values, cutoff
    if not cov:
        return fit
    if cov != "unscaled" and points.size <= terms:
        raise ValueError(f"polyfit: cov needs more than {terms} points, got {points.size}")
    variance = 1 if cov == "unscaled" else residuals / (points.size - terms)
    return fit, (covariance if fit.ndim == 1 else covariance[..., None]) * variance


def poly(seq_of_zeros: ArrayLike) -> ndarray:
    """The monic polynomial with those roots, or the characteristic one of a matrix."""
    return _core.poly(seq_of_zeros)


def roots(p: ArrayLike) -> ndarray:
    """The polynomial's roots. In a traced body they are always complex."""
    return _core.roots(p)


def polyadd(a1: ArrayLike, a2: ArrayLike) -> ndarray:
    """The sum of two polynomials."""
    return _core.polyadd(*_plain("polyadd", a1, a2))


def polysub(a1: ArrayLike, a2: ArrayLike) -> ndarray:
    """The difference of two polynomials."""
    return _core.polysub(*_plain("polysub", a1, a2))


def polymul(a1: ArrayLike, a2: ArrayLike) -> ndarray:
    """The product of two polynomials."""
    return _core.polymul(*_plain("polymul", a1, a2))


def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[ndarray, ...]:
    """The quotient of two polynomials, and the remainder."""
    return _core.polydiv(*_plain("polydiv", u, v))


def polyder(p: ArrayLike, m: Integer = 1) -> ndarray:
    """The derivative of order `m`."""
    return _core.polyder(*_plain("polyder", p), int(m))


def polyint(p: ArrayLike, m: Integer = 1, k: ArrayLike | None = None) -> ndarray:
    """An antiderivative of order `m`, with the constants `k`."""
    return _core.polyint(*_plain("polyint", p), int(m), k)
