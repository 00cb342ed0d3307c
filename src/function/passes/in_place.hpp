#pragma once

// Passes that let an update overwrite the value before it. Without them, assigning one element in a
// loop could cost a copy of the whole array in each round.

#include "function/trace.hpp"

namespace corewise::detail::function {

/// Moves each update behind the other steps that read the value before it, where they allow that.
void postpone_updates(Trace& trace);

/// Turns `where(c, update(old), old)` into an update under the mask `c`, if `c` is a scalar, and
/// `where(c, x, x)` into a copy. The update may be several, and may lie in loops and branches.
void mask_updates(Trace& trace);

}  // namespace corewise::detail::function
