// Reductions. Each thread takes a short piece, and the pieces' results go round again.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "backends/gpu/methods/methods.hpp"
#include "backends/gpu/programs/device_code.hpp"
#include "ir/cores.hpp"

namespace corewise::detail::gpu {
namespace {

constexpr std::int64_t piece_length = 32;

/// Operand 0 has the candidates, and with PARAMETER(1) operand 1 has their positions.
constexpr std::string_view best_of_piece = R"(
  const idx pieces = PARAMETER(0), item = PARAMETER(2) ? thread % items : thread / pieces;
  const idx piece = PARAMETER(2) ? thread / items : thread % pieces;
  E0 best = AT(0, item, piece, 0);
  idx position = PARAMETER(1) ? AT(1, item, piece, 0).v[0] : piece;
#pragma unroll 8
  for (idx n = piece + pieces; n < SIZE(0); n += pieces) {
    const E0 next = AT(0, item, n, 0);
    const idx place = PARAMETER(1) ? AT(1, item, n, 0).v[0] : n;
    u8 wins, loses;
    beats(next.v, best.v, &wins);
    beats(best.v, next.v, &loses);
    if (wins || (!loses && place < position)) best = next, position = place;
  }
  *(GLOBAL E0*)&AT(2, item, piece, 0) = best;
  AT(3, item, piece, 0).v[0] = position;
)";

}  // namespace

bool items_lie_closer(const Array& x, const Dims& loop) {
  return element_count(loop) > 1 && x.ndim() > std::ssize(loop) &&
         std::abs(x.strides()[loop.size() - 1]) < std::abs(x.strides().back());
}

Array results_of_pieces(const Array& x, const Dims& loop, std::int64_t pieces, DType dtype) {
  const Namespace beside = backend(x.device());
  if (!items_lie_closer(x, loop)) return beside.empty(splice(loop, loop.size(), 0, pieces), dtype);
  return moveaxis(beside.empty(splice(loop, 0, 0, pieces), dtype), 0, -1);
}

void reduce_into(const Array& out, const Dims& loop, Arrays inputs, const std::string& element,
                 UfuncId ufunc) {
  const Array& first = inputs[0];
  const std::int64_t length = element_count(std::span(first.shape()).subspan(loop.size()));
  const std::int64_t pieces = ceil_div(length, piece_length);
  const DType dtype = out.dtype();
  const Array results = pieces == 1 ? out : results_of_pieces(first, loop, pieces, dtype);
  const bool across = items_lie_closer(first, loop);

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
#pragma unroll 8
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
    reduce_into(out, loop, {results}, function_of("element", UfuncId::none, {dtype, dtype}), ufunc);
}

Array reduce(const Task& task) {
  const Array& out = task.operands.back();
  const DType dtype = task.operation.loops[0].back();
  const auto rounded = [&](std::span<const ir::Number> x) { return ir::convert(x[0], dtype); };
  const std::string element =
      task.operation.program
          ? function_of("element", *task.operation.program)
          : function_of("element", name(dtype), {task[0].dtype(), out.dtype()}, rounded);
  reduce_into(out, task.loop, {task.operands.begin(), task.operands.end() - 1}, element,
              task.computation().ufunc);
  return {};
}

Array locate(const Task& task) {
  const DType dtype = task[0].dtype();
  const UfuncId extreme = task.computation().ufunc;
  const std::string beats = function_of(
      "beats", row_of(extreme).name, {dtype, dtype, bool_}, [&](std::span<const ir::Number> x) {
        return ir::Number{ir::is_more_extreme(extreme, x[0], x[1])};
      });
  Array candidates = task[0];
  Array positions = task[1];  // Only a stand-in on the first pass.
  for (std::int64_t pass = 0, pieces = 0; pieces != 1; ++pass) {
    pieces = ceil_div(candidates.shape(-1), piece_length);
    const Array best = results_of_pieces(candidates, task.loop, pieces, dtype);
    const Array found =
        pieces == 1 ? task[1] : results_of_pieces(candidates, task.loop, pieces, int64);
    launch({.loop = task.loop,
            .operands = {candidates, positions, best, found},
            .functions = beats,
            .body = best_of_piece,
            .parameters = {pieces, pass, items_lie_closer(candidates, task.loop) ? 1 : 0},
            .threads_for_item = pieces});
    candidates = best;
    positions = found;
  }
  return {};
}

}  // namespace corewise::detail::gpu
