#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "transform/values.hpp"

namespace corewise::detail::transform {

/// A call of a traced function as steps on all its items at once. What the items share stays one
/// value, so its cotangent is summed within each product or scatter, and never held for each item.
class Batch {
 public:
  /// Each operand has the axes of the loop first, with extent 1 where it is broadcast.
  Batch(const Trace& callee, const Dims& loop, std::span<const Array> operands);

  /// The operands, or their tangents, as the trace takes them.
  Arrays inputs(Arrays operands) const;
  /// The same for cotangents of the call's outputs.
  Arrays results(Arrays cotangents) const;
  /// Derivatives that the trace gave, with the call's loop in place of their axis of items.
  Arrays over_loop(Arrays derivatives) const;

  Trace trace;

 private:
  Array with_one_axis(const Array& x, std::size_t first, bool varies) const;

  Dims loop_;
  std::vector<bool> varies_;        ///< For each value.
  std::vector<std::size_t> ranks_;  ///< Of the operands.
};

}  // namespace corewise::detail::transform
