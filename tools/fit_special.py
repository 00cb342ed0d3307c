"""Prints src/bodies/special/fits.hpp: the polynomials inside the special functions.

Each interpolates its function at Chebyshev's nodes, with the fewest terms whose error is below a
quarter of an ulp. `./dev fits` runs this.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from mpmath import mp

mp.dps = 60
HALF = mp.mpf(1) / 2
DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.46)


class Fit(NamedTuple):
    name: str
    meaning: str
    function: Callable[[Any], Any]
    interval: tuple[float, float]
    size: float
    """What an error is relative to."""


def scaled_erfc(u: Any) -> Any:
    x = 6 / (1 - u) - 3
    return (x + 3) * mp.erfc(x) * mp.exp(x * x)


def inverse_erf_over_x(w: Any) -> Any:
    x = mp.sqrt(-mp.expm1(-w))
    rest = -w - mp.log1p(x)  # The logarithm of 1 - x.
    return mp.findroot(lambda y: mp.log(mp.erfc(y)) - rest, 0.9 * mp.sqrt(w)) / x


def inverse_erf_tail(w: Any) -> Any:
    return inverse_erf_over_x(w) / mp.sqrt(w)


def stirling(u: Any) -> Any:
    x = 1 / mp.sqrt(u)
    return x * (mp.loggamma(x) - (x - HALF) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def digamma_tail(u: Any) -> Any:
    x = 1 / mp.sqrt(u)
    return (mp.log(x) - 1 / (2 * x) - mp.digamma(x)) / u


def bessel_tail(order: int) -> Callable[[Any], Any]:
    return lambda u: mp.sqrt(x := 16 / (u + 1)) * mp.exp(-x) * mp.besseli(order, x)


def over_u(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The middle node is 0, or as good as that, where the quotient is the derivative."""
    return lambda u: function(u) / u if abs(u) > 1e-30 else mp.diff(function, 0)


FITS = [
    Fit(
        "erf_near_zero",
        "erf(x) / x - 1, for u = x² up to 1.",
        lambda u: mp.erf(mp.sqrt(u)) / mp.sqrt(u) - 1,
        (0, 1),
        0.8,
    ),
    Fit(
        "erfc_tail",
        "(x + 3) exp(x²) erfc(x), for u = (x - 3) / (x + 3) and x from 1/2.",
        scaled_erfc,
        (-5 / 7, 1 - 1e-12),
        0.8,
    ),
    Fit(
        "erfinv_centre",
        "erfinv(x) / x, for u = w - 3.125 and w = -log(1 - x²) up to 6.25.",
        lambda u: inverse_erf_over_x(u + 3.125),
        (-3.125, 3.125),
        1,
    ),
    Fit(
        "erfinv_tail",
        "erfinv(x) / (x √w), for u = 1/√w - 9/32 and w from 6.25 to 37.",
        lambda u: inverse_erf_tail((u + 0.28125) ** -2),
        (-0.117, 0.119),
        1,
    ),
    Fit(
        "erfinv_far_tail",
        "The same, for u = log(w) - 5.125 and w from 37 to 750.",
        lambda u: inverse_erf_tail(mp.exp(u + 5.125)),
        (-1.52, 1.5),
        1,
    ),
    Fit(
        "gamma_near_two",
        "(Γ(2 + u) - 1) / u, for |u| up to 1/2.",
        over_u(lambda u: mp.gamma(2 + u) - 1),
        (-0.5, 0.5),
        2,
    ),
    Fit(
        "gammaln_near_two",
        "log Γ(2 + u) / u, for |u| up to 1/2.",
        over_u(lambda u: mp.loggamma(2 + u)),
        (-0.5, 0.5),
        0.3,
    ),
    Fit(
        "stirling_rest",
        "x times what Stirling's formula lacks of log Γ(x), for u = 1/x² and x from 4.",
        stirling,
        (0, 1 / 16),
        2,
    ),
    Fit(
        "digamma_near_root",
        "ψ(x) / (x - its root), for u = x - 3/2 and x from 1 to 2.",
        lambda u: mp.digamma(u + 1.5) / (u + 1.5 - DIGAMMA_ROOT),
        (-0.5, 0.5),
        1,
    ),
    Fit(
        "digamma_tail",
        "x² (log(x) - 1/2x - ψ(x)), for u = 1/x² and x from 4.",
        digamma_tail,
        (0, 1 / 16),
        16,
    ),
    Fit(
        "i0_near_zero",
        "(I₀(x) - 1) / u, for u = x²/64 up to 1.",
        lambda u: (mp.besseli(0, 8 * mp.sqrt(u)) - 1) / u,
        (0, 1),
        4,
    ),
    Fit(
        "i1_near_zero",
        "(2 I₁(x) / x - 1) / u, for the same u.",
        lambda u: (mp.besseli(1, 8 * mp.sqrt(u)) / (4 * mp.sqrt(u)) - 1) / u,
        (0, 1),
        4,
    ),
    Fit(
        "i0_tail", "√x exp(-x) I₀(x), for u = 16/x - 1 and x from 8.", bessel_tail(0), (-1, 1), 0.4
    ),
    Fit("i1_tail", "√x exp(-x) I₁(x), for the same u.", bessel_tail(1), (-1, 1), 0.4),
]


def coefficients(fit: Fit, bits: int) -> str:
    for count in range(3, 40):
        terms, error = mp.chebyfit(fit.function, fit.interval, count, error=True)
        if error < fit.size * 2.0 ** (-bits - 1):
            digits = 17 if bits > 24 else 9
            return ", ".join(f"{float(term):.{digits}g}" for term in reversed(terms))
    raise ValueError(f"{fit.name}: 40 terms are too few")


def lines() -> Iterator[str]:
    yield "#pragma once\n\n// tools/fit_special.py writes this file.\n"
    yield "#include <initializer_list>\n\nnamespace corewise::detail::bodies::fits {\n"
    yield "/// A polynomial in u for each precision, from its constant term up."
    yield "struct Fit {\n  std::initializer_list<double> for_float64;"
    yield "  std::initializer_list<double> for_float32;\n};\n"
    yield "// NOLINTBEGIN(modernize-use-std-numbers)"
    for fit in FITS:
        yield f"/// {fit.meaning}"
        yield f"inline const Fit {fit.name}{{{{{coefficients(fit, 53)}}},"
        yield f"{{{coefficients(fit, 24)}}}}};\n"
    yield "// NOLINTEND(modernize-use-std-numbers)\n"
    yield "}  // namespace corewise::detail::bodies::fits"


if __name__ == "__main__":
    print("\n".join(lines()))
