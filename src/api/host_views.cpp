#include <algorithm>
#include <complex>
#include <corewise/detail/host_views.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

#include "core/array_state.hpp"
#include "core/dtypes.hpp"
#include "dispatch/backend.hpp"
#include "operation/engine.hpp"

namespace corewise::detail {
namespace {

/// An empty array may have no block, but a binding needs an address for it.
void* first_of(const ArrayState& x) {
  static std::complex<double> nothing;
  return x.buffer != nullptr ? static_cast<void*>(address_of(x).host()) : &nothing;
}

}  // namespace

HostView settled_view(const Array& x) {
  const ArrayState& state = x.state();
  const bool is_settled =
      state.traced == Traced::no && state.backend->memory->is_host() && is_eager();
  return {is_settled ? first_of(state) : nullptr, state.dtype, state.writeable, state.shape,
          state.strides};
}

bool has_view(const Array& x, const HostView& view) {
  const ArrayState& state = x.state();
  if (first_of(state) != view.first || state.dtype != view.dtype ||
      state.writeable != view.writeable || state.shape.size() != view.shape.size()) {
    return false;
  }
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (state.shape[axis] != view.shape[axis] || state.strides[axis] != view.strides[axis])
      return false;
  }
  return true;
}

Array with_view(const Array& base, const HostView& view) {
  const ArrayState& from = base.state();
  ArrayState state{.buffer = from.buffer,
                   .backend = from.backend,
                   .dtype = view.dtype,
                   .writeable = view.writeable,
                   .scope = from.scope,
                   .block = from.block,
                   .shape = {},
                   .strides = {}};
  const std::int64_t size = itemsize(view.dtype);
  const auto address = reinterpret_cast<std::intptr_t>(view.first);
  const std::int64_t offset = address - reinterpret_cast<std::intptr_t>(from.buffer.get());
  Extent reach{offset, offset + size};
  bool is_aligned = (address & (itemsize(real_dtype(view.dtype)) - 1)) == 0;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    const std::int64_t extent = view.shape[axis];
    const bool is_whole = (view.strides[axis] & (size - 1)) == 0;
    const std::int64_t stride = is_whole ? view.strides[axis] : 0;
    is_aligned = is_aligned && (is_whole || extent == 1);
    (stride < 0 ? reach.begin : reach.end) += (extent - 1) * stride;
    state.shape.push_back(extent);
    state.strides.push_back(stride);
  }
  if (element_count(view.shape) == 0) return make_array(std::move(state));
  if (!is_aligned || reach.begin < from.block.begin || reach.end > from.block.end) return {};
  state.offset = offset;
  return make_array(std::move(state));
}

bool share_block(const Array& a, const Array& b) { return a.state().buffer == b.state().buffer; }

Array new_array(Device device, DType dtype, std::span<const std::int64_t> shape) {
  Dims extents;
  extents.append(shape);
  return allocate(device.backend(), dtype, extents, row_major_strides(extents, dtype));
}

Array over_block(Device device, std::shared_ptr<void> block, std::int64_t bytes) {
  return make_array({.buffer = std::move(block),
                     .backend = &device.backend(),
                     .dtype = uint8,
                     .block = {0, bytes},
                     .shape = {bytes},
                     .strides = {1}});
}

Array from_element(Device device, DType dtype, const void* element) {
  Array result = allocate(device.backend(), dtype, {}, {});
  std::memcpy(result.state().buffer.get(), element, itemsize(dtype));
  return result;
}

}  // namespace corewise::detail
