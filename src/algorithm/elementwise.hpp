#pragma once

// What each elementwise ufunc makes of one element, in the vocabulary of numbers.hpp. float16 is
// computed as float and rounded. A formula whose loop cannot be vectorised may offer `apply_easy`,
// which can, with the same result wherever `is_easy` holds.

#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include "algorithm/numbers.hpp"
#include "algorithm/philox.hpp"
#include "table/ufuncs.hpp"

namespace corewise::detail::algorithm {

struct Add {
  template <Bool T>
  static T apply(T a, T b) {
    return a || b;
  }
  template <Integer T>
  static T apply(T a, T b) {
    return static_cast<T>(wrapping(a) + wrapping(b));
  }
  template <Inexact T>
  static T apply(T a, T b) {
    return a + b;
  }
};

struct Subtract {
  template <Integer T>
  static T apply(T a, T b) {
    return static_cast<T>(wrapping(a) - wrapping(b));
  }
  template <Inexact T>
  static T apply(T a, T b) {
    return a - b;
  }
};

struct Multiply {
  template <Bool T>
  static T apply(T a, T b) {
    return a && b;
  }
  template <Integer T>
  static T apply(T a, T b) {
    return static_cast<T>(wrapping(a) * wrapping(b));
  }
  template <Float T>
  static T apply(T a, T b) {
    return a * b;
  }
  template <ComplexFloat T>
  static T apply(T a, T b) {
    return {(a.real() * b.real()) - (a.imag() * b.imag()),
            (a.real() * b.imag()) + (a.imag() * b.real())};
  }
};

struct Divide {
  template <Float T>
  static T apply(T a, T b) {
    return a / b;
  }

  /// Smith's method: dividing through by the larger part of b avoids squaring it.
  template <ComplexFloat Z>
  static Z apply(Z a, Z b) {
    const auto turns = abs(b.real()) < abs(b.imag());
    const Z top = select(turns, Z{a.imag(), -a.real()}, a);
    const Z bottom = select(turns, Z{b.imag(), -b.real()}, b);
    const auto ratio = bottom.imag() / bottom.real();
    const Z sum{top.real() + (top.imag() * ratio), top.imag() - (top.real() * ratio)};
    return select(is_zero(b), a, sum) /
           select(is_zero(b), abs(b.real()), bottom.real() + (bottom.imag() * ratio));
  }
};

/// Below 2^53 the floor of a rounded quotient is exact, and doubles divide in vectors.
struct DividesAsDoubles {
  template <PlainInteger T>
  static bool is_easy(T a, T b) {
    if constexpr (sizeof(T) < 8) {
      return (b != 0) & std::cmp_not_equal(b, -1);
    } else {
      constexpr std::uint64_t centre = std::is_signed_v<T> ? std::uint64_t{1} << 52 : 0;
      return (((wrapping(a) + centre) | (wrapping(b) + centre)) >> 53 == 0) & (b != 0);
    }
  }
  template <PlainInteger T>
  static T quotient(T a, T b) {
    using Real = std::conditional_t<sizeof(T) <= 2, float, double>;  // Likewise below 2^24.
    const Real exact = static_cast<Real>(a) / static_cast<Real>(b);
    const auto truncated = static_cast<T>(exact);  // GCC does not vectorise a floor to an integer.
    return static_cast<T>(truncated - (static_cast<Real>(truncated) > exact ? 1 : 0));
  }
};

/// Takes the sign of the divisor, as in Python.
struct Remainder : DividesAsDoubles {
  template <PlainInteger T>
  static T apply_easy(T a, T b) {
    return Subtract::apply(a, Multiply::apply(quotient(a, b), b));
  }
  template <Integer T>
  static T apply(T a, T b) {
    const T rest = truncated_remainder(a, b);
    return select(rest != 0 && is_negative(rest) != is_negative(b), Add::apply(rest, b), rest);
  }
  template <Float T>
  static T apply(T a, T b) {
    const T rest = truncated_remainder(a, b);
    return select(rest == 0, copysign(like(b, 0), b),
                  select((rest < 0) != (b < 0), rest + b, rest));
  }
};

struct FloorDivide : DividesAsDoubles {
  template <PlainInteger T>
  static T apply_easy(T a, T b) {
    return quotient(a, b);
  }
  template <PlainInteger T>
  static T apply(T a, T b) {
    if (b == 0) return 0;
    if (std::cmp_equal(b, -1)) return Subtract::apply(T{0}, a);
    const bool rounded_up = a % b != 0 && std::cmp_less(a, 0) != std::cmp_less(b, 0);
    return static_cast<T>((a / b) - static_cast<T>(rounded_up));
  }

