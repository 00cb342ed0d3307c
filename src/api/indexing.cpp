#include <algorithm>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/array_state.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"

namespace corewise {
namespace {

using detail::fail;

struct Positions {
  std::int64_t start;
  std::int64_t count;
};

/// Python's rules: bounds count from the end if negative, and are clamped to the axis.
Positions resolve(const Slice& slice, std::int64_t extent) {
  if (slice.step == 0) fail<ValueError>("index", "the step of a slice must not be zero");
  const bool forward = slice.step > 0;
  const std::int64_t low = forward ? 0 : -1;
  const std::int64_t high = low + extent;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, low, high) : otherwise;
  };
  const std::int64_t start = bound(slice.start, forward ? low : high);
  const std::int64_t stop = bound(slice.stop, forward ? high : low);
  if (forward ? stop <= start : stop >= start) return {.start = 0, .count = 0};
  return {.start = start, .count = detail::ceil_div(stop - start, slice.step)};
}

}  // namespace

Array Array::operator[](std::span<const Index> indices) const {
  using enum Index::Kind;
  const auto number_of = [&](Index::Kind kind) {
    return std::ranges::count(indices, kind, &Index::kind);
  };
  const std::int64_t indexed = number_of(position) + number_of(slice);
  if (indexed > ndim()) {
    fail<IndexError>("index", "an array of shape ", shape(), " takes at most ", ndim(),
                     " indices, got ", indexed);
  }
  if (number_of(ellipsis) > 1) fail<IndexError>("index", "at most one ellipsis is allowed");

  Dims new_shape;
  Dims new_strides;
  std::int64_t offset = 0;
  std::size_t axis = 0;
  const auto emit = [&](std::int64_t extent, std::int64_t stride) {
    new_shape.push_back(extent);
    new_strides.push_back(stride);
  };
  const auto keep = [&](std::int64_t count) {
    for (; count > 0; --count, ++axis) emit(shape()[axis], strides()[axis]);
  };
  for (const Index& index : indices) {
    if (index.kind == newaxis) {
      emit(1, 0);
    } else if (index.kind == ellipsis) {
      keep(ndim() - indexed);
    } else if (index.kind == slice) {
      const Positions range = resolve(index.slice, shape()[axis]);
      emit(range.count, strides()[axis] * (range.count > 1 ? index.slice.step : 1));
      offset += range.start * strides()[axis++];
    } else {
      const std::int64_t extent = shape()[axis];
      if (index.position < -extent || index.position >= extent) {
        fail<IndexError>("index", index.position, " is out of bounds for axis ", axis, " of size ",
                         extent);
      }
      offset += (index.position < 0 ? index.position + extent : index.position) * strides()[axis++];
    }
  }
  keep(ndim() - static_cast<std::int64_t>(axis));
  detail::check_shape("index", new_shape, dtype());
  return detail::view_of(*this, new_shape, new_strides, offset);
}

}  // namespace corewise
