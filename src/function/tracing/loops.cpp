// fori_loop and while_loop, which record a loop in a traced function and otherwise just run.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "api/compose.hpp"
#include "function/tracing/loop_state.hpp"
#include "function/tracing/tracer.hpp"
#include "operation/promotion.hpp"

namespace corewise::detail {
namespace function {
namespace {

/// From a loop's index and its state.
template <class Result>
using OfRound = std::function<Result(const Array&, Arrays)>;

Arrays advanced(std::string_view name, Arrays state, const FlatFunction& body, bool wraps = false) {
  state = unshared(std::move(state));
  return conformed(name, body(state), state, wraps);
}

/// One round on a state that ends with the mask of the elements that are still in the loop. The
/// others keep their values.
Arrays masked_round(const Array& index, Arrays state, const OfRound<Arrays>& advance,
                    const OfRound<Array>& goes_on) {
  const Array active = state.back();
  state.pop_back();
  Arrays next = advance(index, state);
  for (std::size_t i = 0; i < next.size(); ++i)
    next[i] = where(with_unit_axes(active, 0, next[i].ndim() - active.ndim()), next[i], state[i]);
  next.push_back(active & goes_on(index, next));
  return next;
}

/// Records a loop that each element of `enters` leaves on its own. The mask ends the result.
Arrays repeat_while(Tracer& tracer, Tracer::Loop loop, Arrays state, const Array& enters,
                    const OfRound<Arrays>& advance, const OfRound<Array>& goes_on) {
  state.push_back(tracer.while_active(enters));
  loop.has_condition = true;
  return tracer.repeat(loop, state, [&](const Array& index, const Arrays& current) {
    return masked_round(index, current, advance, goes_on);
  });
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

/// An int64: a number if it is known, and otherwise a traced array.
Input loop_bound(const Input& bound) {
  const DType dtype = typed(bound).dtype;
  if (is_inexact(dtype)) fail<TypeError>("fori_loop", "a bound must be an integer, got ", dtype);
  if (bound.array() == nullptr) return bound.scalar().as<std::int64_t>();
  const Array& array = *bound.array();
  if (array.ndim() != 0) {
    fail<ValueError>("fori_loop", "a bound must be a scalar, got shape ", array.shape(),
                     "; for a bound for each item, call it in a gufunc or under vmap");
  }
  return is_traced(array) ? Input(array.astype(int64)) : Input(array.item<std::int64_t>());
}

Arrays repeat_between(Tracer& tracer, const Input& lower, const Input& upper, const Inputs& initial,
                      const OfRound<Arrays>& round) {
  // If all items start alike, the loop's own counter is the index, which is the cheapest kind.
  const bool starts_alike = lower.array() == nullptr;
  const std::int64_t first = starts_alike ? lower.scalar().as<std::int64_t>() : 0;
  const auto index_at = [&](const Array& counter) {
    return starts_alike ? counter : counter + *lower.array();
  };
  const std::int64_t limit =
      std::numeric_limits<std::int64_t>::max() - std::max<std::int64_t>(first, 0);
  Arrays state = repeat_while(
      tracer, {.limit = limit, .first_index = first}, starting_state(initial), less(lower, upper),
      [&](const Array& counter, Arrays current) {
        return round(tracer.numbers().fixed(index_at(counter), std::nullopt), std::move(current));
      },
      [&](const Array& counter, const Arrays&) { return less(index_at(counter) + 1, upper); });
  state.pop_back();
  return state;
}

}  // namespace
}  // namespace function

Arrays fori_loop(const Input& lower, const Input& upper,
                 const std::function<Inputs(const Array&, const Arrays&)>& body,
                 const Inputs& initial, IndexKind kind) {
  using namespace function;  // NOLINT(google-build-using-namespace)
  Tracer* const tracer = Tracer::current();
  const auto round = [&](const Array& i, Arrays state) {
    // An int64 index widens an unsigned state, which traced C++ loops may rely on being undone.
    const bool wraps = tracer != nullptr && kind == IndexKind::int64_array;
    return advanced(
        "fori_loop", std::move(state), [&](const Arrays& own) { return body(i, own); }, wraps);
  };
  const Input from = loop_bound(lower);
  const Input to = loop_bound(upper);
  if (from.array() != nullptr || to.array() != nullptr)
    return repeat_between(*tracer, from, to, initial, round);

  const auto first = from.scalar().as<std::int64_t>();
  const auto end = to.scalar().as<std::int64_t>();
  Arrays state = starting_state(initial);
  if (tracer == nullptr || end <= first) {
    const Namespace beside = backend(device_among(initial));
    for (std::int64_t i = first; i < end; ++i) state = round(beside.full({}, i), std::move(state));
    return tracer == nullptr ? unshared(std::move(state)) : state;
  }
  std::int64_t count = 0;
  if (__builtin_sub_overflow(end, first, &count))
    fail<ValueError>("fori_loop", "the count does not fit in 64 bits");
  std::optional<Range> range;
  if (kind == IndexKind::python_integer) range = {Range::of(first).low, Range::of(end - 1).high};
  return tracer->repeat({.limit = count, .first_index = first}, state,
                        [&](const Array& index, const Arrays& current) {
                          return round(tracer->numbers().fixed(index, range), current);
                        });
}

Arrays while_loop(const std::function<Array(const Arrays&)>& condition, const FlatFunction& body,
                  const Inputs& initial, std::int64_t max_iterations) {
  using namespace function;  // NOLINT(google-build-using-namespace)
  if (max_iterations < 0)
    fail<ValueError>("while_loop", "max_iterations must not be negative, got ", max_iterations);
  const auto advance = [&](const Array& /*index*/, Arrays state) {
    return advanced("while_loop", std::move(state), body);
  };
  const auto goes_on = [&](const Array& /*index*/, const Arrays& state) {
    return tested(condition, state);
  };
  Arrays state = starting_state(initial);
  Array active = tested(condition, state).copy();
  if (Tracer* const tracer = Tracer::current()) {
    state = repeat_while(*tracer, {.limit = max_iterations}, state, active, advance, goes_on);
  } else if (active.ndim() == 0) {  // No element waits for others, so it can work in place.
    for (std::int64_t i = 0; i < max_iterations && active; ++i) {
      state = advance({}, std::move(state));
      active = tested(condition, state);
    }
    state.push_back(std::move(active));
    state = unshared(std::move(state));
  } else {
    state.push_back(active);
    for (std::int64_t i = 0; i < max_iterations && any(state.back()); ++i)
      state = masked_round({}, state, advance, goes_on);
  }
  state.back() = logical_not(state.back());
  return state;
}

}  // namespace corewise::detail
