#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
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

inline constexpr std::size_t steps_between_checks = 1024;

/// Runs each instruction as one call of a precompiled loop over the block, which spreads the cost
/// of interpreting over its lanes. Within loops it calls `on_loop` every `steps_between_checks`.
std::unique_ptr<const LaneFunction> interpret(const ir::Program& program,
                                              const Placement& placement,
                                              std::function<void()> on_loop);

}  // namespace corewise::detail::native
