// The ufuncs that a CPU leaves to its precompiled loops, and so only a device needs as formulas.
// The complex ones follow Kahan's "Branch cuts for complex elementary functions". The special
// values are those of C's Annex G.

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <numbers>
#include <span>

#include "ir/formulas.hpp"

namespace corewise::detail::ir {
namespace {

using Z = Number;

constexpr double unbounded = std::numeric_limits<double>::infinity();

// clang-format off
Value of(UfuncId function, Value x) { return applied(function, {x}); }
Z of(UfuncId function, Z z) { return apply_ufunc(function, {z}); }
Value vanishes(Value x) { return x == like(x, 0); }
Value vanishes(Z z) { return vanishes(z.re) & vanishes(z.im); }
Z real(Z z, double constant) { return {like(z.re, constant), like(z.re, 0)}; }
Z times(Z z, Z w) { return apply_ufunc(UfuncId::multiply, {z, w}); }
Z times(Z z, double factor) { return {z.re * like(z.re, factor), z.im * like(z.re, factor)}; }
Z plus(Z z, double constant) { return {z.re + like(z.re, constant), z.im}; }
Z opposite(Z z) { return {-z.re, -z.im}; }
Z times_i(Z z) { return {-z.im, z.re}; }
Z over_i(Z z) { return {z.im, -z.re}; }
Value angle(Value y, Value x) { return applied(UfuncId::atan2, {y, x}); }
Value with_sign_of(Value x, Value sign) { return applied(UfuncId::copysign, {x, sign}); }
// clang-format on

/// a b, where a zero counts for more than an infinity.
Value strong_product(Value a, Value b) {
  return select(vanishes(a) | vanishes(b),
                like(a, 0) * with_sign_of(like(a, 1), a) * with_sign_of(like(a, 1), b), a * b);
}

Z hyperbolic(Z z, UfuncId with_cosine, UfuncId with_sine) {
  const Value size = of(with_cosine, z.re);
  return {select(of(UfuncId::isinf, z.re) & !of(UfuncId::isfinite, z.im), size,
                 strong_product(size, of(UfuncId::cos, z.im))),
          strong_product(of(with_sine, z.re), of(UfuncId::sin, z.im))};
}

Z hyperbolic_tangent(Z z) {
  const Value one = like(z.re, 1);
  const Value t = of(UfuncId::tan, z.im);
  const Value s = of(UfuncId::sinh, z.re);
  const Value secant_squared = one + (t * t);
  const Value bottom = one + (secant_squared * s * s);
  const Z near{select(vanishes(z.re), z.re, secant_squared * of(UfuncId::cosh, z.re) * s / bottom),
               select(vanishes(z.im), z.im, t / bottom)};
  const Value rest =
      like(one, 4) * t / secant_squared * of(UfuncId::exp, like(one, -2) * abs(z.re));
  const Z far{with_sign_of(one, z.re),
              select(of(UfuncId::isinf, z.re), with_sign_of(like(one, 0), z.im), rest)};
  return select(
      of(UfuncId::isinf, z.re) | ((abs(z.re) > like(one, 20)) & of(UfuncId::isfinite, z.im)), far,
      near);
}

Z arcsine(Z z) {
  const Z a = of(UfuncId::sqrt, plus(opposite(z), 1));
  const Z b = of(UfuncId::sqrt, plus(z, 1));
  const Z usual{select(vanishes(z.re), z.re, angle(z.re, (a.re * b.re) - (a.im * b.im))),
                of(UfuncId::asinh, strong_product(a.re, b.im) - strong_product(a.im, b.re))};
  const Z limit{angle(z.re, abs(z.im)), with_sign_of(like(z.re, unbounded), z.im)};
  return select(of(UfuncId::isinf, z).re, limit, usual);
}

Z arccosine(Z z) {
  const Z a = of(UfuncId::sqrt, plus(opposite(z), 1));
  const Z b = of(UfuncId::sqrt, plus(z, 1));
  const Z usual{
      select(vanishes(z.re), like(z.re, std::numbers::pi / 2), like(z.re, 2) * angle(a.re, b.re)),
      of(UfuncId::asinh, strong_product(b.re, a.im) - strong_product(b.im, a.re))};
  const Z limit{angle(abs(z.im), z.re), -with_sign_of(like(z.re, unbounded), z.im)};
  return select(of(UfuncId::isinf, z).re, limit, usual);
}

Z log_of_one_plus(Z z) {
  const Value near =
      like(z.re, 0.5) * of(UfuncId::log1p, (z.re * (like(z.re, 2) + z.re)) + (z.im * z.im));
  const Z far = of(UfuncId::log, plus(z, 1));
  return {select(abs(z.re) + abs(z.im) < like(z.re, 0.5), near, far.re), far.im};
}

Z area_tangent(Z z) {
  const Value one = like(z.re, 1);
  const Value x = abs(z.re);
  const Value distance = applied(UfuncId::hypot, {one - x, z.im});
  const Value size = select(of(UfuncId::isinf, distance) | vanishes(x), like(one, 0),
                            like(one, 4) * (x / distance) / distance);
  const Value turn = like(one, 0.5) * (angle(z.im, one + x) + angle(z.im, one - x));
  return {
      with_sign_of(like(one, 0.25) * of(UfuncId::log1p, size), z.re),
      select(of(UfuncId::isinf, z.im), with_sign_of(like(one, std::numbers::pi / 2), z.im), turn)};
}

Z exp_less_one(Z z) {
  const Z power = of(UfuncId::exp, z);
  const Value sine = of(UfuncId::sin, z.im * like(z.re, 0.5));
  const Value near =
      (of(UfuncId::expm1, z.re) * of(UfuncId::cos, z.im)) - (like(z.re, 2) * sine * sine);
  return {select(abs(z.re) < like(z.re, 1), near + like(z.re, 0), power.re - like(z.re, 1)),
          power.im};
}

/// Small whole exponents multiply, so that 1j ** 2 is exactly -1.
Z power(Z base, Z exponent) {
  const Value n = abs(exponent.re);
  const Value is_whole = vanishes(exponent.im) & (n < like(n, 100)) & (n == of(UfuncId::trunc, n));
  const Value bits = cast(select(is_whole, n, like(n, 0)), int32);
  Z whole = real(base, 1);
  for (int bit = 64; bit > 0; bit /= 2) {
    const Value is_first = bits < number(int32, 2 * bit);
    const Z squared = times(whole, whole);
    whole = select(cast(bits & number(int32, bit), bool_),
                   select(is_first, base, times(squared, base)), squared);
  }
  whole = select(exponent.re < like(n, 0), of(UfuncId::reciprocal, whole), whole);
  const Value nan = like(n, std::numeric_limits<double>::quiet_NaN());
  const Z of_zero = select(exponent.re > like(n, 0), real(base, 0), Z{nan, nan});
  const Z general =
      select(is_whole, whole, of(UfuncId::exp, times(exponent, of(UfuncId::log, base))));
  return select(vanishes(exponent), real(base, 1), select(vanishes(base), of_zero, general));
}

Z direction(Z z) {
  const Value size = of(UfuncId::abs, z).re;
  const auto part = [&](Value own, Value other) {
    return select(of(UfuncId::isinf, own) & of(UfuncId::isfinite, other),
                  with_sign_of(like(own, 1), own), own / size);
  };
  return select(vanishes(z), real(z, 0), Z{part(z.re, z.im), part(z.im, z.re)});
}

Z ignoring_nan(UfuncId choice, Z a, Z b) {
  return select(of(UfuncId::isnan, b).re, a,
                select(of(UfuncId::isnan, a).re, b, apply_ufunc(choice, {a, b})));
}

Value next_half(Value from, Value toward) {
  const Value x = cast(from, float32);
  const Value y = cast(toward, float32);
  const Value outward = !applied(UfuncId::bitwise_xor, {x<y, x> like(x, 0)});
  const Value next =
      bitcast(bitcast(from, int16) + select(outward, number(int16, 1), number(int16, -1)), float16);
  const Value smallest = cast(with_sign_of(like(x, 0x1p-24), y), float16);
  return select(is_nan(x) | is_nan(y), cast(x + y, float16),
                select(x == y, toward, select(vanishes(x), smallest, next)));
}

// Random numbers, as algorithm/philox.hpp defines them.

Value upper_half(Value x) { return applied(UfuncId::bitwise_right_shift, {x, number(uint64, 32)}); }
Value lower_half(Value x) { return x & from_bits(uint64, 0xffffffff); }

std::array<Value, 2> philox(Value counter, Value key) {
  std::array words{lower_half(counter), upper_half(counter), number(uint64, 0), number(uint64, 0)};
  const auto mixed = [](Value product, Value word, Value round_key) {
    return lower_half(
        applied(UfuncId::bitwise_xor,
                {applied(UfuncId::bitwise_xor, {upper_half(product), word}), round_key}));
  };
  for (std::int64_t round = 0; round < 10; ++round) {
    const Value first = words[0] * from_bits(uint64, 0xd2511f53);
    const Value second = words[2] * from_bits(uint64, 0xcd9e8d57);
    words = {mixed(second, words[1], key + from_bits(uint64, round * 0x9e3779b9)),
             lower_half(second),
             mixed(first, words[3], upper_half(key) + from_bits(uint64, round * 0xbb67ae85)),
             lower_half(first)};
  }
  const Value shift = from_bits(uint64, std::int64_t{1} << 32);
  return {words[0] | (words[1] * shift), words[2] | (words[3] * shift)};
}

/// The upper 64 bits of a b + c + d, which fits in 128.
Value carry_of(Value a, Value b, Value c, Value d) {
  const Value low = (lower_half(a) * lower_half(b)) + lower_half(c) + lower_half(d);
  const Value middle = (upper_half(a) * lower_half(b)) + upper_half(low) + upper_half(c);
  const Value other = (lower_half(a) * upper_half(b)) + lower_half(middle) + upper_half(d);
  return (upper_half(a) * upper_half(b)) + upper_half(middle) + upper_half(other);
}

}  // namespace

Number device_formula(UfuncId function, std::span<const Number> arguments) {
  const Z z = arguments[0];
  const Z w = arguments.back();
  if (!z.im.defined() && function == UfuncId::nextafter) return {next_half(z.re, w.re)};
  if (is_one_of(function, UfuncId::random_fraction, UfuncId::random_up_to)) {
    const auto [high, low] = philox(z.re, arguments[1].re);
    if (function == UfuncId::random_up_to)
      return {carry_of(high, w.re, high, carry_of(low, w.re, low, number(uint64, 0)))};
    return {cast(applied(UfuncId::bitwise_right_shift, {high, number(uint64, 11)}), float64) *
            number(float64, 0x1p-53)};
  }
  // clang-format off
  static const auto& formulas = *new std::map<UfuncId, ComplexFormula>{
      {UfuncId::sinh, [](Z x, Z) { return hyperbolic(x, UfuncId::sinh, UfuncId::cosh); }},
      {UfuncId::cosh, [](Z x, Z) { return hyperbolic(x, UfuncId::cosh, UfuncId::sinh); }},
      {UfuncId::tanh, [](Z x, Z) { return hyperbolic_tangent(x); }},
      {UfuncId::sin, [](Z x, Z) { return over_i(of(UfuncId::sinh, times_i(x))); }},
      {UfuncId::cos, [](Z x, Z) { return of(UfuncId::cosh, times_i(x)); }},
      {UfuncId::tan, [](Z x, Z) { return over_i(of(UfuncId::tanh, times_i(x))); }},
      {UfuncId::asin, [](Z x, Z) { return arcsine(x); }},
      {UfuncId::acos, [](Z x, Z) { return arccosine(x); }},
      {UfuncId::atan, [](Z x, Z) { return over_i(area_tangent(times_i(x))); }},
      {UfuncId::asinh, [](Z x, Z) { return times_i(arcsine(over_i(x))); }},
      {UfuncId::acosh, [](Z x, Z) { const Z y = arccosine(x); return Z{abs(y.im), with_sign_of(y.re, x.im)}; }},
      {UfuncId::atanh, [](Z x, Z) { return area_tangent(x); }},
      {UfuncId::exp2, [](Z x, Z) { return of(UfuncId::exp, times(x, std::numbers::ln2)); }},
      {UfuncId::expm1, [](Z x, Z) { return exp_less_one(x); }},
      {UfuncId::log2, [](Z x, Z) { return times(of(UfuncId::log, x), std::numbers::log2e); }},
      {UfuncId::log10, [](Z x, Z) { return times(of(UfuncId::log, x), std::numbers::log10e); }},
      {UfuncId::log1p, [](Z x, Z) { return log_of_one_plus(x); }},
      {UfuncId::pow, power},
      {UfuncId::sign, [](Z x, Z) { return direction(x); }},
      {UfuncId::fmax, [](Z x, Z y) { return ignoring_nan(UfuncId::maximum, x, y); }},
      {UfuncId::fmin, [](Z x, Z y) { return ignoring_nan(UfuncId::minimum, x, y); }},
  };
  // clang-format on
  return formulas.at(function)(z, w);
}

}  // namespace corewise::detail::ir
