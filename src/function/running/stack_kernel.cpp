#include "function/running/stack_kernel.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "api/operands.hpp"
#include "function/running/replay.hpp"

namespace corewise::detail::function {
namespace {

class StackKernel final : public Kernel {
 public:
  StackKernel(std::weak_ptr<const Trace> trace, const Backend& backend)
      : trace_(std::move(trace)), backend_(backend) {}

  void run(const Call& call) const override {
    const Geometry& geometry = call.geometry;
    const std::shared_ptr<const Trace> trace(trace_);
    Replay replay(*trace, backend_, geometry.loop_shape);
    std::vector<std::pair<Place, Array>> deliveries;
    for (std::size_t i = 0; i < geometry.operands(); ++i) {
      const Layout& layout = geometry.layouts[i];
      const bool is_input = i < geometry.inputs;
      const StorageId storage =
          is_input ? static_cast<StorageId>(i) : trace->results[i - geometry.inputs].storage;
      const DType dtype = trace->storages[storage].dtype;
      const Array items = operand(call, i, false);
      if (layout.dtype == dtype && is_row_major(layout.core_shape, layout.core_strides, dtype) &&
          (is_input || (!geometry.masked && !call.in_place))) {
        replay.bind(storage, items);
        continue;
      }
      replay.allocate(storage, items.shape());
      const Place whole{.storage = storage,
                        .layout = {.dtype = dtype,
                                   .core_shape = layout.core_shape,
                                   .core_strides = row_major_strides(layout.core_shape, dtype)}};
      if (is_input) copyto(replay.view(whole), operand(call, i, true), Casting::unsafe);
      if (!is_input) deliveries.emplace_back(whole, operand(call, i, true));
    }

    const Array mask = geometry.masked ? operand(call, geometry.operands(), false) : Array{};
    const bool reports = call.failures != nullptr && !is_explaining();
    const Array failed = reports ? backend("native").zeros(geometry.loop_shape, bool_) : Array{};
    replay.run(reports ? Errors::raise : Errors::nan, mask, failed);
    for (const auto& [place, out] : deliveries) {
      const Array wanted =
          mask.defined() ? with_unit_axes(mask, 0, place.layout.core_shape.size()) : mask;
      execute(builtin("copy"), {replay.view(place)},
              {.out = out, .where = wanted, .casting = Casting::unsafe});
    }
    if (!reports) return;
    const bool* const flags = failed.data<const bool>();
    for (std::int64_t i = 0, count = failed.size(); i < count; ++i) {
      if (flags[i]) call.failures->push_back(i);
    }
  }

 private:
  Array operand(const Call& call, std::size_t i, bool with_core) const {
    const Array whole = operand_of(call, i, backend_).to_device(Device(backend_));
    const Dims loop = axis_range(call.geometry.loop_shape.size());
    return with_core ? whole
                     : view_of(whole, pick(whole.shape(), loop), pick(whole.strides(), loop));
  }

  std::weak_ptr<const Trace> trace_;
  const Backend& backend_;
};

}  // namespace

std::shared_ptr<const Kernel> stack_kernel(std::weak_ptr<const Trace> trace,
                                           const Backend& backend) {
  return std::make_shared<StackKernel>(std::move(trace), backend);
}

}  // namespace corewise::detail::function
