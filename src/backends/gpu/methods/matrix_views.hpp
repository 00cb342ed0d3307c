#pragma once

// Blocks and adjoints of all the matrices in a stack.

#include <bit>
#include <cstdint>

#include "backends/gpu/methods/methods.hpp"

namespace corewise::detail::gpu {

inline Array part(const Array& a, const Slice& rows, const Slice& columns = {}) {
  return a[{ellipsis, rows, columns}];
}
inline Dims loop_of(const Array& a) { return splice(a.shape(), a.shape().size() - 2, 2, {}); }

/// Where a matrix is cut in two. Powers of two keep the smallest parts to few sizes.
inline std::int64_t first_half(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(n - 1)));
}

}  // namespace corewise::detail::gpu
