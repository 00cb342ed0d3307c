#pragma once

#include <corewise/dims.hpp>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

namespace corewise::detail {

/// The parts, streamed one after another. Dims print as Python tuples.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  const auto write = [&]<class Part>(const Part& part) {
    if constexpr (std::is_same_v<Part, Dims>) {
      stream << to_string(part);
    } else {
      stream << part;
    }
  };
  (write(parts), ...);
  return stream.str();
}

template <class Range>
std::string join(const Range& values, std::string_view separator = ", ") {
  std::string joined;
  bool first = true;
  for (const auto& value : values) {
    joined += text(first ? "" : separator, value);
    first = false;
  }
  return joined;
}

/// Throws `Exception` with the message "function: parts".
template <class Exception, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view function, const Parts&... parts) {
  throw Exception(text(function, ": ", parts...));
}

}  // namespace corewise::detail
