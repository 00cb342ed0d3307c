#include "backends/gpu/programs/items.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/gpu/programs/device_code.hpp"
#include "backends/gpu/programs/staging.hpp"
#include "backends/gpu/runtime/device.hpp"
#include "backends/gpu/runtime/tuning.hpp"
#include "ir/cores.hpp"
#include "ir/scalar_c.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::gpu {
namespace {

/// In elements. A program works on a larger core where it lies.
constexpr std::int64_t largest_copied_core = 512;
/// About what a thread has.
constexpr std::int64_t register_bytes = 1024;
/// With larger arrays a thread spills, and CUDA reserves its stack for every thread that the GPU
/// can hold.
constexpr std::int64_t most_stack_bytes = 2 << 10;
/// More groups than the largest GPUs hold would only take more workspace.
constexpr std::int64_t most_groups_at_once = 8192;
/// A longer program hides the wait for memory by itself, and is slow to compile several times over.
constexpr std::int64_t longest_repeated_map = 100;

std::int64_t largest_core(const Request& request) {
  std::int64_t largest = 0;
  for (const Layout& layout : request.geometry.layouts)
    largest = std::max(largest, element_count(layout.core_shape));
  return largest;
}

std::int64_t longest_side(const Request& request) {
  std::int64_t longest = 0;
  for (const Layout& layout : request.geometry.layouts) {
    for (const std::int64_t side : layout.core_shape) longest = std::max(longest, side);
  }
  return longest;
}

bool is_routine(const Request& request) {
  const PrimitiveId id = id_of(request);
  // Each shape is a kernel to compile, which a few products do not repay.
  if (id == PrimitiveId::matmul && element_count(request.geometry.loop_shape) < 64) return false;
  return ir::has_routine(id) && ir::has_primitive(parsed(request.primitive), request.dtypes,
                                                  request.geometry.layouts[0].core_shape);
}

bool suits_threads(const Request& request) {
  const PrimitiveId id = id_of(request);
  // A kernel cannot refuse an exponent, but a power that runs as a call of its own is checked.
  if (id == PrimitiveId::program)
    return !request.has_alternative || !ir::may_take_negative_power(*request.program);
  if (row_of(id).family == Family::elementwise) return true;
  if (id == PrimitiveId::fft) {
    const std::int64_t n = longest_side(request);
    return ir::has_fourier_transform(n) && n <= tuning().transform_length;
  }
  if (!is_routine(request)) return false;
  // An iteration keeps about one more matrix.
  std::int64_t bytes = iterates(request) ? largest_core(request) * itemsize(request.dtypes[0]) : 0;
  for (std::size_t i = 0; i < request.geometry.operands(); ++i)
    bytes += element_count(request.geometry.layouts[i].core_shape) * itemsize(request.dtypes[i]);
  return bytes <= tuning().thread_bytes;
}

/// Whether no method cuts the routine down to products.
bool has_no_halving(const Request& request) {
  return iterates(request) ||
         is_one_of(id_of(request), PrimitiveId::triangular_root, PrimitiveId::triangular_sylvester);
}

bool suits_teams(const Request& request, const Driver& driver) {
  if (!is_routine(request)) return false;
  if (id_of(request) == PrimitiveId::matmul) return longest_side(request) <= tuning().product_order;
  if (has_no_halving(request) && longest_side(request) <= order_of_items) return true;
  const std::int64_t order = std::ranges::min(request.geometry.layouts[0].core_shape);
  return order <= tuning().factor_order &&
         largest_core(request) <= driver.local_bytes / itemsize(request.dtypes[0]);
}

/// Whether a thread can hold all the cores of its item at once.
bool fits_registers(const Request& request) {
  std::int64_t bytes = 0;
  for (const Layout& layout : request.geometry.layouts)
    bytes += element_count(layout.core_shape) * itemsize(layout.dtype);
  return bytes <= register_bytes && largest_core(request) <= largest_copied_core;
}

/// A thread works on its own copy of each core, unless it reads only a part, as of a table. If they
/// do not fit its registers, it copies only those whose elements are used again.
ir::Value add_traced(const Request& request, std::span<const ir::Window> operands) {
  const ir::Program& program = *request.program;
  const std::vector<double> accesses = ir::accesses_of(program);
  const auto inputs = static_cast<std::size_t>(program.inputs);
  const bool holds_all = fits_registers(request);
  std::vector<ir::Window> used(operands.begin(), operands.end());
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (element_count(used[i].shape) > largest_copied_core) continue;
    const auto size = static_cast<double>(program.locals[i].size);
    if (holds_all ? i < inputs && accesses[i] < size : accesses[i] <= size) continue;
    used[i] = ir::new_window(operands[i].computed, operands[i].shape);
    if (i < inputs) ir::copy(operands[i], used[i]);
  }
  const ir::Value status = ir::add_program(program, used);
  for (std::size_t i = inputs; i < used.size(); ++i) {
    if (used[i].local != operands[i].local) ir::copy(used[i], operands[i]);
  }
  return status;
}

