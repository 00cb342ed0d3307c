#pragma once

// Reduction to Hessenberg form (Quintana-Ortí and van de Geijn, 2006). A panel of reflections is
// held back as I - V T Vᴴ, with Y = A V T, and applied to the rest of the matrix by products.

#include <algorithm>
#include <vector>

#include "algorithm/blocked/reflectors.hpp"

namespace corewise::detail::blocked {

/// Reduces so many columns from k, and updates the rest of the matrix.
template <class T>
void reduce_hessenberg_panel(const Matrix<T>& a, Size k, Size count, T* taus) {
  const Matrix<T> below = a.from(k + 1);  // The rows that the reflections act on.
  const Workspace<T> v(below.rows, count);
  const Workspace<T> y(below.rows, count);
  const Workspace<T> t(count, count);
  const Workspace<T> work(count, 2);
  fill<T>(v, T{});
  fill<T>(t, T{});
  for (Size i = 0; i < count; ++i) {
    const Matrix<T> column = below.column(k + i);
    const Matrix<T> overlap = work.column(0).top(i);
    const Matrix<T> amount = work.column(1).top(i);
    if (i > 0) {
      multiply(column, Update::subtract, y.left(i), v.row(i - 1).left(i).adjoint());
      multiply(overlap, Update::assign, v.left(i).adjoint(), column);
      multiply(amount, Update::assign, t.block(0, 0, i, i).adjoint(), overlap);
      multiply(column, Update::subtract, v.left(i), amount);
    }
    const T tau = t(i, i) = taus[i] = make_reflector(column.from(i));
    const Matrix<T> own = v.column(i).from(i);
    copy(own, column.from(i));
    own(0) = 1;
    multiply(y.column(i), Update::assign, below.from(0, k + i + 1), own);
    if (i > 0) {
      multiply(overlap, Update::assign, v.left(i).from(i).adjoint(), own);
      multiply(y.column(i), Update::subtract, y.left(i), overlap);
      multiply(t.column(i).top(i), Update::subtract, t.block(0, 0, i, i), overlap);
    }
    for (Size row = 0; row < i; ++row) t(row, i) *= tau;
    for (Size row = 0; row < y.rows; ++row) y(row, i) *= tau;
  }

  const Workspace<T> vt(below.rows, count);
  multiply<T>(vt, Update::assign, v, t);
  const Matrix<T> above = a.top(k + 1).from(0, k + 1);
  const Workspace<T> y_above(above.rows, count);
  multiply<T>(y_above, Update::assign, above, vt);
  multiply<T>(above, Update::subtract, y_above, v.adjoint());
  const Matrix<T> rest = below.from(0, k + count);
  const Workspace<T> amounts(count, rest.columns);
  multiply<T>(rest, Update::subtract, y, v.from(count - 1).adjoint());
  multiply<T>(amounts, Update::assign, vt.adjoint(), rest);
  multiply<T>(rest, Update::subtract, v, amounts);
}

/// a = q h qᴴ, with h in the place of the column-major a. q may be empty.
template <class T>
void reduce_to_hessenberg(const Matrix<T>& a, const Matrix<T>& q) {
  constexpr Size panel = 32;
  const Size count = std::max<Size>(a.rows - 2, 0);
  std::vector<T> taus(a.rows);
  for (Size k = 0; k < count; k += panel) {
    reduce_hessenberg_panel(a, k, std::min(panel, count - k), taus.data() + k);
    checkpoint();
  }
  if (!q.empty()) {
    set_identity(q);
    copy(q.from(1, 1).left(count), a.from(1).left(count));
    form_q(q.from(1, 1), count, taus.data());
  }
  clear_below_diagonal(a.from(1));
}

}  // namespace corewise::detail::blocked
