#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "core/shape.hpp"
#include "core/text.hpp"
#include "function/trace.hpp"

namespace corewise::detail::function {
namespace {

class TraceVerifier {
 public:
  explicit TraceVerifier(const Trace& trace) : trace_(trace), states_(trace.values.size()) {}

  void run() {
    for (const VariableId input : trace_.inputs) define(input, Variable::Kind::input);
    check(trace_.steps);
    for (const Place& result : trace_.results) {
      use(result.variable);
      check_view(result, {});
      const Variable::Kind kind = value(result.variable).kind;
      require(kind != Variable::Kind::input && kind != Variable::Kind::constant,
              "a result is an input or a constant");
    }
  }

 private:
  enum class State : std::uint8_t { undefined, visible, out_of_scope };

  void require(bool holds, std::string_view fault) const {
    if (!holds) fail<std::logic_error>("verify", fault, ", in\n", print(trace_));
  }

  const Variable& value(VariableId id) const { return trace_.values.at(id); }

  void define(VariableId id, Variable::Kind kind = Variable::Kind::temporary) {
    require(value(id).kind == kind, "a value is defined as another kind");
    require(states_[id] == State::undefined, "a value is defined twice");
    states_[id] = State::visible;
    visible_.push_back(id);
  }

  void use(VariableId id) const {
    if (value(id).kind == Variable::Kind::constant || value(id).kind == Variable::Kind::empty)
      return;
    require(states_[id] != State::undefined, "a value is used before it is defined");
    require(states_[id] != State::out_of_scope, "a value is used outside its loop");
  }

  void check_alike(VariableId a, VariableId b) const {
    require(value(a).bytes == value(b).bytes, "values that succeed each other differ in size");
  }

  void check_view(const Place& place, Dims shape) const {
    // An argument of a function of whole arrays has the caller's strides, gaps and all.
    if (value(place.variable).kind == Variable::Kind::input) return;
    Dims strides = place.layout.loop_strides;
    shape.append(place.layout.core_shape);
    strides.append(place.layout.core_strides);
    require(shape.size() == strides.size(), "a view has strides for another rank");
    if (element_count(shape) == 0) return;
    const Extent extent = extent_of(shape, strides, place.layout.dtype);
    require(place.offset + extent.begin >= 0 &&
                place.offset + extent.end <= value(place.variable).bytes,
            "a view reaches outside its value");
  }

  void check_places(const Step& step) const {
    for (std::size_t i = 0; i < step.places.size(); ++i) {
      const Place& place = step.places[i];
      if (place.is_number()) continue;
      if (!step.is_output(i)) use(place.variable);
      check_view(place, step.loop_shape);
    }
  }

  void check_call(const Step& call) {
    require(call.places.size() - call.operand_count() <= 1, "a call has the wrong operands");
    check_places(call);
    const auto outputs = call.outputs();
    for (const Place& output : outputs) {
      if (output.base == no_variable) {
        const std::int64_t written =
            element_count(call.loop_shape) * element_count(output.layout.core_shape);
        require(!call.operation->updates() &&
                    written * itemsize(output.layout.dtype) == value(output.variable).bytes,
                "a value is only partly written, and has no base");
      } else {
        use(output.base);
        check_alike(output.base, output.variable);
      }
    }
    for (const Place& output : outputs) {
      // Several outputs may be views of one value.
      if (&*std::ranges::find(outputs, output.variable, &Place::variable) == &output)
        define(output.variable);
    }
    if (const auto& callee = call.operation->trace) {
      require(
          callee->inputs.size() == call.input_count() && callee->results.size() == outputs.size(),
          "a call does not fit the trace that it calls");
    }
  }

  void check_loop(const Step& loop) {
    for (const Carry& carry : loop.carries) use(carry.initial);
    const std::size_t outside = visible_.size();
    for (const Carry& carry : loop.carries) define(carry.current);
    check_places(loop);
    if (loop.index != no_variable) define(loop.index);
    check(loop.body);
    for (const Carry& carry : loop.carries) use(carry.next);
    for (; visible_.size() > outside; visible_.pop_back())
      states_[visible_.back()] = State::out_of_scope;
    for (const Carry& carry : loop.carries) {
      define(carry.final);
      for (const VariableId other : {carry.initial, carry.next, carry.final})
        check_alike(carry.current, other);
    }
  }

  void check(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      if (step.is_loop()) {
        check_loop(step);
      } else {
        check_call(step);
      }
    }
  }

  const Trace& trace_;
  std::vector<State> states_;
  std::vector<VariableId> visible_;  ///< In the order of their definitions.
};

}  // namespace

void verify(const Trace& trace) { TraceVerifier(trace).run(); }

}  // namespace corewise::detail::function
