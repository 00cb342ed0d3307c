#pragma once

// The library's side of the interface in <corewise/extension.hpp>.

#include <corewise/extension.hpp>
#include <memory>
#include <string>

#include "core/array_state.hpp"
#include "core/dtypes.hpp"

namespace corewise::detail {

inline Address address_of(const ArrayState& array) {
  return {.block = array.buffer.get(), .offset = array.offset};
}

/// As `register_backend`, for one that "auto" must neither choose nor open.
void register_on_request(const std::string& name, const std::function<Backend()>& open);

/// What `explain` has gathered.
struct Explanation {
  std::string text;
  bool with_source = false;
};

/// Null if every provider declines. Appends a line for each answer to `log`, if given.
std::shared_ptr<const Kernel> kernel_for(const Backend& backend, const Request& request,
                                         Explanation* log);

}  // namespace corewise::detail
