#pragma once

// The library's side of the interface in <corewise/extension.hpp>.

#include <corewise/extension.hpp>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/array_state.hpp"
#include "core/dtypes.hpp"
#include "table/primitives.hpp"

namespace corewise::detail {

inline Address address_of(const ArrayState& array) {
  return {.block = array.buffer.get(), .offset = array.offset};
}

inline PrimitiveId id_of(const Request& request) { return parsed(request.primitive).id; }
inline UfuncId ufunc_of(const Request& request) { return parsed(request.primitive).ufunc; }
inline Family family_of(const Request& request) { return row_of(id_of(request)).family; }

struct Registration {
  std::string name;
  /// Gets 0, or the number in a name such as "cuda:1".
  std::function<Backend(int ordinal)> open;
  bool is_on_request = false;  ///< "auto" must neither choose nor open it.
  bool is_numbered = false;    ///< It may have further devices.
};

/// `Registration::open` for a back end that has one device.
inline auto single(std::function<Backend()> open) {
  return [open = std::move(open)](int /*ordinal*/) { return open(); };
}

/// In the order of their precedence. backends/builtin.cpp supplies it at link time, since back ends
/// lie above this layer.
std::vector<Registration> builtin_backends();

/// The name of a numbered back end's device.
std::string device_name(std::string_view backend, int ordinal);

/// Marks its providers as the library's own, which holds for copies of them too.
void mark_as_own(Backend& backend);
/// Whether it has a provider from outside the library.
bool has_outside_providers(const Backend& backend);
/// Whether such a provider is the first to accept the request.
bool is_taken_outside(const Backend& backend, const Request& request);

/// What `explain` has gathered.
struct Explanation {
  std::string text;
  bool with_source = false;
};

/// Null if every provider declines. Appends a line for each answer to `log`, if given.
std::shared_ptr<const Kernel> kernel_for(const Backend& backend, const Request& request,
                                         Explanation* log);

}  // namespace corewise::detail
