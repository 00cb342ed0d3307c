// Triangular solves, Cholesky and LU, by the halving of algorithm/blocked/triangular.hpp. Every
// step is one launch for the whole stack, and no value reaches the host.

#include <cstdint>

#include "backends/gpu/methods/arithmetic.hpp"
#include "backends/gpu/methods/matrices.hpp"
#include "backends/gpu/methods/panels.hpp"

namespace corewise::detail::gpu {
namespace {

/// Overwrites x with a⁻¹ x.
void solve_triangle(const Array& a, bool lower, bool unit_diagonal, const Array& x) {
  const std::int64_t n = a.shape(-1);
  if (n > panel_width) {
    const Slice first = lower ? Slice{0, first_half(n)} : Slice{first_half(n)};
    const Slice second = lower ? Slice{first_half(n)} : Slice{0, first_half(n)};
    solve_triangle(part(a, first, first), lower, unit_diagonal, part(x, first));
    multiply(part(x, second), Update::subtract, part(a, second, first), part(x, first));
    solve_triangle(part(a, second, second), lower, unit_diagonal, part(x, second));
    return;
  }
  launch({.loop = loop_of(x),
          .operands = {x, a},
          .functions = arithmetic_of(x.dtype()),
          .body = R"(
  const idx n = SIZE(0), item = thread / SIZE(1), column = thread % SIZE(1);
  for (idx done = 0; done < n; ++done) {
    const idx i = PARAMETER(0) ? done : n - 1 - done;
    E0 rest = CELL(0, i, column);
    for (idx k = PARAMETER(0) ? 0 : i + 1; k < (PARAMETER(0) ? i : n); ++k)
      rest = minus(rest, times(CELL(1, i, k), CELL(0, k, column)));
    CELL(0, i, column) = PARAMETER(1) ? rest : over(rest, CELL(1, i, i));
  }
)",
          .parameters = {lower ? 1 : 0, unit_diagonal ? 1 : 0},
          .threads_for_item = x.shape(-1)});
}

/// Row i with row `pivots[i]`, for each i in turn or undoing that. A pivot out of range is skipped.
void exchange_rows(const Array& x, const Array& pivots, bool undoing = false) {
  launch({.loop = loop_of(x),
          .operands = {x, pivots},
          .body = R"(
  const idx item = thread / SIZE(1), column = thread % SIZE(1);
  for (idx done = 0; done < PARAMETER(0); ++done) {
    const idx i = PARAMETER(1) ? PARAMETER(0) - 1 - done : done, other = AT(1, item, i, 0).v[0];
    if (other < 0 || other >= SIZE(0)) continue;
    const E0 displaced = AT(0, item, i, column);
    AT(0, item, i, column) = AT(0, item, other, column);
    AT(0, item, other, column) = displaced;
  }
)",
          .parameters = {pivots.shape(-1), undoing ? 1 : 0},
          .threads_for_item = x.shape(-1)});
}

/// The columns from `first` to `end`, as `factor_cholesky_panel`.
void factor_cholesky(const Array& a, std::int64_t first, std::int64_t end) {
  if (end - first <= panel_width) {
    factor_cholesky_panel(a, first, end);
    return;
  }
  const std::int64_t middle = first + first_half(end - first);
  const Slice head{first, middle};
  const Slice tail{middle, end};
  factor_cholesky(a, first, middle);
  multiply(part(a, {middle}, tail), Update::subtract, part(a, {middle}, head),
           adjoint(part(a, tail, head)));
  factor_cholesky(a, middle, end);
}

/// The columns from `first` to `end` of a matrix that is not wide, as `factor_lu_panel`.
void factor_lu(const Array& a, const Array& pivots, std::int64_t first, std::int64_t end) {
  if (end - first <= panel_width) {
    factor_lu_panel(a, pivots, first, end);
    return;
  }
  const std::int64_t middle = first + first_half(end - first);
  const Slice head{first, middle};
  const Slice tail{middle, end};
  factor_lu(a, pivots, first, middle);
  solve_triangle(part(a, head, head), true, true, part(a, head, tail));
  multiply(part(a, {middle}, tail), Update::subtract, part(a, {middle}, head), part(a, head, tail));
  factor_lu(a, pivots, middle, end);
}

void substitute(const Array& lu, bool transposed, const Array& pivots, const Array& x) {
  if (!transposed) exchange_rows(x, pivots);
  solve_triangle(lu, true, !transposed, x);
  solve_triangle(lu, false, transposed, x);
  if (transposed) exchange_rows(x, pivots, true);
}

Array given_factor(const Task& task) {
  const Variant variant = task.computation().variant;
  const Array a = variant.conjugate ? adjoint(task[0]).mT() : task[0];
  return variant.transposed ? a.mT() : a;
}

}  // namespace

