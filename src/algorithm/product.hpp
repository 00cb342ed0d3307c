#pragma once

#include "algorithm/lanes.hpp"

namespace corewise::detail::algorithm {

/// "matmul": (a, b) -> c, for matrices too small to fill a vector with one row.
struct Product {
  template <class E, class Lanes>
  static void run(Lanes& lanes, auto inner) {
    using Real = typename Lanes::Real;
    const auto rows = lanes.extent(0, 0);
    const auto columns = lanes.extent(1, 1);
    const auto a = lanes.template matrix<E>(rows, inner);
    const auto b = lanes.template matrix<E>(inner, columns);
    const auto c = lanes.template matrix<E>(rows, columns);
    lanes.unless_repeated(0, [&] {
      lanes.load(0, a);
      if (is_complex<E> && lanes.variant().conjugate) conjugate_all(lanes, rows, inner, a);
    });
    lanes.unless_repeated(1, [&] { lanes.load(1, b); });

    lanes.loop(0, rows, [&](auto i) {
      lanes.loop(0, columns, [&](auto j) {
        E sum{Real(0)};
        lanes.loop(0, inner, [&](auto k) { sum = fma(a(i, k), b(k, j), sum); });
        c(i, j) = sum;
      });
      lanes.pause();
    });
    lanes.store(2, c);
  }
};

}  // namespace corewise::detail::algorithm
