#include "backends/disk/chunks.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "backends/disk/memory.hpp"
#include "backends/disk/storage/block.hpp"

namespace corewise::detail::disk {
namespace {

bool is_stored_along(const Array& x, std::size_t axis) {
  return axis < x.shape().size() && x.shape()[axis] > 1 && x.strides()[axis] != 0 &&
         is_on_disk(x) && x.size() != 0;
}

/// Empty if no operand wants it parted.
Dims parts_of(const Arrays& operands, std::size_t axis) {
  for (const Array& x : operands) {
    if (!is_stored_along(x, axis)) continue;
    Dims parts = block_of(x).axes_within(x.shape()[axis], x.strides()[axis]);
    if (parts.size() > 1) return parts;
  }
  return {};
}

void part(Array& x, std::size_t axis, const Dims& parts) {
  if (!x.defined() || axis >= x.shape().size()) return;
  const Dims extents = x.shape()[axis] == 1 ? Dims::filled(parts.size(), 1) : parts;
  Dims strides = row_major_strides(parts, bool_);
  for (std::int64_t& stride : strides) stride *= x.strides()[axis];
  x = view_of(x, splice(x.shape(), axis, 1, extents), splice(x.strides(), axis, 1, strides));
}

}  // namespace

std::int64_t chunk_along(const Arrays& operands, std::size_t axis) {
  std::int64_t longest = 1;
  for (const Array& x : operands) {
    if (is_stored_along(x, axis))
      longest = std::max(longest, block_of(x).chunk_along(x.shape()[axis], x.strides()[axis]));
  }
  return longest;
}

bool part_chunked_axes(ArrayCall& call, bool cores) {
  bool has_parted_core = false;
  for (std::size_t axis = cores ? call[0].shape().size() : call.loop.size(); axis-- > 0;) {
    const Dims parts = parts_of(call.operands, axis);
    if (parts.empty()) continue;
    for (Array& x : call.operands) part(x, axis, parts);
    part(call.mask, axis, parts);
    if (axis < call.loop.size()) {
      call.loop = splice(call.loop, axis, 1, parts);
    } else {
      has_parted_core = true;
    }
  }
  return has_parted_core;
}

}  // namespace corewise::detail::disk
