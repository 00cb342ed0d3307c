// The part of the Tracer that records the steps of a loop in a scope of their own.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "api/compose.hpp"
#include "function/tracing/tracer.hpp"

namespace corewise::detail::function {

std::uint32_t Tracer::next_scope() {
  static std::atomic<std::uint32_t> count = 0;
  return (count++ * 2) + 1;
}

Array Tracer::is_active() const {
  const auto loop = std::find_if(scopes_.rbegin(), scopes_.rend(),
                                 [](const Scope& scope) { return scope.condition.defined(); });
  if (subject_ != Subject::item || loop == scopes_.rend()) return {};
  return loop->condition.ndim() == 0 ? loop->condition : any(loop->condition);
}

Arrays Tracer::repeat(const Loop& loop, const Arrays& initial, const Round& round) {
  Arrays start;
  for (const Array& array : initial) start.push_back(copy_of(array, array.dtype()));

  scopes_.push_back({.number = next_scope()});
  Arrays state;
  for (const Array& array : start) state.push_back(new_temporary(array));
  const Device device = start.empty() ? default_device() : start[0].device();
  const Array index = new_temporary(allocate(device.backend(), int64, {}, {}));
  Step step{.is_guarded = loop.has_condition,
            .limit = loop.limit,
            .index = value_of(index),
            .first_index = loop.first_index};
  for (std::size_t i = 0; i < start.size(); ++i)
    step.carries.push_back({value_of(start[i]), value_of(state[i]), no_variable, no_variable});
  if (loop.has_condition) {
    const Array& condition = scopes_.back().condition = state.back();
    step.loop_shape = condition.shape();
    step.places = {place_of(condition.state(), {.loop_strides = condition.strides()})};
  }
  const Arrays next = round(index, state);
  for (std::size_t i = 0; const Array& array : next)
    step.carries[i++].next =
        value_of(is_whole_temporary(array) ? array : copy_of(array, array.dtype()));
  step.body = std::move(scopes_.back().steps);
  scopes_.pop_back();

  for (std::size_t i = 0; i < start.size(); ++i) {
    state[i] = new_temporary(start[i]);
    step.carries[i].final = value_of(state[i]);
  }
  scopes_.back().steps.push_back(std::move(step));
  return state;
}

}  // namespace corewise::detail::function
