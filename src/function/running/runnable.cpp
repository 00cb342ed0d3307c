#include "function/running/runnable.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "core/memo.hpp"
#include "core/text.hpp"
#include "function/faults.hpp"
#include "function/running/chain.hpp"
#include "function/running/lower.hpp"
#include "function/running/stack_kernel.hpp"
#include "ir/cores.hpp"

namespace corewise::detail::function {
namespace {

// Past these, whole-stack operations have the better kernels.
constexpr std::int64_t largest_storage = 512;
constexpr std::int64_t largest_order = 16;

std::string obstacle_in(const Schedule& schedule, const Step& step) {
  for (const Place& place : step.places) {
    if (place.is_number()) continue;
    const Variable& storage = schedule.storages[place.variable];
    if (const std::int64_t size = storage.bytes / itemsize(storage.dtype); size > largest_storage) {
      return text("an array has ", size, " elements, and at most ", largest_storage,
                  " fit in lanes");
    }
    if (itemsize(real_dtype(storage.dtype)) != itemsize(real_dtype(place.layout.dtype)))
      return "an array is viewed as a dtype of another size";
  }
  if (!step.operation || step.operation->program) return {};
  const Operation& operation = *step.operation;
  const Dims& core = step.places[0].layout.core_shape;
  if (!ir::has_primitive(operation.computation, operation.loops[0], core)) {
    return text(operation.name, " of ", step.places[0].layout.dtype,
                core.empty() ? "" : to_string(core), " has no form in lanes");
  }
  if (ir::has_routine(operation.computation.id) && std::ranges::min(core) > largest_order) {
    return text(operation.name, " has a matrix of shape ", core, ", and at most order ",
                largest_order, " fits in lanes");
  }
  return {};
}

/// Why the trace of one item cannot be one program. Empty if it can.
std::string obstacle_to_lowering(const Schedule& schedule) {
  std::string obstacle;
  for_each_step(schedule.steps, [&](const Step& step) {
    if (obstacle.empty()) obstacle = obstacle_in(schedule, step);
  });
  for (std::size_t i = 0; obstacle.empty() && i < schedule.inputs; ++i) {
    const Place input{.variable = static_cast<VariableId>(i),
                      .layout = {.dtype = schedule.storages[i].dtype}};
    obstacle = obstacle_in(schedule, {.places = {input}});
  }
  return obstacle;
}

}  // namespace

void make_runnable(Operation& operation, Trace trace) {
  number_faults(trace, operation);
  operation.trace = std::make_shared<const Trace>(std::move(trace));
  const auto schedule = std::make_shared<const Schedule>(assign_storage(*operation.trace));
  const std::string obstacle = obstacle_to_lowering(*schedule);
  if (obstacle.empty()) operation.program = lower(*schedule);
  const auto once = std::make_shared<Memo<int, Schedule>>();
  operation.compose = [schedule, obstacle, once](const Backend& backend) {
    const auto make_chains = [&] { return std::make_shared<Schedule>(chained(*schedule)); };
    return Accepted{.kernel = stack_kernel(once->get(0, make_chains), backend),
                    .description = text(obstacle, obstacle.empty() ? "so" : ", so",
                                        " it runs as these whole-stack operations:")};
  };
}

}  // namespace corewise::detail::function
