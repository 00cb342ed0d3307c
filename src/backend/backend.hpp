#pragma once

// The library's side of the interface in <corewise/extension.hpp>.

#include <corewise/extension.hpp>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/array_state.hpp"
#include "core/dtypes.hpp"

namespace corewise::detail {

inline Address address_of(const ArrayState& array) {
  return {.block = array.buffer.get(), .offset = array.offset};
}

struct Registration {
  std::string name;
  /// Gets 0, or the number in a name such as "cuda:1".
  std::function<Backend(int ordinal)> open;
  bool is_on_request = false;  ///< "auto" must neither choose nor open it.
  bool is_numbered = false;    ///< It may have further devices.
};

/// What `register_backend` does. It returns true, to initialise a static with.
bool add_backend(const Registration& registration);

/// The name of a numbered back end's device.
std::string device_name(std::string_view backend, int ordinal);

/// What `explain` has gathered.
struct Explanation {
  std::string text;
  bool with_source = false;
};

/// Null if every provider declines. Appends a line for each answer to `log`, if given.
std::shared_ptr<const Kernel> kernel_for(const Backend& backend, const Request& request,
                                         Explanation* log);

}  // namespace corewise::detail
