#pragma once

#include <corewise/dims.hpp>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace corewise::detail {

/// The label of each axis in an einsum: a letter's code, or for an axis under "..." its place from
/// the end of those, -1, -2 and so on.
struct Subscripts {
  /// Throws ValueError unless `source` suits operands of those ranks.
  Subscripts(std::string_view source, std::span<const std::int64_t> ranks);

  std::vector<Dims> inputs;
  Dims output;
};

}  // namespace corewise::detail
