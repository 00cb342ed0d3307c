#include "transform/frame.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "function/passes/queries.hpp"

namespace corewise::detail::transform {

Frame::Frame(const Trace& trace, std::span<const Array> inputs, Purpose purpose)
    : trace(trace), purpose(purpose), values(trace.values.size()) {
  for (std::size_t i = 0; const VariableId input : trace.inputs)
    values[input] = packed(inputs[i++], -1, trace.values[input].dtype);
  const auto provide = [&](VariableId id) {
    const Variable& value = trace.values[id];
    if (values[id].defined()) return;
    if (value.kind == Variable::Kind::constant) values[id] = tracer().constant(value);
    if (value.kind == Variable::Kind::empty) values[id] = unset(size_of(value), value.dtype);
  };
  for (const Step& step : trace.steps) for_each_use(step, provide);
  for (const Place& result : trace.results) provide(result.variable);
}

void Frame::run(std::span<const Step> steps) {
  for (const Step& step : steps) {
    if (!step.is_loop()) {
      call(step);
      continue;
    }
    repeat(step, {}, [&](const Array& /*index*/, const Arrays& /*extra*/) {
      run(step.body);
      return Arrays{};
    });
  }
}

Array Frame::mask_of(const Step& step) const {
  return step.condition() != nullptr ? operand(step, *step.condition()) : Array{};
}

Errors Frame::errors_of(const Step& step) const {
  return purpose == Purpose::function && step.raises ? step.errors : Errors::nan;
}

/// The views that the step is to write. That of a scatter is broadcast.
Arrays Frame::new_outputs(const Step& step) {
  std::set<VariableId> made;  // Outputs may be views of one value.
  Arrays outputs;
  for (const Place& place : step.outputs()) {
    const Variable& value = trace.values[place.variable];
    if (made.insert(place.variable).second) {
      values[place.variable] = place.base != no_variable ? tracer().changeable(values[place.base])
                                                         : unset(size_of(value), value.dtype);
    }
    Dims loop = step.loop_shape;
    for (std::size_t axis = 0; axis < loop.size() && step.operation->updates(); ++axis) {
      if (place.layout.loop_strides[axis] == 0) loop[axis] = 1;
    }
    outputs.push_back(view(values[place.variable], place, loop));
  }
  return outputs;
}

void Frame::call(const Step& step) {
  const AtLine line(step.line);
  Inputs inputs;
  for (const Place& place : step.inputs())
    inputs.push_back(place.is_number() ? Input(place.number) : operand(step, place));
  Options options{.where = mask_of(step), .casting = Casting::unsafe, .errors = errors_of(step)};
  Arrays results = new_outputs(step);
  options.out.append(results);
  if (purpose < Purpose::again || step.operation->failure.kind != Failure::Kind::index)
    return execute(*step.operation, inputs, options, results);
  Operation unchecked = *step.operation;
  unchecked.failure = never_fails;
  execute(unchecked, inputs, options, results);
}

void Frame::give_outputs(const Step& step, std::span<const Array> outputs) {
  const Array mask = mask_of(step);
  for (std::size_t i = 0; const Array& target : new_outputs(step))
    write(target, outputs[i++], mask);
}

Arrays Frame::branch(const Step& loop, const Arrays& extra, const Round& round) {
  Arrays initial;
  for (const Carry& carry : loop.carries)
    initial.push_back(values[carry.current] = values[carry.initial]);
  initial.insert(initial.end(), extra.begin(), extra.end());
  const Array is_taken = enters(loop);
  Arrays state = tracer().branch(is_taken, [&] {
    const Arrays more = round({}, extra);
    Arrays next;
    for (const Carry& carry : loop.carries) next.push_back(values[carry.next]);
    next.insert(next.end(), more.begin(), more.end());
    return next;
  });
  for (std::size_t i = 0; i < state.size(); ++i) {
    if (!tracer().is_unset(initial[i])) state[i] = where(is_taken, state[i], initial[i]);
  }
  for (std::size_t i = 0; const Carry& carry : loop.carries) values[carry.final] = state[i++];
  return {state.end() - std::ssize(extra), state.end()};
}

Arrays Frame::repeat(const Step& loop, const Arrays& extra, const Round& round) {
  const AtLine line(loop.line);
  if (function::is_branch(loop)) return branch(loop, extra, round);
  // The tracer wants a condition at the end of the state.
  const Place* const condition = loop.condition();
  std::vector<Carry> carries = loop.carries;
  // Clang 14 cannot compile the subrange that the form in std::ranges returns.
  std::stable_partition(carries.begin(), carries.end(), [&](const Carry& carry) {
    return condition == nullptr || carry.current != condition->variable;
  });
  Arrays state = extra;
  for (const Carry& carry : carries) state.push_back(values[carry.initial]);
  if (condition != nullptr) state.back() = tracer().while_active(state.back());

  const auto name_state = [&](const Arrays& all, VariableId Carry::* stage) {
    for (std::size_t i = extra.size(); const Carry& carry : carries)
      values[carry.*stage] = all[i++];
    return Arrays(all.begin(), all.begin() + std::ssize(extra));
  };
  const auto whole_round = [&](const Array& index, const Arrays& current) {
    if (loop.index != no_variable) values[loop.index] = index.reshape(1);
    Arrays next = round(index, name_state(current, &Carry::current));
    for (const Carry& carry : carries) next.push_back(values[carry.next]);
    return std::optional(next);
  };
  return name_state(
      tracer().repeat({loop.limit, loop.first_index, condition != nullptr}, state, whole_round),
      &Carry::final);
}

Arrays Frame::results() const {
  Arrays results;
  for (const Place& result : trace.results)
    results.push_back(view(values[result.variable], result, {}));
  return results;
}

Arrays evaluate(const Trace& trace, std::span<const Array> inputs, Purpose purpose) {
  Frame frame(trace, inputs, purpose);
  frame.run(trace.steps);
  return frame.results();
}

}  // namespace corewise::detail::transform
