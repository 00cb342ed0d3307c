#pragma once

#include <cstdlib>
#include <string_view>

namespace corewise::detail {

/// Empty if the variable is unset.
inline std::string_view environment(const char* variable) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): only read
  return value != nullptr ? value : "";
}

}  // namespace corewise::detail
