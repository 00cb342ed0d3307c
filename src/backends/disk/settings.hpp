#pragma once

#include <corewise/disk.hpp>
#include <cstdint>
#include <functional>
#include <string_view>

namespace corewise::detail::disk {

// How the memory limit is shared, in bytes.

/// For the small arrays that stay in memory.
inline std::int64_t cache_room() { return corewise::disk::get_memory_limit() / 8; }
/// For tiles, and the workspace of their kernels.
inline std::int64_t room() { return corewise::disk::get_memory_limit() - cache_room(); }

/// Throws MemoryError, naming the least limit that would do, unless `room()` has `bytes`.
void require_room(std::string_view function, double bytes, std::string_view purpose);

std::function<void(const corewise::disk::Progress&)> progress_report();

}  // namespace corewise::detail::disk
