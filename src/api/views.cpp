#include <algorithm>
#include <corewise/errors.hpp>
#include <corewise/manipulation.hpp>
#include <optional>
#include <utility>

#include "core/array_state.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"

namespace corewise {
namespace {

using detail::fail;
using detail::normalize_axis;
using detail::pick;
using detail::splice;

Array with_axes(const Array& x, const Dims& axes) {
  return detail::view_of(x, pick(x.shape(), axes), pick(x.strides(), axes));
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

Array moveaxis(const Array& x, std::int64_t source, std::int64_t destination) {
  const std::size_t ndim = x.shape().size();
  const Dims moved = detail::normalize_axes("moveaxis", source, ndim);
  return with_axes(x, splice(detail::other_axes(moved, ndim),
                             normalize_axis("moveaxis", destination, ndim), 0, moved));
}

Array expand_dims(const Array& x, std::int64_t axis) {
  const std::size_t place = normalize_axis("expand_dims", axis, x.shape().size() + 1);
  const Dims shape = splice(x.shape(), place, 0, 1);
  detail::check_shape("expand_dims", shape, x.dtype());
  return detail::view_of(x, shape, splice(x.strides(), place, 0, 0));
}

Array squeeze(const Array& x, const Dims& axes) {
  const Dims dropped = detail::normalize_axes("squeeze", axes, x.shape().size());
  if (detail::element_count(pick(x.shape(), dropped)) != 1) {
    fail<ValueError>("squeeze", "axes ", axes, " must have size 1, got shape ", x.shape());
  }
  return with_axes(x, detail::other_axes(dropped, x.shape().size()));
}

Array broadcast_to(const Array& x, const Dims& shape) {
  detail::check_shape("broadcast_to", shape, x.dtype());
  if (detail::try_broadcast(x.shape(), shape) != shape) {
    fail<ValueError>("broadcast_to", "shape ", x.shape(), " does not broadcast to ", shape);
  }
  detail::ArrayState state = x.state();
  state.strides = detail::broadcast_strides(x.shape(), x.strides(), shape.size());
  state.shape = shape;
  state.writeable = false;
  return detail::make_array(std::move(state));
}

Array reshape(const Array& x, const Dims& shape) {
  const Dims completed = completed_shape(x, shape);
  const std::optional<Dims> strides = strides_for_view(x, completed);
  return strides ? detail::view_of(x, completed, *strides) : reshape(x.copy(), completed);
}

Array Array::reshape(const Dims& shape) const { return corewise::reshape(*this, shape); }
Array Array::mT() const { return matrix_transpose(*this); }
Array Array::T() const {
  return with_axes(*this, detail::reversed(detail::axis_range(shape().size())));
}

}  // namespace corewise
