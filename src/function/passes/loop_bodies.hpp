#pragma once

// Passes that take work out of loops and branches.

#include "function/trace.hpp"

namespace corewise::detail::function {

/// Takes out of a loop's state what no round changes.
void drop_constant_state(Trace& trace);

/// Puts in place of a branch its steps, if they cost less than a test of whether any item needs
/// them.
void inline_cheap_branches(Trace& trace);

/// Moves before a loop the steps that compute the same in each round, and cannot fail.
void hoist_invariants(Trace& trace);

}  // namespace corewise::detail::function
