// Filters and windows.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "api/compose.hpp"
#include "api/host/kernels.hpp"

namespace corewise {
namespace {

using detail::fail;

/// For each shift at which `taps` lies within `signal`, the sum of their products.
Array sliding_products(const Array& signal, const Array& taps) {
  const Array windows = sliding_window_view(signal, taps.size());
  return vecdot(detail::conjugated(taps), windows);
}

/// `correlate` without the conjugate. `taps` is no longer than `signal`, and `same` starts so far
/// before it.
Array slide(const Array& signal, const Array& taps, Overlap mode, std::int64_t same_before) {
  const std::int64_t reach = taps.size() - 1;
  const std::int64_t before = mode == Overlap::full   ? reach
                              : mode == Overlap::same ? same_before
                                                      : 0;
  const std::int64_t after = mode == Overlap::same ? reach - before : before;
  if (Array sums = detail::slide_on_host(signal, taps, before, after); sums.defined()) return sums;
  Array inside = sliding_products(signal, taps);
  if (before + after == 0) return inside;
  const auto overhanging = [&](const Array& part, Padding zeros) {
    if (zeros.before + zeros.after == 0) return inside[Slice{0, 0}];
    if (detail::is_traced(taps) || all(isfinite(taps)))
      return sliding_products(pad(part, {zeros}), taps);
    // A tap that meets no element must not count, even if it is infinite.
    const auto windows = [&](const Array& x) {
      return sliding_window_view(pad(x, {zeros}), reach + 1);
    };
    const Array met = where(windows(ones_like(part, bool_)), taps, false);
    return vecdot(detail::conjugated(met), windows(part));
  };
  return concat({overhanging(signal[Slice{0, reach}], {before, 0}), inside,
                 overhanging(signal[Slice{-reach}], {0, after})});
}

/// As a vector in the dtype of both.
Array filter_operand(std::string_view function, const Array& x, const Array& other) {
  if (x.ndim() > 1 || x.size() == 0)
    fail<ValueError>(function, "wants vectors that are not empty, got shape ", x.shape());
  return ascontiguousarray(x, promote_types(x.dtype(), other.dtype()));
}

/// From -1 to 1 over the window, or 0 for a single point.
Array window_places(const Namespace& on, std::int64_t length) {
  length = std::max<std::int64_t>(length, 0);
  return on.arange(1 - length, length, 2) / std::max<std::int64_t>(length - 1, 1);
}

}  // namespace

Array convolve(const Array& a, const Array& v, Overlap mode) {
  const Array x = filter_operand("convolve", a, v);
  const Array y = filter_operand("convolve", v, a);
  const Array& taps = y.size() > x.size() ? x : y;
  return slide(y.size() > x.size() ? y : x, flip(taps).copy(), mode, taps.size() / 2);
}

Array correlate(const Array& a, const Array& v, Overlap mode) {
  const Array x = filter_operand("correlate", a, v);
  const Array y = detail::conjugated(filter_operand("correlate", v, a));
  if (x.size() >= y.size()) return slide(x, y, mode, y.size() / 2);
  return flip(slide(y, x, mode, x.size() / 2)).copy();
}

Array sinc(const Array& x) {
  const Array angle = x * pi;
  // Near 0 the series serves, so that the derivatives are right there too.
  const Array is_tiny = abs(angle) < 1e-4;
  const Array squared = square(angle);
  return where(is_tiny, 1 - (squared / 6), sin(angle) / where(is_tiny, 1, angle));
}

Array i0(const Array& x) {
  if (detail::is_complex(x.dtype())) fail<TypeError>("i0", "wants real numbers, got ", x.dtype());
  const DType dtype = detail::as_inexact(x.dtype());
  const Array size = abs(asarray(x, detail::working_dtype(dtype)));
  const Array root = exp(size / 2);  // The square may overflow where the result does not.
  return asarray(root * special::i0e(size) * root, dtype);
}

Array Namespace::bartlett(std::int64_t length) const {
  return 1 - abs(window_places(*this, length));
}

Array Namespace::blackman(std::int64_t length) const {
  const Array angle = window_places(*this, length) * pi;
  return 0.42 + (0.5 * cos(angle)) + (0.08 * cos(2 * angle)) + (length == 1 ? 0x1p-53 : 0.0);
}

Array Namespace::hamming(std::int64_t length) const {
  return 0.54 + (0.46 * cos(window_places(*this, length) * pi));
}

Array Namespace::hanning(std::int64_t length) const {
  return 0.5 + (0.5 * cos(window_places(*this, length) * pi));
}

Array Namespace::kaiser(std::int64_t length, double beta) const {
  return i0(beta * sqrt(1 - square(window_places(*this, length)))) / i0(full({}, beta));
}

}  // namespace corewise
