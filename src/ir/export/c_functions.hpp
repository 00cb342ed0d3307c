#pragma once

// The two functions that do the work in an exported source. Operand k is their parameter `ok`.

#include <cstdint>
#include <string>

#include "ir/export/c_files.hpp"

namespace corewise::detail::ir {

struct CFunction {
  std::string statements;  ///< Its body, without the braces.
  std::int64_t workspace_bytes = 0;
};

/// For one item, in the C99 dialect. It has `workspace`, and returns the status.
CFunction item_function(const Program& simple);

/// For a stack, in vectors. It also has `count` and `status`, and returns how many items failed. It
/// leaves a stack of fewer than `block` items to its caller.
struct CStackFunction : CFunction {
  std::string macros;  ///< To go before the dialect's own.
  std::string block;   ///< An expression.
};
CStackFunction stack_function(const Program& simple, const CInterface& interface);

}  // namespace corewise::detail::ir
