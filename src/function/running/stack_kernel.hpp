#pragma once

#include <memory>

#include "function/schedule.hpp"

namespace corewise::detail::function {

/// Runs the trace of one item on a whole stack, each step as one operation. The trace is as `lower`
/// wants it, and its operation owns it: a cached plan must not keep its constants alive.
std::shared_ptr<const Kernel> stack_kernel(std::weak_ptr<const Schedule> schedule,
                                           const Backend& backend);

}  // namespace corewise::detail::function
