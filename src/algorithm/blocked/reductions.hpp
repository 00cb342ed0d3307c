#pragma once

// Reduction by reflections to tridiagonal and to bidiagonal form. Each reflection changes the whole
// remaining matrix by a term of low rank. A panel of those terms is held back, as A - P Qᵀ or
// A - P Qᴴ, and subtracted in one product; meanwhile the matrix is only read.

#include <algorithm>

#include "algorithm/blocked/reflectors.hpp"

namespace corewise::detail::blocked {

inline constexpr Size reduction_panel = 16;

/// From the lower triangle of the Hermitian, column-major a. Leaves the diagonals in d and e, and
/// the reflectors in `a.from(1)`.
template <class T>
void tridiagonalize(const Matrix<T>& a, double* d, double* e, T* taus) {
  const Size n = a.rows;
  const Workspace<T> p(n, 2 * reduction_panel);
  const Workspace<T> q(n, 2 * reduction_panel);
  const Workspace<T> overlaps(2 * reduction_panel);
  for (Size j = 0, held = 0; j < n; ++j) {
    if (held == p.columns) {
      multiply(a.from(j, j), Update::subtract, p.from(j), q.from(j).adjoint(), Part::lower);
      held = 0;
    }
    const Matrix<T> column = a.column(j).from(j);
    multiply(column, Update::subtract, p.from(j).left(held), q.row(j).left(held).adjoint());
    d[j] = std::real(column(0));
    if (j + 1 == n) return;
    const T tau = taus[j] = make_reflector(column.from(1));
    e[j] = std::real(column(1));

    // Hᴴ A H = A - v wᴴ - w vᴴ, where w = y - ½ τ (yᴴ v) v and y = τ A v.
    const Matrix<T> v = p.column(held).from(j + 1);
    const Matrix<T> w = p.column(held + 1).from(j + 1);
    copy(v, column.from(1));
    v(0) = 1;
    multiply_hermitian(w.data, a.from(j + 1, j + 1), v.data);
    multiply(overlaps.top(held), Update::assign, q.from(j + 1).left(held).adjoint(), v);
    multiply(w, Update::subtract, p.from(j + 1).left(held), overlaps.top(held));
    const T along = std::norm(tau) * dot(w, v) / RealOf<T>{2};
    for (Size i = 0; i < w.rows; ++i) w.data[i] = (tau * w.data[i]) - (along * v.data[i]);
    copy(q.column(held++).from(j + 1), w);
    copy(q.column(held++).from(j + 1), v);
  }
}

/// Clears column j of a - p qᵀ below row `head`, and adds that reflection to p and q, of which
/// `held` columns are in use. With everything transposed, it clears a row.
template <class T>
T clear_column(const Matrix<T>& a, Size head, Size j, const Matrix<T>& p, const Matrix<T>& q,
               Size held, const Matrix<T>& overlaps) {
  const Matrix<T> earlier = p.from(head).left(held);
  const Matrix<T> v = p.column(held).from(head);
  copy(v, a.column(j).from(head));
  multiply(v, Update::subtract, earlier, q.row(j).left(held).transposed());
  const T tau = make_reflector(v);
  copy(a.column(j).from(head), v);
  v(0) = 1;

  const Matrix<T> y = q.column(held).from(j + 1);
  multiply(y, Update::assign, a.from(head, j + 1).transposed(), v.conj());
  multiply(overlaps.top(held), Update::assign, earlier.transposed(), v.conj());
  multiply(y, Update::subtract, q.from(j + 1).left(held), overlaps.top(held));
  for (Size i = 0; i < y.rows; ++i) y.data[i] *= conjugate(tau);
  return tau;
}

/// a = Q B Gᵀ, for a column-major matrix that is not wide. Leaves B on and above the diagonal, the
/// reflectors of Q in the columns, and those of G in the rows.
template <class T>
void bidiagonalize(const Matrix<T>& a, T* left_taus, T* right_taus) {
  const Workspace<T> p(a.rows, 2 * reduction_panel);
  const Workspace<T> q(a.columns, 2 * reduction_panel);
  const Workspace<T> overlaps(2 * reduction_panel);
  for (Size j = 0, held = 0; j < a.columns; ++j) {
    if (held == p.columns) {
      multiply(a.from(j, j), Update::subtract, p.from(j), q.from(j).transposed());
      held = 0;
    }
    left_taus[j] = clear_column<T>(a, j, j, p, q, held++, overlaps);
    if (j + 1 == a.columns) return;
    right_taus[j] = clear_column<T>(a.transposed(), j + 1, j, q, p, held++, overlaps);
  }
}

}  // namespace corewise::detail::blocked
