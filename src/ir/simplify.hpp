#pragma once

#include <cstdint>
#include <span>

#include "ir/program.hpp"

namespace corewise::detail::ir {

/// The longest innermost loop that is unrolled when not all loops can be. So many sums fit in any
/// CPU's registers.
inline constexpr std::int64_t most_unrolled_rounds = 12;

/// The same computation with values passed directly where they went through locals, and without
/// what nothing needs. Loops are unrolled if that takes at most `budget` computations; if not,
/// only the short, innermost ones are, or at last none. Every back end starts with this, so it
/// verifies the program.
Program simplify(const Program& program, std::int64_t budget);

using InstructionTest = bool (*)(const Instruction&);

/// The same computation with each `apply` that `expands` picks replaced by its formula.
Program expanded(Program program, InstructionTest expands);

/// Adds the program to the one being built, with these locals for its external ones.
void call(const Program& program, std::span<const Id> externals);

}  // namespace corewise::detail::ir
