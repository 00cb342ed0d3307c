#pragma once

// For reducing the argument of an elementary function, and for its series.

#include <array>

namespace corewise::detail::algorithm {

/// ln 2, the first part so short that its product with an exponent is exact.
template <class T>
inline constexpr T ln2_high = sizeof(T) == 8 ? 0x1.62e42feep-1 : 0x1.62e4p-1;
template <class T>
inline constexpr T ln2_low = sizeof(T) == 8 ? 0x1.a39ef35793c76p-33 : 0x1.7f7d1cp-20;

/// π/2 for doubles, 33 bits at a time, so that products with up to 2²⁰ quarter turns are exact.
inline constexpr std::array half_pi_parts{0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                          0x1.b839a252049c1p-104};

constexpr double inverse_factorial(int n) { return n == 0 ? 1 : inverse_factorial(n - 1) / n; }

}  // namespace corewise::detail::algorithm
