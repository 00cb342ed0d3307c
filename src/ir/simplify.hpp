#pragma once

#include <cstdint>
#include <span>

#include "ir/program.hpp"

namespace corewise::detail::ir {

/// The budget for C that a CPU's compiler gets. It keeps a compilation short.
inline constexpr std::int64_t unrolled_for_cpu = 1500;

/// The same computation with values passed directly where they went through locals, and without
/// what nothing needs. All loops are unrolled if that takes at most `budget` computations, and if
/// not, the smaller nests. Every back end starts with this, so it
/// verifies the program.
Program simplify(const Program& program, std::int64_t budget);

using InstructionTest = bool (*)(const Instruction&);

using Expansion = Value (*)(UfuncId function, std::span<const Value> arguments);

/// The same computation with each `apply` that `expands` picks replaced by a formula: by default
/// its own, from algorithm/.
Program expanded(Program program, InstructionTest expands, Expansion formula = nullptr);

/// Evenly spaced elements of a local, which stand for a local of another program.
struct Alias {
  Id local;
  Index start = {};
  std::int64_t step = 1;
};

/// Adds the program to the one being built, with these for its external locals.
void call(const Program& program, std::span<const Alias> externals);

}  // namespace corewise::detail::ir
