#pragma once

#include <memory>

#include "function/schedule.hpp"
#include "ir/formulas.hpp"

namespace corewise::detail::function {

/// The inputs must be row-major, and each result the whole of a storage of its own.
std::shared_ptr<const ir::Program> lower(const Schedule& schedule);

/// A number's place, as a constant of the program being built.
ir::Number constant_at(const Place& number);

}  // namespace corewise::detail::function
