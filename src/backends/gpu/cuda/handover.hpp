#pragma once

// Which sizes go to which of the libraries' routines.

#include <algorithm>
#include <cstdint>
#include <limits>

namespace corewise::detail::gpu::cu {

/// Past this order one matrix fills the device, and the routines for one are the faster.
inline constexpr std::int64_t largest_batched_order = 512;
/// A batched routine gives each matrix few threads, so a few large ones go singly too.
inline constexpr std::int64_t most_unbatched_items = 4;
inline constexpr std::int64_t fewest_unbatched_elements = std::int64_t{256} * 256;
/// With more right-hand sides, trsmBatched is reported to fail.
inline constexpr std::int64_t most_batched_columns = 524'280;
/// Below this order, our own kernel solves with a triangle in one launch.
inline constexpr std::int64_t smallest_trsm_order = 17;
/// Below this order, our own kernel finds the eigenvalues of a general matrix.
inline constexpr std::int64_t smallest_geev_order = 128;
/// Larger batches of Hermitian eigenproblems are reported to fail.
inline constexpr std::int64_t most_eigenproblems = 16'000;

constexpr bool fits_int(std::int64_t count) { return count <= std::numeric_limits<int>::max(); }

/// Whether a stack of such matrices is factored in one call, or else in one for each.
constexpr bool is_batched(std::int64_t items, std::int64_t rows, std::int64_t columns) {
  if (items <= (rows * columns >= fewest_unbatched_elements ? most_unbatched_items : 1))
    return false;
  return std::min(rows, columns) <= largest_batched_order && fits_int(rows * columns) &&
         fits_int(items);
}

/// The same for solving with matrices of that order, for so many right-hand sides each.
constexpr bool is_solve_batched(std::int64_t items, std::int64_t order, std::int64_t columns) {
  return is_batched(items, order, order) && columns <= most_batched_columns;
}

}  // namespace corewise::detail::gpu::cu
