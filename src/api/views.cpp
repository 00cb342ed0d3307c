#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "core/array_state.hpp"

namespace corewise {
namespace {

using detail::fail;
using detail::normalize_axis;
using detail::pick;
using detail::splice;

Array with_axes(const Array& x, const Dims& axes) {
  return detail::view_of(x, pick(x.shape(), axes), pick(x.strides(), axes));
}

Array read_only_view(const Array& x, const Dims& shape, const Dims& strides) {
  detail::ArrayState state = detail::view_of(x, shape, strides).state();
  state.writeable = false;
  return detail::make_array(std::move(state));
}

/// `shape` with its -1, if it has one, worked out.
Dims completed_shape(const Array& x, const Dims& shape) {
  Dims completed = shape;
  std::int64_t* open = std::ranges::find(completed, -1);
  if (open != completed.end()) *open = 1;
  detail::check_shape("reshape", completed, x.dtype());
  const std::int64_t known = detail::element_count(completed);
  const bool undetermined = open != completed.end() && known == 0;
  if (open != completed.end() && known != 0) *open = x.size() / known;
  if (undetermined || detail::element_count(completed) != x.size()) {
    fail<ValueError>("reshape", "shape ", shape, " cannot hold the ", x.size(),
                     " elements of shape ", x.shape());
  }
  return completed;
}

/// Possible if the new axes subdivide the evenly spaced stretches of the old ones.
std::optional<Dims> strides_for_view(const Array& x, const Dims& shape) {
  if (x.c_contiguous()) return detail::row_major_strides(shape, x.dtype());
  Dims extents = x.shape();
  Dims steps = x.strides();
  detail::collapse(extents, {&steps, 1});
  Dims strides = shape;
  std::size_t stretch = extents.size() - 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (extents[stretch] == 1 && stretch > 0) --stretch;
    if (extents[stretch] % shape[axis] != 0) return std::nullopt;
    strides[axis] = steps[stretch];
    extents[stretch] /= shape[axis];
    steps[stretch] *= shape[axis];
  }
  return strides;
}

std::vector<Array> pieces_of(std::string_view function, const Array& x, const Cuts& cuts,
                             std::int64_t axis) {
  const std::size_t place = normalize_axis(function, axis, x.shape().size());
  const std::int64_t n = x.shape()[place];
  std::vector<std::int64_t> ends = cuts.indices;
  if (cuts.pieces) {
    const std::int64_t count = *cuts.pieces;
    if (count <= 0 || count > INT32_MAX)
      fail<ValueError>(function, "wants a positive number of pieces, got ", count);
    for (std::int64_t i = 1; i < count; ++i)
      ends.push_back((i * (n / count)) + std::min(i, n % count));
  }
  ends.push_back(n);
  std::vector<Array> pieces;
  for (std::int64_t start = 0; const std::int64_t end : ends) {
    pieces.push_back(detail::along(x, place, Slice{start, end}));
    start = end;
  }
  return pieces;
}

}  // namespace

Array permute_dims(const Array& x, const Dims& axes) {
  if (axes.size() != x.shape().size()) {
    fail<ValueError>("permute_dims", "needs all ", x.ndim(), " axes, got ", axes);
  }
  return with_axes(x, detail::normalize_axes("permute_dims", axes, axes.size()));
}

Array matrix_transpose(const Array& x) {
  if (x.ndim() < 2) {
    fail<ValueError>("matrix_transpose", "needs at least 2 dimensions, got shape ", x.shape());
  }
  return moveaxis(x, -1, -2);
}

Array transpose(const Array& x, const Axes& axes) {
  return axes.listed ? permute_dims(x, *axes.listed) : x.T();
}

Array swapaxes(const Array& x, std::int64_t axis1, std::int64_t axis2) {
  Dims axes = detail::axis_range(x.shape().size());
  std::swap(axes[normalize_axis("swapaxes", axis1, axes.size())],
            axes[normalize_axis("swapaxes", axis2, axes.size())]);
  return with_axes(x, axes);
}

Array moveaxis(const Array& x, const Dims& source, const Dims& destination) {
  const std::size_t ndim = x.shape().size();
  Dims from = detail::normalize_axes("moveaxis", source, ndim);
  Dims to = detail::normalize_axes("moveaxis", destination, ndim);
  if (from.size() != to.size()) {
    fail<ValueError>("moveaxis", "wants a destination for each of ", source, ", got ", destination);
  }
  from.append(detail::other_axes(from, ndim));
  to.append(detail::other_axes(to, ndim));
  Dims axes = from;
  for (std::size_t i = 0; i < ndim; ++i) axes[to[i]] = from[i];
  return with_axes(x, axes);
}

