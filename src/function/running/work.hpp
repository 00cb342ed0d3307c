#pragma once

// Rough counts of what the steps of one item take. They choose between ways to run, and never
// change a result by more than rounding.

#include <span>

#include "function/step.hpp"

namespace corewise::detail::function {

/// How often a loop runs its body. For one with a condition it is a guess.
double rounds_of(const Step& loop);

/// In steps of arithmetic on one element.
double work_of(const Step& step);
double work_of(std::span<const Step> steps);

/// How many operations a replay calls.
double calls_in(std::span<const Step> steps);

}  // namespace corewise::detail::function
