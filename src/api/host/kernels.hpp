#pragma once

// Kernels for the compositions that would be several times slower than NumPy without one. Each
// takes only arrays in host memory that are not traced. For any other call it does nothing, and
// gives an undefined array, false or an empty result, so that the composition takes over.

#include <corewise/array.hpp>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace corewise::detail {

// indexing.cpp

/// `x[index]` for a mask of the shape of `x`, or for few positions in a vector.
Array select_on_host(const Array& x, const Array& index);
/// `x[mask] = values` likewise, for a value for each that the mask selects.
bool assign_on_host(const Array& x, const Array& mask, const Array& values);
/// `flatnonzero` of few elements.
Array find_true_on_host(const Array& x);
/// `repeat` of a vector, for int64 counts that have that sum.
Array repeat_on_host(const Array& x, const Array& counts, std::int64_t total);
/// `unravel_index` for int64 places that are in range.
std::vector<Array> unravel_on_host(const Array& places, const Dims& shape);

// counting.cpp

/// The least and the greatest of int64, in one pass.
std::optional<std::pair<std::int64_t, std::int64_t>> extremes_on_host(const Array& x);
/// `count_nonzero` of few elements.
std::optional<std::int64_t> count_on_host(const Array& x);
/// The place of the first element with that truth, if it is among the first few.
std::optional<std::int64_t> peek_on_host(const Array& x, bool truth);
/// `add.at` on a vector, for int64 positions that are in range.
bool add_at_on_host(const Array& x, const Array& positions, const Input& values);
/// `add.reduceat` of a short vector, for int64 starts that are in range.
Array add_runs_on_host(const Array& x, const Array& starts);
/// `packbits` and `unpackbits` of all elements.
Array pack_on_host(const Array& x, bool is_big_endian);
Array unpack_on_host(const Array& x, bool is_big_endian);

// ordering.cpp

/// Up to this length a sorting network puts all of a line in order sooner than one rank is
/// selected.
inline constexpr std::int64_t longest_line_to_sort = 512;

/// `partition`, or `argpartition`, for ascending ranks that are in range.
Array partition_on_host(const Array& x, const std::vector<std::int64_t>& ranks, std::int64_t axis,
                        bool gives_positions);

// sampled.cpp

/// `interp` in float64, where the plain formula gives finite values.
Array interp_on_host(const Array& x, const Array& knots, const Array& values, const Input& left,
                     const Input& right);
/// For few real taps: their products with the signal at each shift, from `before` places ahead of
/// it to `after` places past it. Both are contiguous.
Array slide_on_host(const Array& signal, const Array& taps, std::int64_t before,
                    std::int64_t after);

}  // namespace corewise::detail
