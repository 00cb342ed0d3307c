// Triangular solves, Cholesky and LU, by the halving of algorithm/blocked/triangular.hpp. Every
// step is one launch for the whole stack, and no value reaches the host.

#include <cstdint>

#include "gpu/dialect.hpp"
#include "gpu/matrices.hpp"

namespace corewise::detail::gpu {
namespace {

constexpr std::int64_t smallest_block = 16;

/// Overwrites x with a⁻¹ x.
void solve_triangle(const Array& a, bool lower, bool unit_diagonal, const Array& x) {
  const std::int64_t n = a.shape(-1);
  if (n > smallest_block) {
    const Slice first = lower ? Slice{0, first_half(n)} : Slice{first_half(n)};
    const Slice second = lower ? Slice{first_half(n)} : Slice{0, first_half(n)};
    solve_triangle(part(a, first, first), lower, unit_diagonal, part(x, first));
    multiply(part(x, second), Update::subtract, part(a, second, first), part(x, first));
    solve_triangle(part(a, second, second), lower, unit_diagonal, part(x, second));
    return;
  }
  const DType dtype = x.dtype();
  const DTypes binary{dtype, dtype, dtype};
  launch({.loop = loop_of(x),
          .operands = {x, a},
          .functions = function_of("times", "multiply", binary) +
                       function_of("less", "subtract", binary) +
                       function_of("over", "divide", binary),
          .body = R"(
  const idx n = SIZE(0), item = thread / SIZE(1), column = thread % SIZE(1);
  for (idx done = 0; done < n; ++done) {
    const idx i = PARAMETER(0) ? done : n - 1 - done;
    E0 rest = AT(0, item, i, column);
    for (idx k = PARAMETER(0) ? 0 : i + 1; k < (PARAMETER(0) ? i : n); ++k) {
      const E1 factor = AT(1, item, i, k);
      E0 term = AT(0, item, k, column);
      times(factor.v, term.v, term.v);
      less(rest.v, term.v, rest.v);
    }
    const E1 pivot = AT(1, item, i, i);
    if (!PARAMETER(1)) over(rest.v, pivot.v, rest.v);
    AT(0, item, i, column) = rest;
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

/// In the lower triangle. A failure leaves NaN on the diagonal.
void factor_cholesky(const Array& a) {
  const std::int64_t n = a.shape(-1);
  if (n <= smallest_block) {
    linalg::cholesky(a, Options{.out = a, .errors = Errors::nan});
    return;
  }
  const Slice head{0, first_half(n)};
  const Slice tail{first_half(n)};
  const Array below = part(a, tail, head);
  factor_cholesky(part(a, head, head));
  solve_triangle(adjoint(part(a, head, head)).mT(), true, false, below.mT());
  multiply(part(a, tail, tail), Update::subtract, below, adjoint(below));
  factor_cholesky(part(a, tail, tail));
}

/// Of a matrix that is not wide. A zero pivot spoils nothing, and a NaN is chosen.
void factor_lu(const Array& a, const Array& pivots) {
  if (a.shape(-1) == 1) {
    copyto(pivots, argmax(abs(a), -2));
    exchange_rows(a, pivots);
    const Array pivot = part(a, {0, 1});
    part(a, {1}) /= where(pivot == 0, 1, pivot);
    return;
  }
  const std::int64_t half = first_half(a.shape(-1));
  const Slice head{0, half};
  const Slice tail{half};
  factor_lu(part(a, {}, head), pivots[{ellipsis, head}]);
  exchange_rows(part(a, {}, tail), pivots[{ellipsis, head}]);
  solve_triangle(part(a, head, head), true, true, part(a, head, tail));
  multiply(part(a, tail, tail), Update::subtract, part(a, tail, head), part(a, head, tail));
  factor_lu(part(a, tail, tail), pivots[{ellipsis, tail}]);
  exchange_rows(part(a, tail, head), pivots[{ellipsis, tail}]);
  pivots[{ellipsis, tail}] += half;
}

void substitute(const Array& lu, bool transposed, const Array& pivots, const Array& x) {
  if (!transposed) exchange_rows(x, pivots);
  solve_triangle(lu, true, !transposed, x);
  solve_triangle(lu, false, transposed, x);
  if (transposed) exchange_rows(x, pivots, true);
}

Array has_zero_pivot(const Array& a) { return any(linalg::diagonal(a) == 0, {.axis = -1}); }

Array given_factor(const Task& task) {
  const Variant variant = task.primitive().variant;
  const Array a = variant.conjugate ? adjoint(task[0]).mT() : task[0];
  return variant.transposed ? a.mT() : a;
}

}  // namespace

Array solve_triangular(const Task& task) {
  const Variant variant = task.primitive().variant;
  const Array a = given_factor(task);
  copyto(task[2], task[1]);
  if (variant.cholesky) {
    solve_triangle(variant.upper ? adjoint(a) : a, true, false, task[2]);
    solve_triangle(variant.upper ? a : adjoint(a), false, false, task[2]);
  } else {
    solve_triangle(a, variant.upper == variant.transposed, variant.unit_diagonal, task[2]);
  }
  return variant.unit_diagonal ? Array{} : has_zero_pivot(a);
}

/// U is the transpose of the L of the transpose.
Array cholesky(const Task& task) {
  const bool upper = task.primitive().variant.upper;
  const Array l = (upper ? task[0].mT() : task[0]).copy();
  factor_cholesky(l);
  copyto(upper ? task[1].mT() : task[1], tril(l));
  return any(isnan(linalg::diagonal(l)), {.axis = -1});
}

/// A broadcast matrix is factored once.
Array lu_factor(const Task& task) {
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
  substitute(given_factor(task), task.primitive().variant.transposed, task[1], task[3]);
  return has_zero_pivot(task[0]) |
         any((task[1] < 0) | (task[1] >= task[0].shape(-1)), {.axis = -1});
}

Array solve(const Task& task) {
  const auto [lu, pivots] = linalg::lu_factor(task[0]);
  const Array& x = task.operands.back();
  copyto(x, task.operands.size() == 3 ? task[1] : task.beside().eye(x.shape(-1), x.dtype()));
  substitute(lu, false, pivots, x);
  return has_zero_pivot(lu) & ~any(isnan(linalg::diagonal(lu)), {.axis = -1});
}

Array det(const Task& task) {
  const auto [lu, pivots] = linalg::lu_factor(task[0]);
  const Array entries = where(pivots == task.beside().arange(lu.shape(-1)), linalg::diagonal(lu),
                              -linalg::diagonal(lu));
  const Array direction = sign(prod(sign(entries), {.axis = -1}));
  const Array logarithm = sum(log(abs(entries)), {.axis = -1});
  if (task.operands.size() == 3) {
    copyto(task[1], direction);
    copyto(task[2], logarithm);
    return {};
  }
  // The plain product is the more accurate, unless a part of it left the range.
  const Array plain = prod(entries, {.axis = -1});
  copyto(task[1], where(isfinite(plain) & (plain != 0), plain, direction * exp(logarithm)));
  return {};
}

}  // namespace corewise::detail::gpu
