// Functions of complex numbers, with the special values of C's Annex G. No formula branches: each
// computes the usual case, and then selects the others.

#include <limits>
#include <map>
#include <numbers>

#include "ir/formulas.hpp"

namespace corewise::detail::ir {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// clang-format off
Value is_zero(Value x) { return x == like(x, 0); }
Value is_infinite(Value x) { return applied(UfuncId::isinf, {x}); }
Value is_finite(Value x) { return applied(UfuncId::isfinite, {x}); }
Value with_sign(Value x, Value sign) { return applied(UfuncId::copysign, {x, sign}); }
Value half(Value x) { return x * like(x, 0.5); }
Value any_nan(Number z) { return is_nan(z.re) | is_nan(z.im); }
Value equal(Number a, Number b) { return (a.re == b.re) & (a.im == b.im); }
Value modulus(Number z) { return applied(UfuncId::hypot, {z.re, z.im}); }
Number one_like(Number z) { return {like(z.re, 1), like(z.re, 0)}; }
// clang-format on

Number product(Number a, Number b) {
  return {(a.re * b.re) - (a.im * b.im), (a.re * b.im) + (a.im * b.re)};
}

/// Smith's method.
Number quotient(Number a, Number b) {
  const Value turned = abs(b.re) < abs(b.im);
  const Number top = select(turned, Number{a.im, -a.re}, a);
  const Number bottom = select(turned, Number{b.im, -b.re}, b);
  const Value ratio = bottom.im / bottom.re;
  const Value by_zero = is_zero(b.re) & is_zero(b.im);
  const Value divisor = select(by_zero, abs(b.re), bottom.re + (bottom.im * ratio));
  const Number sum =
      select(by_zero, a, Number{top.re + (top.im * ratio), top.im - (top.re * ratio)});
  return {sum.re / divisor, sum.im / divisor};
}

/// By real parts first.
Value is_below(Number a, Number b, bool or_equal) {
  return ((a.re < b.re) & !(is_nan(a.im) | is_nan(b.im))) |
         ((a.re == b.re) & (or_equal ? a.im <= b.im : a.im < b.im));
}

Number exponential(Number z) {
  // Past the largest exponent, a small cosine may still bring the result into range.
  const Value large = z.re > like(z.re, z.re.dtype == float32 ? 88 : 709);
  const Value size = applied(UfuncId::exp, {select(large, half(z.re), z.re)});
  const Value rest = select(large, size, like(size, 1));
  const Number usual{size * applied(UfuncId::cos, {z.im}) * rest,
                     select(is_zero(z.im), z.im, size * applied(UfuncId::sin, {z.im}) * rest)};
  const Number no_angle{size, select(is_zero(size), with_sign(size, z.im), z.im - z.im)};
  return select(is_infinite(z.re) & !is_finite(z.im), no_angle, usual);
}

Number logarithm(Number z) {
  const Value larger = applied(UfuncId::maximum, {abs(z.re), abs(z.im)});
  const Value smaller = applied(UfuncId::minimum, {abs(z.re), abs(z.im)});
  const Value one = like(z.re, 1);
  const Value huge = larger > like(one, 0x1p100);
  const Value scale = select(huge, like(one, 0.5), one);
  const Value size = modulus({z.re * scale, z.im * scale});
  const Value far =
      applied(UfuncId::log, {size}) + select(huge, like(one, std::numbers::ln2), like(one, 0));
  // Near the unit circle, |z|² - 1 keeps the digits that |z| would round away.
  const Value near =
      half(applied(UfuncId::log1p, {((larger - one) * (larger + one)) + (smaller * smaller)}));
  return {select(abs(size - one) < like(one, 0.3), near, far),
          applied(UfuncId::atan2, {z.im, z.re})};
}

Number root(Number z) {
  // Even powers of two keep the sum from overflowing, and subnormal numbers from losing digits.
  const Value small = abs(z.re) + abs(z.im) < like(z.re, 1);
  const Value scale = select(small, like(z.re, 0x1p60), like(z.re, 0.25));
  const Number scaled{z.re * scale, z.im * scale};
  const Value major = applied(UfuncId::sqrt, {half(abs(scaled.re) + modulus(scaled))}) *
                      select(small, like(z.re, 0x1p-30), like(z.re, 2));
  const Value minor = select(is_zero(major), major, abs(z.im) / (major + major));
  const Value left = z.re < like(z.re, 0);
  const Number usual{select(left, minor, major), with_sign(select(left, major, minor), z.im)};
  return select(is_infinite(z.im), Number{like(z.re, infinity), z.im}, usual);
}

}  // namespace

ComplexFormula complex_formula(UfuncId function) {
  using Z = Number;
  // clang-format off
  static const auto& formulas = *new std::map<UfuncId, ComplexFormula>{
      {UfuncId::add, [](Z a, Z b) { return Z{a.re + b.re, a.im + b.im}; }},
      {UfuncId::subtract, [](Z a, Z b) { return Z{a.re - b.re, a.im - b.im}; }},
      {UfuncId::multiply, product},
      {UfuncId::square, product},
      {UfuncId::divide, quotient},
      {UfuncId::reciprocal, [](Z z, Z) { return quotient(one_like(z), z); }},
      {UfuncId::positive, [](Z z, Z) { return z; }},
      {UfuncId::negative, [](Z z, Z) { return Z{-z.re, -z.im}; }},
      {UfuncId::conj, [](Z z, Z) { return Z{z.re, -z.im}; }},
      {UfuncId::abs, [](Z z, Z) { return Z{modulus(z)}; }},
      {UfuncId::rint, [](Z z, Z) { return Z{applied(UfuncId::rint, {z.re}), applied(UfuncId::rint, {z.im})}; }},
      {UfuncId::exp, [](Z z, Z) { return exponential(z); }},
      {UfuncId::log, [](Z z, Z) { return logarithm(z); }},
      {UfuncId::sqrt, [](Z z, Z) { return root(z); }},
      {UfuncId::equal, [](Z a, Z b) { return Z{equal(a, b)}; }},
      {UfuncId::not_equal, [](Z a, Z b) { return Z{!equal(a, b)}; }},
      {UfuncId::less, [](Z a, Z b) { return Z{is_below(a, b, false)}; }},
      {UfuncId::less_equal, [](Z a, Z b) { return Z{is_below(a, b, true)}; }},
      {UfuncId::greater, [](Z a, Z b) { return Z{is_below(b, a, false)}; }},
      {UfuncId::greater_equal, [](Z a, Z b) { return Z{is_below(b, a, true)}; }},
      {UfuncId::maximum, [](Z a, Z b) { return select(any_nan(a) | is_below(b, a, true), a, b); }},
      {UfuncId::minimum, [](Z a, Z b) { return select(any_nan(a) | is_below(a, b, true), a, b); }},
      {UfuncId::isnan, [](Z z, Z) { return Z{any_nan(z)}; }},
      {UfuncId::isinf, [](Z z, Z) { return Z{is_infinite(z.re) | is_infinite(z.im)}; }},
      {UfuncId::isfinite, [](Z z, Z) { return Z{is_finite(z.re) & is_finite(z.im)}; }},
  };
  // clang-format on
  const auto found = formulas.find(function);
  return found != formulas.end() ? found->second : nullptr;
}

}  // namespace corewise::detail::ir
