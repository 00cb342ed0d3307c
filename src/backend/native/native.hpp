#pragma once

#include "backend/backend.hpp"

namespace corewise::detail::native {

/// The CPU, with no library but the C and C++ runtimes.
const Backend& backend();

}  // namespace corewise::detail::native
