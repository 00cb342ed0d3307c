#include "function/running/stack_kernel.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "api/array_call.hpp"
#include "dispatch/threads.hpp"
#include "function/running/outside_kernels.hpp"
#include "function/running/replay.hpp"
#include "function/running/tiles.hpp"

namespace corewise::detail::function {
namespace {

/// Only a gufunc of plain C++ has a say: a scatter keeps its own order within any tile.
bool allows_threads(const Trace& trace) {
  bool allows = true;
  for_each_step(trace.steps, [&](const Step& step) {
    if (step.is_loop()) return;
    const Operation& called = *step.operation;
    const bool is_opaque = called.computation.row().family == Family::opaque;
    allows = allows && (called.threaded || !is_opaque) &&
             (!called.trace || allows_threads(*called.trace));
  });
  return allows;
}

bool has_failure(const Array& statuses) {
  if (!statuses.defined()) return false;
  const std::span all(statuses.data<const std::uint8_t>(), statuses.size());
  return std::ranges::count(all, 0) != statuses.size();
}

/// One call, in the two stages.
class StagedCall {
 public:
  StagedCall(const Call& call, const Variation& variation, const Stages& stages,
             const Backend& backend)
      : layouts_(call.geometry.layouts),
        inputs_(call.geometry.inputs),
        arrays_(call, backend),
        variation_(variation),
        stages_(stages),
        backend_(backend),
        shared_(stages.each.inputs) {}

  /// False if one of its steps fails, and then nothing has been written.
  bool run_first_stage() {
    for (std::size_t i = 0; i < inputs_; ++i) {
      if (variation_.inputs[i] == 0)
        shared_[i] = items_of(as_stored(i, arrays_[i].to_device(Device(backend_))));
    }
    if (stages_.once.steps.empty() && stages_.once.results.empty()) return true;
    const Dims one_item = Dims::filled(arrays_.loop.size(), 1);
    Replay replay(stages_.once, backend_, one_item);
    for (std::size_t i = 0; i < inputs_; ++i) replay.bind(static_cast<VariableId>(i), shared_[i]);
    if (has_failure(run(replay, one_item, {}))) return false;
    for (std::size_t i = inputs_; const Place& result : stages_.once.results)
      shared_[i++] = items_of(replay.view(result));
    return true;
  }

  void run_second_stage(bool threaded) const {
    Demand demand = stages_.demand;
    for (std::size_t i = 0; i < arrays_.operands.size(); ++i) {
      if (is_storage(i)) continue;
      demand.loads[i < inputs_ ? variation_.inputs[i] : variation_.all].held +=
          static_cast<double>(stages_.each.storages[storage_of(i)].bytes);
    }
    const Tiles tiles(arrays_.loop, demand, *backend_.memory);

    std::mutex mutex;
    std::vector<std::pair<Array, Dims>> failures;
    const auto task = [&](std::int64_t i) {
      stop_if_interrupted();
      const Box tile = tiles[i];
      const Array statuses = run_tile(tile);
      if (!has_failure(statuses)) return;
      const std::scoped_lock lock(mutex);
      failures.emplace_back(statuses, tile.start);
    };
    const std::int64_t count = is_explaining() ? 1 : tiles.count();
    if (threaded && tiles.suit_threads()) {
      share_among_threads(count, task);
    } else {
      for (std::int64_t i = 0; i < count; ++i) task(i);
    }
    for (const auto& [statuses, start] : failures) arrays_.report(statuses, start);
  }

  /// Whether the mask leaves any item, which is asked only if the first stage must know.
  bool is_wanted() const {
    bool is_guarded = false;
    for_each_step(stages_.once.steps,
                  [&](const Step& step) { is_guarded = is_guarded || step.is_guarded; });
    return !is_guarded || !arrays_.mask.defined() || is_explaining() || any(arrays_.mask);
  }

 private:
  VariableId storage_of(std::size_t operand) const {
    return operand < inputs_ ? static_cast<VariableId>(operand)
                             : stages_.each.results[operand - inputs_].variable;
  }

  DType dtype_of(std::size_t operand) const {
    return stages_.each.storages[storage_of(operand)].dtype;
  }

