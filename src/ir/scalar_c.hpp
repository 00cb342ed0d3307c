#pragma once

// The dialect of C in which each value is one plain number, as a thread of a device computes.
// Beside the types and BITS of emit.hpp it wants FUNCTION, `half_to_float`, `float_to_half` and the
// C library's functions of reals, for both precisions under one name.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/emit.hpp"
#include "ir/program.hpp"

namespace corewise::detail::ir {

/// The other macros that emit.hpp asks for. OPERAND(T, k, i, group) is `ok[i]`.
extern const std::string_view scalar_prelude;

/// How it writes the functions that not all dialects share.
std::span<const Spelling> scalar_c_spellings();

/// Simplified within the budget, with formulas for the functions that C lacks. The functions below
/// take what this returns.
Program for_scalar_c(Program program, std::int64_t budget);

/// The options are as in `Dialect`.
std::string scalar_statements(const Program& program, std::vector<bool> is_placed = {},
                              bool limits_unrolling = false);

/// A function of a pointer to each operand's core.
std::string scalar_function(std::string_view name, const Program& program);

}  // namespace corewise::detail::ir
