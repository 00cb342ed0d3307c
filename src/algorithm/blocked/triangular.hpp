#pragma once

// Triangular solves, LU and Cholesky in host memory: the steps that halving.hpp asks for.

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "algorithm/blocked/halving.hpp"
#include "algorithm/blocked/kernels.hpp"

namespace corewise::detail::blocked {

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
void factor_narrow_lu(const Matrix<T>& a, Size* pivots) {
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

template <class T>
struct HostSteps : InPlaceSteps {
  using View = Matrix<T>;

  static constexpr bool has_whole_panels = false;

  static Size height(const View& a) { return a.rows; }
  static Size width(const View& a) { return a.columns; }
  static View block(const View& a, Lines rows, Lines columns) {
    return a.block(rows.begin, columns.begin, rows.size(), columns.size());
  }
  /// In whole multiples of a leaf.
  static Size cut(Size n) {
    return (n + largest_substitution) / (2 * largest_substitution) * largest_substitution;
  }
  static bool is_leaf(Size /*height*/, Size width) { return width <= largest_substitution; }

  static void substitute(const View& a, Part triangle, bool unit_diagonal, const View& b) {
    blocked::substitute(a, triangle, unit_diagonal, b);
  }
  void factor_lu_panel(const View& a, Lines columns) const {
    factor_narrow_lu(block(a, {columns.begin, a.rows}, columns), pivots + columns.begin);
    for (Size k = columns.begin; k < columns.end; ++k) pivots[k] += columns.begin;
  }
  void factor_cholesky_panel(const View& a, Lines columns) {
    failed = !factor_small_cholesky(block(a, columns, columns));
  }

  static void subtract_product(const View& c, const View& a, const View& b) {
    multiply(c, Update::subtract, a, b);
  }
  static void subtract_gram(const View& c, const View& a, const View& b) {
    multiply(c, Update::subtract, a, b.adjoint(), Part::lower);
  }
  void solve(const View& a, Part triangle, bool unit_diagonal, const View& b) const {
    // Columns are independent, so threads can share the small blocks too.
    const Size piece = a.rows < 64 ? (1 << 17) / (a.rows + 1) : 256;
    in_pieces(b.columns, piece, [&](Size first, Size count) {
      solve_by_halves(*this, a, triangle, unit_diagonal, b.block(0, first, b.rows, count));
    });
  }
  void solve_from_right(const View& l, const View& b) const {
    solve(l.conj(), Part::lower, false, b.transposed());
  }
  void exchange_rows(const View& a, Lines rows) const {
    blocked::exchange_rows(a, pivots, rows.begin, rows.end);
  }
  static void clear(const View& /*a*/) {}  // The caller does, as it must after LAPACK too.

  Size* pivots = nullptr;
};

/// Overwrites b with the x of a x = b.
template <class T>
void solve_triangular(const Matrix<T>& a, Part triangle, bool unit_diagonal, const Matrix<T>& b) {
  HostSteps<T>{}.solve(a, triangle, unit_diagonal, b);
}

/// As LAPACK's getrf, for a column-major matrix that is not wide.
template <class T>
void factor_lu(const Matrix<T>& a, Size* pivots) {
  HostSteps<T> steps;
  steps.pivots = pivots;
  factor_lu_by_halves(steps, a, {0, a.columns});
}

/// Overwrites the lower triangle with L, and the rest with anything. False unless the matrix is
/// positive definite.
template <class T>
bool factor_cholesky(const Matrix<T>& a) {
  HostSteps<T> steps;
  factor_cholesky_by_halves(steps, a, {0, a.columns});
  return !steps.failed;
}

}  // namespace corewise::detail::blocked