  /// Whether the steps can use the operand where it lies.
  bool is_storage(std::size_t operand) const {
    const Layout& layout = layouts_[operand];
    const DType dtype = dtype_of(operand);
    return is_row_major(layout.core_shape, layout.core_strides, dtype) &&
           (operand < inputs_ ? layout.dtype == dtype : arrays_.can_write(operand, dtype));
  }

  /// `part` of the operand, or else an array in its place, with the elements if it is an input.
  Array as_stored(std::size_t operand, const Array& part) const {
    if (is_storage(operand)) return part;
    Array own = backend(Device(backend_)).empty(part.shape(), dtype_of(operand));
    if (operand < inputs_) copyto(own, part, Casting::unsafe);
    return own;
  }

  /// As `Replay::bind` wants it.
  Array items_of(const Array& x) const {
    const Dims loop_axes = axis_range(arrays_.loop.size());
    return view_of(x, pick(x.shape(), loop_axes), pick(x.strides(), loop_axes));
  }

  /// Returns the status of each item, if the call asks for them.
  Array run(Replay& replay, const Dims& stack, const Array& mask) const {
    const bool reports = arrays_.failures != nullptr && !is_explaining();
    Array statuses = reports ? backend("native").empty(stack, uint8) : Array{};
    if (reports) std::fill_n(statuses.data<std::uint8_t>(), statuses.size(), 0);
    replay.run(reports ? Errors::raise : Errors::nan, mask, statuses);
    return statuses;
  }

  Array run_tile(const Box& tile) const {
    ArrayCall part = arrays_;
    for (Array& operand : part.operands) operand = tile.cut(operand);
    part.mask = tile.cut(arrays_.mask);

    Replay replay(stages_.each, backend_, tile.shape);
    for (VariableId i = 0; const Array& items : shared_) replay.bind(i++, items);
    Arrays outputs;
    for (std::size_t i = 0; i < part.operands.size(); ++i) {
      if (i < inputs_ && shared_[i].defined()) continue;
      const Array stored = as_stored(i, part[i].to_device(Device(backend_)));
      replay.bind(storage_of(i), items_of(stored));
      if (i >= inputs_) outputs.push_back(stored);
    }
    Array statuses = run(replay, tile.shape, part.mask);
    for (std::size_t i = inputs_; const Array& output : outputs) part.deliver(i++, output);
    return statuses;
  }

  std::span<const Layout> layouts_;
  std::size_t inputs_;
  ArrayCall arrays_;
  const Variation& variation_;
  const Stages& stages_;
  const Backend& backend_;
  Arrays shared_;  ///< For each input of the second stage. Undefined if it differs among items.
};

class StackKernel final : public Kernel {
 public:
  StackKernel(std::weak_ptr<const Staged> staged, const Backend& backend)
      : staged_(std::move(staged)),
        backend_(backend),
        fuses_(!has_outside_kernel(staged_.lock()->trace(), backend)) {}

  void run(const Call& call) const override {
    const std::shared_ptr<const Staged> staged(staged_);
    const Variation variation(call.geometry);
    // If a shared step fails, it is left to each item to fail there.
    for (const bool hoists : {variation.all != 0, false}) {
      const auto stages = staged->stages(variation, hoists, fuses_, processor_of(backend_));
      StagedCall in_stages(call, variation, *stages, backend_);
      if (!in_stages.is_wanted()) return;
      if (in_stages.run_first_stage()) return in_stages.run_second_stage(staged->is_threaded());
    }
  }

 private:
  std::weak_ptr<const Staged> staged_;
  const Backend& backend_;
  bool fuses_;
};

}  // namespace

Staged::Staged(Trace trace, bool threaded)
    : trace_(std::move(trace)), is_threaded_(threaded && allows_threads(trace_)) {}

std::shared_ptr<const Stages> Staged::stages(const Variation& variation, bool hoists, bool fuses,
                                             Processor processor) const {
  return stages_.get({variation, hoists, fuses, processor}, [&] {
    return std::make_shared<const Stages>(trace_, variation, hoists, fuses, processor);
  });
}

std::shared_ptr<const Kernel> stack_kernel(std::weak_ptr<const Staged> staged,
                                           const Backend& backend) {
  return std::make_shared<StackKernel>(std::move(staged), backend);
}

}  // namespace corewise::detail::function
