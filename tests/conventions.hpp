#pragma once

// Compares our declaration of a vendor's function with the vendor's own.

#include <array>
#include <type_traits>

/// How a value is passed: 0 for a pointer, else its size, negated if it has a sign. Compilers give
/// an enumeration a sign only if it needs one.
template <class T>
constexpr int passing() {
  if constexpr (std::is_pointer_v<T>) {
    return 0;
  } else if constexpr (std::is_enum_v<T>) {
    return passing<std::underlying_type_t<T>>();
  } else {
    return (std::is_signed_v<T> ? -1 : 1) * static_cast<int>(sizeof(T));
  }
}

template <class Result, class... Parameters>
constexpr auto convention(Result (* /*function*/)(Parameters...)) {
  return std::array{passing<Result>(), passing<Parameters>()...};
}

#define SAME_VALUE(ours, theirs, value) static_assert((value) == static_cast<long>(theirs));
#define SAME_CALL(ours, theirs, Result, ...)                             \
  static_assert(convention(std::add_pointer_t<Result(__VA_ARGS__)>{}) == \
                convention(decltype(&(theirs)){}));
