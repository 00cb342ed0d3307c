#pragma once

#include <mutex>
#include <string>
#include <utility>

#include "core/environment.hpp"
#include "core/fork.hpp"

namespace corewise::detail {

/// A value that a call can set, and that otherwise comes from an environment variable.
class Setting {
 public:
  explicit Setting(const char* variable) : variable_(variable) {}

  /// An empty value gives way to the variable again.
  void set(std::string value) {
    const std::scoped_lock lock(brief_mutex());
    value_ = std::move(value);
  }

  std::string get() const {
    const std::scoped_lock lock(brief_mutex());
    return value_.empty() ? std::string(environment(variable_)) : value_;
  }

 private:
  const char* variable_;
  std::string value_;
};

}  // namespace corewise::detail
