// Evenly spaced numbers.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <optional>

#include "api/checks.hpp"
#include "api/compose.hpp"

namespace corewise {
namespace {

using detail::counting;
using detail::fail;
using detail::lacks_float64_for;

/// `first + step * counts` in float32. It is summed in fixed point, since in float32 the counts
/// would be rounded, and so would the small terms of a progression that passes zero.
Array float32_progression(const Array& counts, double first, double step) {
  const double last = first + (step * static_cast<double>(counts.size() - 1));
  if (counts.size() < 2 || !std::isfinite(last)) return (counts.astype(float32) *= step) += first;
  int exponent = 0;
  std::frexp(std::max(std::abs(first), std::abs(last)), &exponent);
  constexpr int bits = 61;
  const auto fixed = [&](double x) -> std::int64_t {
    return std::llround(std::ldexp(x, bits - exponent));
  };
  const Array values = ((counts * fixed(step)) += fixed(first)).astype(float32);
  // In two halves, each of which float32 can hold.
  const int shift = std::clamp(exponent - bits, -250, 250);
  (values *= std::ldexp(1.0, shift / 2)) *= std::ldexp(1.0, shift - (shift / 2));
  values[0] = first;
  return values;
}

__int128_t exact_integer(const Scalar& number) {
  if (number.dtype() == uint64) return number.as<std::uint64_t>();
  return number.as<std::int64_t>();
}

Array between_numbers(Device device, Scalar start, Scalar stop, std::int64_t count,
                      const LinspaceOptions& options) {
  const DType computed = result_type({start, stop, 1.0});
  const auto steps = static_cast<double>(count) - (options.endpoint ? 1 : 0);
  using Complex = std::complex<double>;
  const Complex step = steps > 0 ? (stop.as<Complex>() - start.as<Complex>()) / steps : 0;
  const DType dtype = options.dtype.value_or(computed);
  const Array counts = counting("linspace", device, count);
  Array values;
  if (!lacks_float64_for(device, dtype)) {
    values = counts * (computed == float64 ? Scalar(step.real()) : Scalar(step));
    // A step that underflows has lost the distance.
    if (step == 0.0 && steps > 0 && computed == float64)
      values = (counts / steps) *= stop.as<double>() - start.as<double>();
    values += start;
  } else if (computed == float64) {
    values = float32_progression(counts, start.as<double>(), step.real());
  } else {
    values = backend(device).empty(count, complex64);
    copyto(real(values), float32_progression(counts, start.as<Complex>().real(), step.real()));
    copyto(imag(values), float32_progression(counts, start.as<Complex>().imag(), step.imag()));
  }
  if (count > 0) values[0] = start;
  if (count > 1 && options.endpoint) values[-1] = stop;
  return values;
}

/// Along a new first axis.
Array between_arrays(Device device, const Input& start, const Input& stop, std::int64_t count,
                     bool endpoint) {
  const DType dtype = result_type({start, stop, 1.0});
  const Array distance = subtract(stop, start, {.dtype = dtype});
  const Array counts =
      detail::with_unit_axes(counting("linspace", device, count).astype(dtype), 0, distance.ndim());
  const std::int64_t steps = std::max<std::int64_t>(count - (endpoint ? 1 : 0), 1);
  const Array step = distance / steps;
  const Array values = add(where(step == 0, counts / steps * distance, counts * step), start);
  if (count > 1 && endpoint) values[-1] = stop;
  return values;
}

Device home_of(const Input& start, const Input& stop, Device otherwise) {
  const bool has_array = start.array() != nullptr || stop.array() != nullptr;
  return has_array ? detail::device_of(start, stop) : otherwise;
}

}  // namespace

Array Namespace::arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype) const {
  const DType common = result_type({start, stop, step});
  if (detail::is_complex(common)) fail<TypeError>("arange", "needs real numbers, got complex ones");
  if (step.as<double>() == 0) fail<ValueError>("arange", "the step must not be zero");
  const auto counted = [&](auto length) {
    if (!(length < decltype(length){std::int64_t{1} << 62})) {
      fail<ValueError>("arange", "the length must be finite and fit in 64 bits, got ",
                       static_cast<double>(length));
    }
    return counting("arange", device_, length > 0 ? static_cast<std::int64_t>(length) : 0);
  };
  if (detail::is_inexact(common)) {
    const auto first = start.as<double>();
    const auto by = step.as<double>();
    const double distance = stop.as<double>() - first;
    // A quotient that underflows still leaves room for the first value.
    const bool any = distance != 0 && (distance > 0) == (by > 0);
    const double length = std::ceil(distance / by);
    const Array counts = counted(any && length == 0 ? 1 : length);
    // The step is what it adds to the start, as in NumPy.
    const double added = length > 1 ? (first + by) - first : 0.0;
    if (dtype && lacks_float64_for(device_, *dtype))
      return asarray(float32_progression(counts, first, added), *dtype);
    return asarray((counts * added) += first, dtype.value_or(float64));
  }
  // Exactly, since doubles cannot tell large integers apart.
  const __int128_t first = exact_integer(start);
  const __int128_t by = exact_integer(step);
  const Array values = counted((exact_integer(stop) - first + by + (by > 0 ? -1 : 1)) / by);
  if (by != 1) values *= static_cast<std::int64_t>(by);
  if (first != 0) values += static_cast<std::int64_t>(first);
  const bool huge = start.dtype() == uint64 || stop.dtype() == uint64;
  const Array exact = huge && first >= 0 ? view_as(values, uint64) : values;
  return asarray(exact, dtype.value_or(exact.dtype()));
}

