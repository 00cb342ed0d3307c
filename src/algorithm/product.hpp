#pragma once

#include "algorithm/lanes.hpp"

namespace corewise::detail::algorithm {

/// "matmul": (a, b) -> c, for matrices too small to fill a vector with one row.
struct Product {
  template <class E, class Lanes>
  static void run(Lanes& lanes, auto inner) {
    lanes.with_extent(inner, 2, 0, [&](auto rows) {
      lanes.with_extent(inner, 2, 1,
                        [&](auto columns) { multiply<E>(lanes, rows, inner, columns); });
    });
  }

 private:
  template <class E, class Lanes>
  static void multiply(Lanes& lanes, auto rows, auto inner, auto columns) {
    using Real = typename Lanes::Real;
    const auto a = lanes.template matrix<E>(rows, inner);
    const auto b = lanes.template matrix<E>(inner, columns);
    const auto c = lanes.template matrix<E>(rows, columns);
    const bool conjugates = is_complex<E> && lanes.variant().conjugate;
    lanes.unless_repeated(0, [&] {
      lanes.load(0, a, {.read_only = !conjugates});
      if (conjugates) conjugate_all(lanes, rows, inner, a);
    });
    lanes.unless_repeated(1, [&] { lanes.load(1, b, {.read_only = true}); });

    lanes.for_strips(0, columns, [&](auto first, auto count) {
      const auto row = lanes.template vector<E>(count);
      lanes.loop(0, rows, [&](auto i) {
        lanes.loop(0, count, [&](auto j) { row(j) = E{Real(0)}; });
        lanes.loop(0, inner, [&](auto k) {
          const E factor = a(i, k);
          lanes.loop(0, count, [&](auto j) { row(j) = fma(factor, b(k, first + j), row(j)); });
        });
        lanes.loop(0, count, [&](auto j) { c(i, first + j) = row(j); });
        lanes.pause();
      });
    });
    lanes.store(2, c);
  }
};

}  // namespace corewise::detail::algorithm
