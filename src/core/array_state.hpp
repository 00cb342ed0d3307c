#pragma once

#include <corewise/array.hpp>
#include <cstdint>
#include <memory>

namespace corewise::detail {

/// Owns a block of some back end's memory. The pointer is that memory's handle for the block:
/// on the host, its address.
using Buffer = std::shared_ptr<void>;

/// What an Array handle points to. It never changes once shared.
struct ArrayState {
  Buffer buffer;
  std::int64_t offset = 0;  ///< Of the first element, in bytes.
  const Backend* backend = nullptr;
  DType dtype = float64;
  bool writeable = true;
  Dims shape;
  Dims strides;
};

inline Array make_array(ArrayState state) {
  return Array(std::make_shared<const ArrayState>(std::move(state)));
}

/// Another view of the elements of `base`, starting `offset` bytes from its first.
Array view_of(const Array& base, Dims shape, Dims strides, std::int64_t offset = 0);

}  // namespace corewise::detail
