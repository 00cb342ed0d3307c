#include "function/running/runnable.hpp"

#include <memory>
#include <string>
#include <utility>

#include "core/shape.hpp"
#include "core/text.hpp"
#include "function/faults.hpp"
#include "function/running/fit.hpp"
#include "function/running/lower.hpp"
#include "function/running/outside_kernels.hpp"
#include "function/running/parts.hpp"
#include "function/running/regions.hpp"
#include "function/running/stack_kernel.hpp"

namespace corewise::detail::function {
namespace {

std::string why_in_steps(const Trace& trace, const Backend& backend) {
  if (has_outside_kernel(trace, backend))
    return "in steps, so that the back end's own kernels run. A tile of the stack takes";
  const std::string reasons = reasons_to_split(trace, processor_of(backend));
  if (!reasons.empty()) return text("it is split, since ", reasons, ". A tile of the stack takes");
  return tables_of(trace).empty()
             ? "in steps, with any shared work first. A tile of the stack takes"
             : "the large arrays that it closes over are operands of";
}

}  // namespace

void make_runnable(Operation& operation, Trace trace) {
  number_faults(trace, operation);
  operation.trace = std::make_shared<const Trace>(std::move(trace));
  give_ways_to_run(operation);
}

void give_ways_to_run(Operation& operation) {
  const auto staged =
      std::make_shared<const Staged>(with_own_tables(*operation.trace), operation.threaded);
  const Trace& trace = staged->trace();
  operation.program =
      is_one_program(trace, Processor::cpu) ? lower(assign_storage(trace)) : nullptr;
  operation.compose = [staged](const Backend& backend) {
    return Accepted{.kernel = stack_kernel(staged, backend),
                    .description = why_in_steps(staged->trace(), backend) + " these operations:"};
  };
  operation.prefers_to_compose = [staged](const Backend& backend, const Request& request) {
    const Geometry& geometry = request.geometry;
    if (has_outside_kernel(staged->trace(), backend) && !is_taken_outside(backend, request))
      return true;
    if (processor_of(backend) == Processor::gpu && !is_one_program(staged->trace(), Processor::gpu))
      return true;
    const bool is_long = element_count(geometry.loop_shape) >= 32;
    return (is_long && is_only_streaming(staged->trace().steps)) ||
           repeats_much(staged->trace(), geometry);
  };
}

}  // namespace corewise::detail::function
