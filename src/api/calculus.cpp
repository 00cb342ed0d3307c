#include <cstddef>
#include <cstdint>
#include <vector>

#include "api/compose.hpp"

namespace corewise {
namespace {

using detail::along;
using detail::axis_of;
using detail::fail;

/// Samples along the first axis.
class Samples {
 public:
  Samples(const Array& f, std::int64_t axis, const Input& spacing)
      : values_(moveaxis(f, axis, 0)), step_(spacing) {
    const Array* const places = spacing.array();
    if (places == nullptr || places->ndim() == 0) return;
    if (places->shape() != Dims{f.shape(axis)}) {
      fail<ValueError>("gradient", "wants a step, or coordinates of shape ", Dims{f.shape(axis)},
                       ", got shape ", places->shape());
    }
    gaps_ = detail::lying_along(diff(asarray(*places, detail::as_inexact(places->dtype()))), f, 0);
  }

  /// At all but the ends.
  Array inner_slopes() const {
    const Array before = values_[Slice{0, -2}];
    const Array after = values_[Slice{2}];
    if (!gaps_.defined()) return divide((after - before) *= 0.5, step_);
    const Array h0 = gaps_[Slice{0, -1}];
    const Array h1 = gaps_[Slice{1}];
    const Array span = h0 + h1;
    return (-h1 / (h0 * span) * before) + ((h1 - h0) / (h0 * h1) * values_[Slice{1, -1}]) +
           (h0 / (h1 * span) * after);
  }

  Array end_slope(bool is_last, std::int64_t order) const {
    const Array y = is_last ? flip(values_, 0) : values_;
    Array slope;
    if (!gaps_.defined()) {
      slope = divide(order == 1 ? y[1] - y[0] : (-1.5 * y[0]) + (2 * y[1]) - (0.5 * y[2]), step_);
    } else if (const Array h = is_last ? flip(gaps_, 0) : gaps_; order == 1) {
      slope = (y[1] - y[0]) / h[0];
    } else {
      const Array span = h[0] + h[1];
      slope = (-(h[0] + span) / (h[0] * span) * y[0]) + (span / (h[0] * h[1]) * y[1]) -
              (h[0] / (h[1] * span) * y[2]);
    }
    return (is_last ? 0 - slope : slope).reshape(y[Slice{0, 1}].shape());
  }

 private:
  Array values_;
  Input step_;
  Array gaps_;  ///< Between the coordinates, if there are any.
};

}  // namespace

std::vector<Array> gradient(const Array& f, const GradientOptions& options) {
  const auto& [spacing, listed, order] = options;
  const Dims axes = detail::selected_axes("gradient", listed, f.shape().size());
  const bool is_one_step =
      spacing.size() == 1 && (spacing[0].array() == nullptr || spacing[0].array()->ndim() == 0);
  if (!spacing.empty() && !is_one_step && spacing.size() != axes.size())
    fail<TypeError>("gradient", "wants spacing for ", axes.size(), " axes, got ", spacing.size());
  if (order != 1 && order != 2) fail<ValueError>("gradient", "edge_order is 1 or 2, got ", order);
  const Array values = asarray(f, detail::as_inexact(f.dtype()));
  std::vector<Array> slopes;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (f.shape(axes[i]) <= order) {
      fail<ValueError>("gradient", "needs ", order + 1, " samples along axis ", axes[i],
                       ", got shape ", f.shape());
    }
    const Samples samples(values, axes[i], spacing.empty() ? 1.0 : spacing[i % spacing.size()]);
    const Array lines = moveaxis(slopes.emplace_back(empty_like(values)), axes[i], 0);
    lines[Slice{1, -1}] = samples.inner_slopes();
    lines[Slice{0, 1}] = samples.end_slope(false, order);
    lines[Slice{-1}] = samples.end_slope(true, order);
  }
  return slopes;
}

Array trapezoid(const Array& y, const TrapezoidOptions& options) {
  const std::int64_t axis = axis_of("trapezoid", y, options.axis);
  Input gaps = options.dx;
  if (const Array& x = options.x; x.defined())
    gaps = x.ndim() == 1 ? detail::lying_along(diff(x), y, axis) : diff(x, {.axis = options.axis});
  const Array heights = along(y, axis, Slice{1}) + along(y, axis, Slice{0, -1});
  return sum(multiply(gaps, heights), {.axis = options.axis}) / 2.0;
}

Array ediff1d(const Array& x, const Array& to_end, const Array& to_begin) {
  const Array flat = x.reshape(-1);
  std::vector<Array> parts;
  for (const Array& part : {to_begin, flat[Slice{1}] - flat[Slice{0, -1}], to_end}) {
    if (!part.defined()) continue;
    if (part.size() != 0 && !can_cast(part.dtype(), x.dtype(), Casting::same_kind))
      fail<TypeError>("ediff1d", "to_begin and to_end must fit ", x.dtype(), ", got ",
                      part.dtype());
    parts.push_back(asarray(part, x.dtype()));
  }
  return parts.size() == 1 ? parts[0] : concat(parts, {});
}

Array unwrap(const Array& phases, const UnwrapOptions& options) {
  const std::int64_t axis = axis_of("unwrap", phases, options.axis);
  const Array jumps = diff(phases, {.axis = axis});
  const DType dtype = result_type({jumps, options.period});
  const Array period = detail::as_array(options.period, phases.device(), dtype);
  const Array half = detail::is_integer(dtype) ? floor_divide(period, 2) : period / 2;
  Array shortest = ((jumps + half) % period) - half;
  // A jump of just half a period keeps its direction.
  shortest = where((shortest == -half) & (jumps > 0) & (half + half == period), half, shortest);
  const Array is_small = less(abs(jumps), options.discont.value_or(period / 2));
  const Array corrections = cumsum(where(is_small, 0, shortest - jumps), {.axis = axis});
  const Array result = phases.astype(dtype);
  along(result, axis, Slice{1}) += corrections;
  return result;
}

}  // namespace corewise
