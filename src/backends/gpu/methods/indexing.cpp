#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "backends/gpu/methods/methods.hpp"
#include "backends/gpu/programs/device_code.hpp"

namespace corewise::detail::gpu {
namespace {

/// Statements that find `offset`, the bytes into the core of operand 0 that the next `rank`
/// operands name, and whether they are `stray`.
std::string finding_offset(std::size_t rank) {
  std::string statements = "\n  idx offset = 0, index;\n  u8 stray = 0;\n";
  for (std::size_t axis = 0; axis < rank; ++axis) {
    statements +=
        text("  index = AT(", axis + 1, ", thread, 0, 0).v[0];\n  index += index < 0 ? SIZE(", axis,
             ") : 0;\n", "  stray |= index < 0 || index >= SIZE(", axis,
             ");\n  offset += index * a.o[0].core[", axis, "];\n");
  }
  return statements;
}

/// The ufunc that joins two values into one with the effect of both, or none.
UfuncId joining(UfuncId function, DType target, DType value) {
  // Wrapping and rounding to the target's dtype may wait for the end of a sum, but not of a
  // maximum.
  const bool is_alike = target == value;
  const bool is_akin = kind(target) == kind(value) || (is_integer(target) && is_integer(value));
  if (function == UfuncId::add || function == UfuncId::subtract)
    return is_akin ? UfuncId::add : UfuncId::none;
  return is_alike && is_reorderable(function) ? function : UfuncId::none;
}

/// Where an aligned block of 32, 1024 or more of the sorted values all name one element, this
/// leaves their total in the first.
void join_blocks(const Array& offsets, const Array& values, UfuncId ufunc) {
  const DType dtype = values.dtype();
  for (std::int64_t step = 1; 32 * step <= values.size(); step *= 32) {
    launch({.loop = {},
            .operands = {offsets, values},
            .functions = function_of("combine", ufunc, {dtype, dtype, dtype}),
            .body = R"(
  const idx step = PARAMETER(0), first = thread * 32 * step, end = first + 32 * step;
  if (AT(0, 0, first, 0).v[0] != AT(0, 0, end - 1, 0).v[0]) return;
  E1 total = AT(1, 0, first, 0);
  for (idx i = first + step; i < end; i += step) {
    const E1 next = AT(1, 0, i, 0);
    combine(total.v, next.v, total.v);
  }
  AT(1, 0, first, 0) = total;
)",
            .parameters = step,
            .threads_for_item = values.size() / (32 * step)});
  }
}

/// The first thread of each run of equal offsets applies the run's values. With PARAMETER(1) it
/// steps over whole blocks. With PARAMETER(2) only the last value matters, and its thread acts.
constexpr std::string_view apply_runs = R"(
  const idx offset = AT(0, 0, thread, 0).v[0], neighbour = PARAMETER(2) ? thread + 1 : thread - 1;
#define IS_IN_RUN(i) ((i) >= 0 && (i) < SIZE(0) && AT(0, 0, i, 0).v[0] == offset)
  if (offset == PARAMETER(0) || IS_IN_RUN(neighbour)) return;
  E2 element = *(GLOBAL E2*)(b2 + offset);
  for (idx i = thread, step; IS_IN_RUN(i); i += step) {
    const E1 value = AT(1, 0, i, 0);
    change(element.v, value.v, element.v);
    for (step = 1; PARAMETER(1) && (i & (32 * step - 1)) == 0 && IS_IN_RUN(i + 32 * step - 1);) step *= 32;
  }
  *(GLOBAL E2*)(b2 + offset) = element;
)";

/// `values[order]`, for positions that are known to be in range.
Array in_order(const Array& values, const Array& order) {
  const Array sorted = backend(order.device()).empty(order.shape(), values.dtype());
  launch(
      {.loop = {},
       .operands = {order, values, sorted},
       .body = "\n  *(GLOBAL E1*)&AT(2, 0, thread, 0) = AT(1, 0, AT(0, 0, thread, 0).v[0], 0);\n",
       .threads_for_item = order.size()});
  return sorted;
}

}  // namespace

Array count_up(const Task& task) {
  launch({.loop = task.loop,
          .operands = task.operands,
          .body = "\n  AT(0, thread / SIZE(0), thread % SIZE(0), 0).v[0] = thread % SIZE(0);\n",
          .threads_for_item = task[0].shape(-1)});
  return {};
}

/// The k-th true element is where the running count reaches k.
Array find_true(const Task& task) {
  const Array counts = cumulative_sum(task[0], {.axis = -1});
  execute(builtin("searchsorted"),
          {expand_dims(counts, -2), task.beside().arange(1, task[1].shape(-1) + 1)},
          {.out = task[1]});
  return {};
}

Array gather(const Task& task) {
  const std::size_t rank = task.operands.size() - 2;
  Arrays operands = task.operands;
  operands.push_back(task.beside().empty(task.loop, bool_));
  const std::string body = text(finding_offset(rank), "  *START(", rank + 2,
                                ", thread) = stray;\n  if (!stray) *(GLOBAL E0*)START(", rank + 1,
                                ", thread) = *(GLOBAL E0*)(START(0, thread) + offset);\n");
  launch({.loop = task.loop, .operands = operands, .body = body});
  return operands.back();
}

/// The items are sorted by the element that they name, so that the result does not depend on how
/// threads are scheduled. Up to 31 values for one element are applied in their order, as by NumPy.
Array scatter(const Task& task) {
  const Array& target = task.operands.back();
  const std::size_t rank = target.shape().size() - task.loop.size();
  const Array failed = task.beside().empty(task.loop, bool_);
  const Array offsets = task.beside().empty(task.loop, int64);
  Arrays operands{target};
  operands.insert(operands.end(), task.operands.begin(), task.operands.begin() + rank);
  operands.insert(operands.end(), {offsets, failed});
  const std::string finding =
      text(finding_offset(rank), "  *START(", rank + 2, ", thread) = stray;\n  AT(", rank + 1,
           ", thread, 0, 0).v[0] = START(0, thread) + offset - b0;\n");
  launch({.loop = task.loop, .operands = operands, .body = finding});

  constexpr std::int64_t left_out = std::numeric_limits<std::int64_t>::min();
  const Array named =
      where(task.mask.defined() ? failed | ~task.mask : failed, left_out, offsets).reshape(-1);
  const Array order = argsort(named);
  const bool has_value = task.operands.size() == rank + 2;
  const Array runs = in_order(named, order);
  const Array values =
      has_value ? in_order(broadcast_to(task[rank], task.loop).reshape(-1), order) : runs;
  const UfuncId function = task.computation().ufunc;
  const auto changed = [&](std::span<const ir::Number> x) {
    if (!has_value) return ir::apply_ufunc(function, {x[0]});
    return function == UfuncId::none
               ? x[1]
               : ir::apply_ufunc(function, {ir::convert(x[0], x[1].dtype()), x[1]});
  };
  const UfuncId join = has_value && function != UfuncId::none
                           ? joining(function, target.dtype(), values.dtype())
                           : UfuncId::none;
  if (join != UfuncId::none) join_blocks(runs, values, join);
  launch(
      {.loop = {},
       .operands = {runs, values, view_of(target, {}, {})},
       .functions = function_of("change", row_of(function).name,
                                {target.dtype(), values.dtype(), target.dtype()}, changed),
       .body = apply_runs,
       .parameters = {left_out, join == UfuncId::none ? 0 : 1, function == UfuncId::none ? 1 : 0},
       .threads_for_item = named.size()});
  return failed;
}

}  // namespace corewise::detail::gpu
