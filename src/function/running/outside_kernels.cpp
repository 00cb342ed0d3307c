#include "function/running/outside_kernels.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/shape.hpp"

namespace corewise::detail::function {
namespace {

/// Asks as a replay would, on a stack of so many items.
bool is_taken_for(std::int64_t items, const Trace& trace, const Step& call,
                  const Backend& backend) {
  const Operation& operation = *call.operation;
  Geometry geometry{.loop_shape = splice(call.loop_shape, 0, 0, items),
                    .layouts = {},
                    .inputs = operation.inputs(),
                    .masked = call.condition() != nullptr};
  std::vector<Dims> strides;
  for (const Place& place : call.places) {
    const bool is_shared =
        place.is_number() || trace.values[place.variable].kind == Variable::Kind::constant;
    geometry.layouts.push_back(place.layout);
    strides.push_back(splice(place.layout.loop_strides, 0, 0,
                             is_shared ? 0 : trace.values[place.variable].bytes));
  }
  collapse(geometry.loop_shape, strides);
  for (std::size_t i = 0; i < strides.size(); ++i) geometry.layouts[i].loop_strides = strides[i];
  return element_count(geometry.loop_shape) != 0 &&
         is_taken_outside(backend, {.primitive = spelled(operation.computation),
                                    .dtypes = operation.loops[0],
                                    .geometry = geometry});
}

}  // namespace

bool has_outside_kernel(const Trace& trace, const Backend& backend) {
  if (!has_outside_providers(backend)) return false;
  bool found = false;
  for_each_step(trace.steps, [&](const Step& step) {
    if (found || step.is_loop()) return;
    const Operation& called = *step.operation;
    if (called.trace) {
      found = has_outside_kernel(*called.trace, backend);
    } else if (called.computation.row().family != Family::opaque) {
      // A provider may want only short stacks, or only long ones.
      found = is_taken_for(1, trace, step, backend) || is_taken_for(1 << 16, trace, step, backend);
    }
  });
  return found;
}

}  // namespace corewise::detail::function
