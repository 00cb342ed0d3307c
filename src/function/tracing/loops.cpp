// fori_loop and while_loop, which record a loop in a traced function and otherwise just run.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "api/compose.hpp"
#include "function/tracing/tracer.hpp"

namespace corewise::detail {
namespace {

using function::Range;
using function::Tracer;

/// The body gets copies, which it may change in place. With `wraps`, it may return any integers
/// for integers.
Arrays advanced(std::string_view name, const Arrays& state,
                const std::function<Arrays(const Arrays&)>& body, bool wraps = false) {
  Arrays copies;
  for (const Array& array : state) copies.push_back(array.copy());
  Arrays next = body(copies);
  if (next.size() != state.size()) {
    fail<ValueError>(name, "the state has ", state.size(), " arrays, but the body returned ",
                     next.size());
  }
  for (std::size_t i = 0; i < next.size(); ++i) {
    if (try_broadcast(next[i].shape(), state[i].shape()) != state[i].shape()) {
      fail<ValueError>(name, "array ", i, " of the state has shape ", state[i].shape(),
                       ", but the body returned shape ", next[i].shape(),
                       "; start from an array of that shape");
    }
    const bool is_wrapped = wraps && is_integer(next[i].dtype()) && is_integer(state[i].dtype());
    if (!is_wrapped && !can_cast(next[i].dtype(), state[i].dtype(), Casting::same_kind)) {
      fail<TypeError>(name, "array ", i, " of the state is ", state[i].dtype(),
                      ", but the body returned ", next[i].dtype(), "; start from that dtype");
    }
    const Array own = empty_like(state[i]);
    copyto(own, next[i], Casting::unsafe);
    next[i] = own;
  }
  return next;
}

Arrays starting_state(const Arrays& initial) {
  Arrays state;
  Tracer* const tracer = Tracer::current();
  for (const Array& array : initial)
    state.push_back(tracer != nullptr ? tracer->copy_of(array, array.dtype()) : array.copy());
  return state;
}

Array tested(const std::function<Array(const Arrays&)>& condition, const Arrays& state) {
  Array holds = as_strong(asarray(condition(state), bool_));
  for (const Array& array : state) {
    if (array.ndim() >= holds.ndim() &&
        std::ranges::equal(holds.shape(), std::span(array.shape()).first(holds.ndim())))
      continue;
    fail<ValueError>("while_loop", "the condition has shape ", holds.shape(),
                     ", which every array of the state must begin with, got ", array.shape(),
                     "; reduce the condition with any()");
  }
  return holds;
}

}  // namespace

Arrays fori_loop(std::int64_t lower, std::int64_t upper,
                 const std::function<Arrays(const Array&, const Arrays&)>& body,
                 const Arrays& initial, IndexKind kind) {
  Tracer* const tracer = Tracer::current();
  const auto round = [&](const Array& i, const Arrays& state) {
    // An int64 index widens an unsigned state, which traced C++ loops may rely on being undone.
    const bool wraps = tracer != nullptr && kind == IndexKind::int64_array;
    return advanced(
        "fori_loop", state, [&](const Arrays& copies) { return body(i, copies); }, wraps);
  };
  if (tracer == nullptr || upper <= lower) {
    Arrays state = starting_state(initial);
    const Namespace beside = backend(state.empty() ? default_device() : state[0].device());
    for (std::int64_t i = lower; i < upper; ++i) state = round(beside.full({}, i), state);
    return state;
  }
  std::int64_t count = 0;
  if (__builtin_sub_overflow(upper, lower, &count))
    fail<ValueError>("fori_loop", "the count does not fit in 64 bits");
  std::optional<Range> range;
  if (kind == IndexKind::python_integer) range = {Range::of(lower).low, Range::of(upper - 1).high};
  return tracer->repeat({.limit = count, .first_index = lower}, initial,
                        [&](const Array& index, const Arrays& state) {
                          return round(tracer->numbers().fixed(index, range), state);
                        });
}

Arrays while_loop(const std::function<Array(const Arrays&)>& condition,
                  const std::function<Arrays(const Arrays&)>& body, const Arrays& initial,
                  std::int64_t max_iterations) {
  if (max_iterations < 0)
    fail<ValueError>("while_loop", "max_iterations must not be negative, got ", max_iterations);
  // The state is followed by the mask of the elements that are still in the loop.
  const auto round = [&](const Array& /*index*/, Arrays state) {
    const Array active = state.back();
    state.pop_back();
    Arrays next = advanced("while_loop", state, body);
    for (std::size_t i = 0; i < next.size(); ++i) {
      next[i] = where(with_unit_axes(active, 0, next[i].ndim() - active.ndim()), next[i], state[i]);
    }
    next.push_back(active & tested(condition, next));
    return next;
  };
  Arrays state = starting_state(initial);
  state.push_back(starting_state({tested(condition, state)})[0]);
  if (Tracer* const tracer = Tracer::current()) {
    if (const Array outer = tracer->is_active(); outer.defined())
      state.back() = state.back() & outer;
    state = tracer->repeat({.limit = max_iterations, .has_condition = true}, state, round);
  } else {
    for (std::int64_t i = 0; i < max_iterations && any(state.back()); ++i) state = round({}, state);
  }
  state.pop_back();
  return state;
}

}  // namespace corewise::detail
