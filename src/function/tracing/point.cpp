// The part of the Tracer that computes values at one point, for a function that is traced anew at
// each call. Such a function may branch on its arguments, or select from them with a mask.

#include <cstddef>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "function/running/parts.hpp"
#include "function/running/replay.hpp"
#include "function/tracing/tracer.hpp"

namespace corewise::detail::function {

/// False if one of them is traced by a function that has no point.
bool Tracer::learn_inputs() {
  for (std::size_t i = 0; const VariableId input : trace_.inputs) {
    const Array& given = i < point_.size() ? point_[i] : captures_[i - point_.size()];
    ++i;
    if (known_.contains(input)) continue;
    const bool is_outers = enclosing() != nullptr && enclosing()->holds(given.state());
    const Array elements = is_outers ? enclosing()->values_of(given) : given;
    if (!elements.defined()) return false;
    const Unrecorded unrecorded;
    known_[input] = elements.copy(Order::C);
  }
  return true;
}

void Tracer::run_new_steps() {
  const std::span<const Step> all = scopes_[0].steps;
  const std::span<const Step> steps = all.subspan(steps_run_);
  std::set<VariableId> seen;
  std::vector<VariableId> inputs;
  std::vector<Place> results;
  for (const Step& step : steps) {
    for (const VariableId value : operands_of(trace_, step)) {
      if (known_.contains(value) && seen.insert(value).second) inputs.push_back(value);
    }
    for_each_result(step, [&](VariableId value) {
      if (is_passed(trace_.values[value]) && seen.insert(value).second)
        results.push_back(whole(trace_, value));
    });
  }
  const Unrecorded unrecorded;
  const Schedule schedule = assign_storage(part_of(trace_, steps, inputs, results));
  Replay replay(schedule, *known_.begin()->second.state().backend, {});
  for (VariableId i = 0; const VariableId input : inputs)
    replay.bind(i++, view_of(known_.at(input), {}, {}));
  replay.run(Errors::raise);
  for (std::size_t i = 0; const Place& result : schedule.results)
    known_[results[i++].variable] = replay.view(result);
  steps_run_ = all.size();
}

Array Tracer::values_of(const Array& array) {
  if (point_.empty()) return {};
  const Binding binding = binding_of(array.state());
  // The keys of draws are not taken until the function runs.
  if (binding.scope != scopes_[0].number || !trace_.streams.empty() || !learn_inputs()) return {};
  if (!known_.contains(binding.value)) run_new_steps();
  const auto found = known_.find(binding.value);
  if (found == known_.end()) return {};
  ArrayState state = found->second.state();
  state.offset += array.state().offset - binding.origin;
  state.dtype = array.dtype();
  state.shape = array.shape();
  state.strides = array.strides();
  return make_array(std::move(state));
}

}  // namespace corewise::detail::function
