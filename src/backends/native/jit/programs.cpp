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

/// A bit for each. Small ones would not repay a kernel of their own.
std::uint32_t large_uniform_inputs(const Geometry& geometry) {
  std::uint32_t bits = 0;
  for (std::size_t i = 0; i < geometry.inputs && !geometry.loop_shape.empty(); ++i) {
    const Layout& layout = geometry.layouts[i];
    const bool is_uniform =
        std::ranges::all_of(layout.loop_strides, [](std::int64_t step) { return step == 0; });
    if (is_uniform && element_count(layout.core_shape) >= 64) bits |= 1U << i;
  }
  return bits;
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
  const std::shared_ptr<Executable> executable =
      Executable::of(request.program, large_uniform_inputs(request.geometry));
  Loop loop{.body = [executable](const Run& run) { executable->run(run); },
            .cost = executable->cost(),
            .granule = 64};
  bool has_cores = false;
  for (std::size_t i = 0; i < request.dtypes.size(); ++i) {
    const std::size_t rank = request.geometry.layouts[i].core_shape.size();
    has_cores = has_cores || rank > 0;
    if (rank > 2) loop.contiguous |= 1U << i;
  }
  // Compiled code keeps its locals on the stack, a vector for each element.
  if (has_cores && executable->workspace_bytes() > 48 << 10)
    return Declined{"an item's arrays outgrow the cache"};
  if (request.has_alternative && has_cores && executable->overhead() > 30e3 &&
      element_count(request.geometry.loop_shape) < 16) {
    return Declined{"so few items would leave the lanes idle"};
  }
  return accept_program(request, std::move(loop), executable, 1);
}

}  // namespace corewise::detail::native
