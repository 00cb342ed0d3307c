// What the C library computes for complex numbers, as formulas, since a device has no such library.
// They follow Kahan's "Branch cuts for complex elementary functions", with the special values of
// C's Annex G. None branches: each computes the usual case, and then selects the others.

#include <corewise/errors.hpp>
#include <numbers>

#include "algorithm/elementwise.hpp"
#include "algorithm/numbers.hpp"
#include "core/text.hpp"
#include "ir/symbols.hpp"

namespace corewise::detail::ir {
namespace {

using algorithm::infinity;

// clang-format off
Value is_infinite(Value x) { return algorithm::is_infinite(ValueOfKind<'f'>(x)); }
Value is_finite(Value x) { return algorithm::is_finite(ValueOfKind<'f'>(x)); }
Value unit_like(Value x) { return copysign(like(x, 1), x); }
Number times_i(Number z) { return {-z.im, z.re}; }
Number over_i(Number z) { return {z.im, -z.re}; }
// clang-format on

/// a b, but zero if either is, even when the other is infinite.
Value zero_wins(Value a, Value b) {
  return select(a == 0 || b == 0, like(a, 0) * unit_like(a) * unit_like(b), a * b);
}

/// `with_cosine` cos y + i `with_sine` sin y, where z = x + i y.
Number hyperbolic(Number z, Value with_cosine, Value with_sine) {
  return {
      select(is_infinite(z.re) && !is_finite(z.im), with_cosine, zero_wins(with_cosine, cos(z.im))),
      zero_wins(with_sine, sin(z.im))};
}

Number hyperbolic_sine(Number z) { return hyperbolic(z, sinh(z.re), cosh(z.re)); }
Number hyperbolic_cosine(Number z) { return hyperbolic(z, cosh(z.re), sinh(z.re)); }

Number hyperbolic_tangent(Number z) {
  const auto [x, y] = z;
  const Value t = tan(y);
  const Value s = sinh(x);
  const Value secant_squared = (t * t) + 1;
  const Value bottom = (secant_squared * s * s) + 1;
  const Number near{select(x == 0, x, secant_squared * cosh(x) * s / bottom),
                    select(y == 0, y, t / bottom)};
  const Value rest = t * 4 / secant_squared * exp(abs(x) * -2);
  const Number far{unit_like(x), select(is_infinite(x), copysign(like(y, 0), y), rest)};
  return select(is_infinite(x) || (abs(x) > 20 && is_finite(y)), far, near);
}

Number arcsine(Number z) {
  const auto [x, y] = z;
  const Number a = sqrt(Number{-x + 1, -y});
  const Number b = sqrt(Number{x + 1, y});
  const Number usual{select(x == 0, x, atan2(x, (a.re * b.re) - (a.im * b.im))),
                     asinh(zero_wins(a.re, b.im) - zero_wins(a.im, b.re))};
  const Number limit{atan2(x, abs(y)), copysign(like(y, infinity), y)};
  return select(is_infinite(x) || is_infinite(y), limit, usual);
}

Number arccosine(Number z) {
  const auto [x, y] = z;
  const Number a = sqrt(Number{-x + 1, -y});
  const Number b = sqrt(Number{x + 1, y});
  const Number usual{select(x == 0, like(x, std::numbers::pi / 2), atan2(a.re, b.re) * 2),
                     asinh(zero_wins(b.re, a.im) - zero_wins(b.im, a.re))};
  const Number limit{atan2(abs(y), x), -copysign(like(y, infinity), y)};
  return select(is_infinite(x) || is_infinite(y), limit, usual);
}

Number inverse_hyperbolic_cosine(Number z) {
  const Number angle = arccosine(z);
  return {abs(angle.im), copysign(angle.re, z.im)};
}

Number inverse_hyperbolic_tangent(Number z) {
  const Value one = like(z.re, 1);
  const Value x = abs(z.re);
  const Value y = z.im;
  const Value distance = hypot(one - x, y);
  const Value size =
      select(is_infinite(distance) || x == 0, like(x, 0), x / distance * 4 / distance);
  const Value turn = (atan2(y, one + x) + atan2(y, one - x)) * 0.5;
  return {copysign(log1p(size) * 0.25, z.re),
          select(is_infinite(y), copysign(like(y, std::numbers::pi / 2), y), turn)};
}

}  // namespace

Number exp(Number z) {
  const auto [x, y] = z;
  // Past the largest exponent, a small cosine may still bring the result into range.
  const Value is_large = x > (x.dtype == float32 ? 88 : 709);
  const Value size = exp(select(is_large, x * 0.5, x));
  const Value rest = select(is_large, size, like(size, 1));
  const Number usual{size * cos(y) * rest, select(y == 0, y, size * sin(y) * rest)};
  const Value nan = y - y;  // NOLINT(misc-redundant-expression): y is not finite
  const Number no_angle{size, select(size == 0, copysign(size, y), nan)};
  return select(is_infinite(x) && !is_finite(y), no_angle, usual);
}

Number log(Number z) {
  const auto [x, y] = z;
  const Value larger = select(abs(x) < abs(y), abs(y), abs(x));
  const Value smaller = select(abs(x) < abs(y), abs(x), abs(y));
  const Value is_huge = larger > 0x1p100;
  const Number scaled = z * select(is_huge, like(x, 0.5), like(x, 1));
  const Value size = hypot(scaled.re, scaled.im);
  const Value far = log(size) + select(is_huge, like(x, std::numbers::ln2), like(x, 0));
  // Near the unit circle, |z|² - 1 keeps the digits that |z| would round away.
  const Value near = log1p(((larger - 1) * (larger + 1)) + (smaller * smaller)) * 0.5;
  return {select(abs(size - 1) < 0.3, near, far), atan2(y, x)};
}

Number sqrt(Number z) {
  const auto [x, y] = z;
  // Even powers of two keep the sum from overflowing, and subnormal numbers from losing digits.
  const Value is_small = abs(x) + abs(y) < 1;
  const Number scaled = z * select(is_small, like(x, 0x1p60), like(x, 0.25));
  const Value major = sqrt((abs(scaled.re) + hypot(scaled.re, scaled.im)) * 0.5) *
                      select(is_small, like(x, 0x1p-30), like(x, 2));
  const Value minor = select(major == 0, major, abs(y) / (major + major));
  const Number usual{select(x < 0, minor, major), copysign(select(x < 0, major, minor), y)};
  return select(is_infinite(y), Number{like(x, infinity), y}, usual);
}

Number pow(Number base, Number exponent) {
  return exp(algorithm::Multiply::apply(ComplexValue(exponent), ComplexValue(log(base))));
}

Number complex_function(UfuncId function, Number z) {
  switch (function) {
    case UfuncId::exp: return exp(z);
    case UfuncId::log: return log(z);
    case UfuncId::log10: return log(z) * like(z.re, std::numbers::log10e);
    case UfuncId::sqrt: return sqrt(z);
    case UfuncId::sinh: return hyperbolic_sine(z);
    case UfuncId::cosh: return hyperbolic_cosine(z);
    case UfuncId::tanh: return hyperbolic_tangent(z);
    case UfuncId::sin: return over_i(hyperbolic_sine(times_i(z)));
    case UfuncId::cos: return hyperbolic_cosine(times_i(z));
    case UfuncId::tan: return over_i(hyperbolic_tangent(times_i(z)));
    case UfuncId::asin: return arcsine(z);
    case UfuncId::acos: return arccosine(z);
    case UfuncId::atan: return over_i(inverse_hyperbolic_tangent(times_i(z)));
    case UfuncId::asinh: return times_i(arcsine(over_i(z)));
    case UfuncId::acosh: return inverse_hyperbolic_cosine(z);
    case UfuncId::atanh: return inverse_hyperbolic_tangent(z);
    default: fail<BackendError>(row_of(function).name, "has no formula for complex numbers");
  }
}

}  // namespace corewise::detail::ir
