#pragma once

// The ufuncs that call the C library for each element, in the vocabulary of numbers.hpp. They
// define the special values, and a back end's faster versions leave their hard arguments to them.

#include <cmath>
#include <complex>
#include <concepts>
#include <corewise/dtype.hpp>
#include <cstdint>
#include <numbers>

#include "algorithm/elementwise.hpp"
#include "algorithm/numbers.hpp"
#include "table/ufuncs.hpp"

namespace corewise::detail::algorithm {

// clang-format off
struct Exp   { static auto apply(PlainInexact auto x) { return std::exp(x); } };
struct Log   { static auto apply(PlainInexact auto x) { return std::log(x); } };
struct Sin   { static auto apply(PlainInexact auto x) { return std::sin(x); } };
struct Cos   { static auto apply(PlainInexact auto x) { return std::cos(x); } };
struct Tan   { static auto apply(PlainInexact auto x) { return std::tan(x); } };
struct Asin  { static auto apply(PlainInexact auto x) { return std::asin(x); } };
struct Acos  { static auto apply(PlainInexact auto x) { return std::acos(x); } };
struct Atan  { static auto apply(PlainInexact auto x) { return std::atan(x); } };
struct Sinh  { static auto apply(PlainInexact auto x) { return std::sinh(x); } };
struct Cosh  { static auto apply(PlainInexact auto x) { return std::cosh(x); } };
struct Asinh { static auto apply(PlainInexact auto x) { return std::asinh(x); } };
struct Acosh { static auto apply(PlainInexact auto x) { return std::acosh(x); } };
struct Atanh { static auto apply(PlainInexact auto x) { return std::atanh(x); } };
struct Log10 { static auto apply(PlainInexact auto x) { return std::log10(x); } };
struct Cbrt  { static auto apply(std::floating_point auto x) { return std::cbrt(x); } };
struct Atan2 { template <std::floating_point T> static T apply(T y, T x) { return std::atan2(y, x); } };
// clang-format on

struct Tanh {
  static auto apply(std::floating_point auto x) { return std::tanh(x); }
  template <StdComplex T>
  static T apply(T z) {
    // At infinity the Array API wants the sign of y on the zero, where C has that of sin 2y.
    const T result = std::tanh(z);
    const bool far = std::isinf(z.real()) && std::isfinite(z.imag());
    return far ? T{result.real(), std::copysign(PartOf<T>{0}, z.imag())} : result;
  }
};

struct Exp2 {
  static auto apply(std::floating_point auto x) { return std::exp2(x); }
  static auto apply(ComplexFloat auto z) { return exp(z * like(z.real(), std::numbers::ln2)); }
};

struct Expm1 {
  static auto apply(std::floating_point auto x) { return std::expm1(x); }

  template <ComplexFloat Z>
  static Z apply(Z z) {
    const auto x = z.real();
    const auto y = z.imag();
    const Z power = exp(z);
    // e^x cos y - 1 = (e^x - 1) cos y - 2 sin²(y/2), which does not cancel.
    const auto near_zero = [&] {
      const auto sine = sin(y / 2);
      return Z{(expm1(x) * cos(y)) - (sine * 2 * sine) + 0, power.imag()};
    };
    const auto elsewhere = [&] {
      const auto vanishes = x == like(x, -infinity) && is_finite(y);
      return Z{power.real() - 1, select(vanishes, copysign(power.imag(), y), power.imag())};
    };
    return either<Z>(abs(x) < 1 && is_finite(y), near_zero, elsewhere);
  }
};

struct Log2 {
  static auto apply(std::floating_point auto x) { return std::log2(x); }
  static auto apply(ComplexFloat auto z) { return log(z) / like(z.real(), std::numbers::ln2); }
};

struct Log1p {
  static auto apply(std::floating_point auto x) { return std::log1p(x); }

  template <ComplexFloat Z>
  static Z apply(Z z) {
    const auto x = z.real();
    const auto y = z.imag();
    // |1 + z|² - 1 = x (2 + x) + y² keeps the digits that adding 1 would drop.
    const auto near_zero = [&] { return Z{log1p((x * (x + 2)) + (y * y)) / 2, atan2(y, x + 1)}; };
    return either<Z>(abs(x) + abs(y) < 0.5, near_zero, [&] { return log(Z{x + 1, y}); });
  }
};

struct LogAddExp {
  template <Float T>
  static T apply(T a, T b) {
    // Equal infinities have no difference.
    return either<T>(
        a == b, [&] { return a + like(a, std::numbers::ln2); },
        [&] { return Maximum::apply(a, b) + log1p(exp(-abs(a - b))); });
  }
};

struct Pow {
  template <std::floating_point T>
  static T apply(T base, T exponent) {
    return std::pow(base, exponent);
  }

