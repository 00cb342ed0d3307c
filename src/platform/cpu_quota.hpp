#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace corewise::detail::platform {

/// The cores that control groups let this process keep busy, rounded up: the least over its own
/// group and all above it, in cgroup v1 and v2. `root` is where /proc and /sys lie.
std::optional<std::int64_t> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace corewise::detail::platform
