#pragma once

// Triangular solves, LU and Cholesky by recursion. Each halves its matrix, which puts nearly all
// the work into a few large products, with no block size to tune.
//
// This file says only what is done to which block. `Steps` does it: in host memory, on a stack of
// matrices on a device, or in tiles of a file. Every step overwrites its target.
//
// Blocks
//   height(a), width(a)
//   block(a, rows, columns)             a view
//   cut(n)                              the size of the first half
//   is_leaf(height, width)              whether a block is small enough for a leaf's routine
//
// Leaves. A panel is some columns that have had every update from the columns before them.
//   substitute(a, triangle, unit_diagonal, b)
//   factor_lu_panel(a, columns)         keeps the pivots, as rows of a
//   factor_cholesky_panel(a, columns)
//   has_whole_panels                    whether those two also finish the rest of the matrix: LU's
//                                       exchanges whole rows, and Cholesky's writes whole columns
//
// Updates
//   subtract_product(c, a, b)           c -= a b
//   subtract_gram(c, a, b)              c -= a bᴴ, where b is the top of a; only c's lower triangle
//                                       is needed
//   solve(a, triangle, unit_diagonal, b)
//                                       `solve_by_halves`, perhaps on pieces of b
//
// Only without whole panels
//   exchange_rows(a, rows)              each of those rows with its pivot
//   solve_from_right(l, b)              b = b l⁻ᴴ
//   clear(a)                            for a block above the diagonal of L
//
// Control. `InPlaceSteps` has the plain form of these.
//   stage(share, work)                  runs that share of the work, unless a leaf has failed
//   updated(a)                          a, once a step has written to all of it. Until then its
//                                       values may lie elsewhere, which spares a copy

#include "algorithm/blocked/matrix.hpp"

namespace corewise::detail::blocked {

/// Consecutive rows or columns.
struct Lines {
  Size begin;
  Size end;

  Size size() const { return end - begin; }
};

struct InPlaceSteps {
  void stage(double /*share*/, const auto& work) const {
    if (!failed) work();
  }
  static auto updated(const auto& a) { return a; }

  bool failed = false;
};

/// Overwrites b with the x of a x = b.
template <class Steps, class View>
void solve_by_halves(Steps& steps, const View& a, Part triangle, bool unit_diagonal,
                     const View& b) {
  const Size n = steps.height(a);
  if (steps.is_leaf(n, n)) return steps.substitute(a, triangle, unit_diagonal, b);
  const Lines top{0, steps.cut(n)};
  const Lines bottom{top.end, n};
  const Lines first = triangle == Part::lower ? top : bottom;
  const Lines second = triangle == Part::lower ? bottom : top;
  const View b1 = steps.block(b, first, {0, steps.width(b)});
  const View b2 = steps.block(b, second, {0, steps.width(b)});
  const auto solve = [&](Lines lines, const View& side) {
    solve_by_halves(steps, steps.block(a, lines, lines), triangle, unit_diagonal, side);
  };
  steps.stage(0.25, [&] { solve(first, b1); });
  steps.stage(0.5, [&] { steps.subtract_product(b2, steps.block(a, second, first), b1); });
  steps.stage(0.25, [&] { solve(second, steps.updated(b2)); });
}

/// As LAPACK's getrf, on those columns of a matrix that is not wide. A zero pivot spoils nothing.
template <class Steps, class View>
void factor_lu_by_halves(Steps& steps, const View& a, Lines columns) {
  const Size m = steps.height(a);
  if (steps.is_leaf(m - columns.begin, columns.size())) return steps.factor_lu_panel(a, columns);
  const Lines left{columns.begin, columns.begin + steps.cut(columns.size())};
  const Lines right{left.end, columns.end};
  const Lines below{left.end, m};
  steps.stage(0.3, [&] { factor_lu_by_halves(steps, a, left); });
  if constexpr (!Steps::has_whole_panels)
    steps.stage(0.03, [&] { steps.exchange_rows(steps.block(a, {0, m}, right), left); });

  const View lu = steps.updated(a);
  const View u12 = steps.block(lu, left, right);
  steps.stage(0.17, [&] { steps.solve(steps.block(lu, left, left), Part::lower, true, u12); });
  steps.stage(0.35, [&] {
    steps.subtract_product(steps.block(lu, below, right), steps.block(lu, below, left), u12);
  });
  steps.stage(0.13, [&] { factor_lu_by_halves(steps, lu, right); });
  if constexpr (!Steps::has_whole_panels)
    steps.stage(0.02, [&] { steps.exchange_rows(steps.block(lu, {0, m}, left), right); });
}

/// Overwrites the lower triangle of those columns with L.
template <class Steps, class View>
void factor_cholesky_by_halves(Steps& steps, const View& a, Lines columns) {
  if (steps.is_leaf(columns.size(), columns.size())) return steps.factor_cholesky_panel(a, columns);
  const Lines left{columns.begin, columns.begin + steps.cut(columns.size())};
  const Lines right{left.end, columns.end};
  // Without whole panels the rows further down are left to the caller, for one large solve.
  const Lines below{left.end, Steps::has_whole_panels ? steps.height(a) : columns.end};
  const View l21 = steps.block(a, below, left);
  steps.stage(0.125, [&] { factor_cholesky_by_halves(steps, a, left); });
  if constexpr (!Steps::has_whole_panels)
    steps.stage(0.375, [&] { steps.solve_from_right(steps.block(a, left, left), l21); });
  steps.stage(0.375, [&] {
    steps.subtract_gram(steps.block(a, below, right), l21, steps.block(a, right, left));
  });
  steps.stage(0.115, [&] { factor_cholesky_by_halves(steps, steps.updated(a), right); });
  if constexpr (!Steps::has_whole_panels)
    steps.stage(0.01, [&] { steps.clear(steps.block(a, left, right)); });
}

}  // namespace corewise::detail::blocked
