#pragma once

// The vocabulary in which the elementwise formulas are written.
//
// A formula is a template over a plain number or a symbol, which writes what is done to it into a
// program (ir/symbols.hpp). So one source serves the precompiled loops, traces and devices. It
// never branches on a value, and uses only these:
//
//   Arithmetic, comparisons and logic, also with a literal on the right
//   The functions of <cmath> and <complex> that are named below, without `std::`
//   like(x, constant)            the constant in the type of x
//   select(condition, a, b)      `either` is the same for alternatives that are costly
//   The other functions of this file
//
// A formula for `std::floating_point` or `PlainInteger` takes no symbols. It defines one of the
// IR's own instructions, which each dialect of C has to spell.

#include <bit>
#include <cmath>
#include <complex>
#include <concepts>
#include <corewise/dtype.hpp>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace corewise::detail::algorithm {

template <class T>
concept Symbolic = requires { T::symbol_kind; };
template <class T>
concept PlainInteger = std::integral<T> && !std::same_as<T, bool>;
template <class T>
concept PlainInexact = std::floating_point<T> || StdComplex<T>;

template <class T>
concept Bool = std::same_as<T, bool> || T::symbol_kind == 'b';
template <class T>
concept Integer = PlainInteger<T> || T::symbol_kind == 'i';
template <class T>
concept Float16 = std::same_as<T, Half> || T::symbol_kind == 'h';
template <class T>
concept Float = std::floating_point<T> || T::symbol_kind == 'f';
template <class T>
concept ComplexFloat = StdComplex<T> || T::symbol_kind == 'c';
template <class T>
concept Integral = Bool<T> || Integer<T>;
template <class T>
concept Inexact = Float<T> || ComplexFloat<T>;
template <class T>
concept Numeric = Integer<T> || Inexact<T>;
template <class T>
concept Element = Bool<T> || Numeric<T>;

template <ComplexFloat Z>
using PartOf = typename Z::value_type;

// NOLINTBEGIN(misc-unused-using-decls): templates use them
using std::abs, std::copysign, std::floor, std::rint, std::trunc, std::isnan, std::isunordered;
using std::conj, std::bit_width;
using std::exp, std::expm1, std::log, std::log1p, std::pow, std::sin, std::cos, std::atan2;
// NOLINTEND(misc-unused-using-decls)

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class T, class Constant>
  requires std::is_arithmetic_v<T> || StdComplex<T>
T like(T /*x*/, Constant constant) {
  return static_cast<T>(constant);
}

template <class T>
T select(bool condition, T a, std::type_identity_t<T> b) {
  if constexpr (StdComplex<T>) {
    // GCC does not vectorise a choice between whole complex numbers.
    return {condition ? a.real() : b.real(), condition ? a.imag() : b.imag()};
  } else {
    return condition ? a : b;
  }
}

/// `select(condition, first(), second())`, but a plain number computes only one of them.
template <class T>
T either(auto condition, const auto& first, const auto& second) {
  if constexpr (std::same_as<decltype(condition), bool>) {
    return condition ? T(first()) : T(second());
  } else {
    return select(condition, T(first()), T(second()));
  }
}

template <class To, class From>
  requires std::is_constructible_v<To, From>
To converted(From x) {
  return static_cast<To>(x);
}

/// The same bits.
template <class To, class From>
  requires(!requires(From x) { x.dtype; })
To reinterpreted(From x) {
  return std::bit_cast<To>(x);
}

/// A form of `x` whose arithmetic wraps. For a plain number that is unsigned, and as wide as int.
template <Integer T>
auto wrapping(T x) {
  if constexpr (Symbolic<T>) {
    return x;
  } else {
    using Unsigned = decltype(std::make_unsigned_t<T>{} + 0U);
    return static_cast<Unsigned>(x);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
  }
}

template <class T>
  requires std::is_arithmetic_v<T>
bool is_negative(T x) {
  return x < T{0};
}

/// With the sign of the dividend, as in C. Of integers it is 0 where `%` would trap.
template <class T>
  requires std::is_arithmetic_v<T>
T truncated_remainder(T a, T b) {
  if constexpr (std::floating_point<T>) {
    return std::fmod(a, b);
  } else {
    return b == 0 || std::cmp_equal(b, -1) ? T{0} : static_cast<T>(a % b);
  }
}

/// The upper 64 bits of a b + c + d, which fits in 128.
inline std::uint64_t high_word(std::uint64_t a, std::uint64_t b, std::uint64_t c, std::uint64_t d) {
  return static_cast<std::uint64_t>(((__uint128_t{a} * b) + c + d) >> 64);
}

// Tests. Those of a complex number look at both its parts.

template <Element T>
auto is_nan(T x) {
  if constexpr (ComplexFloat<T>) {
    return isunordered(x.real(), x.imag());
  } else if constexpr (Float<T>) {
    return isnan(x);
  } else {
    return false;
  }
}

template <Element T>
auto is_infinite(T x) {
  if constexpr (ComplexFloat<T>) {
    return is_infinite(x.real()) || is_infinite(x.imag());
  } else if constexpr (Float<T>) {
    return abs(x) == like(x, infinity);
  } else {
    return false;
  }
}

template <Element T>
auto is_finite(T x) {
  if constexpr (ComplexFloat<T>) {
    return is_finite(x.real()) && is_finite(x.imag());
  } else if constexpr (Float<T>) {
    return abs(x) < like(x, infinity);
  } else {
    return true;
  }
}

template <ComplexFloat Z>
auto is_zero(Z z) {
  return z.real() == 0 && z.imag() == 0;
}

/// a < b, or a <= b. Complex numbers go by their real parts first; integers by their true values.
template <bool OrEqual, Element A, Element B>
auto is_below(A a, B b) {
  if constexpr (ComplexFloat<A>) {
    return (a.real() < b.real() && !isunordered(a.imag(), b.imag())) ||
           (a.real() == b.real() && is_below<OrEqual>(a.imag(), b.imag()));
  } else if constexpr (PlainInteger<A>) {
    return OrEqual ? std::cmp_less_equal(a, b) : std::cmp_less(a, b);
  } else {
    return OrEqual ? a <= b : a < b;
  }
}

template <Element A, Element B>
auto is_equal(A a, B b) {
  if constexpr (ComplexFloat<A>) {
    return a.real() == b.real() && a.imag() == b.imag();
  } else if constexpr (PlainInteger<A>) {
    return std::cmp_equal(a, b);
  } else {
    return a == b;
  }
}

}  // namespace corewise::detail::algorithm
