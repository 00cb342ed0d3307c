#include "ir/formulas.hpp"

#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "algorithm/elementary.hpp"
#include "algorithm/elementwise.hpp"
#include "core/dtypes.hpp"
#include "ir/symbols.hpp"

namespace corewise::detail::ir {
namespace {

using NumberSpan = std::span<const Number>;

// What a formula may return.
Number as_number(Number z) { return z; }
Number as_number(Value x) { return {x}; }
Number as_number(bool is_true) { return {number(bool_, is_true ? 1 : 0)}; }

/// What the ufunc's formula makes of the arguments as symbols of type `T`, if it takes those.
template <class T>
std::optional<Number> formula_on(UfuncId function, NumberSpan arguments) {
  const auto x = [&](std::size_t i) -> T {
    if constexpr (algorithm::ComplexFloat<T>) {
      return arguments[i];
    } else {
      return arguments[i].re;
    }
  };
  std::optional<Number> result;
  const auto use = [&]<class Formula>(Formula) {
    if constexpr (requires(T a) { Formula::apply(a); }) {
      result = as_number(Formula::apply(x(0)));
    } else if constexpr (requires(T a) { Formula::apply(a, a); }) {
      result = as_number(Formula::apply(x(0), x(1)));
    } else if constexpr (requires(T a) { Formula::apply(a, a, a); }) {
      result = as_number(Formula::apply(x(0), x(1), x(2)));
    }
  };
  algorithm::with_formula(function, use);
  algorithm::with_elementary(function, use);
  return result;
}

/// A complex number as one value, which is how the C library takes it.
Value joined(Number x) {
  return x.im.defined() ? applied(UfuncId::from_parts, {x.re, x.im}) : x.re;
}

Number split(Value x) {
  if (!is_complex(x.dtype)) return {x};
  return {applied(UfuncId::real_part, {x}), applied(UfuncId::imaginary_part, {x})};
}

/// On a CPU that is a call of the ufunc's own loop, and so gives the same bits.
Number as_one_instruction(UfuncId function, NumberSpan arguments) {
  std::vector<Value> values;
  for (const Number& argument : arguments) values.push_back(joined(argument));
  return split(applied(function, values));
}

Number written_out(UfuncId function, NumberSpan x) {
  const DType dtype = x[0].dtype();
  if (is_complex(dtype)) {
    const std::optional<Number> result = formula_on<ComplexValue>(function, x);
    return result ? *result : complex_function(function, x[0]);
  }
  // All other functions of float16 have gone through float32.
  if (dtype == float16)
    return {algorithm::NextAfter::apply(ValueOfKind<'h'>(x[0].re), ValueOfKind<'h'>(x[1].re))};
  const std::optional<Number> result = dtype == bool_ ? formula_on<ValueOfKind<'b'>>(function, x)
                                       : is_integer(dtype)
                                           ? formula_on<ValueOfKind<'i'>>(function, x)
                                           : formula_on<ValueOfKind<'f'>>(function, x);
  return result ? *result : as_one_instruction(function, x);
}

/// Of reals. The instructions compare two numbers of one dtype.
Value compare(UfuncId function, Value a, Value b) {
  if (a.dtype == bool_) return applied(function, {cast(a, uint8), cast(b, uint8)});
  if (a.dtype == b.dtype) return applied(function, {a, b});
  // One is int64 and the other uint64, so a negative one is the lower.
  const bool is_first_signed = a.dtype == int64;
  const bool if_negative =
      function == UfuncId::not_equal ||
      (is_first_signed ? is_one_of(function, UfuncId::less, UfuncId::less_equal)
                       : is_one_of(function, UfuncId::greater, UfuncId::greater_equal));
  return select((is_first_signed ? a : b) < 0, as_number(if_negative).re,
                applied(function, {cast(a, uint64), cast(b, uint64)}));
}

Number through_float32(UfuncId function, NumberSpan arguments) {
  std::vector<Number> widened;
  for (const Number& argument : arguments) widened.push_back(convert(argument, float32));
  const Number result = apply_ufunc(function, widened);
  return result.dtype() == float32 ? convert(result, float16) : result;
}

Number on_complex_numbers(UfuncId function, NumberSpan x) {
  if (function == UfuncId::pow) {
    const std::complex exponent(known_value(x[1].re), known_value(x[1].im));
    if (algorithm::Pow::is_small_and_whole(exponent))
      return algorithm::Pow::whole_power(ComplexValue(x[0]), exponent.real());
  }
  // These two are common, and run in vectors as formulas, if not to the C library's last bit.
  const bool is_called =
      row_of(function).cost == Cost::heavy && !is_one_of(function, UfuncId::exp, UfuncId::log);
  return is_called ? as_one_instruction(function, x) : written_out(function, x);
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

Number apply_ufunc(UfuncId function, std::span<const Number> arguments) {
  if (function == UfuncId::none) return arguments[0];
  if (function == UfuncId::where) return select(arguments[0].re, arguments[1], arguments[2]);
  const UfuncRow& row = row_of(function);
  const DType dtype = arguments[0].dtype();
  if (is_complex(dtype)) return on_complex_numbers(function, arguments);
  if (is_one_of(function, UfuncId::positive, UfuncId::conj)) return arguments[0];
  if (dtype == float16 && function != UfuncId::nextafter)
    return through_float32(function, arguments);
  if (row.promotion == Promotion::comparison)
    return {compare(function, arguments[0].re, arguments[1].re)};
  // A longer formula stays whole, so that the interpreter runs it as one loop.
  const bool is_short =
      row.cost == Cost::single || dtype == bool_ || function == UfuncId::reciprocal;
  return is_short ? written_out(function, arguments) : as_one_instruction(function, arguments);
}

Value expansion(UfuncId function, std::span<const Value> arguments) {
  if (is_one_of(function, UfuncId::from_parts, UfuncId::real_part, UfuncId::imaginary_part))
    return applied(function, arguments);
  std::vector<Number> numbers;
  for (const Value& argument : arguments) numbers.push_back(split(argument));
  return joined(written_out(function, numbers));
}

}  // namespace corewise::detail::ir
