#include "ir/formulas.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <vector>

#include "algorithm/composed.hpp"
#include "core/dtypes.hpp"

namespace corewise::detail::ir {
namespace {

bool is_comparison(UfuncId function) { return row_of(function).promotion == Promotion::comparison; }

/// By their true values: a negative one is below any unsigned one.
Value compare_mixed(UfuncId function, Value a, Value b) {
  const Value zero = number(int64, 0);
  const bool signed_first = a.dtype == int64;
  const bool if_negative =
      function == UfuncId::not_equal ||
      (signed_first ? is_one_of(function, UfuncId::less, UfuncId::less_equal)
                    : is_one_of(function, UfuncId::greater, UfuncId::greater_equal));
  return select((signed_first ? a : b) < zero, number(bool_, if_negative ? 1 : 0),
                applied(function, {cast(a, uint64), cast(b, uint64)}));
}

Value on_bools(UfuncId function, std::span<const Value> x) {
  if (is_comparison(function)) return applied(function, {cast(x[0], uint8), cast(x[1], uint8)});
  if (is_one_of(function, UfuncId::logical_not, UfuncId::bitwise_invert)) return !x[0];
  if (is_one_of(function, UfuncId::logical_xor, UfuncId::bitwise_xor))
    return applied(UfuncId::bitwise_xor, x);
  if (x.size() == 1) return x[0];
  const bool either = is_one_of(function, UfuncId::add, UfuncId::maximum, UfuncId::fmax,
                                UfuncId::logical_or, UfuncId::bitwise_or);
  return either ? x[0] | x[1] : x[0] & x[1];
}

Value on_reals(UfuncId function, std::vector<Value> x) {
  const DType dtype = x[0].dtype;
  if (is_one_of(function, UfuncId::none, UfuncId::positive, UfuncId::conj)) return x[0];
  if (kind(dtype) != 'f') {
    if (is_one_of(function, UfuncId::ceil, UfuncId::floor, UfuncId::trunc)) return x[0];
    if (is_one_of(function, UfuncId::isnan, UfuncId::isinf, UfuncId::isfinite))
      return number(bool_, function == UfuncId::isfinite ? 1 : 0);
  }
  if (dtype == bool_) return on_bools(function, x);
  if (dtype == float16) {
    for (Value& argument : x) argument = cast(argument, float32);
    const Value result = on_reals(function, x);
    return result.dtype == bool_ ? result : cast(result, float16);
  }
  if (function == UfuncId::square) return x[0] * x[0];
  if (function == UfuncId::reciprocal && kind(dtype) == 'f') return number(dtype, 1) / x[0];
  if (function == UfuncId::signbit)
    return bitcast(x[0], dtype == float32 ? int32 : int64) <
           number(dtype == float32 ? int32 : int64, 0);
  if (is_comparison(function) && x[1].dtype != dtype) return compare_mixed(function, x[0], x[1]);
  Value composed;
  algorithm::with_composed(function, [&]<class Formula>(Formula) {
    if constexpr (requires(Value one) { Formula::of(one); }) {
      composed = Formula::of(x[0]);
    } else {
      composed = Formula::of(x[0], x[1]);
    }
  });
  return composed.defined() ? composed : applied(function, x);
}

}  // namespace

Number constant(DType dtype, const void* element) {
  const auto part = [&](std::int64_t i) {
    const DType real = real_dtype(dtype);
    std::int64_t bits = 0;
    std::memcpy(&bits, static_cast<const char*>(element) + (i * itemsize(real)), itemsize(real));
    return from_bits(real, real == bool_ ? std::int64_t{bits != 0} : bits);
  };
  return {part(0), is_complex(dtype) ? part(1) : Value{}};
}

Number convert(Number x, DType dtype) {
  const DType real = real_dtype(dtype);
  if (is_complex(dtype))
    return {cast(x.re, real), x.im.defined() ? cast(x.im, real) : number(real, 0)};
  if (dtype == bool_ && x.im.defined()) return {cast(x.re, bool_) | cast(x.im, bool_)};
  return {cast(x.re, dtype)};
}

bool has_formula(UfuncId function, DType dtype) {
  if (function == UfuncId::none || function == UfuncId::where) return true;
  if (is_complex(dtype)) return complex_formula(function) != nullptr;
  return !(dtype == float16 && function == UfuncId::nextafter) &&
         !is_one_of(function, UfuncId::random_fraction, UfuncId::random_up_to);
}

Number apply_ufunc(UfuncId function, std::span<const Number> arguments) {
  if (function == UfuncId::none) return arguments[0];
  if (function == UfuncId::where) return select(arguments[0].re, arguments[1], arguments[2]);
  if (!has_formula(function, arguments[0].dtype())) return device_formula(function, arguments);
  if (arguments[0].im.defined()) return complex_formula(function)(arguments[0], arguments.back());
  std::vector<Value> reals;
  for (const Number& argument : arguments) reals.push_back(argument.re);
  return {on_reals(function, reals)};
}

}  // namespace corewise::detail::ir
