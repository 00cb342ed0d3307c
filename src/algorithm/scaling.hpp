#pragma once

#include <type_traits>

#include "algorithm/lanes.hpp"

namespace corewise::detail::algorithm {

/// In a matrix scaled to 1, anything smaller counts as zero. Its square is still a normal number,
/// so no sum of squares needs guarding.
template <class Lanes>
inline constexpr typename Lanes::Scalar negligible =
    std::is_same_v<typename Lanes::Scalar, float> ? 0x1p-55 : 0x1p-480;

/// Scales the first `length(i)` entries of each row i by 2^-e, so that the largest is near 1, and
/// returns e. A matrix that is not finite becomes zero and is marked in `failed`.
template <class E, class Lanes>
auto scale_to_one(Lanes& lanes, auto rows, const auto& length, const auto& a,
                  typename Lanes::Mask& failed) {
  using Real = typename Lanes::Real;
  Real largest(0);
  E zero{Real(0)};  // Becomes NaN on meeting NaN or infinity.
  lanes.loop(0, rows, [&](auto i) {
    lanes.loop(0, length(i), [&](auto j) {
      largest = max(largest, largest_part(a(i, j)));
      zero = zero + (a(i, j) * Real(0));
    });
  });
  failed = !(magnitude(zero) == Real(0));
  const Real e = safe_exponent<Lanes>(select(failed, Real(1), largest));
  const Real scale = power_of_two(-e);
  lanes.for_each(0, rows, [&](auto i) {
    lanes.loop(0, length(i),
               [&](auto j) { a(i, j) = select(failed, E{Real(0)}, a(i, j) * scale); });
  });
  return e;
}

}  // namespace corewise::detail::algorithm
