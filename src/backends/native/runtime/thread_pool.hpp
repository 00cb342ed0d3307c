#pragma once

#include <cstdint>
#include <functional>

namespace corewise::detail::native {

/// Nanoseconds of work below which waking another thread costs more than it saves.
inline constexpr double worth_threads = 100e3;

/// How many threads a `parallel_for` from here would use: 1 inside another.
int available_threads();

/// The bytes of this thread's stack that a kernel's variables may take.
std::int64_t spare_stack();

/// Calls `task(0)` to `task(count - 1)` on this thread and the pool's, and returns when all are
/// done. If one throws, those not yet started are dropped and the exception arrives here. Any
/// number of threads may call this at once, and so may the child of a fork.
void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& task);

}  // namespace corewise::detail::native
