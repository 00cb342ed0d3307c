#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "api/compose.hpp"

namespace corewise {
namespace {

using detail::along;
using detail::fail;

/// What `pad` puts after the end of an axis. The margin before it is that of the flipped array.
struct Margin {
  Array inside;
  std::int64_t axis;
  std::int64_t width;
  Scalar value;
  std::optional<std::int64_t> length;

  /// It broadcasts to the margin's shape.
  Input values(PadMode mode) const {
    using enum PadMode;
    switch (mode) {
      case constant: return value;
      case edge: return last(1);
      case linear_ramp: return ramp();
      case wrap: return width <= extent() ? along(inside, axis, Slice{0, width}) : at(steps());
      case reflect:
      case symmetric: return mirrored(mode == symmetric, false);
      case odd_reflect:
      case odd_symmetric: return mirrored(mode == odd_symmetric, true);
      default: return statistic(mode);
    }
  }

 private:
  std::int64_t extent() const { return inside.shape(axis); }
  Array last(std::int64_t count) const {
    return along(inside, axis, Slice{std::max<std::int64_t>(extent() - count, 0)});
  }
  Array steps() const { return backend(inside.device()).arange(width); }
  Array at(const Array& places) const { return take(inside, places, axis, IndexMode::wrap); }

  Array ramp() const {
    const Array edge = along(inside, axis, -1);
    const LinspaceOptions options{.dtype = inside.dtype(), .endpoint = false, .axis = axis};
    return flip(backend(inside.device()).linspace(value, edge, width, options), axis);
  }

  Array mirrored(bool repeats_edge, bool is_odd) const {
    const std::int64_t half_period = repeats_edge ? extent() : extent() - 1;
    if (half_period == 0) return last(1);
    if (width <= half_period) {
      const Array near = flip(along(inside, axis, Slice{half_period - width, half_period}), axis);
      return is_odd ? (2 * last(1)) - near : near;
    }
    const Array phase = steps() % (2 * half_period);
    const Array goes_back = phase < half_period;
    Array far = at(where(goes_back, half_period - 1 - phase, phase + extent() - (2 * half_period)));
    if (!is_odd) return far;
    const auto lying = [&](const Array& x) { return detail::lying_along(x, inside, axis); };
    const Array rise = 2 * (last(1) - along(inside, axis, Slice{0, 1}));
    const Array periods = floor_divide(steps(), 2 * half_period).astype(rise.dtype());
    return where(lying(goes_back), (2 * last(1)) - far, far + rise) + (lying(periods) * rise);
  }

  Array statistic(PadMode mode) const {
    if (length && *length < 0)
      fail<ValueError>("pad", "a length must not be negative, got ", *length);
    const Array sample = last(length.value_or(extent()));
    const ReduceOptions options{.axis = axis, .keepdims = true};
    if (mode == PadMode::maximum) return max(sample, options);
    if (mode == PadMode::minimum) return min(sample, options);
    const Array centre = mode == PadMode::mean ? mean(sample, options) : median(sample, axis, true);
    return detail::is_integer(inside.dtype()) ? rint(centre) : centre;
  }
};

}  // namespace

Array pad(const Array& x, const std::vector<Padding>& padding, PadMode mode) {
  const std::size_t ndim = x.shape().size();
  if (padding.size() != 1 && padding.size() != ndim) {
    fail<ValueError>("pad", "wants widths for one axis or for ", ndim, ", got ", padding.size());
  }
  const std::vector<Padding> sides = padding.size() == 1 ? std::vector(ndim, padding[0]) : padding;
  Dims shape = x.shape();
  std::vector<Index> filled;
  for (std::size_t axis = 0; axis < ndim; ++axis) {
    const std::int64_t n = shape[axis];
    for (const std::int64_t width : {sides[axis].before, sides[axis].after}) {
      if (width < 0) fail<ValueError>("pad", "widths must not be negative, got ", width);
      if (__builtin_add_overflow(shape[axis], width, &shape[axis]))
        fail<ValueError>("pad", "the size of the result does not fit in 64 bits");
    }
    if (n == 0 && shape[axis] != 0 && mode != PadMode::constant && mode != PadMode::empty)
      fail<ValueError>("pad", "only a constant can extend an empty axis, got shape ", x.shape());
    filled.emplace_back(Slice{sides[axis].before, sides[axis].before + n});
  }
  detail::check_shape("pad", shape, x.dtype());
  const Array result = x.f_contiguous() && !x.c_contiguous()
                           ? detail::empty_beside(x, detail::reversed(shape), x.dtype()).T()
                           : detail::empty_beside(x, shape, x.dtype());
  result[filled] = x;
  for (std::int64_t axis = 0; mode != PadMode::empty && axis < x.ndim(); ++axis) {
    const Padding& side = sides[axis];
    const Array inside = result[filled];
    filled[axis] = Slice{};
    const auto extend = [&](const Array& whole, const Margin& margin) {
      if (margin.width != 0 && result.size() != 0)
        along(whole, axis, Slice{-margin.width}) = margin.values(mode);
    };
    extend(flip(result[filled], axis),
           {flip(inside, axis), axis, side.before, side.value_before, side.length_before});
    extend(result[filled], {inside, axis, side.after, side.value_after, side.length_after});
  }
  return result;
}

}  // namespace corewise