ir::Program program_for(const Request& request, bool is_cooperative) {
  const Geometry& geometry = request.geometry;
  ir::Builder builder({.locals = {},
                       .inputs = static_cast<ir::Id>(geometry.inputs),
                       .operands = static_cast<ir::Id>(geometry.operands()),
                       .can_fail = true,
                       .is_cooperative = is_cooperative,
                       .body = {}});
  std::vector<ir::Window> windows;
  for (std::size_t i = 0; i < geometry.operands(); ++i) {
    windows.push_back(ir::new_window(geometry.layouts[i].dtype, geometry.layouts[i].core_shape));
    windows.back().computed = request.dtypes[i];
  }
  const ir::Window status = ir::new_window(uint8, {});
  const ir::Value failed =
      request.program ? add_traced(request, windows)
                      : ir::add_primitive(parsed(request.primitive), windows, geometry.inputs);
  const bool can_fail = request.program ? request.program->can_fail : builder.bits_of(failed) != 0;
  if (can_fail) status.write(0, {failed});
  builder.program().can_fail = can_fail;
  return for_device(std::move(builder.program()));
}

/// The operands of the launch but for the mask, which follows them.
std::vector<Layout> layouts_of(const Request& request, const ir::Program& program) {
  const auto given = std::span(request.geometry.layouts).first(request.geometry.operands());
  std::vector<Layout> layouts(given.begin(), given.end());
  if (program.can_fail) layouts.push_back({.dtype = uint8});
  return layouts;
}

/// Defines OPERAND for `item`, IS_CHOSEN and WANTED. The operands for which `is_held(k)` are in
/// `ownk`.
std::string operand_macros(const Request& request, std::span<const Layout> layouts,
                           const std::function<bool(std::size_t)>& is_held) {
  std::string lines = text(
      "\n#undef OPERAND\n#define OPERAND(T, k, i, group) AT##k(T, i)\n#define IS_CHOSEN(item) ",
      request.geometry.masked ? text("*START(", layouts.size(), ", item)") : "1",
      "\n#define WANTED(item) ((item) < items && IS_CHOSEN(item))\n");
  // A routine's cores are small, and a GPU multiplies narrow integers several times as fast.
  if (id_of(request) != PrimitiveId::program) lines += "#define idx i32\n";
  for (std::size_t k = 0; k < layouts.size(); ++k) {
    lines += text("#define PLACE", k, "(T, i) (", offset_in_core(k, layouts[k]), ")\n");
    if (layouts[k].on_host) {
      lines += text("#define AT", k, "(T, i) ((const T*)NUMBER(", k, "))[i]\n");
    } else if (is_held(k)) {
      lines += text("#define AT", k, "(T, i) own", k, "[i]\n");
    } else {
      lines += text("  GLOBAL u8* const start", k, " = START(", k, ", item);\n#define AT", k,
                    "(T, i) (*(GLOBAL T*)(start", k, " + PLACE", k, "(T, i)))\n");
    }
  }
  return lines;
}

/// A thread asks for all its inputs before it uses any, so that it waits for memory only once.
std::string map_body(const Request& request, const ir::Program& program, std::int64_t each) {
  const std::vector<Layout> layouts = layouts_of(request, program);
  const auto is_fetched = [&](std::size_t k) {
    return k < request.geometry.inputs && !layouts[k].on_host;
  };
  std::string arrays;
  std::string fetches;
  for (std::size_t k = 0; k < layouts.size(); ++k) {
    if (!is_fetched(k)) continue;
    arrays +=
        text("\n  E", k, " fetched", k, '[', each, "];\n#define own", k, " fetched", k, "[e].v");
    fetches += text("    if (item < items) fetched", k, "[e] = AT(", k, ", item, 0, 0);\n");
  }
  const std::string for_each =
      text("\n#pragma unroll\n  for (int e = 0; e < ", each, "; ++e) {\n",
           "    const i64 item = (GROUP * ", each, " + e) * GROUP_SIZE + THREAD_IN_GROUP;\n");
  return text(arrays, for_each, fetches, "  }", for_each,
              operand_macros(request, layouts, is_fetched), "  if (WANTED(item)) {\n",
              ir::scalar_statements(program), "  }\n  }\n");
}

}  // namespace

