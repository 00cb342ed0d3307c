#pragma once

// Which steps belong in a program, where each item has a lane or a thread, and which do better as
// operations of their own, where an item's elements fill the vectors.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "function/trace.hpp"

namespace corewise::detail::function {

enum class Processor : std::uint8_t { cpu, gpu };

Processor processor_of(const Backend& backend);

/// For each step, whether it stays out of programs. A loop does if any of its body does.
std::vector<bool> steps_apart(const Trace& trace, std::span<const Step> steps, Processor processor);

/// Whether nearly all their work is ufuncs along long rows. Chains do that in one pass, which takes
/// less time than moving the rows into lanes and back.
bool is_only_streaming(std::span<const Step> steps);

/// Whether no step is apart, and there is no table to pass.
bool is_one_program(const Trace& trace, Processor processor);

/// A step that cannot be written in a program at all, and why. Empty if there is none.
std::string missing_form(const Trace& trace);

/// Whether one program on a CPU would be at most a few times slower than a split: no step is wide,
/// and no constant is too long to compile.
bool is_tolerable_program(const Trace& trace);

/// Which steps are apart and why, for `explain`. Empty if none is.
std::string reasons_to_split(const Trace& trace, Processor processor);

}  // namespace corewise::detail::function
