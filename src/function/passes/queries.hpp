#pragma once

// What several passes ask about a step.

#include <vector>

#include "function/trace.hpp"

namespace corewise::detail::function {

/// Whether the elementwise step reads all of the input `from`, and puts each element at the same
/// offset of its output, which it writes all of.
bool is_aligned_with_output(const Trace& trace, const Step& step, const Place& from);
/// Whether the step's output is, byte for byte, all of its input.
bool is_plain_copy(const Trace& trace, const Step& step);

/// Nothing is known of a gufunc in plain C++, which may count its calls or draw random numbers.
bool is_pure(const Step& step);

/// Whether it is a side of `cond`: a loop of one round, whose condition comes from outside.
bool is_branch(const Step& step);

/// The values whose storage it wants to take over.
std::vector<VariableId> updated_by(const Step& step);

/// Which values of a trace can differ from item to item, given which of its inputs do.
std::vector<bool> varying_values(const Trace& trace, const std::vector<bool>& inputs);

}  // namespace corewise::detail::function