Array Namespace::linspace(const Input& start, const Input& stop, std::int64_t count,
                          const LinspaceOptions& options) const {
  Array values =
      start.array() == nullptr && stop.array() == nullptr
          ? between_numbers(device_, start.scalar(), stop.scalar(), count, options)
          : between_arrays(detail::device_of(start, stop), start, stop, count, options.endpoint);
  const DType dtype = options.dtype.value_or(values.dtype());
  values = asarray(detail::is_integer(dtype) ? floor(values) : values, dtype);
  return options.axis == 0 ? values : moveaxis(values, 0, options.axis);
}

Array Namespace::logspace(const Input& start, const Input& stop, std::int64_t count,
                          const LogspaceOptions& options) const {
  LinspaceOptions spacing{.endpoint = options.endpoint};
  if (options.dtype && lacks_float64_for(home_of(start, stop, device_), *options.dtype))
    spacing.dtype = promote_types(*options.dtype, float32);
  Array exponents = linspace(start, stop, count, spacing);
  if (const Array* base = options.base.array()) {
    while (exponents.ndim() <= base->ndim()) exponents = expand_dims(exponents, 1);
  }
  const Array powers = moveaxis(pow(options.base, exponents), 0, options.axis);
  return asarray(powers, options.dtype.value_or(powers.dtype()));
}

Array Namespace::geomspace(const Input& start, const Input& stop, std::int64_t count,
                           const LinspaceOptions& options) const {
  const Device device = home_of(start, stop, device_);
  const DType least = promote_types(options.dtype.value_or(float32), float32);
  const DType dtype = options.dtype && lacks_float64_for(device, *options.dtype)
                          ? least
                          : promote_types(result_type({start, stop, 1.0}), least);
  const Array first = detail::as_array(start, device, dtype);
  const Array last = detail::as_array(stop, device, dtype);
  if (detail::fails_check("geomspace", (first == 0) | (last == 0), "an end is zero"))
    fail<ValueError>("geomspace", "the ends must not be zero");
  // Turned so that it starts on the positive real axis, where logarithms have no cut.
  const Array turn = sign(first);
  const Array values = logspace(log10(first / turn), log10(last / turn), count,
                                {.endpoint = options.endpoint}) *= turn;
  if (count > 0) values[0] = first;
  if (count > 1 && options.endpoint) values[-1] = last;
  return asarray(moveaxis(values, 0, options.axis), options.dtype.value_or(dtype));
}

}  // namespace corewise
