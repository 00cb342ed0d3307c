#pragma once

#include <span>

#include "function/running/fit.hpp"
#include "function/running/variation.hpp"
#include "function/trace.hpp"

namespace corewise::detail::function {

/// Makes each run of steps that suit a program, a region, into one call of one. A loop that holds
/// any other step stays, with regions in its body. If there are `groups`, one for each step, a
/// region keeps to one.
Trace with_regions(Trace trace, Processor processor, std::span<const StackAxes> groups = {});

/// The tables of the traced functions that it calls become its own, and operands of those calls.
/// So they can be programs, and part of its regions.
Trace with_own_tables(Trace trace);

}  // namespace corewise::detail::function
