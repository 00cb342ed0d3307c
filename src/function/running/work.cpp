#include "function/running/work.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "core/shape.hpp"
#include "function/trace.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::function {
namespace {

/// For each element of the step's own loop.
double work_on_cores(const Step& call) {
  const Operation& operation = *call.operation;
  if (operation.trace) return work_of(operation.trace->steps);
  double elements = 1;
  for (const Place& place : call.places)
    elements = std::max(elements, static_cast<double>(element_count(place.layout.core_shape)));
  const Dims& first = call.places[0].layout.core_shape;
  const auto order = static_cast<double>(first.empty() ? 1 : std::ranges::min(first));
  switch (operation.computation.row().family) {
    case Family::indexing: return 1;
    case Family::ordering:
      return (operation.computation.id == PrimitiveId::search ? 1 : elements) *
             (1 + std::log2(elements));
    case Family::product:
      return static_cast<double>(element_count(first)) *
             static_cast<double>(call.places[1].layout.core_shape[1]);
    case Family::direct: return elements * (1 + (order / 3));
    case Family::iterative: return 10 * elements * (1 + order);
    case Family::transform: return 4 * elements * (1 + std::log2(elements));
    case Family::opaque: return operation.program ? elements : 1000 + elements;
    default: return elements;
  }
}

}  // namespace

double rounds_of(const Step& loop) {
  constexpr std::int64_t usual = 16;
  return static_cast<double>(loop.condition() != nullptr ? std::min(loop.limit, usual)
                                                         : loop.limit);
}

double work_of(const Step& step) {
  return step.is_loop() ? rounds_of(step) * work_of(step.body)
                        : static_cast<double>(element_count(step.loop_shape)) * work_on_cores(step);
}

double work_of(std::span<const Step> steps) {
  double work = 0;
  for (const Step& step : steps) work += work_of(step);
  return work;
}

double calls_in(std::span<const Step> steps) {
  double calls = 0;
  for (const Step& step : steps)
    calls += step.is_loop() ? rounds_of(step) * calls_in(step.body) : 1;
  return calls;
}

}  // namespace corewise::detail::function
