#pragma once

// Elementwise work on one thread and without buffers.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "backends/native/instruction_set.hpp"

namespace corewise::detail::native {

/// Calls `compute` on a Grid of the last two axes, for each position along the others.
void for_each_grid(std::span<const std::int64_t> shape, std::array<std::byte*, 3> data,
                   std::array<const std::int64_t*, 3> strides, const auto& compute) {
  if (shape.size() > 2) {
    const std::array inner{strides[0] + 1, strides[1] + 1, strides[2] + 1};
    for (std::int64_t i = 0; i < shape[0]; ++i) {
      const auto at = [&](int operand) { return data[operand] + (i * strides[operand][0]); };
      for_each_grid(shape.subspan(1), {at(0), at(1), at(2)}, inner, compute);
    }
    return;
  }
  const auto along = [&](std::size_t axis) {
    return std::array{strides[0][axis], strides[1][axis], strides[2][axis]};
  };
  Grid grid{.data = data, .steps = {}, .length = shape.empty() ? 1 : shape.back()};
  if (!shape.empty()) grid.steps = along(shape.size() - 1);
  if (shape.size() == 2) {
    grid.rows = shape[0];
    grid.row_steps = along(0);
  }
  compute(grid);
}

}  // namespace corewise::detail::native
