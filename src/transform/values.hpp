#pragma once

// The values of a trace as arrays of the function that is being traced now.
//
// A value is a vector of all its elements. Its derivative is a matrix, with such a row for each of
// the directions in which it is taken at once. An undefined derivative is zero. Neither is ever
// changed: an update makes a new array, and the schedule puts that in place.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "api/compose.hpp"
#include "function/specialized.hpp"
#include "function/trace.hpp"
#include "function/tracing/tracer.hpp"

namespace corewise::detail::transform {

using function::Carry;
using function::no_variable;
using function::Place;
using function::Recording;
using function::Step;
using function::Trace;
using function::Variable;
using function::VariableId;

/// There always is one, since even a derivative of plain arrays is traced before it runs.
inline function::Tracer& tracer() { return *function::Tracer::current(); }

inline std::int64_t size_of(const Variable& value) { return value.bytes / itemsize(value.dtype); }

inline Dims joined(const Dims& first, const Dims& second) {
  return splice(first, first.size(), 0, second);
}

/// Traced and row-major, with no elements set.
Array unset(const Dims& shape, DType dtype);
Array traced_full(const Dims& shape, const Scalar& number, DType dtype);
Array or_zeros(const Array& derivative, const Dims& shape, DType dtype);

/// It takes no step for a real array, or an undefined one.
Array conjugated(const Array& x);

/// A traced copy of a derivative, whose known zeros a kernel may drop from sums.
Array as_terms(const Array& x, DType dtype);
Array zero_terms(const Dims& shape, DType dtype);
/// `count` directions for an array, of which those from `first` on are its unit vectors.
Array unit_vectors(std::int64_t count, std::int64_t first, const Dims& shape, DType dtype);

/// Traced and row-major. A complex number gives a real dtype its real part.
Array packed(const Array& x, const Dims& shape, DType dtype);

/// Assigns where the mask, if there is one, is true. It covers the first axes of `target`.
void write(const Array& target, const Input& source, const Array& mask = {});

/// The operand that a place names, with any directions first, then the loop, then the core.
Array view(const Array& value, const Place& place, const Dims& loop);

/// Whether that view has every element of the value once.
bool covers(const Variable& value, const Place& place, const Dims& loop);

/// Which arguments a trace is for.
enum class Serves : std::uint8_t { any_alike, only_these };

/// Traces the body on row-major arguments like these, and tidies the trace.
Recording record(const std::string& name, std::span<const Array> like, const TracedBody& body,
                 Serves serves = Serves::any_alike);

/// All that the recorded trace takes, given its arguments. This draws the keys of its generators.
Arrays inputs_for(const Recording& recording, Arrays arguments);

/// Whether `holds(step)` for any call among the steps, in their loops, or in what they call.
bool any_call(std::span<const Step> steps, const auto& holds) {
  for (const Step& step : steps) {
    if (step.is_loop() ? any_call(step.body, holds) : holds(step)) return true;
    if (!step.is_loop() && step.operation->trace && any_call(step.operation->trace->steps, holds))
      return true;
  }
  return false;
}

}  // namespace corewise::detail::transform
