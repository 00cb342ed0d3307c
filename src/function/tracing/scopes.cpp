// The part of the Tracer that records the steps of a loop or a branch in a scope of their own.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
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

Array Tracer::while_active(const Array& condition) const {
  const Array active = is_active();
  return active.defined() ? condition & active : condition;
}

/// Adds to the state of the innermost scope, and gives what a round starts with.
Array Tracer::add_carry(const Array& initial) {
  Array current = new_temporary(initial);
  scopes_.back().carries.push_back(
      {value_of(initial), value_of(current), no_variable, no_variable});
  return current;
}

Array Tracer::add_state(const Dims& shape, DType dtype) {
  return add_carry(empty_beside(scopes_.back().index, shape, dtype));
}

/// `body` completes the step, and gives the next state. Arrays beyond the carries that it added get
/// carries that start empty.
Arrays Tracer::record_scope(Step step, const std::function<std::optional<Arrays>(Step&)>& body) {
  step.line = line();
  scopes_.push_back({.number = next_scope()});
  std::optional<Arrays> state;
  try {
    state = body(step);
  } catch (...) {
    scopes_.pop_back();  // The function's body may catch it, and go on.
    throw;
  }
  for (std::size_t i = 0; state && i < state->size(); ++i) {
    Array& next = (*state)[i];
    if (!is_whole_temporary(next)) next = copy_of(next, next.dtype());
    if (i == scopes_.back().carries.size())
      add_carry(empty_beside(next, next.shape(), next.dtype()));
    scopes_.back().carries[i].next = value_of(next);
  }
  step.body = std::move(scopes_.back().steps);
  step.carries = std::move(scopes_.back().carries);
  scopes_.pop_back();
  if (!state) return {};

  Arrays results;
  for (std::size_t i = 0; const Array& next : *state) {
    results.push_back(new_temporary(next));
    step.carries[i++].final = value_of(results.back());
  }
  scopes_.back().steps.push_back(std::move(step));
  return results;
}

Arrays Tracer::repeat(const Loop& loop, const Arrays& initial, const Round& round) {
  Arrays state;
  for (const Array& array : initial)
    state.push_back(is_unset(array) ? array : copy_of(array, array.dtype()));
  const Device device = state.empty() ? default_device() : state[0].device();
  const auto body = [&](Step& step) {
    for (Array& array : state) array = add_carry(array);
    const Array index = new_temporary(allocate(device.backend(), int64, {}, {}));
    scopes_.back().index = index;
    step.index = value_of(index);
    if (loop.has_condition) {
      const Array& condition = scopes_.back().condition = state.back();
      step.loop_shape = condition.shape();
      step.places = {place_of(condition.state(), {.loop_strides = condition.strides()})};
    }
    return round(index, state);
  };
  return record_scope(
      {.is_guarded = loop.has_condition, .limit = loop.limit, .first_index = loop.first_index},
      body);
}

Arrays Tracer::branch(const Array& condition, const std::function<Arrays()>& side) {
  const Array taken = while_active(condition);
  return record_scope({.is_guarded = true, .limit = 1}, [&](Step& step) {
    scopes_.back().condition = taken;
    step.places = {place_of(taken.state(), {})};
    return side();
  });
}

}  // namespace corewise::detail::function
