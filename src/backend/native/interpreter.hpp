#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "backend/native/block_function.hpp"
#include "backend/native/instruction_set.hpp"
#include "kernel/program.hpp"

namespace corewise::detail::native {

/// The precompiled loop that carries out an `apply` or a `cast` on contiguous lanes.
class LaneFunction {
 public:
  LaneFunction() = default;
  explicit LaneFunction(const kernel::Instruction& step);

  /// Only the addresses of `operands` count: the arguments, then the result.
  void operator()(const Items* operands, std::int64_t count) const {
    if (cast_ != nullptr) {
      cast_(operands[0].data, operands[1].data, count);
    } else {
      map_({.operands = operands, .count = count});
    }
  }

 private:
  LoopFunction map_ = nullptr;
  CastFunction cast_ = nullptr;
};

/// Runs each instruction as one call of a precompiled loop over the block, which spreads the cost
/// of interpreting over its lanes.
std::unique_ptr<const BlockFunction> interpret(const kernel::Program& program);

}  // namespace corewise::detail::native
