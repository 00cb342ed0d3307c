#include "gpu/items.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gpu/dialect.hpp"
#include "gpu/staging.hpp"
#include "kernel/primitives.hpp"

namespace corewise::detail::gpu {
namespace {

constexpr std::int64_t most_private_bytes = 128 << 10;
/// The elements of a matrix that a thread has registers for.
constexpr std::int64_t held_by_thread = 64;
/// One warp, whose barriers cost next to nothing.
constexpr std::int64_t threads_for_matrix = 32;

std::int64_t largest_core(const Request& request) {
  std::int64_t largest = 0;
  for (const Layout& layout : request.geometry.layouts)
    largest = std::max(largest, element_count(layout.core_shape));
  return largest;
}

bool is_routine(const Request& request) {
  return kernel::has_routine(request.primitive.name) &&
         kernel::has_primitive(request.primitive, request.dtypes,
                               request.geometry.layouts[0].core_shape);
}

bool suits_threads(const Request& request) {
  const std::string_view name = request.primitive.name;
  // A kernel cannot refuse an exponent, but a power that runs as a call of its own is checked.
  if (name == "program")
    return !request.has_alternative || !kernel::may_take_negative_power(*request.program);
  if (name == "map" || name == "copy") return true;
  if (!is_routine(request)) return false;
  // Each shape is a kernel to compile, which a few products do not repay.
  if (name == "matmul" && element_count(request.geometry.loop_shape) < 64) return false;
  // These cannot be halved, so they stay even where they spill.
  const bool iterates = name.starts_with("eig") || name == "svd" || name == "lstsq";
  return largest_core(request) <= (iterates ? order_of_items * order_of_items : held_by_thread);
}

kernel::Program program_for(const Request& request, bool is_cooperative) {
  const Geometry& geometry = request.geometry;
  kernel::Builder builder({.locals = {},
                           .inputs = static_cast<kernel::Id>(geometry.inputs),
                           .operands = static_cast<kernel::Id>(geometry.operands()),
                           .can_fail = true,
                           .is_cooperative = is_cooperative,
                           .body = {}});
  std::vector<kernel::Window> windows;
  for (std::size_t i = 0; i < geometry.operands(); ++i) {
    windows.push_back(
        kernel::new_window(geometry.layouts[i].dtype, geometry.layouts[i].core_shape));
    windows.back().computed = request.dtypes[i];
  }
  const kernel::Window status = kernel::new_window(bool_, {});
  const kernel::Value failed =
      request.program ? kernel::add_program(*request.program, windows)
                      : kernel::add_primitive(request.primitive, windows, geometry.inputs);
  const bool can_fail = request.program ? request.program->can_fail : builder.bits_of(failed) != 0;
  if (can_fail) status.write(0, {failed});
  builder.program().can_fail = can_fail;
  return for_device(builder.program());
}

/// Of the locals that the threads of a group hold in common, or else of the others.
std::int64_t bytes_of_locals(const kernel::Program& program, bool in_common) {
  const std::vector<bool> common = kernel::common_locals(program);
  std::int64_t bytes = 0;
  for (kernel::Id id = 0; id < std::ssize(program.locals); ++id) {
    if (program.is_external(id) || common[id] != in_common) continue;
    bytes += round_up(program.locals[id].size * itemsize(program.locals[id].dtype), 8);
  }
  return bytes;
}

/// The operands of the launch but for the mask, which follows them.
std::vector<Layout> layouts_of(const Request& request, const kernel::Program& program) {
  const auto given = std::span(request.geometry.layouts).first(request.geometry.operands());
  std::vector<Layout> layouts(given.begin(), given.end());
  if (program.can_fail) layouts.emplace_back();
  return layouts;
}

/// Defines OPERAND for `item`, and WANTED(item).
std::string operand_macros(const Request& request, std::span<const Layout> layouts,
                           const Staging& staging) {
  std::string lines = text(
      "\n#undef OPERAND\n#define OPERAND(T, k, i, group) AT##k(T, i)\n#define WANTED(item) ((item) "
      "< items",
      request.geometry.masked ? text(" && *START(", layouts.size(), ", item))\n") : ")\n");
  // A routine's cores are small, and a GPU multiplies narrow integers several times as fast.
  if (request.primitive.name != "program") lines += "#define idx i32\n";
  for (std::size_t k = 0; k < layouts.size(); ++k) {
    lines += text("#define PLACE", k, "(T, i) (", offset_in_core(k, layouts[k]), ")\n");
    if (layouts[k].on_host) {
      lines += text("#define AT", k, "(T, i) ((const T*)NUMBER(", k, "))[i]\n");
    } else if (staging.holds(k)) {
      lines += text("#define AT", k, "(T, i) own", k, "[i]\n");
    } else {
      lines += text("  GLOBAL u8* const start", k, " = START(", k, ", item);\n#define AT", k,
                    "(T, i) (*(GLOBAL T*)(start", k, " + PLACE", k, "(T, i)))\n");
    }
  }
  return lines;
}

}  // namespace

std::optional<ItemKernel> ItemKernel::in_threads(const Request& request, const Driver& driver) {
  if (!suits_threads(request)) return std::nullopt;
  const kernel::Program program = program_for(request, false);
  const std::int64_t private_bytes = bytes_of_locals(program, false);
  if (private_bytes > most_private_bytes) return std::nullopt;

  const std::vector<Layout> layouts = layouts_of(request, program);
  // A CPU's driver keeps a group on its stack.
  const bool is_bulky = private_bytes > 16 << 10;
  const Staging staging =
      is_bulky ? Staging() : Staging(layouts, program.inputs, driver.local_bytes);
  ItemKernel made;
  made.operands_ = request.geometry.operands();
  made.can_fail_ = program.can_fail;
  made.group_size_ = is_bulky ? 8 : staging.group_size();
  made.description = staging.is_empty() ? "a thread for each item"
                                        : "a thread for each item, through coalesced staging";
  made.body = text("\n  const i64 item = thread;", operand_macros(request, layouts, staging),
                   staging.loads(), "  if (WANTED(item)) {\n", statements_of(program), "  }\n",
                   staging.stores());
  return made;
}

std::optional<ItemKernel> ItemKernel::in_groups(const Request& request, const Driver& driver) {
  const std::int64_t largest = largest_core(request);
  if (!is_routine(request) || request.primitive.name == "matmul" || largest <= held_by_thread ||
      largest > driver.local_bytes / itemsize(request.dtypes[0])) {
    return std::nullopt;
  }
  const kernel::Program program = program_for(request, true);
  if (bytes_of_locals(program, true) > driver.local_bytes) return std::nullopt;
  ItemKernel made;
  made.operands_ = request.geometry.operands();
  made.can_fail_ = program.can_fail;
  made.threads_for_item_ = made.group_size_ = threads_for_matrix;
  made.description = "a group of threads for each matrix, in its local memory";
  made.body =
      text("\n  const i64 item = GROUP;", operand_macros(request, layouts_of(request, program), {}),
           request.geometry.masked ? "  if (!WANTED(item)) return;\n" : "", statements_of(program));
  return made;
}

Array ItemKernel::run(const Dims& loop, Arrays operands) const {
  Array failed;
  if (can_fail_) {
    // The items that a mask leaves out write no status.
    const Namespace beside = backend(operands[operands_ - 1].device());
    failed = operands.size() > operands_ ? beside.zeros(loop, bool_) : beside.empty(loop, bool_);
    operands.insert(operands.begin() + operands_, failed);
  }
  launch({.loop = loop,
          .operands = std::move(operands),
          .body = body,
          .threads_for_item = threads_for_item_,
          .group_size = group_size_});
  return failed;
}

}  // namespace corewise::detail::gpu
