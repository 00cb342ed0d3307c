#pragma once

#include <cstddef>
#include <utility>

#include "api/compose.hpp"

namespace corewise::detail {

/// For a kernel that calls other operations: entry i of its call as an array, with the axes of the
/// loop and then of the core. It has extent 1 where it is broadcast, and lasts as long as the call.
/// A plain number is left in host memory.
inline Array operand_of(const Call& call, std::size_t i, const Backend& backend) {
  const Layout& layout = call.geometry.layouts[i];
  ArrayState state{.buffer = Buffer(Buffer(), call.addresses[i].block),
                   .offset = call.addresses[i].offset,
                   .backend = layout.on_host ? &Device("native").backend() : &backend,
                   .dtype = layout.dtype,
                   .shape = call.geometry.loop_shape,
                   .strides = layout.loop_strides};
  for (std::size_t axis = 0; axis < state.shape.size(); ++axis) {
    if (state.strides[axis] == 0) state.shape[axis] = 1;
  }
  state.shape.append(layout.core_shape);
  state.strides.append(layout.core_strides);
  return make_array(std::move(state));
}

}  // namespace corewise::detail
