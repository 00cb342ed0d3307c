#include <cmath>

#include "api/compose.hpp"
#include "api/dynamic_slices.hpp"
#include "api/host/kernels.hpp"

namespace corewise {
namespace {

/// At each `x`, the line through the two knots around it. The values are real.
Array on_segments(const Array& x, const Array& knots, const Array& values) {
  const Array low = searchsorted(knots[Slice{1}], x, Side::right);
  const Array high = minimum(low + 1, knots.size() - 1);
  const Array x0 = detail::get_in_bounds("take", knots, {low});
  const Array x1 = detail::get_in_bounds("take", knots, {high});
  const Array y0 = detail::get_in_bounds("take", values, {low});
  const Array y1 = detail::get_in_bounds("take", values, {high});
  const Array slope = (y1 - y0) / (x1 - x0);
  Array line = where(x == x0, y0, (slope * (x - x0)) + y0);
  if (!detail::is_traced(line) && all(isfinite(line)) && isfinite(knots[-1] - knots[0]))
    return line;

  // An infinity at one end gives NaN when the line is drawn from there, but not from the other.
  line = where(isnan(line), (slope * (x - x1)) + y1, line);
  line = where(isnan(line) & (y0 == y1), y0, line);
  // Between finite points only a difference or the slope can have overflowed.
  const Array share = ((x / 2) - (x0 / 2)) / ((x1 / 2) - (x0 / 2));
  const Array weighted = (y0 * (1 - share)) + (y1 * share);
  const Array has_overflowed = ~isfinite(line) | (~isfinite(x1 - x0) & isfinite(x0) & isfinite(x1));
  line = where(has_overflowed & isfinite(weighted), weighted, line);
  return where(isnan(x), x, where(x == x0, y0, line));
}

}  // namespace

Array interp(const Input& x, const Array& xp, const Array& fp, const InterpOptions& options) {
  if (xp.ndim() != 1 || xp.size() == 0 || xp.shape() != fp.shape()) {
    detail::fail<ValueError>("interp", "wants two vectors of one length, got ", xp.shape(), " and ",
                             fp.shape());
  }
  Array at = asarray(detail::as_array(x, xp.device()), float64);
  Array knots = asarray(xp, float64);
  Array values = asarray(fp, promote_types(fp.dtype(), float64));
  if (options.period) {
    const double period = std::abs(*options.period);
    if (period == 0) detail::fail<ValueError>("interp", "the period must not be zero");
    at = at % period;
    knots = knots % period;
    const Array order = argsort(knots);
    knots = pad(take(knots, order), {{1}}, PadMode::wrap);
    knots[0] -= period;
    knots[-1] += period;
    return interp(at, knots, pad(take(values, order), {{1}}, PadMode::wrap));
  }
  const Input left = options.left.value_or(values[0]);
  const Input right = options.right.value_or(values[-1]);
  Array line = detail::interp_on_host(at, knots, values, left, right);
  if (line.defined()) return line;
  if (knots.size() == 1) {
    line = broadcast_to(values[0], at.shape());
  } else if (detail::is_complex(values.dtype())) {
    line = backend(at.device()).zeros(at.shape(), values.dtype());
    copyto(real(line), on_segments(at, knots, real(values)));
    copyto(imag(line), on_segments(at, knots, imag(values)));
  } else {
    line = on_segments(at, knots, values);
  }
  line = where(at < knots[0], left, line);
  return where(at > knots[-1], right, line);
}

}  // namespace corewise
