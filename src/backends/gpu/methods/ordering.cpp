// Sorting and searching, both by bisection.

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "backends/gpu/methods/methods.hpp"
#include "backends/gpu/programs/device_code.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::gpu {
namespace {

/// NumPy's order, as algorithm/ordering.hpp defines it.
ir::Number precedes(std::span<const ir::Number> pair) {
  const ir::Number a = pair[0];
  const ir::Number b = pair[1];
  const auto test = [](UfuncId ufunc, std::initializer_list<ir::Number> x) {
    return ir::apply_ufunc(ufunc, x).re;
  };
  // Each criterion in turn decides, unless it finds the two alike.
  ir::Value decided = ir::number(bool_, 0);
  ir::Value before = decided;
  const auto heed = [&](ir::Value x, ir::Value y) {
    before = before | (test(UfuncId::less, {{x}, {y}}) & !decided);
    decided = decided | before | test(UfuncId::less, {{y}, {x}});
  };
  heed(test(UfuncId::isnan, {{a.re}}), test(UfuncId::isnan, {{b.re}}));
  if (a.im.defined()) heed(test(UfuncId::isnan, {{a.im}}), test(UfuncId::isnan, {{b.im}}));
  heed(a.re, b.re);
  if (a.im.defined()) heed(a.im, b.im);
  return {before};
}

/// Defines BISECT, which moves `low` past the elements of operand 0, short of `high`, that precede
/// `key`; and with `past_equals` past those that it does not precede.
std::string bisection(DType dtype) {
  return function_of("precedes", "", {dtype, dtype, bool_}, precedes) + R"(
#define BISECT(item, low, high, key, past_equals) \
  for (idx end = high; low < end;) { \
    const idx middle = low + (end - low) / 2; \
    const E0 other = AT(0, item, middle, 0); \
    u8 holds; \
    if (past_equals) precedes(key.v, other.v, &holds); else precedes(other.v, key.v, &holds); \
    if (holds != (past_equals)) low = middle + 1; else end = middle; \
  }
)";
}

}  // namespace

/// In each pass every element finds its place among those of the neighbouring run.
Array merge_sort(const Task& task) {
  const std::int64_t n = task[0].shape(-1);
  const bool wants_positions = task.computation().id == PrimitiveId::argsort;
  Array keys = task[0];
  Array positions =
      with_unit_axes(task.beside().arange(wants_positions ? n : 1), task.loop.size(), 0);
  for (std::int64_t width = 1; width < n; width *= 2) {
    const Array merged = task.beside().empty(task[1].shape(), keys.dtype());
    const Array moved = wants_positions ? task.beside().empty(task[1].shape(), int64) : positions;
    launch({.loop = task.loop,
            .operands = {keys, merged, positions, moved},
            .functions = bisection(keys.dtype()),
            .body = R"(
  const idx item = thread / SIZE(0), i = thread % SIZE(0), width = PARAMETER(0);
  const idx own = i / width * width, first = own ^ width;
  const E0 key = AT(0, item, i, 0);
  idx place = first;
  BISECT(item, place, min(first + width, SIZE(0)), key, (first < own))
  place += min(own, first) + i - own - first;
  AT(1, item, place, 0) = *(const E1*)&key;
  if (PARAMETER(1)) AT(3, item, place, 0).v[0] = AT(2, item, i, 0).v[0];
)",
            .parameters = {width, wants_positions ? 1 : 0},
            .threads_for_item = n});
    keys = merged;
    positions = moved;
  }
  copyto(task[1], wants_positions ? positions : keys);
  return {};
}

Array search(const Task& task) {
  launch({.loop = task.loop,
          .operands = task.operands,
          .functions = bisection(task[0].dtype()),
          .body = R"(
  const E1 key = AT(1, thread, 0, 0);
  idx place = 0;
  BISECT(thread, place, SIZE(0), key, PARAMETER(0))
  AT(2, thread, 0, 0).v[0] = place;
)",
          .parameters = task.computation().variant.upper ? 1 : 0});
  return {};
}

}  // namespace corewise::detail::gpu
