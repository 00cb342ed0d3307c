// Reductions and scans. Each thread takes a short piece, and the pieces' results go round again.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <span>
#include <string>
#include <utility>

#include "gpu/dialect.hpp"
#include "gpu/methods.hpp"

namespace corewise::detail::gpu {
namespace {

constexpr std::int64_t piece_length = 32;

void scan_into(const Array& out, const Dims& loop, const Array& x, const Operation& ufunc) {
  const std::int64_t n = x.shape(-1);
  const std::int64_t length = ufunc.fold.reorderable ? std::min(n, piece_length) : n;
  const DType dtype = out.dtype();
  launch({.loop = loop,
          .operands = {x, out},
          .functions = function_of("combine", ufunc.name, {dtype, dtype, dtype}),
          .body = R"(
  const idx item = thread % items, first = thread / items * PARAMETER(0);
  E1 running;
  for (idx i = first; i < first + PARAMETER(0) && i < SIZE(0); ++i) {
    E0 next = AT(0, item, i, 0);
    if (i > first) combine(running.v, next.v, next.v);
    AT(1, item, i, 0) = running = *(E1*)&next;
  }
)",
          .parameters = length,
          .threads_for_item = ceil_div(n, length)});
  if (length == n) return;

  const Array ends = out[{ellipsis, Slice{length - 1, n - 1, length}}];
  const Array before = empty_like(ends);
  scan_into(before, loop, ends, ufunc);
  launch({.loop = loop,
          .operands = {out[{ellipsis, Slice{length}}], before},
          .functions = function_of("combine", ufunc.name, {dtype, dtype, dtype}),
          .body = R"(
  const idx item = thread / SIZE(0), i = thread % SIZE(0);
  const E1 earlier = AT(1, item, i / PARAMETER(0), 0);
  E0 own = AT(0, item, i, 0);
  combine(earlier.v, own.v, own.v);
  AT(0, item, i, 0) = own;
)",
          .parameters = length,
          .threads_for_item = n - length});
}

}  // namespace

void reduce_into(const Array& out, const Dims& loop, Arrays inputs, const std::string& element,
                 std::string_view ufunc) {
  const Array& first = inputs[0];
  const std::int64_t length = element_count(std::span(first.shape()).subspan(loop.size()));
  const std::int64_t pieces = ceil_div(length, piece_length);
  const DType dtype = out.dtype();
  const Array results =
      pieces == 1 ? out : backend(out.device()).empty(splice(loop, loop.size(), 0, pieces), dtype);
  // Neighbouring threads take neighbouring items if those lie closer than an item's elements.
  const bool across = !loop.empty() && first.ndim() > std::ssize(loop) &&
                      std::abs(first.strides()[loop.size() - 1]) < std::abs(first.strides().back());

  std::string reads;
  std::string arguments;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    reads += text("    const E", k, " x", k, " = NTH(", k, ", item, n);\n");
    arguments += text('x', k, ".v, ");
  }
  const std::string body = text(R"(
  const idx pieces = PARAMETER(0), item = PARAMETER(2) ? thread % items : thread / pieces;
  const idx piece = PARAMETER(2) ? thread / items : thread % pieces;
  E)",
                                inputs.size(), R"( total, next;
  for (idx n = piece; n < PARAMETER(1); n += pieces) {
)",
                                reads, "    element(", arguments, R"(next.v);
    if (n > piece) combine(total.v, next.v, next.v);
    total = next;
  }
  AT()",
                                inputs.size(), ", item, piece, 0) = total;\n");
  inputs.push_back(results);
  launch({.loop = loop,
          .operands = std::move(inputs),
          .functions = element + function_of("combine", ufunc, {dtype, dtype, dtype}),
          .body = body,
          .parameters = {pieces, length, across ? 1 : 0},
          .threads_for_item = pieces});
  if (pieces > 1)
    reduce_into(out, loop, {results}, function_of("element", "", {dtype, dtype}), ufunc);
}

Array reduce(const Task& task) {
  const Array& out = task.operands.back();
  const DType dtype = task.operation.loops[0].back();
  const auto rounded = [&](std::span<const kernel::Number> x) {
    return kernel::convert(x[0], dtype);
  };
  const std::string element =
      task.operation.program
          ? function_of("element", *task.operation.program)
          : function_of("element", name(dtype), {task[0].dtype(), out.dtype()}, rounded);
  reduce_into(out, task.loop, {task.operands.begin(), task.operands.end() - 1}, element,
              task.primitive().function);
  return {};
}

Array locate(const Task& task) {
  const Array& x = task[0];
  const ReduceOptions along{.axis = -1, .keepdims = true};
  const Array best = task.primitive().function == "maximum" ? max(x, along) : min(x, along);
  const Array positions =
      where((x == best) | isnan(x), task.beside().arange(x.shape(-1)), x.shape(-1));
  copyto(task[1], min(positions, {.axis = -1}));
  return {};
}

Array scan(const Task& task) {
  scan_into(task[1], task.loop, task[0], builtin(task.primitive().function));
  return {};
}

}  // namespace corewise::detail::gpu
