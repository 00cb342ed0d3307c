#pragma once

#include "dispatch/backend.hpp"

namespace corewise::detail::native {

/// The CPU, with no library but the C and C++ runtimes.
Backend open();

}  // namespace corewise::detail::native
