#pragma once

// What each elementwise ufunc makes of one element. float16 is computed as float and rounded.
// The formulas avoid branches where they can, so that loops over them vectorise. One that cannot
// may offer `apply_easy`, with the same result wherever `is_easy` holds.

#include <cmath>
#include <complex>
#include <concepts>
#include <corewise/dtype.hpp>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include "algorithm/composed.hpp"
#include "algorithm/philox.hpp"
#include "table/ufuncs.hpp"

namespace corewise::detail::algorithm {

template <class T>
concept Bool = std::is_same_v<T, bool>;
template <class T>
concept Integer = std::integral<T> && !Bool<T>;
template <class T>
concept Inexact = std::floating_point<T> || StdComplex<T>;
template <class T>
concept Number = !Bool<T>;

/// Unsigned and at least as wide as int, so that arithmetic on it wraps.
template <Integer T>
auto wrapping(T x) {
  return static_cast<decltype(std::make_unsigned_t<T>{} + 0U)>(
      x);  // NOLINT(bugprone-signed-char-misuse)
}

template <class T>
bool is_nan(T x) {
  if constexpr (StdComplex<T>) {
    return std::isunordered(x.real(), x.imag());
  } else if constexpr (std::floating_point<T>) {
    return std::isnan(x);
  } else {
    return false;
  }
}

template <class T>
bool is_infinite(T x) {
  if constexpr (StdComplex<T>) {
    return is_infinite(x.real()) || is_infinite(x.imag());
  } else if constexpr (std::floating_point<T>) {
    return std::abs(x) == std::numeric_limits<T>::infinity();
  } else {
    return false;
  }
}

/// a < b, or a <= b. Complex numbers go by their real parts first; integers by their true values.
template <bool OrEqual, class A, class B>
bool is_below(A a, B b) {
  if constexpr (StdComplex<A>) {
    return (a.real() < b.real() && !std::isunordered(a.imag(), b.imag())) ||
           (a.real() == b.real() && is_below<OrEqual>(a.imag(), b.imag()));
  } else if constexpr (Integer<A>) {
    return OrEqual ? std::cmp_less_equal(a, b) : std::cmp_less(a, b);
  } else {
    return OrEqual ? a <= b : a < b;
  }
}

template <class A, class B>
bool is_equal(A a, B b) {
  if constexpr (Integer<A>) {
    return std::cmp_equal(a, b);
  } else {
    return a == b;
  }
}

struct Add {
  static bool apply(Bool auto a, Bool auto b) { return a || b; }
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
  static bool apply(Bool auto a, Bool auto b) { return a && b; }
  template <Integer T>
  static T apply(T a, T b) {
    return static_cast<T>(wrapping(a) * wrapping(b));
  }
  template <std::floating_point T>
  static T apply(T a, T b) {
    return a * b;
  }
  template <StdComplex T>
  static T apply(T a, T b) {
    return {(a.real() * b.real()) - (a.imag() * b.imag()),
            (a.real() * b.imag()) + (a.imag() * b.real())};
  }
};

struct Divide {
  template <std::floating_point T>
  static T apply(T a, T b) {
    return a / b;
  }

