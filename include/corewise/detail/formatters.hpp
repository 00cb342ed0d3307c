#pragma once

// `std::format` of shapes, arrays, dtypes and devices, where the standard library has it.

#include <version>

#ifdef __cpp_lib_format

#include <corewise/array.hpp>
#include <format>
#include <string_view>

namespace corewise::detail {

/// Takes the options of a string, such as a width.
struct TextFormatter : std::formatter<std::string_view> {
  auto format(const auto& value, auto& context) const {
    return std::formatter<std::string_view>::format(text_of(value), context);
  }

 private:
  static auto text_of(const Array& array) { return to_string(array); }
  static auto text_of(const Dims& dims) { return to_string(dims); }
  static auto text_of(DType dtype) { return name(dtype); }
  static auto text_of(Device device) { return device.name(); }
};

}  // namespace corewise::detail

// It is a partial specialisation, so that a program's own comes first.
template <class T>
  requires std::derived_from<T, corewise::Array> || std::same_as<T, corewise::Dims> ||
           std::same_as<T, corewise::DType> || std::same_as<T, corewise::Device>
struct std::formatter<T, char> : corewise::detail::TextFormatter {};

#ifdef __cpp_lib_format_ranges
// Or else they would also be formatted as ranges.
template <>
inline constexpr auto std::format_kind<corewise::Array> = std::range_format::disabled;
template <>
inline constexpr auto std::format_kind<corewise::Selection> = std::range_format::disabled;
template <>
inline constexpr auto std::format_kind<corewise::detail::Indexed> = std::range_format::disabled;
template <>
inline constexpr auto std::format_kind<corewise::Dims> = std::range_format::disabled;
#endif

#endif
