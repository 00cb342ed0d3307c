#pragma once

#include <concepts>
#include <corewise/detail/api.hpp>
#include <corewise/detail/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <string>

namespace corewise {

inline constexpr std::size_t max_dimensions = 64;

/// One integer for each dimension: a shape, strides in bytes, or a list of axes.
using Dims = detail::SmallVector<std::int64_t, 5>;

/// Python's spelling of the tuple: "()", "(3,)", "(2, 3)".
COREWISE_API std::string to_string(const Dims& dims);

namespace detail {

/// It is a template so that a program's own operator for Dims comes first.
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                             const Dims& dims) {
  return stream << to_string(dims);
}

/// An optional shape that can also be written `{4, 3}`.
struct OptionalDims : std::optional<Dims> {
  OptionalDims() = default;
  OptionalDims(std::initializer_list<AnyInteger> extents) : optional(Dims(extents)) {}
  OptionalDims(const Dims& extents) : optional(extents) {}
  template <std::convertible_to<std::optional<Dims>> T>
  OptionalDims(const T& extents) : optional(extents) {}
};

}  // namespace detail

/// The shape that both broadcast to. Throws ValueError if there is none.
COREWISE_API Dims broadcast_shapes(const Dims& a, const Dims& b);

/// Memory order of a new array: row-major, column-major, F only if every input is, or as the
/// inputs lie.
enum class Order : std::uint8_t { C, F, A, K };

}  // namespace corewise
