#pragma once

#include <corewise/axes.hpp>
#include <corewise/dims.hpp>
#include <corewise/dtype.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace corewise::detail {

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a / b) + (a % b != 0); }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

/// The number of elements in a shape that `check_shape` accepts.
inline std::int64_t element_count(std::span<const std::int64_t> shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

/// Throws ValueError for a negative extent, too many dimensions, or a size past 64 bits.
void check_shape(std::string_view function, const Dims& shape, DType dtype);

/// Throws AxisError unless `-ndim <= axis < ndim`.
std::size_t normalize_axis(std::string_view function, std::int64_t axis, std::size_t ndim);
/// Also throws ValueError for an axis listed twice.
Dims normalize_axes(std::string_view function, const Dims& axes, std::size_t ndim);

/// Those listed, or by default all.
Dims selected_axes(std::string_view function, const Axes& axes, std::size_t ndim);

/// 0, 1, ..., ndim - 1.
Dims axis_range(std::size_t ndim);
/// The axes below `ndim` that are not listed, ascending.
Dims other_axes(const Dims& axes, std::size_t ndim);
/// `values[axes[0]], values[axes[1]], ...`
Dims pick(const Dims& values, const Dims& axes);
/// `values` with `count` entries at `position` replaced.
Dims splice(const Dims& values, std::size_t position, std::size_t count, const Dims& replacement);
Dims reversed(Dims values);

std::optional<Dims> try_broadcast(const Dims& a, const Dims& b);
/// Strides that present an array as `ndim`-dimensional, with 0 wherever it has one element.
Dims broadcast_strides(const Dims& shape, const Dims& strides, std::size_t ndim);

/// Strides without gaps, with the axes nested as `outer_to_inner` lists them.
Dims packed_strides(const Dims& shape, DType dtype, const Dims& outer_to_inner);
Dims row_major_strides(const Dims& shape, DType dtype);
bool is_row_major(const Dims& shape, const Dims& strides, DType dtype);
bool is_column_major(const Dims& shape, const Dims& strides, DType dtype);

/// The axes from outermost to innermost in memory, as far as the operands agree; row-major where
/// they do not. Zero strides have no say. This is NumPy's order "K".
Dims memory_order(std::size_t ndim, std::span<const Dims> operand_strides);

/// Drops axes of extent 1 and merges neighbours that every operand crosses in equal steps.
void collapse(Dims& shape, std::span<Dims> operand_strides);

/// The bytes that a view touches, counted from its first element.
struct Extent {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};
Extent extent_of(const Dims& shape, const Dims& strides, DType dtype);

}  // namespace corewise::detail
