#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "backends/native/instruction_set.hpp"
#include "backends/native/jit/lane_function.hpp"
#include "ir/program.hpp"

namespace corewise::detail::native {

/// The precompiled loop that carries out an `apply` or a `cast` on contiguous lanes.
class InstructionLoop {
 public:
  InstructionLoop() = default;
  explicit InstructionLoop(const ir::Instruction& step);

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
std::unique_ptr<const LaneFunction> interpret(const ir::Program& program);

}  // namespace corewise::detail::native
