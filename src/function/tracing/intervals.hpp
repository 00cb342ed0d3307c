#pragma once

#include "function/tracing/ranges.hpp"

namespace corewise::detail::function {

/// Holds `a op b` for all values in the two ranges. With `is_whole`, the operands and the result
/// are integers, and on single values up to `Range::largest_exact` it is exact.
Range interval_of(Arithmetic arithmetic, Range a, Range b, bool is_whole);

}  // namespace corewise::detail::function