Array expand_dims(const Array& x, const Dims& axes) {
  const std::size_t ndim = x.shape().size() + axes.size();
  Dims shape = Dims::filled(ndim, 1);
  Dims strides = Dims::filled(ndim, 0);
  detail::check_shape("expand_dims", shape, x.dtype());
  const Dims places = detail::other_axes(detail::normalize_axes("expand_dims", axes, ndim), ndim);
  for (std::size_t i = 0; i < places.size(); ++i) {
    shape[places[i]] = x.shape()[i];
    strides[places[i]] = x.strides()[i];
  }
  return detail::view_of(x, shape, strides);
}

Array squeeze(const Array& x, const Axes& axes) {
  Dims dropped;
  for (const std::int64_t axis : detail::selected_axes("squeeze", axes, x.shape().size())) {
    if (x.shape()[axis] == 1) {
      dropped.push_back(axis);
    } else if (axes.listed) {
      fail<ValueError>("squeeze", "axes ", *axes.listed, " must have size 1, got shape ",
                       x.shape());
    }
  }
  return with_axes(x, detail::other_axes(dropped, x.shape().size()));
}

Array flip(const Array& x, const Axes& axes) {
  std::vector<Index> slices(x.shape().size(), Slice{});
  for (const std::int64_t axis : detail::selected_axes("flip", axes, slices.size())) {
    slices[axis].slice.step = -1;
  }
  return x[slices];
}

Array atleast_1d(const Array& x) { return x.ndim() >= 1 ? x : x[newaxis]; }
Array atleast_2d(const Array& x) { return x.ndim() >= 2 ? x : atleast_1d(x)[newaxis]; }
Array atleast_3d(const Array& x) { return x.ndim() >= 3 ? x : atleast_2d(x)[{ellipsis, newaxis}]; }

Array rollaxis(const Array& x, std::int64_t axis, std::int64_t start) {
  const std::int64_t from = detail::axis_of("rollaxis", x, axis);
  const std::int64_t to = start == x.ndim() ? start : detail::axis_of("rollaxis", x, start);
  return moveaxis(x, from, from < to ? to - 1 : to);
}

Array rot90(const Array& x, std::int64_t k, const Dims& axes) {
  if (axes.size() != 2) fail<ValueError>("rot90", "wants two axes, got ", axes);
  const Dims plane = detail::normalize_axes("rot90", axes, x.shape().size());
  switch (k & 3) {
    case 1: return swapaxes(flip(x, plane[1]), plane[0], plane[1]);
    case 2: return flip(x, plane);
    case 3: return swapaxes(flip(x, plane[0]), plane[0], plane[1]);
    default: return x[ellipsis];
  }
}

std::vector<Array> hsplit(const Array& x, const Cuts& cuts) {
  return split(x, cuts, x.ndim() > 1 ? 1 : 0);
}

std::vector<Array> vsplit(const Array& x, const Cuts& cuts) {
  if (x.ndim() < 2) fail<ValueError>("vsplit", "needs two dimensions, got shape ", x.shape());
  return split(x, cuts, 0);
}

std::vector<Array> dsplit(const Array& x, const Cuts& cuts) { return split(x, cuts, 2); }

std::vector<Array> unstack(const Array& x, std::int64_t axis) {
  const std::size_t place = normalize_axis("unstack", axis, x.shape().size());
  std::vector<Array> slices(x.shape()[place]);
  for (std::size_t i = 0; i < slices.size(); ++i) slices[i] = detail::along(x, place, i);
  return slices;
}

Array view_as(const Array& x, DType dtype) {
  detail::ArrayState state = x.state();
  const std::int64_t size = itemsize(dtype);
  if (size != itemsize(x.dtype())) {
    const bool contiguous = x.ndim() > 0 && (x.size() == 0 || x.shape(-1) == 1 ||
                                             x.strides().back() == itemsize(x.dtype()));
    if (!contiguous || x.shape(-1) * itemsize(x.dtype()) % size != 0) {
      fail<ValueError>("view", dtype, " needs a contiguous last axis of a multiple of ", size,
                       " bytes, got ", x.dtype(), " of shape ", x.shape(), " and strides ",
                       x.strides());
    }
    state.shape.back() = x.shape(-1) * itemsize(x.dtype()) / size;
    state.strides.back() = size;
  }
  const auto start = reinterpret_cast<std::intptr_t>(state.buffer.get()) + state.offset;
  bool aligned = start % itemsize(detail::real_dtype(dtype)) == 0;
  for (std::size_t axis = 0; axis < state.shape.size(); ++axis) {
    if (state.shape[axis] <= 1 || x.size() == 0) state.strides[axis] = size;
    aligned = aligned && state.strides[axis] % size == 0;
  }
  if (!aligned)
    fail<ValueError>("view", "the elements would not be aligned as ", dtype, "; copy first");
  state.dtype = dtype;
  return detail::make_array(std::move(state));
}

