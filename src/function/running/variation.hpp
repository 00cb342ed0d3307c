#pragma once

// Along which axes of a stack each value varies. What is broadcast need not be computed again.

#include <cstdint>
#include <vector>

#include "function/schedule.hpp"

namespace corewise::detail::function {

/// A bit for each axis of the stack. None is set for what all items share.
using StackAxes = std::uint64_t;

/// How many different items there are in a stack, for what varies along these axes.
double items_along(StackAxes axes, const Dims& stack);

/// Of a call.
struct Variation {
  explicit Variation(const Geometry& geometry);

  /// For each step, of all that it uses.
  std::vector<StackAxes> of_steps(const Trace& trace) const;
  std::vector<StackAxes> of_storages(const Schedule& schedule) const;

  friend bool operator<(const Variation& a, const Variation& b) {
    return a.all != b.all ? a.all < b.all : a.inputs < b.inputs;
  }

  StackAxes all = 0;
  std::vector<StackAxes> inputs;  ///< Any further inputs of a trace are shared.
};

}  // namespace corewise::detail::function
