// The error function and the normal distribution, with their inverses.

#include <cmath>
#include <numbers>
#include <vector>

#include "bodies/special/special.hpp"

namespace corewise::detail::bodies {
namespace {

constexpr double root_of_half = std::numbers::sqrt2 / 2;
constexpr double two_over_root_pi = 2 * std::numbers::inv_sqrtpi;

/// For |x| up to 1.
Array erf_near_zero(const Array& x) { return x + (x * polynomial(fits::erf_near_zero, square(x))); }

/// exp(x²) erfc(x), for x from 1/2.
Array scaled_erfc(const Array& x) {
  const Array inverse = 1 / (x + 3);
  return polynomial(fits::erfc_tail, 1 - (6 * inverse)) * inverse;
}

/// exp(-scale x²), for a scale that is a power of two. The rounding of x² would cost x² ulps, so it
/// is found exactly, from the halves of x's digits (Dekker, 1971).
Array gaussian(const Array& given, double scale) {
  const Array x = minimum(abs(given), 40);
  const Array stretched = x * (x.dtype() == float32 ? 0x1p12 + 1 : 0x1p27 + 1);
  const Array high = stretched - (stretched - x);
  const Array low = x - high;
  const Array lost = ((square(high) - square(x)) + (2 * high * low)) + square(low);
  const Array rounded = exp(square(x) * -scale);
  return rounded - (rounded * (lost * scale));
}

Array error_function(const Array& x) {
  const Array size = minimum(abs(x), 6);
  return copysign(
      where(size < 1, erf_near_zero(size), 1 - (exp(-square(size)) * scaled_erfc(size))), x);
}

/// `share` times erfc(x), given `decay` = exp(-x²).
Array complement(const Array& x, const Array& decay, double share) {
  const Array tail = decay * (scaled_erfc(abs(x)) * share);
  return where(abs(x) < 0.5, share - (erf_near_zero(x) * share),
               where(x < 0, (2 * share) - tail, tail));
}

Array complementary_error_function(const Array& x) { return complement(x, gaussian(x, 1), 1); }

Array normal_cdf(const Array& x) { return complement(x * -root_of_half, gaussian(x, 0.5), 0.5); }

Array log_normal_cdf(const Array& x) {
  const Array lesser = normal_cdf(-abs(x));
  const Array is_far = x < -1;
  const Array below = log(where(is_far, scaled_erfc(x * -root_of_half) / 2, lesser));
  return where(x < 0, where(is_far, below - (x / 2 * x), below), log1p(-lesser));
}

/// erfinv(x), given w = -log(1 - x²), which keeps the digits that x has lost near ±1 (Giles, 2010).
Array inverse_from_logarithm(const Array& x, const Array& w) {
  const auto centre = [](const Array& v) { return polynomial(fits::erfinv_centre, v - 3.125); };
  const auto tail = [](const Array& v) {
    const Array near = polynomial(fits::erfinv_tail, (1 / sqrt(v)) - 0.28125);
    const Array far = polynomial(fits::erfinv_far_tail, log(v) - 5.125);
    return where(v == inf, v, where(v < 37, near, far) * sqrt(v));
  };
  return x * corewise::cond(w >= 6.25, tail, centre, w);
}

Array inverse_error_function(const Array& x) {
  return inverse_from_logarithm(x, -log((1 - x) * (1 + x)));
}

Array normal_quantile(const Array& p) {
  return inverse_from_logarithm((2 * p) - 1, -log(4 * p * (1 - p))) * std::numbers::sqrt2;
}

Array erf_slope(const Array& x, const Array& /*y*/) { return exp(-square(x)) * two_over_root_pi; }
Array erfc_slope(const Array& x, const Array& y) { return -erf_slope(x, y); }
Array erfinv_slope(const Array& /*x*/, const Array& y) { return exp(square(y)) / two_over_root_pi; }

Array normal_density(const Array& x, const Array& /*y*/) {
  return exp(square(x) * -0.5) / std::sqrt(2 * pi);
}

Array ndtri_slope(const Array& p, const Array& y) { return 1 / normal_density(y, p); }

/// The density over the distribution function. Far below zero both vanish, and that ratio is
/// Laplace's continued fraction, t + 1/(t + 2/(t + ...)) for t = -x.
Array log_ndtr_slope(const Array& x, const Array& y) {
  constexpr double handover = 6;
  const Array t = maximum(-x, handover / 2);
  Array fraction = t;
  for (int k = 24; k > 0; --k) fraction = t + (k / fraction);
  return where(x < -handover, fraction, normal_density(x, y) / special::ndtr(x));
}

}  // namespace

std::vector<Operation> error_function_rows() {
  return {
      special_function("erf", "The error function.", error_function, erf_slope),
      special_function("erfc", "1 - erf(x), accurate for large x.", complementary_error_function,
                       erfc_slope),
      special_function("erfinv", "The inverse of erf.", inverse_error_function, erfinv_slope),
      special_function("ndtr", "The distribution function of the standard normal.", normal_cdf,
                       normal_density),
      special_function("log_ndtr", "The logarithm of ndtr, accurate in both tails.", log_normal_cdf,
                       log_ndtr_slope),
      special_function("ndtri", "The inverse of ndtr.", normal_quantile, ndtri_slope),
  };
}

}  // namespace corewise::detail::bodies
