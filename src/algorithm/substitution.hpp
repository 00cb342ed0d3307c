#pragma once

// Solving with factors that the caller already has.

#include <cstddef>

#include "algorithm/lanes.hpp"

namespace corewise::detail::algorithm {

/// "solve_triangular": (a, b) -> x, and "lu_solve": (lu, pivots, b) -> x.
struct Substitution {
  template <class E, class Lanes>
  static void run(Lanes& lanes) {
    using Real = typename Lanes::Real;
    const std::size_t result = lanes.operands() - 1;
    const bool pivoted = result == 3;
    const auto variant = lanes.variant();
    const bool upper = variant.upper != variant.transposed;  // As it is loaded.
    const auto n = lanes.index(lanes.extent(0, 0));
    const auto sides = lanes.index(lanes.extent(result, 1));
    const auto a = lanes.template matrix<E>(n, n);
    const auto b = lanes.template matrix<E>(n, sides);
    const auto pivots = lanes.template vector<Real>(n);

    lanes.unless_repeated(0, [&] {
      const Part needed = upper ? Part::upper : Part::lower;
      lanes.load(0, a,
                 {.transposed = variant.transposed, .needed = pivoted ? Part::whole : needed});
      if (is_complex<E> && variant.conjugate) conjugate_all(lanes, n, n, a);
      if (!variant.cholesky) return;
      lanes.for_each(0, n, [&](auto i) {
        lanes.loop(0, i, [&](auto j) {
          upper ? a(i, j) = conjugate(a(j, i)) : a(j, i) = conjugate(a(i, j));
        });
      });
    });
    lanes.load(result - 1, b);

    typename Lanes::Mask failed(false);
    if (!variant.unit_diagonal) {
      lanes.loop(0, n, [&](auto i) { failed = failed | (magnitude(a(i, i)) == Real(0)); });
    }
    const auto exchange = [&](auto k) {
      failed = failed | (pivots(k) < Real(0)) | (pivots(k) > lanes.real(n - 1));
      lanes.for_held(pivots(k), 0, n, [&](auto i, const auto& chosen) {
        lanes.for_each(0, sides, [&](auto j) { swap_where(chosen, b(k, j), b(i, j)); });
      });
    };
    if (pivoted) lanes.load(1, pivots);
    if (pivoted && !variant.transposed) lanes.loop(0, n, exchange);

    // The ones of LU belong to L, which the transpose has above the diagonal.
    const bool both = pivoted || variant.cholesky;
    if (both || !upper) {
      const Pass pass{.unit = pivoted ? !variant.transposed : variant.unit_diagonal,
                      .mirrored = variant.cholesky && upper};
      lanes.loop(0, n,
                 [&](auto i) { solve_row<E>(lanes, a, b, sides, i, lanes.index(0), i, pass); });
    }
    if (both || upper) {
      const Pass pass{.unit = pivoted ? variant.transposed : variant.unit_diagonal,
                      .mirrored = variant.cholesky && !upper};
      lanes.loop_down(0, n, [&](auto i) { solve_row<E>(lanes, a, b, sides, i, i + 1, n, pass); });
    }
    if (pivoted && variant.transposed) lanes.loop_down(0, n, exchange);
    lanes.store(result, b);
    lanes.fail(failed);
  }

 private:
  struct Pass {
    bool unit;
    bool mirrored;  ///< The triangle is the adjoint of the one given, diagonal and all.
  };

  /// Row i of the solution, from its rows `begin` to `end`.
  template <class E, class Lanes>
  [[gnu::noinline, gnu::flatten]] static void solve_row(Lanes& lanes, auto a, auto b, auto sides,
                                                        auto i, auto begin, auto end, Pass pass) {
    const E diagonal = pass.mirrored ? conjugate(a(i, i)) : a(i, i);
    const Divisor<Lanes, E> over_diagonal(diagonal);
    lanes.for_strips(0, sides, [&](auto first, auto count) {
      const auto row = lanes.template vector<E>(count);
      lanes.loop(0, count, [&](auto j) { row(j) = b(i, first + j); });
      lanes.loop(begin, end, [&](auto k) {
        const E factor = a(i, k);
        lanes.loop(0, count, [&](auto j) { row(j) = fnma(factor, b(k, first + j), row(j)); });
      });
      lanes.loop(0, count,
                 [&](auto j) { b(i, first + j) = pass.unit ? row(j) : over_diagonal(row(j)); });
    });
    lanes.pause();
  }
};

}  // namespace corewise::detail::algorithm
