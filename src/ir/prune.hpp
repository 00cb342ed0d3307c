#pragma once

#include "ir/program.hpp"

namespace corewise::detail::ir {

/// Without the instructions that no output depends on. Locals that fall out of use get size 0.
Program pruned(Program program);

}  // namespace corewise::detail::ir
