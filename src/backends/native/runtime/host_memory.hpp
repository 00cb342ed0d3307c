#pragma once

#include <cstdint>
#include <optional>

#include "dispatch/backend.hpp"

namespace corewise::detail::native {

/// Ordinary memory, in blocks aligned to a cache line.
const Memory& host_memory();

/// Freed blocks are kept for reuse. From now on they yield to new ones, so that the two together
/// stay within `bytes` of what is in use at present. No value lifts the limit.
void limit_host_growth(std::optional<std::int64_t> bytes);

}  // namespace corewise::detail::native
