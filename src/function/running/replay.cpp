#include "function/running/replay.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "core/long_call.hpp"
#include "dispatch/threads.hpp"
#include "function/faults.hpp"
#include "ir/program.hpp"

namespace corewise::detail::function {

Replay::Replay(const Schedule& schedule, const Backend& backend, Dims stack)
    : schedule_(schedule),
      backend_(backend),
      stack_(std::move(stack)),
      items_(schedule.storages.size()) {}

void Replay::allocate(VariableId storage, const Dims& shape) {
  const Array bytes =
      backend(Device(backend_))
          .empty(splice(shape, shape.size(), 0, schedule_.storages[storage].bytes), uint8);
  ArrayState items = bytes.state();
  items.shape = shape;
  items.strides = splice(items.strides, shape.size(), 1, {});
  items_[storage] = make_array(std::move(items));
}

Array Replay::view(const Place& place, const Dims& loop_shape) const {
  ArrayState state = items_[place.variable].state();
  state.backend = &backend_;
  state.dtype = place.layout.dtype;
  state.offset += place.offset;
  state.shape.append(loop_shape);
  state.shape.append(place.layout.core_shape);
  state.strides.append(place.layout.loop_strides);
  state.strides.append(place.layout.core_strides);
  return make_array(std::move(state));
}

/// What depends only on broadcast arguments is computed once. A storage that is written twice can
/// widen after it was read, so this repeats until none does.
void Replay::find_shapes() {
  for (const Array& items : items_)
    shapes_.push_back(items.defined() ? items.shape() : Dims::filled(stack_.size(), 1));
  for (bool widened = !stack_.empty(); std::exchange(widened, false);) {
    for_each_step(schedule_.steps, [&](const Step& step) {
      Dims joint = step.is_guarded && mask_.defined() ? stack_ : Dims::filled(stack_.size(), 1);
      for (const Place& place : step.places) {
        if (!place.is_number()) joint = broadcast_shapes(joint, shapes_[place.variable]);
      }
      for (const Place& output : step.outputs())
        widened = std::exchange(shapes_[output.variable], joint) != joint || widened;
    });
  }
}

void Replay::provide(const Step& step) {
  for (const Place& place : step.places) {
    if (place.is_number() || items_[place.variable].defined()) continue;
    const Variable& storage = schedule_.storages[place.variable];
    if (storage.kind == Variable::Kind::temporary) {
      allocate(place.variable, shapes_[place.variable]);
    } else {
      const Array& values = storage.values;
      const Array flat =
          view_of(values, values.size(), itemsize(values.dtype())).to_device(Device(backend_));
      ArrayState items = flat.state();
      items.shape = items.strides = shapes_[place.variable];
      items_[place.variable] = make_array(std::move(items));
    }
  }
}

/// Where a step is to run: its own mask or condition, and for a guarded one the stack's mask too.
/// Undefined for everywhere.
Array Replay::wanted(const Step& step) const {
  Array own = step.condition() != nullptr ? view(*step.condition(), step.loop_shape) : Array{};
  if (!step.is_guarded || !mask_.defined()) return own;
  const Array items = with_unit_axes(mask_, 0, step.loop_shape.size());
  return own.defined() ? own & items : items;
}

void Replay::call(const Step& step) {
  std::vector<Input> inputs;
  for (const Place& place : step.inputs())
    inputs.push_back(place.is_number() ? Input(place.number) : view(place, step.loop_shape));
  const bool raises = step.raises && step.errors == Errors::raise;
  Options options{.casting = Casting::unsafe, .errors = raises ? errors_ : Errors::nan};
  for (const Place& place : step.outputs()) {
    Dims shape = step.loop_shape;  // The output of a scatter is broadcast.
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (place.layout.loop_strides[axis] == 0) shape[axis] = 1;
    }
    options.out.push_back(view(place, shape));
  }
  options.where = wanted(step);
  std::vector<Array> results(options.out.size());
  if (!failed_.defined()) return execute(*step.operation, inputs, options, results);
  const Array statuses = execute_with_flags(*step.operation, inputs, options, results);
  if (statuses.defined()) note_failures(step, statuses);
}

void Replay::note_failures(const Step& step, const Array& statuses) {
  // An item of the stack fails if any part of the step's own loop does.
  const Dims items = splice(statuses.shape(), stack_.size(), step.loop_shape.size(), -1);
  const Array own = max(statuses.reshape(items), {.axis = -1});
  has_bad_index_ = static_cast<bool>(any(own >= ir::index_fault));
  copyto(failed_,
         where((own != 0) & ((failed_ == 0) | has_bad_index_), status_at(step, own), failed_));
}

void Replay::run_step(const Step& step) {
  if (has_bad_index_) return;
  provide(step);
  if (step.operation) {
    call(step);
    return;
  }
  const Place index{.variable = step.index, .layout = {.dtype = int64}};
  provide({.places = {index}});
  const LongCall long_call;
  for (std::int64_t round = 0; round < (is_explaining() ? 1 : step.limit); ++round) {
    if (has_bad_index_) break;
    if (step.condition() != nullptr && !is_explaining() && !any(wanted(step))) break;
    stop_if_interrupted();
    if (step.index != no_variable) copyto(view(index), step.first_index + round);
    for (const Step& inner : step.body) run_step(inner);
  }
}

void Replay::run(Errors errors, const Array& mask, const Array& failed) {
  errors_ = errors;
  mask_ = mask;
  failed_ = failed;
  find_shapes();
  // A storage is freed after the last step that uses it.
  std::vector<const Step*> last_user(items_.size());
  for (const Step& step : schedule_.steps) {
    const auto note = [&](VariableId storage) { last_user[storage] = &step; };
    for_each_read(step, note);
    for_each_write(step, note);
  }
  for (const Place& result : schedule_.results) last_user[result.variable] = nullptr;
  for (const Step& step : schedule_.steps) {
    run_step(step);
    const auto release = [&](VariableId storage) {
      if (last_user[storage] == &step) items_[storage] = Array{};
    };
    for_each_read(step, release);
    for_each_write(step, release);
  }
  provide({.places = schedule_.results});
}

}  // namespace corewise::detail::function
