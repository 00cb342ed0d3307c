#pragma once

// What can be said of an int64 before a program runs. It spares an index that follows a loop's
// counter its checks, and settles arithmetic on constants.

#include <cstdint>
#include <optional>
#include <span>

#include "table/ufuncs.hpp"

namespace corewise::detail::ir {

/// The least and the most that it can be. By default nothing is known.
struct Bounds {
  std::int64_t low = INT64_MIN;
  std::int64_t high = INT64_MAX;

  bool is_known() const { return low != INT64_MIN && high != INT64_MAX; }
};

/// Unknown if the function may wrap, or has no rule here.
Bounds bounds_of(UfuncId function, std::span<const Bounds> arguments);

/// The outcome of a comparison, if the bounds settle it.
std::optional<bool> compared(UfuncId function, Bounds a, Bounds b);

}  // namespace corewise::detail::ir
