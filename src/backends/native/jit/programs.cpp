#include "backends/native/jit/programs.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "backends/native/instruction_set.hpp"
#include "backends/native/providers.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::native {
namespace {

double items_in(const Geometry& geometry, std::int64_t per_item) {
  return static_cast<double>(element_count(geometry.loop_shape)) * static_cast<double>(per_item);
}

/// Whether separate operations, which use vectors within an item, would be faster for a short
/// stack.
bool leaves_lanes_idle(const Request& request, double work) {
  return element_count(request.geometry.loop_shape) < 8 && work > 4000 &&
         work > 600 * request.program->unfused_calls;
}

/// Whether no operand must pass through a buffer to be converted or selected.
bool arrives_as_stored(const Request& request) {
  return std::ranges::equal(request.geometry.layouts, request.dtypes, {}, &Layout::dtype);
}

class ProgramKernel final : public Kernel {
 public:
  ProgramKernel(std::shared_ptr<const Kernel> loop, std::shared_ptr<Executable> executable,
                std::int64_t per_item)
      : loop_(std::move(loop)), executable_(std::move(executable)), per_item_(per_item) {}

  void run(const Call& call) const override {
    executable_->expect(items_in(call.geometry, per_item_));
    loop_->run(call);
  }

 private:
  std::shared_ptr<const Kernel> loop_;
  std::shared_ptr<Executable> executable_;
  std::int64_t per_item_;
};

}  // namespace

Accepted accept_program(const Request& request, Loop loop,
                        const std::shared_ptr<Executable>& executable, std::int64_t per_item) {
  Accepted accepted =
      accept(request, std::move(loop), text("one pass in ", instruction_set().name, " lanes"));
  accepted.kernel =
      std::make_shared<ProgramKernel>(std::move(accepted.kernel), executable, per_item);
  accepted.details = [executable, items = items_in(request.geometry, per_item)](bool with_source) {
    return text(", ", executable->describe(items), with_source ? '\n' + executable->source() : "");
  };
  return accepted;
}

Answer prepare_program(const Request& request) {
  if (id_of(request) != PrimitiveId::program) return {};
  const Placement placement = placement_for(*request.program, request.geometry);
  const bool is_narrow = placement.width != Placement::Width::any;
  const std::int64_t granule = is_narrow ? instruction_set().vector_bytes / 8 : 64;
  const std::shared_ptr<Executable> executable = Executable::of(
      request.program, arrives_as_stored(request)
                           ? with_packed_operands(placement, request.geometry, granule)
                           : placement);
  if (request.has_alternative && leaves_lanes_idle(request, executable->work()))
    return Declined{"so few items would leave the lanes idle"};
  Loop loop{.body = [executable](const Run& run) { executable->run(run); },
            .cost = executable->cost(),
            .granule = granule,
            .gathers_lanes = true};
  for (std::size_t i = 0; i < request.dtypes.size(); ++i) {
    const Layout& layout = request.geometry.layouts[i];
    const std::size_t rank = layout.core_shape.size();
    const Home home = placement.home_of(i);
    if (rank > 2 || (rank > 0 && home != Home::lanes)) loop.contiguous |= 1U << i;
    // Each piece of the stack would make its own copy of a table that has gaps.
    if (home == Home::shared && !is_row_major(layout.core_shape, layout.core_strides, layout.dtype))
      loop.is_slow_to_start = true;
  }
  return accept_program(request, std::move(loop), executable, 1);
}

}  // namespace corewise::detail::native
