#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>

#include "gpu/dialect.hpp"
#include "gpu/methods.hpp"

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

/// The items are sorted by the element that they name, so that one thread can apply all of an
/// element's in their order.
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
  const Array values = broadcast_to(has_value ? task[rank] : offsets, task.loop).reshape(-1);
  const std::string_view function = task.primitive().function;
  const auto changed = [&](std::span<const kernel::Number> x) {
    if (!has_value) return kernel::apply_ufunc(function, {x[0]});
    return function.empty()
               ? x[1]
               : kernel::apply_ufunc(function, {kernel::convert(x[0], x[1].dtype()), x[1]});
  };
  launch({.loop = {},
          .operands = {take(named, order), order, values, view_of(target, {}, {})},
          .functions = function_of("change", function,
                                   {target.dtype(), values.dtype(), target.dtype()}, changed),
          .body = R"(
  const idx offset = AT(0, 0, thread, 0).v[0];
  if (offset == PARAMETER(0) || (thread > 0 && AT(0, 0, thread - 1, 0).v[0] == offset)) return;
  E3 element = *(GLOBAL E3*)(b3 + offset);
  for (idx i = thread; i < SIZE(0) && AT(0, 0, i, 0).v[0] == offset; ++i) {
    const E2 value = AT(2, 0, AT(1, 0, i, 0).v[0], 0);
    change(element.v, value.v, element.v);
  }
  *(GLOBAL E3*)(b3 + offset) = element;
)",
          .parameters = left_out,
          .threads_for_item = named.size()});
  return failed;
}

}  // namespace corewise::detail::gpu
