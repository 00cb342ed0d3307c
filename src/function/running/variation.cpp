#include "function/running/variation.hpp"

#include <cstddef>
#include <utility>
#include <vector>

#include "function/running/parts.hpp"

namespace corewise::detail::function {

double items_along(StackAxes axes, const Dims& stack) {
  double items = 1;
  for (std::size_t axis = 0; axis < stack.size(); ++axis)
    items *= ((axes >> axis) & 1U) != 0 ? static_cast<double>(stack[axis]) : 1;
  return items;
}

Variation::Variation(const Geometry& geometry) : inputs(geometry.inputs) {
  for (std::size_t axis = 0; axis < geometry.loop_shape.size(); ++axis) {
    const StackAxes bit = StackAxes{1} << axis;
    all |= bit;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      inputs[i] |= geometry.layouts[i].loop_strides[axis] != 0 ? bit : 0;
  }
}

std::vector<StackAxes> Variation::of_steps(const Trace& trace) const {
  std::vector<StackAxes> of_values(trace.values.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) of_values[trace.inputs[i]] = inputs[i];
  std::vector<StackAxes> found;
  for (const Step& step : trace.steps) {
    StackAxes& axes = found.emplace_back();
    for_each_use(step, [&](VariableId value) { axes |= of_values[value]; });
    for_each_result(step, [&](VariableId value) { of_values[value] = axes; });
  }
  return found;
}

/// A storage that is written twice can come to vary after it was read, so this repeats until none
/// does.
std::vector<StackAxes> Variation::of_storages(const Schedule& schedule) const {
  std::vector<StackAxes> found = inputs;
  found.resize(schedule.storages.size());
  for (const Place& result : schedule.results) found[result.variable] = all;
  for (bool has_spread = true; std::exchange(has_spread, false);) {
    for_each_step(schedule.steps, [&](const Step& step) {
      StackAxes axes = 0;
      for (const Place& place : step.places) axes |= place.is_number() ? 0 : found[place.variable];
      for (const Place& output : step.outputs())
        has_spread = std::exchange(found[output.variable], axes) != axes || has_spread;
    });
  }
  return found;
}

}  // namespace corewise::detail::function
