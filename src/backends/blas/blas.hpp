#pragma once

#include "dispatch/backend.hpp"

namespace corewise::detail::blas {

/// Native, with large matrices given to a BLAS and LAPACK. Throws BackendError if none can be had.
Backend open();

}  // namespace corewise::detail::blas