Array find_on_diagonal(const Array& a, Flaw flaw) {
  const Array found = empty_beside(a, loop_of(a), bool_);
  launch({.loop = loop_of(a),
          .operands = {a, found},
          .functions = arithmetic_of(a.dtype()),
          .body = R"(
  const idx item = thread;
  int any_zero = 0, any_nan = 0;
  for (idx i = 0; i < SIZE(0); ++i) {
    any_zero |= is_zero(CELL(0, i, i));
    any_nan |= has_nan(CELL(0, i, i));
  }
  AT(1, item, 0, 0).v[0] = any_nan && PARAMETER(0) ? PARAMETER(1) : any_zero && !PARAMETER(1);
)",
          .parameters = {flaw != Flaw::zero ? 1 : 0, flaw == Flaw::nan ? 1 : 0}});
  return found;
}

Array solve_triangular(const Task& task) {
  const Variant variant = task.computation().variant;
  const Array a = given_factor(task);
  copyto(task[2], task[1]);
  if (variant.cholesky) {
    solve_triangle(variant.upper ? adjoint(a) : a, true, false, task[2]);
    solve_triangle(variant.upper ? a : adjoint(a), false, false, task[2]);
  } else {
    solve_triangle(a, variant.upper == variant.transposed, variant.unit_diagonal, task[2]);
  }
  return variant.unit_diagonal ? Array{} : find_on_diagonal(a, Flaw::zero);
}

/// U is the transpose of the L of the transpose.
Array cholesky(const Task& task) {
  const bool upper = task.computation().variant.upper;
  const Array l = (upper ? task[0].mT() : task[0]).copy();
  factor_cholesky(l, 0, l.shape(-1));
  copyto(upper ? task[1].mT() : task[1], l);
  return find_on_diagonal(l, Flaw::nan);
}

/// A broadcast matrix is factored once.
Array lu_factor(const Task& task) {
  if (task[0].shape() == task[1].shape() && task[1].c_contiguous()) {
    copyto(task[1], task[0]);
    factor_lu(task[1], task[2], 0, task[1].shape(-1));
    return {};
  }
  const Array lu = task[0].copy();
  const Array pivots =
      task.beside().empty(splice(lu.shape(), lu.ndim() - 2, 1, {}), task[2].dtype());
  factor_lu(lu, pivots, 0, lu.shape(-1));
  copyto(task[1], lu);
  copyto(task[2], pivots);
  return {};
}

Array lu_solve(const Task& task) {
  copyto(task[3], task[2]);
  substitute(given_factor(task), task.computation().variant.transposed, task[1], task[3]);
  return find_on_diagonal(task[0], Flaw::zero) |
         any((task[1] < 0) | (task[1] >= task[0].shape(-1)), {.axis = -1});
}

Array solve(const Task& task) {
  const auto [lu, pivots] = linalg::lu_factor(task[0]);
  const Array& x = task.operands.back();
  copyto(x, task.operands.size() == 3 ? task[1] : task.beside().eye(x.shape(-1), x.dtype()));
  substitute(lu, false, pivots, x);
  return find_on_diagonal(lu, Flaw::zero_without_nan);
}

Array det(const Task& task) {
  const auto [lu, pivots] = linalg::lu_factor(task[0]);
  const bool is_slogdet = task.operands.size() == 3;
  // The plain product is the more accurate, unless a part of it left the range. The logarithms are
  // summed as by Kahan.
  launch({.loop = task.loop,
          .operands = {lu, pivots, task[1], task.operands.back()},
          .functions = arithmetic_of(lu.dtype()),
          .body = R"(
  const idx item = thread;
  E0 plain = from_real(1), turn = plain;
  Real logarithm = 0, lost = 0;
  for (idx i = 0; i < SIZE(0); ++i) {
    const E0 entry = AT(1, item, i, 0).v[0] == i ? CELL(0, i, i) : minus(from_real(0), CELL(0, i, i));
    plain = times(plain, entry);
    turn = times(turn, direction(entry));
    const Real term = log(magnitude(entry)) - lost, total = logarithm + term;
    lost = isfinite(total) ? (total - logarithm) - term : 0;
    logarithm = total;
  }
  turn = direction(turn);
  const int is_in_range = isfinite(magnitude(plain)) && !is_zero(plain);
  CELL(2, 0, 0) = PARAMETER(0) ? turn : is_in_range ? plain : times(turn, from_real(exp(logarithm)));
  if (PARAMETER(0)) AT(3, item, 0, 0).v[0] = logarithm;
)",
          .parameters = is_slogdet ? 1 : 0});
  return {};
}

}  // namespace corewise::detail::gpu
