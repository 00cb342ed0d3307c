#pragma once

#include "function/trace.hpp"

namespace corewise::detail::function {

/// What it means when an item of the traced function fails.
Failure failure_of(const Trace& trace);

}  // namespace corewise::detail::function
