#pragma once

#include <string_view>

namespace corewise::detail::gpu {

/// `Launch::functions` for exact scaling by powers of two, where the first operand is inexact.
///
///   PARTS                 how many reals an E0 has
///   EXPONENT_OF(size)     of a magnitude, or 0 unless that is finite and positive
///   shifted(x, exponent)  x times 2 to that power
inline constexpr std::string_view scaling_functions = R"(
#define PARTS (int)(sizeof(E0) / sizeof(((E0*)0)->v[0]))
#define EXPONENT_OF(size) ((size) > 0 && isfinite(size) ? ilogb(size) : 0)
FUNCTION E0 shifted(E0 x, int exponent) {
  for (int part = 0; part < PARTS; ++part) x.v[part] = ldexp(x.v[part], exponent);
  return x;
}
)";

}  // namespace corewise::detail::gpu
