#pragma once

#include "kernel/program.hpp"

namespace corewise::detail::kernel {

/// Without the instructions that no output depends on. Locals that fall out of use get size 0.
Program pruned(Program program);

}  // namespace corewise::detail::kernel
