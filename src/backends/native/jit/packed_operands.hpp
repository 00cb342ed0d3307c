#pragma once

// Compiled code transposes packed operands itself, a quad of each item at a time, as
// simd/transpose.hpp does. Unlike a separate pass this overlaps with the arithmetic, and so does
// fetching later items from memory.

#include <cstdint>
#include <string>
#include <vector>

#include "backends/native/jit/placement.hpp"
#include "ir/program.hpp"

namespace corewise::detail::native {

/// A bit for each packed operand that a program should move itself, if it runs on up to so many
/// vectors of so many lanes at a time, of at most `widest` bytes each. The others go through lanes.
std::uint32_t operands_to_move(const ir::Program& program, const Placement& placement,
                               std::int64_t lanes, std::int64_t widest, int groups);

/// The `ir::Dialect::interludes` that move the packed operands, for a program that runs on so many
/// vectors of so many lanes at a time. It finds element i of operand k in `corek[i][group]`. No
/// output is stored before all inputs are loaded, so an output may be one of them.
std::vector<std::string> packed_moves(const ir::Program& program, const Placement& placement,
                                      std::int64_t lanes, int groups);

/// Defines the functions that those statements call.
std::string transposing_prelude(std::int64_t lanes);

}  // namespace corewise::detail::native
