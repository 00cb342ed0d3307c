#include "api/box.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/array_state.hpp"

namespace corewise::detail {

Array Box::cut(const Array& x) const {
  if (!x.defined()) return {};
  Dims extents = x.shape();
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < std::min(start.size(), extents.size()); ++axis) {
    if (extents[axis] == 1) continue;
    extents[axis] = shape[axis];
    offset += start[axis] * x.strides()[axis];
  }
  return view_of(x, extents, x.strides(), offset);
}

}  // namespace corewise::detail