bool iterates(const Request& request) { return family_of(request) == Family::iterative; }

ItemKernel::ItemKernel(const Request& request, const ir::Program& program)
    : operands_(request.geometry.operands()),
      can_fail_(program.can_fail),
      is_cooperative_(program.is_cooperative),
      writes_as_it_reads_(request.program && !fits_registers(request)) {}

ItemKernel::ItemKernel(const Request& request, const ir::Program& program, const Teams& teams)
    : ItemKernel(request, program) {
  const std::vector<Layout> layouts = layouts_of(request, program);
  group_size_ = Teams::group_size;
  items_for_group_ = teams.count();
  workspace_bytes_ = teams.workspace_bytes();
  description =
      text(teams.size() == 1 ? "a thread" : text("a team of ", teams.size(), " threads"),
           " for each item, in local memory", workspace_bytes_ != 0 ? " and a workspace" : "");
  body = teams.body(operand_macros(request, layouts, [](std::size_t) { return false; }),
                    layouts.size() + (request.geometry.masked ? 1 : 0));
}

std::optional<ItemKernel> ItemKernel::in_threads(const Request& request, const Driver& driver) {
  if (!suits_threads(request)) return std::nullopt;
  const ir::Program program = program_for(request, false);
  const Teams teams(program, driver.local_bytes);
  const std::vector<Layout> layouts = layouts_of(request, program);
  const Staging staging(layouts, program.inputs, driver.local_bytes);
  if (teams.item_bytes() + staging.own_bytes() > most_stack_bytes)
    return ItemKernel(request, program, teams);

  ItemKernel made(request, program);
  if (ir::length_of(program) <= longest_repeated_map &&
      std::ranges::all_of(request.geometry.layouts, &Dims::empty, &Layout::core_shape)) {
    const std::int64_t each = itemsize(request.dtypes[0]) < 4 ? 8 : 4;
    made.group_size_ = 128;
    made.items_for_group_ = each * made.group_size_;
    made.description = text("a thread for every ", each, " elements");
    made.body = map_body(request, program, each);
    return made;
  }
  made.items_for_group_ = made.group_size_ = staging.group_size();
  made.description = staging.is_empty() ? "a thread for each item"
                                        : "a thread for each item, through coalesced staging";
  made.body =
      text("\n  const i64 item = thread;",
           operand_macros(request, layouts, [&](std::size_t k) { return staging.holds(k); }),
           staging.loads(), "  if (WANTED(item)) {\n", ir::scalar_statements(program), "  }\n",
           staging.stores());
  return made;
}

std::optional<ItemKernel> ItemKernel::in_teams(const Request& request, const Driver& driver) {
  if (!suits_teams(request, driver)) return std::nullopt;
  const ir::Program program = program_for(request, true);
  const Teams teams(program, driver.local_bytes);
  // Products are better than a large workspace.
  if (!has_no_halving(request) && teams.item_bytes() > driver.local_bytes) return std::nullopt;
  return ItemKernel(request, program, teams);
}

Array ItemKernel::run(const Dims& loop, Arrays operands) const {
  const Device device = operands[operands_ - 1].device();
  const Namespace beside = backend(device);
  Array failed;
  if (can_fail_) {
    // The items that a mask leaves out write no status.
    failed = operands.size() > operands_ ? beside.zeros(loop, uint8) : beside.empty(loop, uint8);
    operands.insert(operands.begin() + operands_, failed);
  }
  std::int64_t groups = ceil_div(element_count(loop), items_for_group_);
  if (workspace_bytes_ != 0) {
    const Driver& driver = gpu_of(device).driver();
    const std::int64_t room = std::min(driver.memory_bytes / 32, driver.largest_block_bytes);
    groups =
        std::min({groups, most_groups_at_once, std::max<std::int64_t>(room / workspace_bytes_, 1)});
    operands.push_back(
        with_unit_axes(beside.empty(groups * workspace_bytes_, uint8), loop.size(), 0));
  }
  launch({.loop = loop,
          .operands = std::move(operands),
          .body = body,
          .group_size = group_size_,
          .groups = groups,
          .spares_registers = is_cooperative_});
  return failed;
}

}  // namespace corewise::detail::gpu
