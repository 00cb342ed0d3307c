#pragma once

// The ufuncs that are a call into the C library for each element. They define the special values,
// and a back end's faster versions leave their hard arguments to them.

#include <bit>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>

#include "algorithm/elementwise.hpp"
#include "table/ufuncs.hpp"

namespace corewise::detail::algorithm {

template <class T>
using PartOf = typename T::value_type;

// clang-format off
struct Exp   { static auto apply(Inexact auto x) { return std::exp(x); } };
struct Log   { static auto apply(Inexact auto x) { return std::log(x); } };
struct Sin   { static auto apply(Inexact auto x) { return std::sin(x); } };
struct Cos   { static auto apply(Inexact auto x) { return std::cos(x); } };
struct Tan   { static auto apply(Inexact auto x) { return std::tan(x); } };
struct Asin  { static auto apply(Inexact auto x) { return std::asin(x); } };
struct Acos  { static auto apply(Inexact auto x) { return std::acos(x); } };
struct Atan  { static auto apply(Inexact auto x) { return std::atan(x); } };
struct Sinh  { static auto apply(Inexact auto x) { return std::sinh(x); } };
struct Cosh  { static auto apply(Inexact auto x) { return std::cosh(x); } };
struct Asinh { static auto apply(Inexact auto x) { return std::asinh(x); } };
struct Acosh { static auto apply(Inexact auto x) { return std::acosh(x); } };
struct Atanh { static auto apply(Inexact auto x) { return std::atanh(x); } };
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
  template <StdComplex T>
  static T apply(T z) {
    return std::exp(z * std::numbers::ln2_v<PartOf<T>>);
  }
};

struct Expm1 {
  static auto apply(std::floating_point auto x) { return std::expm1(x); }

  /// Near zero, e^x cos y - 1 = (e^x - 1) cos y - 2 sin²(y/2) does not cancel.
  template <StdComplex T>
  static T apply(T z) {
    const T power = std::exp(z);
    if (!(std::abs(z.real()) < 1) || !std::isfinite(z.imag())) {
      const bool vanishes = std::isinf(z.real()) && z.real() < 0 && std::isfinite(z.imag());
      return {power.real() - 1, vanishes ? std::copysign(power.imag(), z.imag()) : power.imag()};
    }
    const auto half = std::sin(z.imag() / 2);
    return {(std::expm1(z.real()) * std::cos(z.imag())) - (2 * half * half) + 0, power.imag()};
  }
};

struct Log2 {
  static auto apply(std::floating_point auto x) { return std::log2(x); }
  template <StdComplex T>
  static T apply(T z) {
    return std::log(z) / std::numbers::ln2_v<PartOf<T>>;
  }
};

struct Log10 {
  static auto apply(Inexact auto x) { return std::log10(x); }
};

struct Log1p {
  static auto apply(std::floating_point auto x) { return std::log1p(x); }

  /// Near zero, |1 + z|² - 1 = x (2 + x) + y² keeps the digits that adding 1 would drop.
  template <StdComplex T>
  static T apply(T z) {
    const auto x = z.real();
    const auto y = z.imag();
    if (!(std::abs(x) + std::abs(y) < 0.5)) return std::log(T{1 + x, y});
    return {std::log1p((x * (2 + x)) + (y * y)) / 2, std::atan2(y, 1 + x)};
  }
};

struct LogAddExp {
  template <std::floating_point T>
  static T apply(T a, T b) {
    if (a == b) return a + std::numbers::ln2_v<T>;  // Equal infinities too.
    return Maximum::apply(a, b) + std::log1p(std::exp(-std::abs(a - b)));
  }
};

struct Pow {
  template <std::floating_point T>
  static T apply(T base, T exponent) {
    return std::pow(base, exponent);
  }

  /// A kernel refuses a negative exponent before it gets here.
  template <Integer T>
  static T apply(T base, T exponent) {
    return by_squaring(base, wrapping(exponent));
  }

  /// Small whole exponents multiply, so that 1j ** 2 is exactly -1.
  template <StdComplex T>
  static T apply(T base, T exponent) {
    constexpr auto nan = std::numeric_limits<PartOf<T>>::quiet_NaN();
    const auto n = exponent.real();
    if (exponent == T{}) return 1;
    if (base == T{}) return n > 0 ? T{} : T{nan, nan};
    if (exponent.imag() != 0 || !(std::abs(n) < 100) || n != std::trunc(n)) {
      return std::pow(base, exponent);
    }
    const T power = by_squaring(base, static_cast<unsigned>(std::abs(n)));
    return n < 0 ? Reciprocal::apply(power) : power;
  }

 private:
  template <class T>
  static T by_squaring(T base, std::uint64_t exponent) {
    T power = exponent == 0 ? T{1} : base;
    for (int bit = static_cast<int>(std::bit_width(exponent)) - 2; bit >= 0; --bit) {
      power = Square::apply(power);
      if (((exponent >> bit) & 1U) != 0) power = Multiply::apply(power, base);
    }
    return power;
  }
};

/// Takes the sign of the dividend, as in C.
struct Fmod {
  template <Integer T>
  static T apply(T a, T b) {
    return b == 0 || std::cmp_equal(b, -1) ? T{0} : static_cast<T>(a % b);
  }
  template <std::floating_point T>
  static T apply(T a, T b) {
    return std::fmod(a, b);
  }
};

struct NextAfter {
  template <std::floating_point T>
  static T apply(T from, T toward) {
    return std::nextafter(from, toward);
  }

  /// The one formula that cannot go through float.
  template <std::same_as<Half> T>
  static T apply(T from, T toward) {
    if (std::isunordered(+from, +toward)) return Half(from + toward);
    if (from == toward) return toward;
    if (from == 0) return Half(std::copysign(0x1p-24F, +toward));
    const int outward = (from < toward) == (from > 0) ? 1 : -1;
    return std::bit_cast<Half>(
        static_cast<std::uint16_t>(std::bit_cast<std::uint16_t>(from) + outward));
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
