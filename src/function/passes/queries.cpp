#include "function/passes/queries.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

namespace corewise::detail::function {

bool is_aligned_with_output(const Trace& trace, const Step& step, const Place& from) {
  const Place& to = step.outputs()[0];
  if (from.is_number() || to.base != no_variable || step.condition() != nullptr) return false;
  const Variable& source = trace.values[from.variable];
  const Variable& target = trace.values[to.variable];
  const DType dtype = step.operation->loops[0].back();
  return source.dtype == target.dtype && source.bytes == target.bytes && from.offset == to.offset &&
         from.layout.dtype == dtype && to.layout.dtype == dtype &&
         from.layout.loop_strides == to.layout.loop_strides;
}

bool is_plain_copy(const Trace& trace, const Step& step) {
  return !step.is_loop() && step.operation->computation.id == PrimitiveId::copy &&
         is_aligned_with_output(trace, step, step.places[0]);
}

bool is_pure(const Step& step) {
  if (step.is_loop()) return std::ranges::all_of(step.body, is_pure);
  const Operation& operation = *step.operation;
  return operation.trace ? std::ranges::all_of(operation.trace->steps, is_pure)
                         : operation.user_loops.empty();
}

bool is_branch(const Step& step) {
  return step.is_loop() && step.condition() != nullptr &&
         std::ranges::count(step.carries, step.condition()->variable, &Carry::current) == 0;
}

std::vector<VariableId> updated_by(const Step& step) {
  std::vector<VariableId> values;
  for (const Place& output : step.outputs()) {
    if (output.base != no_variable) values.push_back(output.base);
  }
  for (const Carry& carry : step.carries) values.push_back(carry.initial);
  return values;
}

std::vector<bool> varying_values(const Trace& trace, const std::vector<bool>& inputs) {
  std::vector<bool> varies(trace.values.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) varies[trace.inputs[i]] = inputs[i];
  // A loop's state depends on the round before, so one pass may not be enough.
  for (std::vector<bool> before; before != varies;) {
    before = varies;
    for_each_step(trace.steps, [&](const Step& step) {
      bool is_touched = step.condition() != nullptr && varies[step.condition()->variable];
      for (const Carry& carry : step.carries) {
        varies[carry.current] = varies[carry.final] =
            is_touched || varies[carry.initial] || varies[carry.next];
      }
      for_each_use(step, [&](VariableId value) { is_touched = is_touched || varies[value]; });
      for (const Place& output : step.outputs()) varies[output.variable] = is_touched;
    });
  }
  return varies;
}

}  // namespace corewise::detail::function
