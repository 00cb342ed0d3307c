#include "function/running/stack_kernel.hpp"

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "api/array_call.hpp"
#include "function/running/replay.hpp"

namespace corewise::detail::function {
namespace {

class StackKernel final : public Kernel {
 public:
  StackKernel(std::weak_ptr<const Schedule> schedule, const Backend& backend)
      : schedule_(std::move(schedule)), backend_(backend) {}

  void run(const Call& call) const override {
    const ArrayCall arrays(call, backend_);
    const std::shared_ptr<const Schedule> schedule(schedule_);
    const Dims loop_axes = axis_range(arrays.loop.size());
    Replay replay(*schedule, backend_, arrays.loop);
    std::vector<std::pair<std::size_t, Place>> deliveries;
    for (std::size_t i = 0; i < arrays.operands.size(); ++i) {
      const Layout& layout = call.geometry.layouts[i];
      const bool is_input = i < call.geometry.inputs;
      const VariableId storage = is_input ? static_cast<VariableId>(i)
                                          : schedule->results[i - call.geometry.inputs].variable;
      const DType dtype = schedule->storages[storage].dtype;
      const Array given = arrays[i].to_device(Device(backend_));
      const Array items =
          view_of(given, pick(given.shape(), loop_axes), pick(given.strides(), loop_axes));
      if (is_row_major(layout.core_shape, layout.core_strides, dtype) &&
          (is_input ? layout.dtype == dtype : arrays.can_write(i, dtype))) {
        replay.bind(storage, items);
        continue;
      }
      replay.allocate(storage, items.shape());
      const Place whole{.variable = storage,
                        .layout = {.dtype = dtype,
                                   .core_shape = layout.core_shape,
                                   .core_strides = row_major_strides(layout.core_shape, dtype)}};
      if (is_input) copyto(replay.view(whole), given, Casting::unsafe);
      if (!is_input) deliveries.emplace_back(i, whole);
    }

    const bool reports = call.failures != nullptr && !is_explaining();
    const Array failed = reports ? backend("native").zeros(arrays.loop, uint8) : Array{};
    replay.run(reports ? Errors::raise : Errors::nan, arrays.mask, failed);
    for (const auto& [i, place] : deliveries) arrays.deliver(i, replay.view(place));
    arrays.report(failed);
  }

 private:
  std::weak_ptr<const Schedule> schedule_;
  const Backend& backend_;
};

}  // namespace

std::shared_ptr<const Kernel> stack_kernel(std::weak_ptr<const Schedule> schedule,
                                           const Backend& backend) {
  return std::make_shared<StackKernel>(std::move(schedule), backend);
}

}  // namespace corewise::detail::function
