#pragma once

#include "algorithm/lanes.hpp"

namespace corewise::detail::algorithm {

/// Selection sort, which moves the vector that belongs to a value only once.
template <class Lanes>
void sort_ascending(Lanes& lanes, auto n, const auto& d, const auto& exchange) {
  using Real = typename Lanes::Real;
  lanes.loop(0, n - 1, [&](auto i) {
    Real least = d(i);
    Real place = lanes.real(i);
    lanes.loop(i + 1, n, [&](auto j) {
      const auto smaller = d(j) < least;
      least = select(smaller, d(j), least);
      place = select(smaller, lanes.real(j), place);
    });
    lanes.for_held(place, i + 1, n, [&](auto j, const auto& chosen) {
      swap_where(chosen, d(i), d(j));
      lanes.if_any(chosen, [&] { exchange(i, j, chosen); });
    });
  });
}

}  // namespace corewise::detail::algorithm
