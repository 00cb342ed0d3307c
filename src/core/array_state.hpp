#pragma once

#include <array>
#include <corewise/array.hpp>
#include <corewise/extension.hpp>
#include <cstdint>
#include <memory>

#include "core/shape.hpp"

namespace corewise::detail {

/// Whether an array stands for values that a traced function will only get later.
enum class Traced : std::uint8_t {
  no,
  array,
  number,  ///< It stands for a plain number, and is as weak in promotion.
};

/// What an Array handle points to. It never changes once shared.
struct ArrayState {
  Buffer buffer;
  std::int64_t offset = 0;  ///< Of the first element, in bytes.
  const Backend* backend = nullptr;
  DType dtype = float64;
  bool writeable = true;
  Traced traced = Traced::no;  ///< If so, it has no elements.
  std::uint32_t scope = 0;     ///< The `current_scope()` in which the elements were made.
  Extent block = {};           ///< All that views of the buffer can reach.
  Dims shape;
  Dims strides;
  /// Set by `make_array`: the rank, dtype and writeability, and if `is_brief()` the whole shape
  /// and strides too. Comparing these is most of what a tiny call costs.
  std::array<std::uint64_t, 2> summary = {};

  bool is_brief() const { return (summary[0] & 1U) != 0; }
  /// The summary without the writeability, and with `any_length` also without the first extent.
  std::array<std::uint64_t, 2> form(bool any_length) const {
    constexpr std::uint64_t writeability = 2;
    const bool has_length = any_length && is_brief() && !shape.empty();
    const std::uint64_t length = has_length ? 0xffffULL << (16 * shape.size()) : 0;
    return {summary[0] & ~(length | writeability), summary[1]};
  }
};

Array make_array(ArrayState state);

/// Another view of the elements of `base`, starting `offset` bytes from its first.
Array view_of(const Array& base, Dims shape, Dims strides, std::int64_t offset = 0);

}  // namespace corewise::detail
