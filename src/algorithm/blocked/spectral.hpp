#pragma once

// The Hermitian eigenproblem and the singular value decomposition: reduce, divide and conquer, and
// reflect the vectors back. Matrices are column-major and finite, with a norm whose square is in
// range.

#include <vector>

#include "algorithm/blocked/divide_and_conquer.hpp"
#include "algorithm/blocked/reductions.hpp"

namespace corewise::detail::blocked {

/// Column j of `to` becomes column `order[j]` of `from`.
template <class T>
void take_columns(const Matrix<T>& to, const Matrix<double>& from, const std::vector<Size>& order) {
  for_each_entry(to, [&](Size i, Size j) { to(i, j) = static_cast<RealOf<T>>(from(i, order[j])); });
}

/// From the lower triangle of a. The values ascend, and `with_vectors` theirs overwrite a.
template <class T>
void eigh(const Matrix<T>& a, RealOf<T>* values, bool with_vectors) {
  const Size n = a.rows;
  std::vector<double> d(n);
  std::vector<double> e(n);
  std::vector<T> taus(n);
  tridiagonalize(a, d.data(), e.data(), taus.data());
  const TridiagonalEigensystem system(d, e.data(), with_vectors);
  const std::vector<Size> order = ascending_order(d);
  for (Size j = 0; j < n; ++j) values[j] = static_cast<RealOf<T>>(d[order[j]]);
  if (!with_vectors) return;
  const auto reflectors = Workspace<T>::copy_of(a.from(1).left(n - 1));
  take_columns(a, system.vectors(), order);
  apply_reflectors<T>(reflectors, taus.data(), a.from(1), false);
}

/// a = u Σ vh, for a matrix that is not wide, and which is lost. u has as many columns as a has, or
/// is square. For the values alone, u and vh are empty.
template <class T>
void svd(const Matrix<T>& a, RealOf<T>* values, const Matrix<T>& u, const Matrix<T>& vh) {
  const Size n = a.columns;
  const bool with_vectors = !u.empty();
  std::vector<T> left_taus(n);
  if (with_vectors) set_identity(u);

  // QR runs at the speed of products, so a tall matrix is first made square.
  if (2 * a.rows > 3 * n && a.rows * n > 1024) {
    factor_qr(a, left_taus.data());
    const auto r = Workspace<T>::copy_of(a.top(n));
    clear_below_diagonal<T>(r);
    svd<T>(r, values, with_vectors ? u.block(0, 0, n, n) : u, vh);
    if (with_vectors) apply_reflectors(a, left_taus.data(), u, false);
    return;
  }

  std::vector<T> right_taus(n);
  bidiagonalize(a, left_taus.data(), right_taus.data());
  std::vector<double> d(n);
  std::vector<double> e(n);
  for (Size i = 0; i < n; ++i) d[i] = std::real(a(i, i));
  for (Size i = 1; i < n; ++i) e[i - 1] = std::real(a(i - 1, i));
  const BidiagonalSvd inner(d, e.data(), with_vectors);
  for (double& value : d) value = -value;
  const std::vector<Size> order = ascending_order(d);
  for (Size j = 0; j < n; ++j) values[j] = static_cast<RealOf<T>>(-d[order[j]]);
  if (!with_vectors) return;

  take_columns(u.block(0, 0, n, n), inner.left(), order);
  apply_reflectors(a, left_taus.data(), u, false);
  const Workspace<T> w(n, n);
  take_columns<T>(w, inner.right(), order);
  apply_reflectors(a.top(n - 1).from(0, 1).transposed(), right_taus.data(), w.from(1), false);
  copy(vh, w.transposed());
}

/// The shortest x that minimises |a x - b|, with singular values up to `rcond` times the largest
/// taken for zero. Returns how many others there are. a and b are lost.
template <class T>
Size least_squares(const Matrix<T>& a, const Matrix<T>& b, RealOf<T> rcond, const Matrix<T>& x,
                   RealOf<T>* values) {
  const Size n = a.columns;
  if (a.rows > n) {
    std::vector<T> taus(n);
    factor_qr(a, taus.data());
    apply_reflectors(a, taus.data(), b, true);
    clear_below_diagonal(a.top(n));
    return least_squares(a.top(n), b.top(n), rcond, x, values);
  }
  // Of the adjoint, which is not wide: a = vhᴴ Σ uᴴ.
  const Size k = a.rows;
  const Workspace<T> u(n, k);
  const Workspace<T> vh(k, k);
  svd<T>(Workspace<T>::copy_of(a.adjoint()), values, u, vh);
  Size rank = 0;
  while (rank < k && values[rank] > rcond * values[0]) ++rank;
  const Workspace<T> parts(rank, b.columns);
  multiply<T>(parts, Update::assign, vh.top(rank), b);
  for_each_entry<T>(parts, [&](Size i, Size j) { parts(i, j) /= values[i]; });
  multiply<T>(x, Update::assign, u.left(rank), parts);
  return rank;
}

}  // namespace corewise::detail::blocked
