#pragma once

// A trace that is not one program runs in two stages: once for what all items share, and then for
// each tile of the stack.

#include "function/running/fit.hpp"
#include "function/running/tiles.hpp"
#include "function/running/variation.hpp"
#include "function/schedule.hpp"

namespace corewise::detail::function {

/// Whether one program would spend much of this call on repeating what is broadcast.
bool repeats_much(const Trace& trace, const Geometry& geometry);

struct Stages {
  /// Without `hoists`, the first stage has no steps. Without `fuses`, each step stays a call of its
  /// own.
  Stages(Trace trace, const Variation& variation, bool hoists, bool fuses, Processor processor);

  Schedule once;  ///< It has the trace's inputs, and reads only the shared ones.
  Schedule each;  ///< It has those, and then the results of `once`.
  Demand demand;  ///< Of `each`.
};

}  // namespace corewise::detail::function
