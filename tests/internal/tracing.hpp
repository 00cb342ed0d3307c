#pragma once

#include <corewise/corewise.hpp>
#include <utility>
#include <vector>

#include "core/array_state.hpp"
#include "function/trace.hpp"
#include "function/tracing/tracer.hpp"

namespace corewise::detail::function {

/// The trace of a body of float64 arrays, before any pass.
inline Trace trace_of(const std::vector<Dims>& shapes, const TracedBody& body) {
  Tracer tracer("body", Tracer::Subject::item);
  Arrays inputs;
  for (const Dims& shape : shapes) inputs.push_back(tracer.add_input(zeros(shape).state(), {}));
  return std::move(tracer).finish(body(inputs)).trace;
}

}  // namespace corewise::detail::function
