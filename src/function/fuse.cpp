// Functions of whole arrays: one trace for each set of dtypes, shapes and strides.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "api/draws.hpp"
#include "core/memo.hpp"
#include "function/faults.hpp"
#include "function/passes/tidy.hpp"
#include "function/running/chain.hpp"
#include "function/running/outside_kernels.hpp"
#include "function/running/replay.hpp"
#include "function/tracing/tracer.hpp"
#include "operation/promotion.hpp"

namespace corewise::detail {
namespace function {
namespace {

struct FusedForm {
  Trace trace;
  Ranges ranges;
  Schedule schedule;
};

class Fused {
 public:
  Fused(std::string name, TracedBody body) : name_(std::move(name)), body_(std::move(body)) {}

  Arrays operator()(std::span<const Input> inputs) {
    const Device device = device_for(inputs);
    Tracer* const outer = Tracer::current();
    Arrays arguments;
    std::vector<std::optional<Range>> ranges;
    for (const Input& input : inputs) {
      if (input.array() != nullptr) {
        arguments.push_back(*input.array());
        ranges.emplace_back();
      } else {
        arguments.push_back(outer ? outer->number(input.scalar()) : as_array(input, device));
        ranges.emplace_back(Range::of(input.scalar()));
      }
    }
    if (outer != nullptr) return body_(arguments);  // The function being traced will fuse it.

    // The library's own back ends share their traces.
    const Backend& backend = device.backend();
    std::vector<std::int64_t> key{
        has_outside_providers(backend) ? reinterpret_cast<std::intptr_t>(&backend) : 0};
    for (std::size_t i = 0; const Array& argument : arguments) {
      key.insert(key.end(), {static_cast<std::int64_t>(argument.dtype()),
                             typed(inputs[i++]).weak ? -1 : argument.ndim()});
      key.insert(key.end(), argument.shape().begin(), argument.shape().end());
      key.insert(key.end(), argument.strides().begin(), argument.strides().end());
    }
    const std::shared_ptr<const FusedForm> found = traces_.get(
        std::move(key), [&](const FusedForm& x) { return x.ranges.answers_alike(ranges); },
        [&] { return traced(arguments, ranges, backend); });
    explain_source([&] { return print(found->trace); });

    Replay replay(found->schedule, backend, {});
    for (const SharedStream& stream : found->trace.streams)
      arguments.push_back(next_keys(stream, {}, backend));
    for (VariableId i = 0; const Array& argument : arguments) {
      ArrayState start = argument.state();
      start.shape = start.strides = {};
      replay.bind(i++, make_array(std::move(start)));
    }
    replay.run(Errors::raise);
    Arrays results;
    for (const Place& result : found->schedule.results) results.push_back(replay.view(result));
    return results;
  }

 private:
  Device device_for(std::span<const Input> inputs) const {
    std::vector<const ArrayState*> arrays;
    for (const Input& input : inputs) {
      if (input.array() != nullptr && !(Tracer::current() && is_traced(*input.array())))
        arrays.push_back(&input.array()->state());
    }
    return Device(backend_of(name_, arrays));
  }

  std::shared_ptr<const FusedForm> traced(const Arrays& arguments,
                                          std::span<const std::optional<Range>> ranges,
                                          const Backend& backend) const {
    Tracer tracer(name_, Tracer::Subject::whole_arrays);
    Arrays stand_ins;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      ArrayState like = arguments[i].state();
      if (ranges[i]) like.traced = Traced::number;
      stand_ins.push_back(tracer.add_input(std::move(like), ranges[i]));
    }
    const Arrays results = body_(stand_ins);
    Recording recording = std::move(tracer).finish(results);
    Trace trace = tidied(std::move(recording.trace));
    name_faults(trace, name_);
    Schedule schedule = assign_storage(trace);
    if (!has_outside_kernel(trace, backend)) schedule = chained(std::move(schedule));
    return std::make_shared<const FusedForm>(
        FusedForm{std::move(trace), std::move(recording.ranges), std::move(schedule)});
  }

  std::string name_;
  TracedBody body_;
  Memo<std::vector<std::int64_t>, FusedForm> traces_;
};

}  // namespace
}  // namespace function

FusedCall fuse(std::string name, TracedBody body) {
  return [fused = std::make_shared<function::Fused>(std::move(name), std::move(body))](
             std::span<const Input> inputs) { return (*fused)(inputs); };
}

}  // namespace corewise::detail
