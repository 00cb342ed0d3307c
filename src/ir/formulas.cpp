#include "ir/formulas.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "algorithm/composed.hpp"
#include "core/dtypes.hpp"

namespace corewise::detail::ir {
namespace {

bool is_any_of(std::string_view function, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, function) != names.end();
}

bool is_comparison(std::string_view function) {
  return function.ends_with("equal") || function == "less" || function == "greater";
}

/// By their true values: a negative one is below any unsigned one.
Value compare_mixed(std::string_view function, Value a, Value b) {
  const Value zero = number(int64, 0);
  const bool signed_first = a.dtype == int64;
  const bool if_negative =
      function == "not_equal" || function.starts_with(signed_first ? "less" : "greater");
  return select((signed_first ? a : b) < zero, number(bool_, if_negative ? 1 : 0),
                applied(function, {cast(a, uint64), cast(b, uint64)}));
}

Value on_bools(std::string_view function, std::span<const Value> x) {
  if (is_comparison(function)) return applied(function, {cast(x[0], uint8), cast(x[1], uint8)});
  if (is_any_of(function, {"logical_not", "bitwise_invert"})) return !x[0];
  if (function.ends_with("xor")) return applied("bitwise_xor", x);
  if (x.size() == 1) return x[0];
  const bool either = is_any_of(function, {"add", "maximum", "fmax", "logical_or", "bitwise_or"});
  return either ? x[0] | x[1] : x[0] & x[1];
}

Value on_reals(std::string_view function, std::vector<Value> x) {
  const DType dtype = x[0].dtype;
  if (is_any_of(function, {"", "positive", "conj"})) return x[0];
  if (kind(dtype) != 'f') {
    if (is_any_of(function, {"ceil", "floor", "trunc"})) return x[0];
    if (function.starts_with("is")) return number(bool_, function == "isfinite" ? 1 : 0);
  }
  if (dtype == bool_) return on_bools(function, x);
  if (dtype == float16) {
    for (Value& argument : x) argument = cast(argument, float32);
    const Value result = on_reals(function, x);
    return result.dtype == bool_ ? result : cast(result, float16);
  }
  if (function == "square") return x[0] * x[0];
  if (function == "reciprocal" && kind(dtype) == 'f') return number(dtype, 1) / x[0];
  if (function == "signbit")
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

bool has_formula(std::string_view function, DType dtype) {
  if (function.empty() || function == "where") return true;
  if (is_complex(dtype)) return complex_formula(function) != nullptr;
  return !(dtype == float16 && function == "nextafter") && !function.starts_with("random");
}

Number apply_ufunc(std::string_view function, std::span<const Number> arguments) {
  if (function.empty()) return arguments[0];
  if (function == "where") return select(arguments[0].re, arguments[1], arguments[2]);
  if (!has_formula(function, arguments[0].dtype())) return device_formula(function, arguments);
  if (arguments[0].im.defined()) return complex_formula(function)(arguments[0], arguments.back());
  std::vector<Value> reals;
  for (const Number& argument : arguments) reals.push_back(argument.re);
  return {on_reals(function, reals)};
}

}  // namespace corewise::detail::ir
