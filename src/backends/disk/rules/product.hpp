#pragma once

#include <cstdint>
#include <string_view>

#include "backends/disk/rules/rules.hpp"

namespace corewise::detail::disk {

/// A matrix on disk, perhaps to be conjugated as it is read.
struct Factor {
  Array matrix;
  bool conjugated = false;

  Factor transposed() const { return {matrix.T(), conjugated}; }
  Factor block(const Slice& rows, const Slice& columns) const {
    return {matrix[{rows, columns}], conjugated};
  }
  Array as_read(const Array& tile) const {
    return conjugated && is_complex(tile.dtype()) ? conj(tile) : tile;
  }
};

/// c = a b; or c = from - a b, if `from` is defined. That may be c itself. All have one dtype.
void multiply(const Array& c, const Array& from, const Factor& a, const Factor& b);

/// The room in elements of that dtype. Throws unless there are `least`.
std::int64_t room_for(std::string_view function, DType dtype, double least);

}  // namespace corewise::detail::disk
