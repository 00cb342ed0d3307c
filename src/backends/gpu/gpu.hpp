#pragma once

// Each of these opens the device of that number, or throws BackendError with the reason.

#include "dispatch/backend.hpp"

namespace corewise::detail::gpu {

namespace cu {
Backend open(int ordinal);
}

namespace cl {
Backend open(int ordinal);
}

}  // namespace corewise::detail::gpu
