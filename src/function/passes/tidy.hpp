#pragma once

// Passes that make a trace shorter, and leave its results as they are.

#include "function/trace.hpp"

namespace corewise::detail::function {

/// Reads the original in place of a plain copy of it.
void forward_copies(Trace& trace);
/// Reads the outputs of an earlier step in place of those of one that repeats it.
void merge_repeats(Trace& trace);
/// Drops the steps, and the state of loops, that no result depends on. What can raise stays.
void drop_unused(Trace& trace);

/// After these and the other passes of this folder.
Trace tidied(Trace trace);

}  // namespace corewise::detail::function