  /// Smith's method: dividing through by the larger part of b avoids squaring it.
  template <StdComplex T>
  static T apply(T a, T b) {
    if (b == T{}) return a / std::abs(b.real());
    if (std::abs(b.real()) < std::abs(b.imag())) {
      a = {a.imag(), -a.real()};
      b = {b.imag(), -b.real()};
    }
    const auto ratio = b.imag() / b.real();
    return T{a.real() + (a.imag() * ratio), a.imag() - (a.real() * ratio)} /
           (b.real() + (b.imag() * ratio));
  }
};

/// Below 2^53 the floor of a rounded quotient is exact, and doubles divide in vectors.
struct DividesAsDoubles {
  template <Integer T>
  static bool is_easy(T a, T b) {
    if constexpr (sizeof(T) < 8) {
      return (b != 0) & std::cmp_not_equal(b, -1);
    } else {
      constexpr std::uint64_t centre = std::is_signed_v<T> ? std::uint64_t{1} << 52 : 0;
      return (((wrapping(a) + centre) | (wrapping(b) + centre)) >> 53 == 0) & (b != 0);
    }
  }
  template <Integer T>
  static T quotient(T a, T b) {
    const double exact = static_cast<double>(a) / static_cast<double>(b);
    const auto truncated = static_cast<T>(exact);  // GCC does not vectorise a floor to an integer.
    return static_cast<T>(truncated - (static_cast<double>(truncated) > exact ? 1 : 0));
  }
};

/// Takes the sign of the divisor, as in Python.
struct Remainder : DividesAsDoubles {
  template <Integer T>
  static T apply_easy(T a, T b) {
    return Subtract::apply(a, Multiply::apply(quotient(a, b), b));
  }
  template <Integer T>
  static T apply(T a, T b) {
    if (b == 0 || std::cmp_equal(b, -1)) return 0;
    const auto rest = static_cast<T>(a % b);
    return rest != 0 && std::cmp_less(rest, 0) != std::cmp_less(b, 0) ? static_cast<T>(rest + b)
                                                                      : rest;
  }
  template <std::floating_point T>
  static T apply(T a, T b) {
    const T rest = std::fmod(a, b);
    if (rest == 0) return std::copysign(T{0}, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
  }
};

struct FloorDivide : DividesAsDoubles {
  template <Integer T>
  static T apply_easy(T a, T b) {
    return quotient(a, b);
  }
  template <Integer T>
  static T apply(T a, T b) {
    if (b == 0) return 0;
    if (std::cmp_equal(b, -1)) return Subtract::apply(T{0}, a);
    const bool rounded_up = a % b != 0 && std::cmp_less(a, 0) != std::cmp_less(b, 0);
    return static_cast<T>((a / b) - static_cast<T>(rounded_up));
  }

