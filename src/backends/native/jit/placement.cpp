#include "backends/native/jit/placement.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/shape.hpp"
#include "dispatch/backend.hpp"
#include "ir/program.hpp"
#include "ir/simplify.hpp"

namespace corewise::detail::native {
namespace {

/// With less work for an item, a short stack does not repay a kernel of its own.
constexpr double long_item = 50e3;
/// A shorter stack is cut finer, so that it keeps all threads busy.
constexpr std::int64_t long_stack = 256;

/// In elements. A smaller operand is as good in lanes, where one kernel serves all calls.
constexpr std::int64_t smallest_elsewhere = 64;

/// Going to an element in each lane costs more than transposing it, but less than that and a round
/// trip to a farther cache. So the larger the core, the more uses of each element it may have.
bool stays_in_items(std::int64_t size, double accesses, bool is_input) {
  const double uses = accesses / static_cast<double>(size);
  return size > 1 << 16 || uses < (size > 2048 ? 4 : size > (is_input ? 256 : 1024) ? 1.5 : 0.5);
}

}  // namespace

Placement placement_for(const ir::Program& program, const Geometry& geometry) {
  Placement placement;
  const Dims& loop = geometry.loop_shape;
  const std::int64_t items = loop.empty() ? 1 : std::ranges::max(loop);
  if (items < long_stack && ir::work_of(program) >= long_item)
    placement.width = items == 1 ? Placement::Width::one_item : Placement::Width::one_vector;

  const std::vector<double> accesses = ir::accesses_of(program);
  for (std::size_t i = 0; i < geometry.operands(); ++i) {
    const std::int64_t size = program.locals[i].size;
    const Dims& steps = geometry.layouts[i].loop_strides;
    const bool is_same = std::ranges::all_of(steps, [](std::int64_t step) { return step == 0; });
    const bool is_alone = placement.width == Placement::Width::one_item;
    const bool is_input = i < geometry.inputs;
    if (!is_alone && size < smallest_elsewhere) continue;
    if (!is_alone && is_input && is_same) {
      placement.shared |= 1U << i;
    } else if (is_alone || stays_in_items(size, accesses[i], is_input)) {
      placement.in_items |= 1U << i;
    }
  }
  return placement;
}

Placement placement_without_setup(const ir::Program& program, const Geometry& geometry) {
  Placement placement = placement_for(program, geometry);
  const std::vector<double> accesses = ir::accesses_of(ir::simplify(program, ir::unrolled_for_cpu));
  bool has_other_order = false;  // If an input has, the outputs probably will.
  for (std::size_t i = 0; const Layout& layout : geometry.layouts) {
    const bool is_packed = is_row_major(layout.core_shape, layout.core_strides, layout.dtype);
    const auto size = static_cast<double>(program.locals[i].size);
    if (layout.loop_strides[0] == 0) {
      placement.shared |= 1U << i;
    } else if (!is_packed) {
      has_other_order = true;
    } else if (accesses[i] < 1.5 * size && !(has_other_order && i >= geometry.inputs)) {
      placement.in_items |= 1U << i;
    }
    ++i;
  }
  return placement;
}

}  // namespace corewise::detail::native