  /// From the exact remainder, since a / b may round up to a whole number. At infinities this is
  /// the Array API's floor(a / b).
  template <Float T>
  static T apply(T a, T b) {
    const T rest = truncated_remainder(a, b);
    const T truncated = (a - rest) / b;
    const T quotient = select(rest != 0 && (rest < 0) != (b < 0), truncated - 1, truncated);
    const T whole = floor(quotient);
    const T nearest = select(quotient - whole > like(a, 0.5), whole + 1, whole);
    return select(b == 0 || is_infinite(a) || is_infinite(b), a / b,
                  select(quotient == 0, copysign(like(a, 0), a / b), nearest));
  }
};

/// The larger or the smaller. Of equals it is the first.
template <bool IsLarger, bool NanWins>
struct Extreme {
  template <Bool T>
  static T apply(T a, T b) {
    return IsLarger ? a || b : a && b;
  }
  template <Numeric T>
  static T apply(T a, T b) {
    const auto is_first = IsLarger ? is_below<true>(b, a) : is_below<true>(a, b);
    return select(is_nan(NanWins ? a : b) | is_first, a, b);
  }
};

using Maximum = Extreme<true, true>;
using Minimum = Extreme<false, true>;

struct Negative {
  template <Integer T>
  static T apply(T x) {
    return static_cast<T>(-wrapping(x));
  }
  template <Inexact T>
  static T apply(T x) {
    return -x;
  }
};

struct Hypot {
  /// The squares neither overflow nor underflow.
  template <std::floating_point T>
  static bool is_easy(T a, T b) {
    constexpr T limit = sizeof(T) == 4 ? 0x1p50 : 0x1p480;
    const T size = std::abs(a) + std::abs(b);
    return (size < limit) & ((size > 1 / limit) | (size == 0));
  }
  template <std::floating_point T>
  static T apply_easy(T a, T b) {
    return std::sqrt((a * a) + (b * b));
  }
  template <std::floating_point T>
  static T apply(T a, T b) {
    return is_easy(a, b) ? apply_easy(a, b) : std::hypot(a, b);
  }
  template <Float T>
    requires Symbolic<T>
  static T apply(T a, T b) {
    return hypot(a, b);
  }
};

struct Abs {
  static bool is_easy(StdComplex auto z) { return Hypot::is_easy(z.real(), z.imag()); }
  static auto apply_easy(StdComplex auto z) { return Hypot::apply_easy(z.real(), z.imag()); }
  static auto apply(ComplexFloat auto z) { return Hypot::apply(z.real(), z.imag()); }
  static auto apply(Float auto x) { return abs(x); }
  static auto apply(Bool auto x) { return x; }
  template <Integer T>
  static T apply(T x) {
    return select(is_negative(x), Negative::apply(x), x);
  }
};

struct Sign {
  template <class T>
    requires Integer<T> || Float<T>
  static T apply(T x) {
    // Adding zero turns -0 into 0.
    return select(x > 0, like(x, 1),
                  select(is_negative(x), like(x, -1), Add::apply(x, T(like(x, 0)))));
  }
  template <ComplexFloat Z>
  static Z apply(Z z) {
    const auto x = z.real();
    const auto y = z.imag();
    const auto zero = like(x, 0);
    const Z along_x{copysign(like(x, 1), x), zero};
    const Z along_y{zero, copysign(like(y, 1), y)};
    return select(is_zero(z), like(z, 0),
                  select(is_infinite(x) && is_finite(y), along_x,
                         select(is_infinite(y) && is_finite(x), along_y, z / Abs::apply(z))));
  }
};

struct Reciprocal {
  template <Integer T>
  static T apply(T x) {
    return select(Abs::apply(x) == 1, x, like(x, 0));
  }
  template <Inexact T>
  static T apply(T x) {
    return Divide::apply(T(like(x, 1)), x);
  }
};

struct Rint {
  static auto apply(Float auto x) { return rint(x); }
  template <ComplexFloat Z>
  static Z apply(Z z) {
    return {rint(z.real()), rint(z.imag())};
  }
};

/// Rounds in one direction. Integers are whole already.
template <std::float_round_style Direction>
struct RoundToWhole {
  static auto apply(Integral auto x) { return x; }
  static auto apply(std::floating_point auto x) {
    if constexpr (Direction == std::round_toward_zero) return std::trunc(x);
    return Direction == std::round_toward_infinity ? std::ceil(x) : std::floor(x);
  }
};

struct Conj {
  static auto apply(ComplexFloat auto z) { return conj(z); }
  static auto apply(Float auto x) { return x; }
  static auto apply(Integer auto x) { return x; }
};

struct Heaviside {
  template <Float T>
  static T apply(T x, T at_zero) {
    return select(x < 0, like(x, 0), select(x > 0, like(x, 1), select(x == 0, at_zero, x)));
  }
};

// clang-format off
struct Equal        { static auto apply(auto a, auto b) { return is_equal(a, b); } };
struct NotEqual     { static auto apply(auto a, auto b) { return !is_equal(a, b); } };
struct Less         { static auto apply(auto a, auto b) { return is_below<false>(a, b); } };
struct LessEqual    { static auto apply(auto a, auto b) { return is_below<true>(a, b); } };
struct Greater      { static auto apply(auto a, auto b) { return is_below<false>(b, a); } };
struct GreaterEqual { static auto apply(auto a, auto b) { return is_below<true>(b, a); } };
struct IsNan        { static auto apply(Element auto x) { return is_nan(x); } };
struct IsInf        { static auto apply(Element auto x) { return is_infinite(x); } };
struct IsFinite     { static auto apply(Element auto x) { return is_finite(x); } };

struct Positive { static auto apply(Numeric auto x) { return x; } };
struct Square   { static auto apply(Numeric auto x) { return Multiply::apply(x, x); } };
struct Sqrt     { static auto apply(PlainInexact auto x) { return std::sqrt(x); } };
struct Radians  { static auto apply(Float auto x) { return x * like(x, std::numbers::pi / 180); } };
struct Degrees  { static auto apply(Float auto x) { return x * like(x, 180 / std::numbers::pi); } };
struct SignBit  { static auto apply(Float auto x) { return copysign(like(x, 1), x) < 0; } };
struct CopySign { template <Float T> static T apply(T a, T b) { return copysign(a, b); } };

struct And { template <Integral T> static T apply(T a, T b) { return static_cast<T>(a & b); } };
struct Or  { template <Integral T> static T apply(T a, T b) { return static_cast<T>(a | b); } };
struct Xor { template <Integral T> static T apply(T a, T b) { return static_cast<T>(a ^ b); } };
// clang-format on

struct Invert {
  static auto apply(Bool auto x) { return !x; }
  template <PlainInteger T>
  static T apply(T x) {
    return static_cast<T>(~x);
  }
};

/// A count that is negative, or the width or more, shifts everything out.
struct LeftShift {
  template <PlainInteger T>
  static T apply(T a, T b) {
    return wrapping(b) < 8 * sizeof(T) ? static_cast<T>(wrapping(a) << wrapping(b)) : T{0};
  }
};

struct RightShift {
  template <PlainInteger T>
  static T apply(T a, T b) {
    if (wrapping(b) < 8 * sizeof(T)) return static_cast<T>(a >> wrapping(b));
    return static_cast<T>(std::cmp_less(a, 0) ? -1 : 0);
  }
};

/// c + a b, or c - a b. It rounds once where the processor can.
template <bool Subtracting>
struct MultiplyAdd {
  template <std::floating_point T>
  static T apply(T a, T b, T c) {
#if defined(__FMA__) || defined(__aarch64__)
    return std::fma(Subtracting ? -a : a, b, c);
#else
    return Subtracting ? c - (a * b) : c + (a * b);
#endif
  }
};

// clang-format off
struct FromParts     { template <std::floating_point T> static std::complex<T> apply(T re, T im) { return {re, im}; } };
struct RealPart      { static auto apply(StdComplex auto z) { return z.real(); } };
struct ImaginaryPart { static auto apply(StdComplex auto z) { return z.imag(); } };
// clang-format on

/// A derivative times a factor. A derivative of 0 cancels any factor, even NaN. A factor of 0
/// cancels an infinite derivative, but not a NaN, which says that there is none.
struct ChainProduct {
  template <Inexact T>
  static T apply(T derivative, T factor) {
    const T zero = like(factor, 0);
    return select(
        is_equal(derivative, zero) | (is_equal(factor, zero) & is_equal(derivative, derivative)),
        zero, Multiply::apply(derivative, factor));
  }
};

/// A product in which 0 on either side cancels anything.
struct AbsorbingProduct {
  template <Inexact T>
  static T apply(T a, T b) {
    const T zero = like(a, 0);
    return select(is_equal(a, zero) | is_equal(b, zero), zero, Multiply::apply(a, b));
  }
};

struct Where {
  template <class T>
  static T apply(bool condition, T a, T b) {
    return condition ? a : b;
  }
};

/// Calls `use(Formula{})` with the formula of that ufunc, if there is one.
void with_formula(UfuncId ufunc, const auto& use) {
  switch (ufunc) {
    case UfuncId::add: return use(Add{});
    case UfuncId::subtract: return use(Subtract{});
    case UfuncId::multiply: return use(Multiply{});
    case UfuncId::divide: return use(Divide{});
    case UfuncId::floor_divide: return use(FloorDivide{});
    case UfuncId::remainder: return use(Remainder{});
    case UfuncId::maximum: return use(Maximum{});
    case UfuncId::minimum: return use(Minimum{});
    case UfuncId::negative: return use(Negative{});
    case UfuncId::abs: return use(Abs{});
    case UfuncId::square: return use(Square{});
    case UfuncId::sqrt: return use(Sqrt{});
    case UfuncId::conj: return use(Conj{});
    case UfuncId::fmax: return use(Extreme<true, false>{});
    case UfuncId::fmin: return use(Extreme<false, false>{});
    case UfuncId::positive: return use(Positive{});
    case UfuncId::sign: return use(Sign{});
    case UfuncId::signbit: return use(SignBit{});
    case UfuncId::copysign: return use(CopySign{});
    case UfuncId::reciprocal: return use(Reciprocal{});
    case UfuncId::hypot: return use(Hypot{});
    case UfuncId::rint: return use(Rint{});
    case UfuncId::ceil: return use(RoundToWhole<std::round_toward_infinity>{});
    case UfuncId::floor: return use(RoundToWhole<std::round_toward_neg_infinity>{});
    case UfuncId::trunc: return use(RoundToWhole<std::round_toward_zero>{});
    case UfuncId::heaviside: return use(Heaviside{});
    case UfuncId::deg2rad: return use(Radians{});
    case UfuncId::rad2deg: return use(Degrees{});
    case UfuncId::equal: return use(Equal{});
    case UfuncId::not_equal: return use(NotEqual{});
    case UfuncId::less: return use(Less{});
    case UfuncId::less_equal: return use(LessEqual{});
    case UfuncId::greater: return use(Greater{});
    case UfuncId::greater_equal: return use(GreaterEqual{});
    case UfuncId::isnan: return use(IsNan{});
    case UfuncId::isinf: return use(IsInf{});
    case UfuncId::isfinite: return use(IsFinite{});
    case UfuncId::bitwise_and:
    case UfuncId::logical_and: return use(And{});
    case UfuncId::bitwise_or:
    case UfuncId::logical_or: return use(Or{});
    case UfuncId::bitwise_xor:
    case UfuncId::logical_xor: return use(Xor{});
    case UfuncId::bitwise_invert:
    case UfuncId::logical_not: return use(Invert{});
    case UfuncId::bitwise_left_shift: return use(LeftShift{});
    case UfuncId::bitwise_right_shift: return use(RightShift{});
    case UfuncId::where: return use(Where{});
    case UfuncId::fma: return use(MultiplyAdd<false>{});
    case UfuncId::fnma: return use(MultiplyAdd<true>{});
    case UfuncId::chain_product: return use(ChainProduct{});
    case UfuncId::absorbing_product: return use(AbsorbingProduct{});
    case UfuncId::random_fraction: return use(RandomFraction{});
    case UfuncId::random_up_to: return use(RandomUpTo{});
    case UfuncId::random_pair: return use(RandomPair{});
    case UfuncId::random_normal_pair: return use(RandomNormalPair{});
    case UfuncId::random_last_bits: return use(RandomLastBits{});
    case UfuncId::from_parts: return use(FromParts{});
    case UfuncId::real_part: return use(RealPart{});
    case UfuncId::imaginary_part: return use(ImaginaryPart{});
    default: break;
  }
}

}  // namespace corewise::detail::algorithm
