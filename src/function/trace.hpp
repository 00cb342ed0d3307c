#pragma once

// What a traced function computes, as values: each variable is defined once and never changes.
// An assignment such as `T[:3, :3] = R` defines a new value from the old one, its `Place::base`. A
// loop names its state in `Step::carries`, and a call of another traced function has that one's
// trace in `Operation::trace`. This is the form to transform; a Schedule is the form to run.

#include <cstddef>
#include <string>
#include <vector>

#include "api/draws.hpp"
#include "function/step.hpp"

namespace corewise::detail::function {

struct Trace {
  std::vector<Variable> values;
  /// The arguments, a key from each of `streams`, then what the function closes over.
  std::vector<VariableId> inputs;
  std::vector<Step> steps;
  /// Views of values that are neither inputs nor constants, with all their axes as the core.
  std::vector<Place> results;
  std::vector<SharedStream> streams = {};  ///< Of the generators that it has captured.
};

/// Calls `visit(value)`, by reference, for each time that the step or one in it uses a value.
void for_each_use(auto& step, const auto& visit) {
  for (std::size_t i = 0; i < step.places.size(); ++i) {
    auto& used = step.is_output(i) ? step.places[i].base : step.places[i].variable;
    if (used != no_variable) visit(used);
  }
  for (auto& carry : step.carries) {
    visit(carry.initial);
    visit(carry.next);
  }
  for (auto& inner : step.body) for_each_use(inner, visit);
}

/// Calls `visit(value)` for each that the step defines for the steps after it.
void for_each_result(const Step& step, const auto& visit) {
  for (const Place& output : step.outputs()) visit(output.variable);
  for (const Carry& carry : step.carries) visit(carry.final);
}

/// A line for each step, with the traces that it calls indented below it.
std::string print(const Trace& trace);

/// Throws std::logic_error, with the listing, unless each value is defined once and before its
/// uses, is used only within its loop, and is large enough for each view of it.
void verify(const Trace& trace);

}  // namespace corewise::detail::function
