#include "ir/export/c_functions.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "core/dtypes.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "ir/builder.hpp"
#include "ir/emit.hpp"
#include "ir/export/c_dialects.hpp"
#include "ir/export/elementary.hpp"
#include "ir/simplify.hpp"
#include "ir/workspace.hpp"

namespace corewise::detail::ir {
namespace {

/// Declares the locals that lie in the workspace, each for so many items.
CFunction placed_locals(const Program& program, const std::vector<bool>& is_placed,
                        std::int64_t items) {
  CFunction function;
  for (Id id = 0; const Local& local : program.locals) {
    if (is_placed[id]) {
      function.statements +=
          text("  ", type_name(local.dtype), "* const restrict l", id,
               " = (void*)(ALIGNED(workspace) + ", function.workspace_bytes, ");\n");
      function.workspace_bytes += round_up(local.bytes() * items, widest_vector);
    }
    ++id;
  }
  function.workspace_bytes += widest_vector;  // For aligning it.
  return function;
}

/// With a copy in lanes of each operand whose elements are used several times. The others are
/// gathered and scattered where they lie.
Program with_copies_in_lanes(const Program& program, const CInterface& interface) {
  Program start = program;
  start.locals.resize(program.operands + (program.can_fail ? 1 : 0));
  start.body = {};
  start.ids = 0;
  std::vector<Alias> externals;
  for (Id id = 0; program.is_external(id); ++id) externals.push_back({id});

  Builder builder(std::move(start));
  const auto copy = [&](Id from, Id to, std::int64_t size) {
    if (from != to) loop(0, size, [&](Index i) { write(to, i, read(from, i)); });
  };
  const std::vector<double> accesses = accesses_of(program);
  for (Id id = 0; id < program.operands; ++id) {
    const Local& local = program.locals[id];
    const bool is_reused = accesses[id] > 1.5 * static_cast<double>(local.size);
    if (is_reused && !interface.operands[id].is_shared && local.size <= 1 << 16)
      externals[id].local = new_local(local.dtype, local.size);
    if (id < program.inputs) copy(id, externals[id].local, local.size);
  }
  call(program, externals);
  for (Id id = program.inputs; id < program.operands; ++id)
    copy(externals[id].local, id, program.locals[id].size);
  return std::move(builder.program());
}

/// Two vectors at a time hide the latency of a short iteration.
int vectors_in_flight(const Program& program) {
  bool iterates = false;
  for_each_instruction(
      program.body, [&](const Instruction& step) { iterates = iterates || step.op == Op::repeat; });
  return iterates && length_of(program) < 400 ? 2 : 1;
}

}  // namespace

CFunction item_function(const Program& simple) {
  const std::vector<bool> is_placed = workspace_locals(simple);
  CFunction function = placed_locals(simple, is_placed, 1);
  if (simple.can_fail) function.statements += text("  u8 o", simple.operands, "[1];\n");
  function.statements +=
      text("  {\n", emit(simple, {.spellings = c99_spellings(), .is_placed = is_placed}).statements,
           "  }\n  return ", simple.can_fail ? text('o', simple.operands, "[0]") : "0", ";\n");
  return function;
}

CStackFunction stack_function(const Program& simple, const CInterface& interface) {
  const Program program = with_copies_in_lanes(with_elementary_formulas(simple), interface);
  std::int64_t widest = 4;
  for_each_instruction(program.body, [&](const Instruction& step) {
    widest = std::max(widest, itemsize(step.result.dtype));
  });
  const int groups = vectors_in_flight(program);
  const std::vector<bool> is_placed = workspace_locals(program);
  CStackFunction function{placed_locals(program, is_placed, groups * widest_vector / widest),
                          text("#define WIDEST ", widest, '\n'), text('(', groups, " * LANES)")};

  std::uint32_t by_lane = 0;
  std::string advance;
  for (Id id = 0; id < program.operands; ++id) {
    const std::int64_t size = program.locals[id].size;
    if (interface.operands[id].is_shared) {
      function.macros += text("#define ACCESS", id, " SHARED\n");
      continue;
    }
    by_lane |= 1U << id;
    function.macros +=
        text("#define ACCESS", id, "(T, place, i, group) IN_ITEMS(", size, ", place, i, group)\n");
    advance += text("    o", id, " += step * ", size, ";\n");
  }
  const Id statuses = program.operands;
  function.macros += text("#define ACCESS", statuses, " STATUSES\n");
  const Emitted emitted = emit(program, {.spellings = gnu_vector_spellings(),
                                         .groups = groups,
                                         .is_placed = is_placed,
                                         .by_lane = by_lane});
  const std::string& block = function.block;
  function.statements =
      text("  EACH_TYPE(AS_VECTOR)\n  typedef i", 8 * widest, " flag;\n  typedef i", 8 * widest,
           "_lane flag_lane;\n", function.statements,
           "  size_t failed = 0;\n"
           "  /* The last block may overlap the one before it, and then has fewer new items. */\n"
           "  for (size_t done = 0, fresh = ",
           block,
           ";;) {\n"
           "    u8 o",
           statuses, '[', groups, "] = {{0}};\n", emitted.statements, "    for (size_t i = ", block,
           " - fresh; i < ", block,
           "; ++i, ++done) {\n"
           "      const uint8_t own = ",
           program.can_fail ? text('o', statuses, "[i / LANES][i % LANES]") : "0",
           ";\n"
           "      failed += own != 0;\n"
           "      if (status) status[done] = own;\n"
           "    }\n"
           "    if (done == count) return failed;\n"
           "    const size_t step = fresh = count - done < ",
           block, " ? count - done : ", block, ";\n", advance, "  }\n");
  return function;
}

}  // namespace corewise::detail::ir
