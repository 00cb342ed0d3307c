#pragma once

// Sylvester's equation and the square root in complex upper triangles, by halving them down to
// products (Deadman, Higham and Ralha, 2013). algorithm/schur/triangles.hpp says what `noise` is.

#include <algorithm>
#include <complex>

#include "algorithm/blocked/kernels.hpp"

namespace corewise::detail::blocked {

/// Overwrites x with the X of a X + X b = x.
template <class C>
void solve_sylvester(const Matrix<C>& a, const Matrix<C>& b, const Matrix<C>& x, RealOf<C> noise) {
  constexpr Size largest_leaf = 8;
  if (x.rows > largest_leaf && x.rows >= x.columns) {
    const Size half = x.rows / 2;
    solve_sylvester(a.from(half, half), b, x.from(half), noise);
    multiply(x.top(half), Update::subtract, a.top(half).from(0, half), x.from(half));
    return solve_sylvester(a.block(0, 0, half, half), b, x.top(half), noise);
  }
  if (x.columns > largest_leaf) {
    const Size half = x.columns / 2;
    if (half > 32) checkpoint();
    solve_sylvester(a, b.block(0, 0, half, half), x.left(half), noise);
    multiply(x.from(0, half), Update::subtract, x.left(half), b.top(half).from(0, half));
    return solve_sylvester(a, b.from(half, half), x.from(0, half), noise);
  }
  for (Size j = 0; j < x.columns; ++j) {
    for (Size i = x.rows; i-- > 0;) {
      C rest = x(i, j);
      for (Size k = 0; k < j; ++k) rest -= x(i, k) * b(k, j);
      for (Size k = i + 1; k < x.rows; ++k) rest -= a(i, k) * x(k, j);
      const C divisor = a(i, i) + b(j, j);
      const RealOf<C> size = std::max(magnitude(rest), std::norm(divisor) / 4);
      x(i, j) = size < noise || size == 0 ? C{} : rest / divisor;
    }
  }
}

/// Overwrites t with its principal root, which is not finite if there is none.
template <class C>
void take_triangular_root(const Matrix<C>& t, RealOf<C> noise) {
  if (t.rows == 1) t(0, 0) = std::sqrt(t(0, 0) + C{});  // Adding 0 moves -0 above the cut.
  if (t.rows <= 1) return;
  const Size half = t.rows / 2;
  const Matrix<C> first = t.block(0, 0, half, half);
  take_triangular_root(first, noise);
  take_triangular_root(t.from(half, half), noise);
  solve_sylvester(first, t.from(half, half), t.top(half).from(0, half), noise);
}

}  // namespace corewise::detail::blocked
