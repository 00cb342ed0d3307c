#pragma once

// Two equations in a complex upper triangle, on which the matrix root and logarithm rest. Both are
// solved a column at a time (Björck and Hammarling, 1983; Bartels and Stewart, 1972).

#include "algorithm/schur/blocks.hpp"

namespace corewise::detail::algorithm {

/// Solves (u + shift) y = x in place, for the first `rows` of column j of x. Where both the
/// divisor's square and the dividend are 0 or below `noise`, the quotient is 0.
template <class Lanes, class Real>
void solve_shifted(Lanes& lanes, auto rows, const auto& u, const Complex<Real>& shift,
                   const auto& x, auto j, const Real& noise) {
  using C = Complex<Real>;
  lanes.loop_down(0, rows, [&](auto i) {
    const C divisor = u(i, i) + shift;
    const Real size = max(add_square(divisor * Real(0.5), Real(0)), magnitude(x(i, j)));
    const C entry =
        select((size < noise) | (size == Real(0)), C{Real(0)}, Divisor<Lanes, C>(divisor)(x(i, j)));
    x(i, j) = entry;
    lanes.for_each(0, i, [&](auto k) { x(k, j) = fnma(u(k, i), entry, x(k, j)); });
  });
  lanes.pause();
}

/// "triangular_root": (t, noise) -> the principal U with U U = t. It is not finite if there is
/// none.
struct TriangularRoot {
  template <class E, class Lanes>
  static void run(Lanes& lanes) {
    if constexpr (is_complex<E>) {
      const auto n = lanes.index(lanes.extent(0, 0));
      const auto u = lanes.template matrix<E>(n, n);
      const auto noise = lanes.template vector<typename Lanes::Real>(lanes.index(1));
      lanes.load(0, u);
      lanes.load(1, noise);
      lanes.for_each(0, n, [&](auto j) { u(j, j) = principal_root(E(u(j, j))); });
      lanes.loop(1, n, [&](auto j) { solve_shifted(lanes, j, u, E(u(j, j)), u, j, noise(0)); });
      lanes.store(2, u);
    }
  }
};

/// "triangular_sylvester": (u, c) -> the X with u X + X u = c.
struct TriangularSylvester {
  template <class E, class Lanes>
  static void run(Lanes& lanes) {
    if constexpr (is_complex<E>) {
      const auto n = lanes.index(lanes.extent(0, 0));
      const auto u = lanes.template matrix<E>(n, n);
      const auto x = lanes.template matrix<E>(n, n);
      lanes.load(0, u);
      lanes.load(1, x);
      lanes.loop(0, n, [&](auto j) {
        lanes.for_each(0, n, [&](auto i) {
          E entry = x(i, j);
          lanes.loop(0, j, [&](auto k) { entry = fnma(x(i, k), u(k, j), entry); });
          x(i, j) = entry;
        });
        solve_shifted(lanes, n, u, E(u(j, j)), x, j, typename Lanes::Real(0));
      });
      lanes.store(2, x);
    }
  }
};

}  // namespace corewise::detail::algorithm
