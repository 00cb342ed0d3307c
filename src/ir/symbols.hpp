#pragma once

// The vocabulary of algorithm/numbers.hpp for symbols, with which a formula writes a program.

#include <corewise/dtype.hpp>
#include <cstdint>

#include "core/dtypes.hpp"
#include "ir/builder.hpp"
#include "ir/formulas.hpp"

namespace corewise::detail::ir {

/// A value whose kind is known when compiling, so that it picks a formula's overload. The kind is
/// 'b', 'i' for any integer, 'h' for float16, or 'f'.
template <char Kind>
struct ValueOfKind : Value {
  static constexpr char symbol_kind = Kind;

  ValueOfKind(Value value) : Value(value) {}
  /// A constant of uint64.
  explicit ValueOfKind(std::uint64_t bits)
      : Value(from_bits(uint64, static_cast<std::int64_t>(bits))) {}
};

struct ComplexValue : Number {
  static constexpr char symbol_kind = 'c';
  using value_type = ValueOfKind<'f'>;

  ComplexValue(Number z) : Number(z) {}
  ComplexValue(Value re, Value im) : Number{re, im} {}

  value_type real() const { return re; }
  value_type imag() const { return im; }
};

// clang-format off
inline Value operator!=(Value a, Value b) { return applied(a.dtype == bool_ ? UfuncId::bitwise_xor : UfuncId::not_equal, {a, b}); }
inline Value operator^(Value a, Value b) { return applied(UfuncId::bitwise_xor, {a, b}); }
inline Value operator&&(Value a, Value b) { return a & b; }
inline Value operator||(Value a, Value b) { return a | b; }
inline Value operator|(bool a, Value b) { return number(bool_, a ? 1 : 0) | b; }

inline Value operator+(Value a, double b) { return a + like(a, b); }
inline Value operator-(Value a, double b) { return a - like(a, b); }
inline Value operator*(Value a, double b) { return a * like(a, b); }
inline Value operator/(Value a, double b) { return a / like(a, b); }
inline Value operator==(Value a, double b) { return a == like(a, b); }
inline Value operator!=(Value a, double b) { return a != like(a, b); }
inline Value operator<(Value a, double b) { return a < like(a, b); }
inline Value operator>(Value a, double b) { return a > like(a, b); }
inline Value operator&(Value a, std::int64_t b) { return a & from_bits(a.dtype, b); }
inline Value operator<<(Value a, int b) { return applied(UfuncId::bitwise_left_shift, {a, like(a, b)}); }
inline Value operator>>(Value a, int b) { return applied(UfuncId::bitwise_right_shift, {a, like(a, b)}); }

inline Value isnan(Value x) { return applied(UfuncId::isnan, {x}); }
inline Value isunordered(Value a, Value b) { return isnan(a) | isnan(b); }
inline Value is_negative(Value x) { return kind(x.dtype) == 'u' ? number(bool_, 0) : x < 0; }
inline Value copysign(Value x, Value sign) { return applied(UfuncId::copysign, {x, sign}); }
inline Value truncated_remainder(Value a, Value b) { return applied(UfuncId::fmod, {a, b}); }
inline Value floor(Value x) { return applied(UfuncId::floor, {x}); }
inline Value rint(Value x) { return applied(UfuncId::rint, {x}); }
inline Value trunc(Value x) { return applied(UfuncId::trunc, {x}); }
inline Value sqrt(Value x) { return applied(UfuncId::sqrt, {x}); }
inline Value hypot(Value a, Value b) { return applied(UfuncId::hypot, {a, b}); }
inline Value exp(Value x) { return applied(UfuncId::exp, {x}); }
inline Value expm1(Value x) { return applied(UfuncId::expm1, {x}); }
inline Value log(Value x) { return applied(UfuncId::log, {x}); }
inline Value log1p(Value x) { return applied(UfuncId::log1p, {x}); }
inline Value sin(Value x) { return applied(UfuncId::sin, {x}); }
inline Value cos(Value x) { return applied(UfuncId::cos, {x}); }
inline Value tan(Value x) { return applied(UfuncId::tan, {x}); }
inline Value atan2(Value y, Value x) { return applied(UfuncId::atan2, {y, x}); }
inline Value sinh(Value x) { return applied(UfuncId::sinh, {x}); }
inline Value cosh(Value x) { return applied(UfuncId::cosh, {x}); }
inline Value asinh(Value x) { return applied(UfuncId::asinh, {x}); }

/// The most that it can be.
inline std::int64_t bit_width(Value x) { return 8 * itemsize(x.dtype); }
template <class To> Value converted(Value x) { return cast(x, dtype_of<To>); }
template <class To> Value reinterpreted(Value x) { return bitcast(x, dtype_of<To>); }

inline Number like(Number z, double constant) { return {like(z.re, constant), like(z.re, 0)}; }
inline Number conj(Number z) { return {z.re, -z.im}; }
inline Number operator-(Number z) { return {-z.re, -z.im}; }
inline Number operator+(Number a, Number b) { return {a.re + b.re, a.im + b.im}; }
inline Number operator-(Number a, Number b) { return {a.re - b.re, a.im - b.im}; }
inline Number operator*(Number z, Value x) { return {z.re * x, z.im * x}; }
inline Number operator/(Number z, Value x) { return {z.re / x, z.im / x}; }
// clang-format on

/// In halves of 32 bits, since the IR has nothing wider than 64.
inline Value high_word(Value a, Value b, Value c, Value d) {
  constexpr std::int64_t half = UINT32_MAX;
  const Value low = ((a & half) * (b & half)) + (c & half) + (d & half);
  const Value middle = ((a >> 32) * (b & half)) + (low >> 32) + (c >> 32);
  const Value other = ((a & half) * (b >> 32)) + (middle & half) + (d >> 32);
  return ((a >> 32) * (b >> 32)) + (middle >> 32) + (other >> 32);
}

// The C library's functions of complex numbers, from its functions of reals.

Number exp(Number z);
Number log(Number z);
Number sqrt(Number z);
Number pow(Number base, Number exponent);
/// Any that takes one argument.
Number complex_function(UfuncId function, Number z);

}  // namespace corewise::detail::ir
