#pragma once

#include <span>
#include <vector>

#include "transform/forward.hpp"

namespace corewise::detail::transform {

struct Pulling {
  Purpose purpose;
  bool has_zeros = true;  ///< Elements of the results may go unused.
  /// A cotangent can be zero because its element is unused, or by chance, and only eigenvectors
  /// that have no derivative need to know which. The last direction then tells: it starts as NaN,
  /// which no factor cancels, and so is zero just where an element is unused.
  bool has_probe = false;
};

/// Reverse mode: the trace's results, and the cotangents of the wanted inputs for those of its
/// first results.
Differentiated pull_back(const Trace& trace, std::span<const Array> inputs,
                         const std::vector<bool>& wanted, std::span<const Array> cotangents,
                         const Pulling& pulling);

}  // namespace corewise::detail::transform