  /// From the exact remainder, since a / b may round up to a whole number. At infinities this is
  /// the Array API's floor(a / b).
  template <std::floating_point T>
  static T apply(T a, T b) {
    if (b == 0 || is_infinite(a) || is_infinite(b)) return a / b;
    const T rest = std::fmod(a, b);
    const T quotient = ((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
    if (quotient == 0) return std::copysign(T{0}, a / b);
    const T whole = std::floor(quotient);
    return quotient - whole > T{0.5} ? whole + 1 : whole;
  }
};

struct Maximum {
  template <class T>
  static T apply(T a, T b) {
    const bool is_first = is_below<true>(b, a);
    return (is_nan(a) | is_first) ? a : b;
  }
};

struct Minimum {
  template <class T>
  static T apply(T a, T b) {
    const bool is_first = is_below<true>(a, b);
    return (is_nan(a) | is_first) ? a : b;
  }
};

/// As Maximum and Minimum, but NaN loses.
template <class Choice>
struct IgnoringNan {
  template <class T>
  static T apply(T a, T b) {
    return is_nan(b) ? a : is_nan(a) ? b : Choice::apply(a, b);
  }
};

struct Negative {
  template <Integer T>
  static T apply(T x) {
    return Subtract::apply(T{0}, x);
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
};

struct Abs {
  static bool is_easy(StdComplex auto z) { return Hypot::is_easy(z.real(), z.imag()); }
  static auto apply_easy(StdComplex auto z) { return Hypot::apply_easy(z.real(), z.imag()); }
  static auto apply(StdComplex auto z) { return Hypot::apply(z.real(), z.imag()); }
  static auto apply(std::floating_point auto x) { return std::abs(x); }
  static bool apply(Bool auto x) { return x; }
  template <Integer T>
  static T apply(T x) {
    return std::cmp_less(x, 0) ? Negative::apply(x) : x;
  }
};

struct Sign {
  template <Integer T>
  static T apply(T x) {
    return static_cast<T>(std::cmp_greater(x, 0) - std::cmp_less(x, 0));
  }
  template <std::floating_point T>
  static T apply(T x) {
    return x > 0 ? 1 : x < 0 ? -1 : x + 0;  // Adding zero turns -0 into 0.
  }
  template <StdComplex T>
  static T apply(T z) {
    if (z == T{}) return {};
    const auto unit = [](auto part) { return std::copysign(decltype(part){1}, part); };
    if (std::isinf(z.real()) && std::isfinite(z.imag())) return {unit(z.real()), 0};
    if (std::isinf(z.imag()) && std::isfinite(z.real())) return {0, unit(z.imag())};
    return z / Abs::apply(z);
  }
};

struct Reciprocal {
  template <Integer T>
  static T apply(T x) {
    return x == 1 || std::cmp_equal(x, -1) ? x : T{0};
  }
  template <Inexact T>
  static T apply(T x) {
    return Divide::apply(T{1}, x);
  }
};

struct Rint {
  static auto apply(std::floating_point auto x) { return std::rint(x); }
  template <StdComplex T>
  static T apply(T z) {
    return {std::rint(z.real()), std::rint(z.imag())};
  }
};

/// Rounds in one direction. Integers are whole already.
template <std::float_round_style Direction>
struct RoundToWhole {
  static auto apply(std::integral auto x) { return x; }
  static auto apply(std::floating_point auto x) {
    if constexpr (Direction == std::round_toward_zero) return std::trunc(x);
    return Direction == std::round_toward_infinity ? std::ceil(x) : std::floor(x);
  }
};

struct Square {
  template <Number T>
  static T apply(T x) {
    return Multiply::apply(x, x);
  }
};

struct Sqrt {
  template <Inexact T>
  static T apply(T x) {
    return std::sqrt(x);
  }
};

struct Conj {
  template <StdComplex T>
  static T apply(T x) {
    return std::conj(x);
  }
  template <Number T>
  static T apply(T x)
    requires(!StdComplex<T>)
  {
    return x;
  }
};

// clang-format off
struct Equal        { static bool apply(auto a, auto b) { return is_equal(a, b); } };
struct NotEqual     { static bool apply(auto a, auto b) { return !is_equal(a, b); } };
struct Less         { static bool apply(auto a, auto b) { return is_below<false>(a, b); } };
struct LessEqual    { static bool apply(auto a, auto b) { return is_below<true>(a, b); } };
struct Greater      { static bool apply(auto a, auto b) { return is_below<false>(b, a); } };
struct GreaterEqual { static bool apply(auto a, auto b) { return is_below<true>(b, a); } };
struct IsNan        { static bool apply(auto x) { return is_nan(x); } };
struct IsInf        { static bool apply(auto x) { return is_infinite(x); } };
struct IsFinite     { static bool apply(auto x) { return !is_nan(x) && !is_infinite(x); } };

struct Positive { static auto apply(Number auto x) { return x; } };
struct SignBit  { static bool apply(std::floating_point auto x) { return std::copysign(decltype(x){1}, x) < 0; } };
struct CopySign { template <std::floating_point T> static T apply(T a, T b) { return std::copysign(a, b); } };

struct And { template <std::integral T> static T apply(T a, T b) { return static_cast<T>(a & b); } };
struct Or  { template <std::integral T> static T apply(T a, T b) { return static_cast<T>(a | b); } };
struct Xor { template <std::integral T> static T apply(T a, T b) { return static_cast<T>(a ^ b); } };
// clang-format on

struct Invert {
  static bool apply(Bool auto x) { return !x; }
  template <Integer T>
  static T apply(T x) {
    return static_cast<T>(~x);
  }
};

/// A count that is negative, or the width or more, shifts everything out.
struct LeftShift {
  template <Integer T>
  static T apply(T a, T b) {
    return wrapping(b) < 8 * sizeof(T) ? static_cast<T>(wrapping(a) << wrapping(b)) : T{0};
  }
};

struct RightShift {
  template <Integer T>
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

struct Where {
  template <class T>
  static T apply(bool condition, T a, T b) {
    return condition ? a : b;
  }
};

template <class Composed>
struct OnFloats {
  template <std::floating_point... T>
  static auto apply(T... x) -> decltype(Composed::of(x...)) {
    return Composed::of(x...);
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
    case UfuncId::fmax: return use(IgnoringNan<Maximum>{});
    case UfuncId::fmin: return use(IgnoringNan<Minimum>{});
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
    case UfuncId::random_up_to: return use(RandomUpTo{});
    case UfuncId::from_parts: return use(FromParts{});
    case UfuncId::real_part: return use(RealPart{});
    case UfuncId::imaginary_part: return use(ImaginaryPart{});
    default: with_composed(ufunc, [&]<class Formula>(Formula) { use(OnFloats<Formula>{}); });
  }
}

}  // namespace corewise::detail::algorithm
