#pragma once

#include <map>
#include <vector>

#include "function/schedule.hpp"

namespace corewise::detail::function {

/// When each storage of a schedule must begin to exist, and when its memory may serve another.
struct Lifetimes {
  explicit Lifetimes(const Schedule& schedule);

  /// A storage begins before one step and ends after another of the same list.
  std::map<const Step*, std::vector<VariableId>> beginning;
  std::map<const Step*, std::vector<VariableId>> ending;
};

}  // namespace corewise::detail::function
