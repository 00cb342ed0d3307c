#pragma once

#include "dispatch/backend.hpp"

namespace corewise::detail::disk {

/// Arrays in files, computed tile by tile on another back end.
Backend open();

}  // namespace corewise::detail::disk
