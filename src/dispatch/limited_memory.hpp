#pragma once

#include <cstdint>

namespace corewise::detail {

/// What a memory other than the host's may be besides, to keep the library's temporaries in bounds.
class LimitedMemory {
 public:
  virtual ~LimitedMemory() = default;

  /// How much the temporaries of one call may take, if the call can be done in parts.
  virtual std::int64_t working_bytes() const = 0;
};

}  // namespace corewise::detail
