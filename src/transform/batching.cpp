#include "transform/batching.hpp"

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "function/passes/queries.hpp"

namespace corewise::detail::transform {

Batch::Batch(const Trace& callee, const Dims& loop, std::span<const Array> operands)
    : trace(callee), loop_(loop) {
  std::vector<bool> differs;
  for (const Array& x : operands) {
    differs.push_back(element_count(std::span(x.shape()).first(loop.size())) != 1);
    ranks_.push_back(x.shape().size());
  }
  varies_ = function::varying_values(callee, differs);
  const std::int64_t items = element_count(loop);
  // An update or a loop that makes each item's own value from a shared one starts from copies.
  const auto spread = [&](VariableId& value, std::vector<Step>& steps) {
    if (value == no_variable || varies_[value]) return;
    const Variable one = callee.values[value];
    const auto each = static_cast<VariableId>(trace.values.size());
    const bool is_unset = one.kind == Variable::Kind::empty;
    trace.values.push_back(
        {is_unset ? one.kind : Variable::Kind::temporary, one.dtype, items * one.bytes});
    const std::int64_t size = itemsize(one.dtype);
    if (!is_unset && one.bytes != 0) {
      steps.push_back(function::copy_step(
          {items, size_of(one)},
          {.variable = value, .layout = {.dtype = one.dtype, .loop_strides = {0, size}}},
          {.variable = each, .layout = {.dtype = one.dtype, .loop_strides = {one.bytes, size}}}));
    }
    value = each;
  };
  const auto pitch = [&](const Place& place) {
    return !place.is_number() && varies_[place.variable] ? callee.values[place.variable].bytes : 0;
  };
  const auto batched = [&](const auto& self, std::vector<Step> given) -> std::vector<Step> {
    std::vector<Step> steps;
    for (Step& step : given) {
      step.body = self(self, std::move(step.body));
      bool varies = step.condition() != nullptr && pitch(*step.condition()) != 0;
      for (const Place& output : step.outputs()) varies = varies || varies_[output.variable];
      for (Carry& carry : step.carries) {
        if (!varies_[carry.current]) continue;
        spread(carry.initial, steps);
        spread(carry.next, step.body);
      }
      if (varies) {
        step.loop_shape = joined(items, step.loop_shape);
        for (Place& place : step.places) {
          place.layout.loop_strides = joined(pitch(place), place.layout.loop_strides);
          spread(place.base, steps);
        }
      }
      steps.push_back(std::move(step));
    }
    return steps;
  };
  trace.steps = batched(batched, callee.steps);
  for (std::size_t id = 0; id < varies_.size(); ++id)
    trace.values[id].bytes *= varies_[id] ? items : 1;
  for (Place& result : trace.results) {
    result.layout.core_strides = joined(pitch(result), result.layout.core_strides);
    result.layout.core_shape = joined(items, result.layout.core_shape);
  }
}

/// The axes of the loop, from `first` on, become one.
Array Batch::with_one_axis(const Array& x, std::size_t first, bool varies) const {
  if (!x.defined()) return x;
  const Array whole = varies ? broadcast_to(x, splice(x.shape(), first, loop_.size(), loop_)) : x;
  return whole.reshape(splice(x.shape(), first, loop_.size(), varies ? element_count(loop_) : 1));
}

Arrays Batch::inputs(Arrays operands) const {
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (Array& x = operands[i]; x.defined())
      x = with_one_axis(x, x.shape().size() - ranks_[i], varies_[trace.inputs[i]]);
  }
  return operands;
}

Arrays Batch::results(Arrays cotangents) const {
  for (Array& g : cotangents) g = with_one_axis(g, 1, true);
  return cotangents;
}

Arrays Batch::over_loop(Arrays derivatives) const {
  for (Array& t : derivatives) {
    if (t.defined())
      t = t.reshape(
          splice(t.shape(), 1, 1, t.shape(1) == 1 ? Dims::filled(loop_.size(), 1) : loop_));
  }
  return derivatives;
}

}  // namespace corewise::detail::transform
