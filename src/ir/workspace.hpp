#pragma once

#include <vector>

#include "ir/program.hpp"

namespace corewise::detail::ir {

/// For each local, whether C for a CPU keeps it in a workspace. The others are variables, which the
/// compiler may keep in registers.
std::vector<bool> workspace_locals(const Program& program);

}  // namespace corewise::detail::ir