std::vector<Array> array_split(const Array& x, const Cuts& cuts, std::int64_t axis) {
  return pieces_of("array_split", x, cuts, axis);
}

std::vector<Array> split(const Array& x, const Cuts& cuts, std::int64_t axis) {
  std::vector<Array> pieces = pieces_of("split", x, cuts, axis);
  if (cuts.pieces && x.shape(axis) % *cuts.pieces != 0) {
    fail<ValueError>("split", x.shape(axis), " elements do not make ", *cuts.pieces,
                     " equal pieces");
  }
  return pieces;
}

Array broadcast_to(const Array& x, const Dims& shape) {
  detail::check_shape("broadcast_to", shape, x.dtype());
  if (detail::try_broadcast(x.shape(), shape) != shape) {
    fail<ValueError>("broadcast_to", "shape ", x.shape(), " does not broadcast to ", shape);
  }
  return read_only_view(x, shape, detail::broadcast_strides(x.shape(), x.strides(), shape.size()));
}

std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays) {
  Dims shape;
  for (const Array& array : arrays) shape = broadcast_shapes(shape, array.shape());
  std::vector<Array> views;
  for (const Array& array : arrays) {
    views.push_back(array.shape() == shape ? array : broadcast_to(array, shape));
  }
  return views;
}

Array diagonal(const Array& x, std::int64_t offset, std::int64_t axis1, std::int64_t axis2) {
  if (x.ndim() < 2)
    fail<ValueError>("diagonal", "needs at least 2 dimensions, got shape ", x.shape());
  detail::normalize_axes("diagonal", {axis1, axis2}, x.shape().size());
  const Slice rows{-std::clamp<std::int64_t>(offset, -INT64_MAX, 0)};
  const Slice columns{std::max<std::int64_t>(offset, 0)};
  const Array corner = moveaxis(x, {axis1, axis2}, {-2, -1})[{ellipsis, rows, columns}];
  const std::size_t last = corner.shape().size() - 2;
  return read_only_view(
      corner, splice(corner.shape(), last, 2, std::min(corner.shape(-2), corner.shape(-1))),
      splice(corner.strides(), last, 2, corner.strides()[last] + corner.strides()[last + 1]));
}

Array sliding_window_view(const Array& x, const Dims& window, const Axes& axes) {
  constexpr std::string_view function = "sliding_window_view";
  const Dims listed = axes.listed.value_or(detail::axis_range(x.shape().size()));
  if (window.size() != listed.size()) {
    fail<ValueError>(function, "wants a window size for each of the axes ", listed, ", got ",
                     window);
  }
  Dims shape = x.shape();
  Dims strides = x.strides();
  for (std::size_t i = 0; i < window.size(); ++i) {
    const std::size_t axis = normalize_axis(function, listed[i], x.shape().size());
    if (window[i] < 0 || window[i] > shape[axis]) {
      fail<ValueError>(function, "the window must fit in shape ", x.shape(), ", got ", window);
    }
    shape[axis] -= window[i] - 1;
    shape.push_back(window[i]);
    strides.push_back(x.strides()[axis]);
  }
  detail::check_shape(function, shape, x.dtype());
  return read_only_view(x, shape, strides);
}

Array reshape(const Array& x, const Dims& shape, std::optional<bool> copy) {
  const Dims completed = completed_shape(x, shape);
  const std::optional<Dims> strides = strides_for_view(x, completed);
  if (strides && copy != true) return detail::view_of(x, completed, *strides);
  if (copy == false) {
    fail<ValueError>("reshape", "shape ", shape, " needs a copy of an array of shape ", x.shape(),
                     " and strides ", x.strides());
  }
  return reshape(x.copy(), completed);
}

Array ravel(const Array& x) { return reshape(x, -1, !x.c_contiguous()); }

Array Array::reshape(const Dims& shape) const { return corewise::reshape(*this, shape); }
Array Array::mT() const { return matrix_transpose(*this); }
Array Array::T() const {
  return with_axes(*this, detail::reversed(detail::axis_range(shape().size())));
}

}  // namespace corewise
