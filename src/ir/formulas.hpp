#pragma once

// The ufuncs in every dtype, in terms of the IR's functions of reals.

#include <initializer_list>
#include <optional>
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

/// Whether `apply_ufunc` gives what a CPU's own loop does, for inputs of that dtype.
bool has_formula(UfuncId function, DType dtype);

/// The arguments have the dtypes of one of the ufunc's loops.
Number apply_ufunc(UfuncId function, std::span<const Number> arguments);
inline Number apply_ufunc(UfuncId function, std::initializer_list<Number> arguments) {
  return apply_ufunc(function, std::span(arguments));
}

/// The part of those two for complex arguments: null if there is no formula.
using ComplexFormula = Number (*)(Number, Number);
ComplexFormula complex_formula(UfuncId function);

/// The part of `apply_ufunc` for which `has_formula` is false.
Number device_formula(UfuncId function, std::span<const Number> arguments);

}  // namespace corewise::detail::ir
