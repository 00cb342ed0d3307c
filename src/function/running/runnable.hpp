#pragma once

#include "function/trace.hpp"

namespace corewise::detail::function {

/// Gives the operation the trace of one item, and the ways to run it on a stack.
void make_runnable(Operation& operation, Trace trace);

/// The second half of that, for an operation whose trace has its faults numbered already.
void give_ways_to_run(Operation& operation);

}  // namespace corewise::detail::function
