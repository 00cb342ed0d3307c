#pragma once

#include "backend/backend.hpp"

namespace corewise::detail::native {

/// Ordinary memory, in blocks aligned to a cache line.
const Memory& host_memory();

}  // namespace corewise::detail::native
