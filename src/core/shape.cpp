#include "core/shape.hpp"

#include <algorithm>
#include <corewise/errors.hpp>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <span>
#include <string>

#include "core/text.hpp"

namespace corewise {

std::string to_string(const Dims& dims) {
  return "(" + detail::join(dims) + (dims.size() == 1 ? ",)" : ")");
}

Dims broadcast_shapes(const Dims& a, const Dims& b) {
  if (const auto shape = detail::try_broadcast(a, b)) return *shape;
  detail::fail<ValueError>("broadcast_shapes", "shapes ", a, " and ", b, " do not broadcast");
}

namespace detail {

void check_shape(std::string_view function, const Dims& shape, DType dtype) {
  if (shape.size() > max_dimensions) {
    fail<ValueError>(function, "an array has at most ", max_dimensions, " dimensions, got ",
                     shape.size());
  }
  std::int64_t bytes = itemsize(dtype);
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail<ValueError>(function, "extents must not be negative, got shape ", shape);
    // Zeros are skipped because the strides of an empty array must fit too.
    if (extent != 0 && __builtin_mul_overflow(bytes, extent, &bytes)) {
      fail<ValueError>(function, "the size of a ", dtype, " array of shape ", shape,
                       " does not fit in 64 bits");
    }
  }
}

std::size_t normalize_axis(std::string_view function, std::int64_t axis, std::size_t ndim) {
  const auto limit = static_cast<std::int64_t>(ndim);
  if (axis < -limit || axis >= limit) {
    fail<AxisError>(function, "axis ", axis, " is out of bounds for ", ndim, " dimensions");
  }
  return axis < 0 ? axis + limit : axis;
}

Dims normalize_axes(std::string_view function, const Dims& axes, std::size_t ndim) {
  Dims result;
  for (const std::int64_t given : axes) {
    const auto axis = static_cast<std::int64_t>(normalize_axis(function, given, ndim));
    if (std::ranges::count(result, axis) != 0) {
      fail<ValueError>(function, "axes must be distinct, got ", axes);
    }
    result.push_back(axis);
  }
  return result;
}

Dims selected_axes(std::string_view function, const Axes& axes, std::size_t ndim) {
  return axes.listed ? normalize_axes(function, *axes.listed, ndim) : axis_range(ndim);
}

Dims axis_range(std::size_t ndim) {
  Dims axes = Dims::filled(ndim, 0);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Dims other_axes(const Dims& axes, std::size_t ndim) {
  Dims others;
  for (const std::int64_t axis : axis_range(ndim)) {
    if (std::ranges::count(axes, axis) == 0) others.push_back(axis);
  }
  return others;
}

Dims pick(const Dims& values, const Dims& axes) {
  Dims picked;
  for (const std::int64_t axis : axes) picked.push_back(values[axis]);
  return picked;
}

Dims splice(const Dims& values, std::size_t position, std::size_t count, const Dims& replacement) {
  Dims result;
  result.append(std::span(values).first(position));
  result.append(replacement);
  result.append(std::span(values).subspan(position + count));
  return result;
}

Dims reversed(Dims values) {
  std::ranges::reverse(values);
  return values;
}

std::optional<Dims> try_broadcast(const Dims& a, const Dims& b) {
  Dims shape = a.size() > b.size() ? a : b;
  const Dims& shorter = a.size() > b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& extent = shape[shape.size() - shorter.size() + i];
    if (extent == 1) extent = shorter[i];
    if (shorter[i] != 1 && shorter[i] != extent) return std::nullopt;
  }
  return shape;
}

Dims broadcast_strides(const Dims& shape, const Dims& strides, std::size_t ndim) {
  Dims result = Dims::filled(ndim - shape.size(), 0);
  for (std::size_t i = 0; i < shape.size(); ++i) result.push_back(shape[i] == 1 ? 0 : strides[i]);
  return result;
}

Dims packed_strides(const Dims& shape, DType dtype, const Dims& outer_to_inner) {
  Dims strides = shape;
  std::int64_t step = itemsize(dtype);
  for (std::size_t i = shape.size(); i-- > 0;) {
    strides[outer_to_inner[i]] = step;
    step *= std::max<std::int64_t>(shape[outer_to_inner[i]], 1);
  }
  return strides;
}

Dims row_major_strides(const Dims& shape, DType dtype) {
  return packed_strides(shape, dtype, axis_range(shape.size()));
}

bool is_row_major(const Dims& shape, const Dims& strides, DType dtype) {
  if (element_count(shape) == 0) return true;
  std::int64_t step = itemsize(dtype);
  for (std::size_t i = shape.size(); i-- > 0;) {
    if (shape[i] != 1 && strides[i] != step) return false;
    step *= shape[i];
  }
  return true;
}

bool is_column_major(const Dims& shape, const Dims& strides, DType dtype) {
  return is_row_major(reversed(shape), reversed(strides), dtype);
}

Dims memory_order(std::size_t ndim, std::span<const Dims> operand_strides) {
  // Whether `axis` belongs inside `other`; no value if no operand moves along both.
  const auto lies_inside = [&](std::int64_t axis, std::int64_t other) {
    std::optional<bool> verdict;
    for (const Dims& strides : operand_strides) {
      if (strides[axis] == 0 || strides[other] == 0) continue;
      verdict = verdict.value_or(true) && std::abs(strides[axis]) < std::abs(strides[other]);
    }
    return verdict;
  };
  // An insertion sort, since the relation is only partial.
  Dims order = axis_range(ndim);
  for (std::size_t i = ndim; i-- > 0;) {
    std::size_t place = i;
    for (std::size_t j = i + 1; j < ndim; ++j) {
      const std::optional<bool> inside = lies_inside(order[i], order[j]);
      if (inside == false) break;
      if (inside == true) place = j;
    }
    std::rotate(order.begin() + i, order.begin() + i + 1, order.begin() + place + 1);
  }
  return order;
}

void collapse(Dims& shape, std::span<Dims> operand_strides) {
  Dims extents;
  Dims innermost;  // Of each group of merged axes.
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const auto continues = [&](const Dims& strides) {
      return strides[innermost.back()] == strides[axis] * shape[axis];
    };
    if (extents.empty() || !std::ranges::all_of(operand_strides, continues)) {
      extents.push_back(1);
      innermost.push_back(0);
    }
    extents.back() *= shape[axis];
    innermost.back() = static_cast<std::int64_t>(axis);
  }
  shape = extents;
  for (Dims& strides : operand_strides) strides = pick(strides, innermost);
}

Extent extent_of(const Dims& shape, const Dims& strides, DType dtype) {
  if (element_count(shape) == 0) return {};
  Extent extent{.begin = 0, .end = itemsize(dtype)};
  for (std::size_t i = 0; i < shape.size(); ++i) {
    (strides[i] < 0 ? extent.begin : extent.end) += (shape[i] - 1) * strides[i];
  }
  return extent;
}

}  // namespace detail
}  // namespace corewise
