// Triangular solves, Cholesky and LU, by the halving of algorithm/blocked/halving.hpp. Every
// step is one launch for the whole stack, and no value reaches the host.

#include <cstdint>

#include "algorithm/blocked/halving.hpp"
#include "backends/gpu/methods/arithmetic.hpp"
#include "backends/gpu/methods/matrix_views.hpp"
#include "backends/gpu/methods/panels.hpp"
#include "backends/gpu/methods/scaling.hpp"

namespace corewise::detail::gpu {
namespace {

using blocked::Lines;
using blocked::Part;

/// Overwrites x with a⁻¹ x, with a thread for each column.
void solve_small_triangle(const Array& a, Part triangle, bool unit_diagonal, const Array& x) {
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
          .parameters = {triangle == Part::lower ? 1 : 0, unit_diagonal ? 1 : 0},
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

/// A failure leaves NaN or zero on the diagonal, where it is found afterwards.
struct DeviceSteps : blocked::InPlaceSteps {
  static constexpr bool has_whole_panels = true;

  static std::int64_t height(const Array& a) { return a.shape(-2); }
  static std::int64_t width(const Array& a) { return a.shape(-1); }
  static Array block(const Array& a, Lines rows, Lines columns) {
    return part(a, {rows.begin, rows.end}, {columns.begin, columns.end});
  }
  static std::int64_t cut(std::int64_t n) { return first_half(n); }
  static bool is_leaf(std::int64_t /*height*/, std::int64_t width) { return width <= panel_width; }

  static void substitute(const Array& a, Part triangle, bool unit_diagonal, const Array& b) {
    solve_small_triangle(a, triangle, unit_diagonal, b);
  }
  void factor_lu_panel(const Array& a, Lines columns) const {
    gpu::factor_lu_panel(a, pivots, columns.begin, columns.end);
  }
  static void factor_cholesky_panel(const Array& a, Lines columns) {
    gpu::factor_cholesky_panel(a, columns.begin, columns.end);
  }

  static void subtract_product(const Array& c, const Array& a, const Array& b) {
    multiply(c, Update::subtract, a, b);
  }
  static void subtract_gram(const Array& c, const Array& a, const Array& b) {
    multiply(c, Update::subtract, a, adjoint(b));
  }
  void solve(const Array& a, Part triangle, bool unit_diagonal, const Array& b) const {
    blocked::solve_by_halves(*this, a, triangle, unit_diagonal, b);
  }

  Array pivots = {};
};

void solve_triangle(const Array& a, Part triangle, bool unit_diagonal, const Array& x) {
  DeviceSteps{}.solve(a, triangle, unit_diagonal, x);
}

void factor_lu(const Array& a, const Array& pivots) {
  const DeviceSteps steps{{}, pivots};
  blocked::factor_lu_by_halves(steps, a, {0, a.shape(-1)});
}

void substitute(const Array& lu, bool transposed, const Array& pivots, const Array& x) {
  if (!transposed) exchange_rows(x, pivots);
  solve_triangle(lu, Part::lower, !transposed, x);
  solve_triangle(lu, Part::upper, transposed, x);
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
    solve_triangle(variant.upper ? adjoint(a) : a, Part::lower, false, task[2]);
    solve_triangle(variant.upper ? a : adjoint(a), Part::upper, false, task[2]);
  } else {
    solve_triangle(a, variant.upper == variant.transposed ? Part::lower : Part::upper,
                   variant.unit_diagonal, task[2]);
  }
  return variant.unit_diagonal ? Array{} : find_on_diagonal(a, Flaw::zero);
}

/// U is the transpose of the L of the transpose.
Array cholesky(const Task& task) {
  const bool upper = task.computation().variant.upper;
  const Array l = (upper ? task[0].mT() : task[0]).copy();
  const DeviceSteps steps;
  blocked::factor_cholesky_by_halves(steps, l, {0, l.shape(-1)});
  copyto(upper ? task[1].mT() : task[1], l);
  return find_on_diagonal(l, Flaw::nan);
}

/// A broadcast matrix is factored once.
Array lu_factor(const Task& task) {
  if (task[0].shape() == task[1].shape() && task[1].c_contiguous()) {
    copyto(task[1], task[0]);
    factor_lu(task[1], task[2]);
    return {};
  }
  const Array lu = task[0].copy();
  const Array pivots =
      task.beside().empty(splice(lu.shape(), lu.ndim() - 2, 1, {}), task[2].dtype());
  factor_lu(lu, pivots);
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

void multiply_pivots(const Task& task, const Array& lu, const Array& pivots,
                     std::int64_t first_row) {
  const bool is_slogdet = task.operands.size() == 3;
  // The product is kept apart from its power of two, so that no part of it leaves the range.
  launch({.loop = task.loop,
          .operands = {lu, pivots, task[1], task.operands.back()},
          .functions = text(arithmetic_of(lu.dtype()), scaling_functions, R"(
FUNCTION E0 normalised(E0 x, int* total) {
  const Real size = fmax(fabs(x.v[0]), fabs(x.v[PARTS - 1]));
  const int exponent = EXPONENT_OF(size);
  *total += exponent;
  return shifted(x, -exponent);
}
)"),
          .body = R"(
  const idx item = thread;
  const E0 zero = from_real(0);
  E0 product = from_real(1);
  int exponent = 0;
  for (idx i = 0; i < SIZE(0); ++i) {
    const E0 entry = normalised(CELL(0, i, i), &exponent);
    const int is_exchanged = AT(1, item, i, 0).v[0] != i + PARAMETER(0);
    product = normalised(times(product, is_exchanged ? minus(zero, entry) : entry), &exponent);
  }
  // Adding 0 takes the sign off a zero.
  CELL(2, 0, 0) = plus(PARAMETER(1) ? direction(product) : shifted(product, exponent), zero);
  if (PARAMETER(1)) AT(3, item, 0, 0).v[0] = log(magnitude(product)) + exponent * log((Real)2);
)",
          .parameters = {first_row, is_slogdet ? 1 : 0}});
}

Array det(const Task& task) {
  const auto [lu, pivots] = linalg::lu_factor(task[0]);
  multiply_pivots(task, lu, pivots, 0);
  return {};
}

}  // namespace corewise::detail::gpu
