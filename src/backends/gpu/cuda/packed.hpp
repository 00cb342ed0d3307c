#pragma once

// Stacks as the libraries want them: column-major matrices that follow one another without gaps.
// The routines overwrite their operands, so each works on such a copy.

#include <cstdint>

#include "backends/gpu/methods/matrix_views.hpp"

namespace corewise::detail::gpu::cu {

/// With the device and the dtype of `like`.
Array packed_matrices(const Array& like, const Dims& loop, std::int64_t rows, std::int64_t columns);
Array packed_copy(const Array& a, const Dims& loop);
inline Array packed_copy(const Array& a) { return packed_copy(a, loop_of(a)); }

/// A vector for each matrix of `a`.
Array vectors_for(const Array& a, std::int64_t length, DType dtype);
/// A number for each matrix of `a`.
Array numbers_for(const Array& a, DType dtype);

/// Where an item's core lies. `x` has the loop's axes, of extent 1 where it is broadcast.
void* item_address(const Array& x, const Dims& loop, std::int64_t item);
/// Those addresses for all items, on the device.
Array address_table(const Array& x, const Dims& loop);

void set_identity(const Array& x);

/// The calls that solve with `factors` for the packed stack `x`. The items of `x` lie side by side,
/// so a matrix that they all share takes them as the columns of one call.
struct SolveCalls {
  SolveCalls(const Array& factors, const Array& x);

  Dims loop;
  std::int64_t items;
  std::int64_t order;
  std::int64_t columns;
  bool is_batched;
};

}  // namespace corewise::detail::gpu::cu
