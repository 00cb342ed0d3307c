#pragma once

// When the loop's axis is last, each element of a core is a stream of its own. If many streams lie
// a multiple of a large power of two apart, as in a grid of 128³, they compete for the same sets of
// the cache, and their lines are evicted before they are used.

#include "backends/native/runtime/loop.hpp"

namespace corewise::detail::native {

/// If the geometry has such operands, makes the loop work on padded copies of them, a batch of
/// items at a time.
void avoid_crowding(const Geometry& geometry, Loop& loop);

}  // namespace corewise::detail::native
