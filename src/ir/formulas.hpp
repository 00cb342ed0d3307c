#pragma once

// The ufuncs in every dtype, in terms of the IR's functions of reals.

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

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
bool has_formula(std::string_view function, DType dtype);

/// The arguments have the dtypes of one of the ufunc's loops. An empty name is the identity.
Number apply_ufunc(std::string_view function, std::span<const Number> arguments);
inline Number apply_ufunc(std::string_view function, std::initializer_list<Number> arguments) {
  return apply_ufunc(function, std::span(arguments));
}

/// The part of those two for complex arguments: null if there is no formula.
using ComplexFormula = Number (*)(Number, Number);
ComplexFormula complex_formula(std::string_view function);

/// The part of `apply_ufunc` for which `has_formula` is false.
Number device_formula(std::string_view function, std::span<const Number> arguments);

}  // namespace corewise::detail::ir
