#pragma once

#include <string>

#include "core/dtypes.hpp"

namespace corewise::detail::gpu {

/// `Launch::functions` that let one body serve real and complex matrices. `dtype` is that of E0.
///
///   Real                            the type of its parts
///   CELL(k, i, j)                   AT for `item`, as an E0
///   plus, minus, times, over        of two E0
///   conjugate, direction            of one; the latter is `sign`
///   magnitude, taxicab              |x|, and |re| + |im|
///   from_real, is_zero, has_nan
std::string arithmetic_of(DType dtype);

}  // namespace corewise::detail::gpu