  /// A kernel refuses a negative exponent before it gets here.
  template <PlainInteger T>
  static T apply(T base, T exponent) {
    return exponent == 0 ? 1 : by_squaring(base, wrapping(exponent));
  }

  /// Small whole exponents multiply, so that 1j ** 2 is exactly -1.
  template <ComplexFloat Z>
  static Z apply(Z base, Z exponent) {
    const auto n = exponent.real();
    const auto general = [&] { return pow(base, exponent); };
    return either<Z>(
        is_small_and_whole(exponent), [&] { return whole_power(base, n); },
        [&] { return unless_zero(base, n, general); });
  }

  static auto is_small_and_whole(ComplexFloat auto exponent) {
    const auto n = exponent.real();
    return exponent.imag() == 0 && abs(n) < 100 && n == trunc(n);
  }

  /// `n` may be a plain number where `base` is a symbol, which leaves only the products needed.
  template <ComplexFloat Z>
  static Z whole_power(Z base, Float auto n) {
    const auto product = [&] {
      const Z power = by_squaring(base, converted<std::uint8_t>(abs(n)));
      return either<Z>(n < 0, [&] { return Reciprocal::apply(power); }, [&] { return power; });
    };
    return either<Z>(
        n == 0, [&] { return like(base, 1); }, [&] { return unless_zero(base, n, product); });
  }

 private:
  /// `power()`, unless the base is zero. `n` is the real part of an exponent that is not.
  template <class Z>
  static Z unless_zero(Z base, auto n, const auto& power) {
    const auto nan = like(base.real(), not_a_number);
    return either<Z>(
        is_zero(base), [&] { return select(n > 0, like(base, 0), Z{nan, nan}); }, power);
  }

  /// The exponent is positive.
  template <class T, class Bits>
  static T by_squaring(T base, Bits exponent) {
    T power = base;
    for (int bit = static_cast<int>(bit_width(exponent)) - 2; bit >= 0; --bit) {
      const T square = Square::apply(power);
      const T next =
          either<T>(((exponent >> bit) & 1) != 0, [&] { return Multiply::apply(square, base); },
                    [&] { return square; });
      // A symbol's width is that of its dtype, so its first rounds may lie above the leading bit.
      power = std::integral<Bits> ? next : T(select((exponent >> bit) > 1, next, power));
    }
    return power;
  }
};

struct Fmod {
  template <class T>
    requires PlainInteger<T> || std::floating_point<T>
  static T apply(T a, T b) {
    return truncated_remainder(a, b);
  }
};

struct NextAfter {
  template <std::floating_point T>
  static T apply(T from, T toward) {
    return std::nextafter(from, toward);
  }

  /// The one formula of float16 that cannot go through float.
  template <Float16 T>
  static T apply(T from, T toward) {
    const auto x = converted<float>(from);
    const auto y = converted<float>(toward);
    const auto bits = reinterpreted<std::uint16_t>(from);
    const auto next = converted<std::uint16_t>(select((x < y) != (x > 0), bits - 1, bits + 1));
    const T smallest = converted<Half>(copysign(like(x, 0x1p-24), y));
    return select(isunordered(x, y), converted<Half>(x + y),
                  select(x == y, toward, select(x == 0, smallest, reinterpreted<Half>(next))));
  }
};

/// As `with_formula`.
void with_elementary(UfuncId ufunc, const auto& use) {
  switch (ufunc) {
    case UfuncId::exp: return use(Exp{});
    case UfuncId::exp2: return use(Exp2{});
    case UfuncId::expm1: return use(Expm1{});
    case UfuncId::log: return use(Log{});
    case UfuncId::log2: return use(Log2{});
    case UfuncId::log10: return use(Log10{});
    case UfuncId::log1p: return use(Log1p{});
    case UfuncId::logaddexp: return use(LogAddExp{});
    case UfuncId::pow: return use(Pow{});
    case UfuncId::cbrt: return use(Cbrt{});
    case UfuncId::sin: return use(Sin{});
    case UfuncId::cos: return use(Cos{});
    case UfuncId::tan: return use(Tan{});
    case UfuncId::asin: return use(Asin{});
    case UfuncId::acos: return use(Acos{});
    case UfuncId::atan: return use(Atan{});
    case UfuncId::atan2: return use(Atan2{});
    case UfuncId::sinh: return use(Sinh{});
    case UfuncId::cosh: return use(Cosh{});
    case UfuncId::tanh: return use(Tanh{});
    case UfuncId::asinh: return use(Asinh{});
    case UfuncId::acosh: return use(Acosh{});
    case UfuncId::atanh: return use(Atanh{});
    case UfuncId::fmod: return use(Fmod{});
    case UfuncId::nextafter: return use(NextAfter{});
    default: break;
  }
}

}  // namespace corewise::detail::algorithm
