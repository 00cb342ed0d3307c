#pragma once

// The ufuncs in every dtype as IR, from the formulas of algorithm/.

#include <initializer_list>
#include <span>

#include "ir/builder.hpp"

namespace corewise::detail::ir {

/// An element of any dtype. Only a complex one has `im`.
struct Number {
  Value re;
  Value im = {};

  DType dtype() const {
    if (!im.defined()) return re.dtype;
    return re.dtype == float32 ? complex64 : complex128;
  }
};

/// From the bytes of one element.
Number constant(DType dtype, const void* element);

/// As `astype`.
Number convert(Number x, DType dtype);

inline Number select(Value condition, Number a, Number b) {
  return {select(condition, a.re, b.re), a.im.defined() ? select(condition, a.im, b.im) : Value{}};
}

/// The arguments have the dtypes of one of the ufunc's loops.
Number apply_ufunc(UfuncId function, std::span<const Number> arguments);
inline Number apply_ufunc(UfuncId function, std::initializer_list<Number> arguments) {
  return apply_ufunc(function, std::span(arguments));
}

/// What `applied` computes, written out in simpler instructions. For one of the IR's own functions,
/// such as `add`, it is just that instruction.
Value expansion(UfuncId function, std::span<const Value> arguments);

}  // namespace corewise::detail::ir
