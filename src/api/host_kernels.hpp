#pragma once

// Kernels for the compositions that would be several times slower than NumPy without one. Each
// takes only arrays in host memory that are not traced, and otherwise gives an undefined array.

#include <corewise/array.hpp>
#include <cstdint>
#include <vector>

namespace corewise::detail {

/// `partition`, or `argpartition`, for ascending ranks that are in range.
Array partition_on_host(const Array& x, const std::vector<std::int64_t>& ranks, std::int64_t axis,
                        bool gives_positions);

/// `x[index]` for a mask of the shape of `x`, or few positions in a vector, all of them contiguous.
Array select_on_host(const Array& x, const Array& index);
/// `x[mask] = values` likewise, for a contiguous value for each that the mask selects.
bool assign_on_host(const Array& x, const Array& mask, const Array& values);

/// `interp` in float64, where the plain formula gives finite values.
Array interp_on_host(const Array& x, const Array& knots, const Array& values, const Input& left,
                     const Input& right);

}  // namespace corewise::detail
