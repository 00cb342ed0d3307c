#pragma once

#include <cstddef>
#include <span>

#include "transform/frame.hpp"

namespace corewise::detail::transform {

struct Differentiated {
  Arrays results;
  Arrays derivatives;  ///< Each has an axis of directions first. Undefined stands for zero.
};

struct Pushing {
  Purpose purpose;
  bool has_zeros = false;  ///< The directions are unit vectors.
  /// How many of the last results need no derivative.
  std::size_t auxiliary = 0;
};

/// Forward mode: the trace's results, and their tangents for those of its first inputs.
Differentiated push_forward(const Trace& trace, std::span<const Array> inputs,
                            std::span<const Array> tangents, const Pushing& pushing);

}  // namespace corewise::detail::transform
