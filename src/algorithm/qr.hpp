#pragma once

#include <algorithm>

#include "algorithm/householder.hpp"

namespace corewise::detail::algorithm {

/// "qr": a -> (q, r), or r alone, or with `raw` the transposed reflectors and their τ. The shape of
/// q says whether it is complete.
struct Qr {
  template <class E, class Lanes>
  static void run(Lanes& lanes) {
    using Real = typename Lanes::Real;
    const auto m = lanes.index(lanes.extent(0, 0));
    const auto n = lanes.index(lanes.extent(0, 1));
    const auto k = lanes.index(std::min(lanes.extent(0, 0), lanes.extent(0, 1)));
    const auto a = lanes.template matrix<E>(m, n);
    const auto taus = lanes.template vector<E>(k);
    const auto scales = lanes.template vector<Real>(n);
    lanes.load(0, a);

    // Q does not depend on the scale of a column, so each gets its own.
    lanes.for_each(0, n, [&](auto j) {
      Real largest(0);
      lanes.loop(0, m, [&](auto i) { largest = max(largest, largest_part(a(i, j))); });
      const Real e = safe_exponent<Lanes>(largest);
      const Real down = power_of_two(-e);
      scales(j) = power_of_two(e);
      lanes.loop(0, m, [&](auto i) { a(i, j) = a(i, j) * down; });
    });
    lanes.loop(0, k, [&](auto j) {
      const Column v{a, j, j, m};
      taus(j) = reduce_column<E>(lanes, v);
      reflect<E>(lanes, v, conjugate(taus(j)), a, j + 1, n);
      lanes.for_each(j, n, [&](auto i) { a(j, i) = a(j, i) * scales(i); });
    });
    if (lanes.variant().raw) {
      lanes.store(1, a, {.transposed = true});
      lanes.store(2, taus);
      return;
    }

    if (lanes.operands() == 3) {
      const auto columns = lanes.index(lanes.extent(1, 1));
      const auto q = lanes.template matrix<E>(m, columns);
      set_identity<E>(lanes, m, columns, q);
      lanes.loop_down(
          0, k, [&](auto j) { reflect<E>(lanes, Column{a, j, j, m}, taus(j), q, j, columns); });
      lanes.store(1, q);
    }
    lanes.for_each(0, k,
                   [&](auto j) { lanes.loop(j + 1, m, [&](auto i) { a(i, j) = E{Real(0)}; }); });
    lanes.store(lanes.operands() - 1, a);
  }
};

}  // namespace corewise::detail::algorithm
