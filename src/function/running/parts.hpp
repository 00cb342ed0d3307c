#pragma once

// Some steps of a trace as a function of their own.

#include <cstdint>
#include <span>
#include <vector>

#include "function/trace.hpp"

namespace corewise::detail::function {

inline std::int64_t elements_in(const Variable& value) {
  return value.bytes / itemsize(value.dtype);
}

/// A constant that is too large to be written into a program, and so is passed to it.
bool is_table(const Variable& value);

/// Those that its steps use.
std::vector<VariableId> tables_of(const Trace& trace);

/// Whether a part that needs the value gets it as an operand. Of any other it has its own.
bool is_passed(const Variable& value);

/// The values that the step uses and does not define, each once, if `is_passed`.
std::vector<VariableId> operands_of(const Trace& trace, const Step& step);

/// All of a value, as the core of an operand.
Place whole(const Trace& trace, VariableId value);

/// The function that runs `steps`. `inputs` must list all that they need to be passed.
Trace part_of(const Trace& trace, std::span<const Step> steps, std::span<const VariableId> inputs,
              std::vector<Place> results);

}  // namespace corewise::detail::function
