#pragma once

#include "function/trace.hpp"

namespace corewise::detail::function {

/// Gives the operation the trace of one item, and the ways to run it on a stack.
void make_runnable(Operation& operation, Trace trace);

}  // namespace corewise::detail::function
