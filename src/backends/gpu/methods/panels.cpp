// A panel stays in global memory, so it may have any height. Neighbouring threads take neighbouring
// entries of a row, and a BARRIER shows each thread what the others have written.

#include "backends/gpu/methods/panels.hpp"

#include <cstdint>
#include <string_view>
#include <utility>

#include "backends/gpu/methods/arithmetic.hpp"
#include "backends/gpu/methods/matrix_views.hpp"

namespace corewise::detail::gpu {
namespace {

constexpr std::int64_t threads_for_panel = 128;
static_assert(threads_for_panel >= panel_width);

/// Shares out the rows from `top` of `width` columns from `left`: a thread has every `down`-th row
/// of one `column`, from `row`. One that is left over has none.
constexpr std::string_view sharing = R"(
#define SHARE_OUT(top, left, width) \
  const int across = (width) > 0 ? (width) : 1, down = GROUP_SIZE / across; \
  const idx column = (left) + t % across, row = (width) > 0 && t / across < down ? (top) + t / across : m
FUNCTION int outweighs(Real x, Real y) { return x > y || (x != x && y == y); }
)";

constexpr std::string_view lu_of_panel = R"(
  const idx item = GROUP, m = SIZE(0), end = PARAMETER(1);
  PER_THREAD int t = THREAD_IN_GROUP;
  LOCAL Real weights[GROUP_SIZE];
  LOCAL idx candidates[GROUP_SIZE];
  for (idx j = PARAMETER(0); j < end; ++j) {
    Real heaviest = -1;
    idx candidate = j;
    for (idx i = j + t; i < m; i += GROUP_SIZE) {
      const Real weight = taxicab(CELL(0, i, j));
      if (outweighs(weight, heaviest)) { heaviest = weight; candidate = i; }
    }
    weights[t] = heaviest;
    candidates[t] = candidate;
    BARRIER;
    for (int gap = GROUP_SIZE / 2; gap > 0; gap /= 2) {
      if (t < gap && (outweighs(weights[t + gap], weights[t]) ||
                      (!outweighs(weights[t], weights[t + gap]) && candidates[t + gap] < candidates[t]))) {
        weights[t] = weights[t + gap];
        candidates[t] = candidates[t + gap];
      }
      BARRIER;
    }
    const idx chosen = candidates[0];
    if (t == 0) AT(1, item, j, 0).v[0] = chosen;
    for (idx k = t; k < SIZE(1) && chosen != j; k += GROUP_SIZE) {
      const E0 displaced = CELL(0, j, k);
      CELL(0, j, k) = CELL(0, chosen, k);
      CELL(0, chosen, k) = displaced;
    }
    BARRIER;
    const E0 pivot = CELL(0, j, j);
    for (idx i = j + 1 + t; i < m && !is_zero(pivot); i += GROUP_SIZE)
      CELL(0, i, j) = over(CELL(0, i, j), pivot);
    BARRIER;
    SHARE_OUT(j + 1, j + 1, end - j - 1);
    for (idx i = row; i < m; i += down)
      CELL(0, i, column) = minus(CELL(0, i, column), times(CELL(0, i, j), CELL(0, j, column)));
    BARRIER;
  }
)";

constexpr std::string_view cholesky_of_panel = R"(
  const idx item = GROUP, m = SIZE(0), end = PARAMETER(1);
  PER_THREAD int t = THREAD_IN_GROUP;
  for (idx j = PARAMETER(0); j < end; ++j) {
    const Real square = CELL(0, j, j).v[0];
    const E0 root = from_real(sqrt(square > 0 ? square : (Real)-1));
    BARRIER;
    for (idx i = t; i < m; i += GROUP_SIZE)
      CELL(0, i, j) = i < j ? from_real(0) : i == j ? root : over(CELL(0, i, j), root);
    BARRIER;
    SHARE_OUT(j + 1, j + 1, end - j - 1);
    for (idx i = row; i < m; i += down)
      CELL(0, i, column) = minus(CELL(0, i, column), times(CELL(0, i, j), conjugate(CELL(0, column, j))));
    BARRIER;
  }
)";

