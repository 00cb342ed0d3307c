#pragma once

#include <corewise/array.hpp>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace corewise::detail {

/// What a memory other than the host's may be besides, to keep the library's temporaries in bounds.
class LimitedMemory {
 public:
  virtual ~LimitedMemory() = default;

  /// How much the temporaries of one call may take, if the call can be done in parts.
  virtual std::int64_t working_bytes() const = 0;
};

/// One whose elements must be copied to another memory to be computed on.
class StreamedMemory : public LimitedMemory {
 public:
  using TileFunction =
      std::function<void(const Dims& start, const Dims& shape, const std::vector<Array>& tiles)>;
  /// Reads the arrays once, a box of the first one's shape at a time. The others may have extents
  /// of 1. There is room for temporaries of `bytes_each` for each position of a box.
  virtual void for_each_tile(std::string_view function, const std::vector<Array>& arrays,
                             double bytes_each, const TileFunction& use) const = 0;
};

}  // namespace corewise::detail
