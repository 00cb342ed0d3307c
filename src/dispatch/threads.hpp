#pragma once

// The pool of threads, for the layers that may not include a back end. Native supplies these at
// link time.

#include <cstdint>
#include <functional>

namespace corewise::detail {

/// Calls `task(0)` to `task(count - 1)`, at least one, on this thread and the pool's. If there are
/// fewer tasks than threads, the kernels that they launch get the rest. The first exception ends
/// the work, and arrives here.
void share_among_threads(std::int64_t count, const std::function<void(std::int64_t)>& task);

/// Throws if the call has been interrupted, or has failed on another thread.
void stop_if_interrupted();

}  // namespace corewise::detail
