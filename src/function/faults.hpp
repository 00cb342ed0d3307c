#pragma once

// Tells apart the steps of a traced function that can raise, so that an error can name one.

#include <string_view>

#include "function/trace.hpp"

namespace corewise::detail::function {

/// Sets `Step::fault` throughout, and the `failure` and `faults` of the gufunc that the trace is
/// of.
void number_faults(Trace& trace, Operation& gufunc);

/// For a function of whole arrays, whose steps throw for themselves: makes each name the function
/// and its own line when it does.
void name_faults(Trace& trace, std::string_view function);

/// The statuses of items that have failed in `step`, from those that its operation gave them.
Array status_at(const Step& step, const Array& own);

}  // namespace corewise::detail::function
