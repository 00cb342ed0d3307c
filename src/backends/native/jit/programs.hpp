#pragma once

#include <cstdint>
#include <memory>

#include "backends/native/jit/executable.hpp"
#include "backends/native/runtime/loop.hpp"

namespace corewise::detail::native {

/// As `accept`, for a loop that runs the executable on `per_item` of its own items for each of the
/// request's.
Accepted accept_program(const Request& request, Loop loop,
                        const std::shared_ptr<Executable>& executable, std::int64_t per_item);

}  // namespace corewise::detail::native
