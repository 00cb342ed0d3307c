#pragma once

#include <concepts>
#include <cstdint>
#include <optional>

namespace corewise {

/// Python's `start:stop:step`. `Slice{}` is `:`, `Slice{2}` is `2:`, `Slice{.step = -1}` is `::-1`.
struct Slice {
  std::optional<std::int64_t> start = {};
  std::optional<std::int64_t> stop = {};
  std::int64_t step = 1;
};

/// One entry between the brackets of `a[{0, Slice{1, 3}, ellipsis, newaxis}]`.
struct Index {
  enum class Kind : std::uint8_t { position, slice, ellipsis, newaxis };

  template <std::integral T>
  constexpr Index(T at) : kind(Kind::position), position(static_cast<std::int64_t>(at)) {}
  constexpr Index(Slice range) : kind(Kind::slice), slice(range) {}
  constexpr explicit Index(Kind marker) : kind(marker) {}

  Kind kind;
  std::int64_t position = 0;
  Slice slice;
};

/// Stands for all the axes that the other entries leave out, as `...` does in NumPy.
inline constexpr Index ellipsis{Index::Kind::ellipsis};
/// Inserts an axis of length 1.
inline constexpr Index newaxis{Index::Kind::newaxis};

}  // namespace corewise
