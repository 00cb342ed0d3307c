#include "transform/activity.hpp"

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "transform/custom_rule.hpp"

namespace corewise::detail::transform {
namespace {

bool can_pass(const Step& call, std::size_t input) {
  const Operation& operation = *call.operation;
  const Place& place = call.places[input];
  const auto is_smooth = [](const Place& output) { return is_inexact(output.layout.dtype); };
  return !place.is_number() && is_inexact(place.layout.dtype) &&
         is_inexact(operation.loops[0][input]) && element_count(place.layout.core_shape) != 0 &&
         std::ranges::any_of(call.outputs(), is_smooth) &&
         !(operation.derivative && operation.derivative->stops());
}

/// Whether its outputs may ignore elements of its inputs.
bool selects(const Step& call) {
  using enum UfuncId;
  const Computation& computation = call.operation->computation;
  return call.condition() != nullptr ||
         is_one_of(computation.row().family, Family::indexing, Family::opaque) ||
         is_one_of(computation.ufunc, where, maximum, minimum, fmax, fmin, heaviside, chain_product,
                   absorbing_product);
}

void check_dtype(const Variable& value, const Place& place) {
  if (!is_inexact(place.layout.dtype) || real_dtype(value.dtype) == real_dtype(place.layout.dtype))
    return;
  fail<TypeError>(tracer().name(), "a view of ", value.dtype, " as ", place.layout.dtype,
                  " has no derivative; convert with astype");
}

}  // namespace

Activity::Activity(const Trace& trace, const std::vector<bool>& wanted_inputs,
                   std::span<const Use> results)
    : trace_(trace), varies_(trace.values.size()), uses_(trace.values.size()) {
  for (std::size_t i = 0; i < wanted_inputs.size(); ++i) {
    if (wanted_inputs[i]) vary(trace.inputs[i]);
  }
  // A loop's state depends on the round before, so one pass may not be enough.
  while (std::exchange(has_grown_, false)) spread_variation(trace.steps);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Place& result = trace.results[i];
    if (results[i] == Use::none || !varies_[result.variable]) continue;
    const Variable& value = trace.values[result.variable];
    check_dtype(value, result);
    use(result.variable, covers(value, result, {}) ? results[i] : Use::partly);
  }
  while (std::exchange(has_grown_, false)) gather_uses(trace.steps);
}

bool Activity::operator()(const Step& step) const {
  bool is_active = false;
  for_each_result(step, [&](VariableId value) { is_active = is_active || (*this)(value); });
  return is_active;
}

bool Activity::passes(const Step& call, std::size_t input) const {
  return can_pass(call, input) && (*this)(call.places[input].variable);
}

void Activity::vary(VariableId value) {
  if (varies_[value] || trace_.values[value].bytes == 0) return;
  varies_[value] = has_grown_ = true;
}

void Activity::use(VariableId value, Use use) {
  has_grown_ = has_grown_ || use > uses_[value];
  uses_[value] = std::max(uses_[value], use);
}

void Activity::spread_variation(std::span<const Step> steps) {
  for (const Step& step : steps) {
    for (const Carry& carry : step.carries) {
      if (!varies_[carry.initial] && !varies_[carry.next]) continue;
      vary(carry.current);
      vary(carry.final);
    }
    spread_variation(step.body);
    bool is_touched = false;
    for (std::size_t i = 0; i < step.input_count(); ++i)
      is_touched = is_touched || (can_pass(step, i) && varies_[step.places[i].variable]);
    for (const Place& output : step.outputs()) {
      if ((is_touched && is_inexact(output.layout.dtype)) ||
          (output.base != no_variable && varies_[output.base]))
        vary(output.variable);
    }
  }
}

void Activity::gather_uses(std::span<const Step> steps) {
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    const Use most = step->condition() != nullptr ? Use::partly : Use::wholly;
    for (const Carry& carry : step->carries) {
      // The state has a derivative at all its stages, or at none.
      const Use own = std::min(std::max(uses_[carry.final], uses_[carry.current]), most);
      use(carry.next, own);
      use(carry.initial, std::min(own, std::max(uses_[carry.current], Use::partly)));
      for (const VariableId stage : {carry.current, carry.final})
        use(stage, std::min(own, Use::partly));
    }
    gather_uses(step->body);
    Use of_outputs = Use::none;
    for (const Place& output : step->outputs()) {
      if (!(*this)(output.variable)) continue;
      check_dtype(trace_.values[output.variable], output);
      of_outputs = std::max(of_outputs, uses_[output.variable]);
      if (output.base != no_variable) use(output.base, Use::partly);
    }
    for (std::size_t i = 0; i < step->input_count() && of_outputs != Use::none; ++i) {
      const Place& input = step->places[i];
      if (!can_pass(*step, i) || !varies_[input.variable]) continue;
      const Variable& value = trace_.values[input.variable];
      check_dtype(value, input);
      const bool is_whole = !selects(*step) && covers(value, input, step->loop_shape);
      use(input.variable, is_whole ? of_outputs : Use::partly);
    }
  }
}

}  // namespace corewise::detail::transform
