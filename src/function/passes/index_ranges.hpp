#pragma once

#include "function/trace.hpp"

namespace corewise::detail::function {

/// Bounds the integers that come from loops' indices, and drops the checks, wraps and clamps that
/// can never act. An index such as `i + 1` then cannot fail, and is a plain offset from the
/// counter.
void drop_index_checks(Trace& trace);

}  // namespace corewise::detail::function
