#pragma once

// Programs as text for people. Values are v0, v1 and so on, indices i0, and locals l0:
//
//   input l0: float64[3]
//   output l1: float64[3]
//   loop i0 from 0 to 3:
//     v1: float64 = l0[i0]
//     v2: float64 = multiply(v1, v1)
//     l1[i0] = v2

#include <string>

#include "ir/program.hpp"

namespace corewise::detail::ir {

/// One line, without a loop's body. The instruction need not be valid.
std::string printed(const Instruction& step);

/// Leaves out the locals that have fallen out of use.
std::string printed(const Program& program);

}  // namespace corewise::detail::ir
