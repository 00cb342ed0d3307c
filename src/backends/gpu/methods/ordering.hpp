#pragma once

#include <corewise/array.hpp>
#include <string>

namespace corewise::detail::gpu {

/// Defines `precedes(x, y)`, NumPy's order, for the elements of a kernel's first operand.
std::string ordering_of(DType dtype);

struct Sorted {
  Array keys;
  Array positions;  ///< Where they came from, if that is wanted.
};

/// Sorts along the last axis, and keeps equal elements in their order.
void sort_into(const Sorted& into, const Dims& loop, const Array& x);

}  // namespace corewise::detail::gpu
