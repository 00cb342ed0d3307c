#pragma once

// For a language binding whose own objects point straight at the elements of an array.

#include <corewise/array.hpp>
#include <cstdint>
#include <memory>
#include <span>

namespace corewise::detail {

/// Whether calls on this thread compute their results now, and are neither traced nor explained.
COREWISE_API bool is_eager();

/// Elements in host memory. The spans are borrowed.
struct HostView {
  void* first;
  DType dtype;
  bool writeable;
  std::span<const std::int64_t> shape;
  std::span<const std::int64_t> strides;
};

/// `first` is null unless the elements are in host memory and stay there. Those of an array that is
/// made in a traced body do not: assigning a traced value to it leaves them behind.
COREWISE_API HostView settled_view(const Array& x);

COREWISE_API bool has_view(const Array& x, const HostView& view);

/// An array over other elements of the block that `base` lies in. Undefined if they are outside
/// it, or are not aligned.
COREWISE_API Array with_view(const Array& base, const HostView& view);

COREWISE_API bool share_block(const Array& a, const Array& b);

/// A row-major array, whose shape needs no checking.
COREWISE_API Array new_array(Device device, DType dtype, std::span<const std::int64_t> shape);

/// A vector of the bytes of a block in host memory, which was filled outside any traced body.
COREWISE_API Array over_block(Device device, std::shared_ptr<void> block, std::int64_t bytes);

/// A new array of no dimensions in host memory, with a copy of the element.
COREWISE_API Array from_element(Device device, DType dtype, const void* element);

}  // namespace corewise::detail
