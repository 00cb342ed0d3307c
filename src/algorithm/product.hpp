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
    const bool one_column = lanes.extent(2, 1) == 1;
    const auto a = lanes.template matrix<E>(rows, inner);
    const auto b = lanes.template matrix<E>(inner, columns);
    const auto c = lanes.template matrix<E>(rows, columns);
    const bool conjugates = is_complex<E> && lanes.variant().conjugate;
    lanes.unless_repeated(0, [&] {
      lanes.load(0, a, {.read_only = !conjugates});
      if (conjugates) conjugate_all(lanes, rows, inner, a);
    });
    lanes.unless_repeated(1, [&] { lanes.load(1, b, {.read_only = true}); });

    // Sums hide their latency only side by side, so a lone column is cut into strips too.
    if (one_column) {
      fill_column<E>(lanes, rows, inner, a, b, c);
    } else {
      fill_rows<E>(lanes, rows, inner, columns, a, b, c);
    }
    lanes.store(2, c);
  }

  template <class E, class Lanes>
  static void fill_rows(Lanes& lanes, auto rows, auto inner, auto columns, const auto& a,
                        const auto& b, const auto& c) {
    lanes.for_strips(0, columns, [&](auto first, auto count) {
      const auto sums = lanes.template vector<E>(count);
      lanes.loop(0, rows, [&](auto i) {
        lanes.loop(0, count, [&](auto j) { sums(j) = E{typename Lanes::Real(0)}; });
        lanes.loop(0, inner, [&](auto k) {
          const E factor = a(i, k);
          lanes.loop(0, count, [&](auto j) { sums(j) = fma(factor, b(k, first + j), sums(j)); });
        });
        lanes.loop(0, count, [&](auto j) { c(i, first + j) = sums(j); });
        lanes.pause();
      });
    });
  }

  template <class E, class Lanes>
  static void fill_column(Lanes& lanes, auto rows, auto inner, const auto& a, const auto& b,
                          const auto& c) {
    lanes.for_strips(0, rows, [&](auto first, auto count) {
      const auto sums = lanes.template vector<E>(count);
      lanes.loop(0, count, [&](auto i) { sums(i) = E{typename Lanes::Real(0)}; });
      lanes.loop(0, inner, [&](auto k) {
        const E factor = b(k, 0);
        lanes.loop(0, count, [&](auto i) { sums(i) = fma(a(first + i, k), factor, sums(i)); });
        lanes.pause();
      });
      lanes.loop(0, count, [&](auto i) { c(first + i, 0) = sums(i); });
    });
  }
};

}  // namespace corewise::detail::algorithm
