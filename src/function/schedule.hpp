#pragma once

// A traced function as it runs: steps that read and overwrite storages. Its loops have no carries,
// and its places no bases, since what those name is already in the storage that gets written.

#include <cstddef>
#include <vector>

#include "function/step.hpp"
#include "function/trace.hpp"

namespace corewise::detail::function {

struct Schedule {
  std::vector<Variable> storages;  ///< The first are the inputs.
  std::size_t inputs = 0;
  std::vector<Step> steps;
  std::vector<Place> results;
};

/// Gives each value a storage. An update, or a loop's state, takes over that of the value before it
/// if nothing needs that one any more, and otherwise starts from a copy.
Schedule assign_storage(const Trace& trace);

/// Calls `visit(storage)` for each time that the step, or one in it, reads one.
void for_each_read(const Step& step, const auto& visit) {
  const bool keeps_outputs =
      !step.is_loop() && (step.operation->updates() || step.condition() != nullptr);
  for (std::size_t i = 0; i < step.places.size(); ++i) {
    if (!step.places[i].is_number() && (!step.is_output(i) || keeps_outputs))
      visit(step.places[i].variable);
  }
  for (const Step& inner : step.body) for_each_read(inner, visit);
}

void for_each_write(const Step& step, const auto& visit) {
  for (const Place& output : step.outputs()) visit(output.variable);
  if (step.index != no_variable) visit(step.index);
  for (const Step& inner : step.body) for_each_write(inner, visit);
}

}  // namespace corewise::detail::function
