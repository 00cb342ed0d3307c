#pragma once

#include <cstddef>

#include "ir/program.hpp"
#include "ir/simplify.hpp"

namespace corewise::detail::ir {

/// Whether two instructions do the same to other arguments. Divisions must have one divisor.
bool are_alike(const Instruction& a, const Instruction& b);

/// The same computation, with calls that are alike and independent moved next to each other, up to
/// `most` of them. One call on several vectors overlaps their latencies, and is entered only once.
Program with_calls_batched(Program program, InstructionTest is_call, std::size_t most);

}  // namespace corewise::detail::ir
