#include "operation/hidden_inputs.hpp"

#include <corewise/backends.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "operation/plan.hpp"
#include "operation/recorder.hpp"

namespace corewise::detail {
namespace {

/// Where the call computes. Traced arrays have no say.
const Backend& backend_for(const Arguments& call) {
  std::vector<const ArrayState*> arrays(call.arrays.begin(), call.arrays.end());
  if (const Recorder* const recorder = Recorder::current())
    std::erase_if(arrays, [&](const ArrayState* x) { return x == nullptr || recorder->holds(*x); });
  return backend_of(call.operation.name, arrays);
}

}  // namespace

CompleteCall with_hidden_inputs(const Operation& operation, std::span<const Input> inputs,
                                const Options& options) {
  CompleteCall call{{inputs.begin(), inputs.end()}, options};
  const std::size_t count = operation.hidden_inputs.size();
  if (count == 0) return call;
  if (std::vector<Dims>& axes = call.options.axes; axes.size() >= inputs.size() && !axes.empty())
    axes.insert(axes.begin() + std::ssize(inputs), count, Dims{});

  // With numbers in their places, the call is checked before anything is made.
  call.inputs.resize(inputs.size() + count, std::uint64_t{0});
  const Arguments draft(operation, call.inputs, call.options);
  const Dims loop = outline(draft).loop_shape;
  const Backend& backend = backend_for(draft);
  for (std::size_t i = 0; i < count; ++i)
    call.inputs[inputs.size() + i] = operation.hidden_inputs[i](loop, backend);
  return call;
}

}  // namespace corewise::detail