/// Each reflector is LAPACK's larfg. Its products with the later columns of A give their update,
/// and those with the earlier columns of V give a column of T, as in larft.
constexpr std::string_view qr_of_panel = R"(
  const idx item = GROUP, m = SIZE(0);
  const int n = SIZE(1);
  PER_THREAD int t = THREAD_IN_GROUP;
  LOCAL Real lengths[GROUP_SIZE];
  LOCAL E0 products[GROUP_SIZE];
  for (int j = 0; j < n; ++j) {
    const E0 alpha = CELL(0, j, j);
    Real own_length = 0;
    for (idx i = j + 1 + t; i < m; i += GROUP_SIZE) own_length = hypot(own_length, magnitude(CELL(0, i, j)));
    lengths[t] = own_length;
    BARRIER;
    for (int gap = GROUP_SIZE / 2; gap > 0; gap /= 2) {
      if (t < gap) lengths[t] = hypot(lengths[t], lengths[t + gap]);
      BARRIER;
    }
    const int is_done = lengths[0] == 0 && is_zero(minus(alpha, conjugate(alpha)));
    const E0 beta = from_real(is_done ? alpha.v[0] : -copysign(hypot(magnitude(alpha), lengths[0]), alpha.v[0]));
    const E0 tau = is_done ? from_real(0) : over(minus(beta, alpha), beta);
    for (idx i = j + 1 + t; i < m && !is_done; i += GROUP_SIZE) {
      CELL(1, i, j) = over(CELL(0, i, j), minus(alpha, beta));
      CELL(0, i, j) = from_real(0);
    }
    if (t == 0) { CELL(0, j, j) = beta; CELL(1, j, j) = from_real(1); CELL(2, j, j) = tau; }
    BARRIER;
    SHARE_OUT(j, 0, n);
    E0 sum = from_real(0);
    for (idx i = row; i < m; i += down)
      sum = plus(sum, times(conjugate(CELL(1, i, j)), column > j ? CELL(0, i, column) : CELL(1, i, column)));
    products[t] = sum;
    BARRIER;
    for (int k = 1; k < down && t < n; ++k) products[t] = plus(products[t], products[t + k * n]);
    BARRIER;
    const E0 share = times(conjugate(tau), products[column]);
    for (idx i = row; i < m && column > j && !is_done; i += down)
      CELL(0, i, column) = minus(CELL(0, i, column), times(CELL(1, i, j), share));
    if (t < j) {
      E0 overlap = from_real(0);
      for (int k = t; k < j; ++k) overlap = minus(overlap, times(CELL(2, t, k), conjugate(products[k])));
      CELL(2, t, j) = times(overlap, tau);
    }
    BARRIER;
  }
)";

void launch_on_panels(std::string_view body, const Arrays& operands, Dims parameters = {}) {
  launch({.loop = loop_of(operands[0]),
          .operands = operands,
          .functions = arithmetic_of(operands[0].dtype()).append(sharing),
          .body = body,
          .parameters = std::move(parameters),
          .threads_for_item = threads_for_panel,
          .group_size = threads_for_panel});
}

}  // namespace

void factor_lu_panel(const Array& a, const Array& pivots, std::int64_t first, std::int64_t end) {
  launch_on_panels(lu_of_panel, {a, pivots}, {first, end});
}

void factor_cholesky_panel(const Array& a, std::int64_t first, std::int64_t end) {
  launch_on_panels(cholesky_of_panel, {a}, {first, end});
}

void factor_qr_panel(const Array& a, const Array& v, const Array& t) {
  launch_on_panels(qr_of_panel, {a, v, t});
}

}  // namespace corewise::detail::gpu
