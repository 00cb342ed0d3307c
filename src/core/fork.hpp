#pragma once

#include <cstdint>
#include <mutex>

namespace corewise::detail {

/// For any small, shared state. A fork waits for it, so no child inherits it locked. Whoever holds
/// it must take no other lock, and run no code of a user's.
std::mutex& brief_mutex();

/// How often this process and its ancestors have forked since the library was loaded. It grows in
/// both the parent and the child.
std::int64_t fork_count();

/// Whether this process came from a fork with no exec since, even before the library was loaded.
bool is_forked_child();

}  // namespace corewise::detail
