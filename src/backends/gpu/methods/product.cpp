#include <cstdint>
#include <span>
#include <string_view>

#include "backends/gpu/methods/matrix_views.hpp"
#include "backends/gpu/programs/device_code.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::gpu {
namespace {

/// A group computes 32×32 of the result, each of its threads 4×4, from panels 8 deep.
constexpr std::string_view tiled = R"(
  const idx m = SIZE(0), depth = SIZE(1), n = PARAMETER(0), across = (n + 31) / 32, tiles = across * ((m + 31) / 32);
  const idx item = GROUP / tiles, top = GROUP % tiles / across * 32, left = GROUP % tiles % across * 32;
  const int t = THREAD_IN_GROUP, row = t / 8 * 4, column = t % 8;
  LOCAL E0 rows[32][9], columns[8][32];
  const E0 zero = {{0}};
  E0 sums[4][4];
  for (int e = 0; e < 16; ++e) sums[e / 4][e % 4] = zero;
  for (idx first = 0; first < depth; first += 8) {
    for (int e = t; e < 256; e += 64) {
      rows[e / 8][e % 8] = columns[e / 32][e % 32] = zero;
      if (top + e / 8 < m && first + e % 8 < depth) rows[e / 8][e % 8] = AT(0, item, top + e / 8, first + e % 8);
      if (first + e / 32 < depth && left + e % 32 < n) columns[e / 32][e % 32] = *(GLOBAL E0*)&AT(1, item, first + e / 32, left + e % 32);
    }
    BARRIER;
    for (int k = 0; k < 8; ++k) {
      for (int e = 0; e < 16; ++e) {
        const E0 x = rows[row + e / 4][k], y = columns[k][column + e % 4 * 8];
        add_product(sums[e / 4][e % 4].v, x.v, y.v, sums[e / 4][e % 4].v);
      }
    }
    BARRIER;
  }
  for (int e = 0; e < 16; ++e) {
    const idx i = top + row + e / 4, j = left + column + e % 4 * 8;
    if (i >= m || j >= n) continue;
    E2 entry = AT(2, item, i, j);
    update(entry.v, sums[e / 4][e % 4].v, entry.v);
    AT(2, item, i, j) = entry;
  }
)";

/// A thread for each entry of the result.
constexpr std::string_view by_entries = R"(
  const idx m = SIZE(0), n = PARAMETER(0), item = thread / (m * n), i = thread / n % m, j = thread % n;
  E0 sum = {{0}};
  for (idx k = 0; k < SIZE(1); ++k) {
    const E0 x = AT(0, item, i, k);
    const E1 y = AT(1, item, k, j);
    add_product(sum.v, x.v, y.v, sum.v);
  }
  E2 entry = AT(2, item, i, j);
  update(entry.v, sum.v, entry.v);
  AT(2, item, i, j) = entry;
)";

/// Up to here one thread's sum costs less than the further launches of a reduction.
constexpr std::int64_t deepest_for_thread = 128;

ir::Number sum_with_product(std::span<const ir::Number> x) {
  if (kind(x[0].dtype()) == 'f') return {ir::applied(UfuncId::fma, {x[1].re, x[2].re, x[0].re})};
  return ir::apply_ufunc(UfuncId::add, {x[0], ir::apply_ufunc(UfuncId::multiply, {x[1], x[2]})});
}

}  // namespace

void multiply(const Array& c, Update update, const Array& a, const Array& b) {
  const DType dtype = c.dtype();
  const std::int64_t m = c.shape(-2);
  const std::int64_t n = c.shape(-1);
  const std::int64_t depth = a.shape(-1);
  if (suits_blas(gpu_of(c.device()).driver(), dtype, m, n, depth) &&
      multiply_by_blas(c, update, a, b))
    return;
  // Most of a tile would be idle, so each entry is a sum of its own.
  const bool is_thin = m * n <= 64 || m == 1 || n == 1;
  if (is_thin && depth > (update == Update::assign ? 0 : deepest_for_thread)) {
    const Array sums = update == Update::assign ? c : empty_like(c);
    reduce_into(sums, c.shape(), {expand_dims(a, -2), expand_dims(b.mT(), -3)},
                function_of("element", UfuncId::multiply, {dtype, dtype, dtype}), UfuncId::add);
    if (update != Update::assign) (update == Update::add ? add : subtract)(c, sums, {.out = c});
    return;
  }
  const UfuncId how = update == Update::assign ? UfuncId::none
                      : update == Update::add  ? UfuncId::add
                                               : UfuncId::subtract;
  const auto updated = [&](std::span<const ir::Number> x) {
    return how == UfuncId::none ? x[1] : ir::apply_ufunc(how, x);
  };
  launch(
      {.loop = loop_of(c),
       .operands = {a, b, c},
       .functions = function_of("add_product", "", {dtype, dtype, dtype, dtype}, sum_with_product) +
                    function_of("update", row_of(how).name, {dtype, dtype, dtype}, updated),
       .body = is_thin ? by_entries : tiled,
       .parameters = n,
       .threads_for_item = is_thin ? m * n : 64 * ceil_div(m, 32) * ceil_div(n, 32)});
}

Array product(const Task& task) {
  const PrimitiveId id = task.computation().id;
  const Update update = id == PrimitiveId::matmul        ? Update::assign
                        : id == PrimitiveId::add_product ? Update::add
                                                         : Update::subtract;
  const bool conjugates = task.computation().variant.conjugate && is_complex(task[0].dtype());
  multiply(task[2], update, conjugates ? conj(task[0]) : task[0], task[1]);
  return {};
}

}  // namespace corewise::detail::gpu
