#pragma once

// Triangular solves, LU and Cholesky. Each halves its matrix and recurs, which puts nearly all the
// work into a few large products, and suits every level of the cache without a block size to tune.

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "algorithm/blocked/kernels.hpp"

namespace corewise::detail::blocked {

/// About half of n, in whole multiples of the smallest block.
inline Size first_half(Size n) {
  return (n + largest_substitution) / (2 * largest_substitution) * largest_substitution;
}

template <class T>
void solve_by_halves(const Matrix<T>& a, Part triangle, bool unit_diagonal, const Matrix<T>& b) {
  if (a.rows <= largest_substitution) {
    substitute(a, triangle, unit_diagonal, b);
    return;
  }
  const Size half = first_half(a.rows);
  const Matrix<T> head = a.block(0, 0, half, half);
  const Matrix<T> tail = a.from(half, half);
  if (triangle == Part::lower) {
    solve_by_halves(head, triangle, unit_diagonal, b.top(half));
    multiply(b.from(half), Update::subtract, a.from(half).left(half), b.top(half));
    solve_by_halves(tail, triangle, unit_diagonal, b.from(half));
  } else {
    solve_by_halves(tail, triangle, unit_diagonal, b.from(half));
    multiply(b.top(half), Update::subtract, a.top(half).from(0, half), b.from(half));
    solve_by_halves(head, triangle, unit_diagonal, b.top(half));
  }
}

/// Overwrites b with the x of a x = b.
template <class T>
void solve_triangular(const Matrix<T>& a, Part triangle, bool unit_diagonal, const Matrix<T>& b) {
  // Columns are independent, so threads can share the small blocks too.
  const Size piece = a.rows < 64 ? (1 << 17) / (a.rows + 1) : 256;
  in_pieces(b.columns, piece, [&](Size first, Size count) {
    solve_by_halves(a, triangle, unit_diagonal, b.block(0, first, b.rows, count));
  });
}

/// Exchanges row k with row `pivots[k]`, for k from `begin` up to `end`, or down if that is lower.
template <class T>
void exchange_rows(const Matrix<T>& a, const Size* pivots, Size begin, Size end) {
  const Size step = begin < end ? 1 : -1;
  const Size together = a.row_step == 1 ? 4 : a.columns;
  in_pieces(a.columns, 16 + ((1 << 16) / (std::abs(end - begin) + 1)), [&](Size first, Size count) {
    for (Size j = first; j < first + count; j += together) {
      const Size stop = std::min(j + together, first + count);
      for (Size k = begin; k != end; k += step) {
        for (Size column = j; column < stop; ++column)
          std::swap(a(k, column), a(pivots[k], column));
      }
    }
  });
}

/// Each column receives all the earlier steps at once, so that the panel is only read.
template <class T>
void factor_lu_panel(const Matrix<T>& a, Size* pivots) {
  for (Size j = 0; j < a.columns; ++j) {
    const Matrix<T> column = a.column(j);
    for (Size k = 0; k < j; ++k) {
      for (Size i = k + 1; i < j; ++i) column(i) -= a(i, k) * column(k);
    }
    multiply(column.from(j), Update::subtract, a.from(j).left(j), column.top(j));
    pivots[j] = j + find_pivot(&column(j), a.rows - j);
    for (Size k = 0; k < a.columns; ++k) std::swap(a(j, k), a(pivots[j], k));
    if (column(j) != T{}) divide(&column(j) + 1, a.rows - j - 1, column(j));
  }
}

/// As LAPACK's getrf, for a column-major matrix that is not wide. A zero pivot spoils nothing.
template <class T>
void factor_lu(const Matrix<T>& a, Size* pivots) {
  if (a.columns <= largest_substitution) {
    factor_lu_panel(a, pivots);
    return;
  }
  const Size half = first_half(a.columns);
  const Matrix<T> left = a.left(half);
  const Matrix<T> right = a.from(0, half);
  factor_lu(left, pivots);
  exchange_rows(right, pivots, 0, half);
  solve_triangular(left.top(half), Part::lower, true, right.top(half));
  multiply(right.from(half), Update::subtract, left.from(half), right.top(half));
  factor_lu(right.from(half), pivots + half);
  for (Size k = half; k < a.columns; ++k) pivots[k] += half;
  exchange_rows(left, pivots, half, a.columns);
}

template <class T>
bool factor_small_cholesky(const Matrix<T>& a) {
  for (Size j = 0; j < a.rows; ++j) {
    const RealOf<T> pivot = std::real(a(j, j));
    if (!(pivot > 0)) return false;
    const RealOf<T> root = std::sqrt(pivot);
    const RealOf<T> reciprocal = 1 / root;
    a(j, j) = root;
    for (Size i = j + 1; i < a.rows; ++i) {
      const T entry = a(i, j) *= reciprocal;
      for (Size k = j + 1; k <= i; ++k) a(i, k) -= entry * conjugate(a(k, j));
    }
  }
  return true;
}

/// Overwrites the lower triangle with L, and the rest with anything. False unless the matrix is
/// positive definite.
template <class T>
bool factor_cholesky(const Matrix<T>& a) {
  if (a.rows <= largest_substitution) return factor_small_cholesky(a);
  const Size half = first_half(a.rows);
  const Matrix<T> head = a.block(0, 0, half, half);
  const Matrix<T> below = a.from(half).left(half);
  if (!factor_cholesky(head)) return false;
  solve_triangular(head.conj(), Part::lower, false, below.transposed());
  multiply(a.from(half, half), Update::subtract, below, below.adjoint(), Part::lower);
  return factor_cholesky(a.from(half, half));
}

}  // namespace corewise::detail::blocked
