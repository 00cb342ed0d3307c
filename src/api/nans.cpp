// Functions that leave out NaN, or replace it.

#include <cstdint>
#include <optional>
#include <string_view>

#include "api/checks.hpp"
#include "api/compose.hpp"
#include "api/streamed_variance.hpp"

namespace corewise {
namespace {

using detail::fail;

/// `!isnan(x)`, in one pass.
Array is_number(const Array& x) { return equal(x, x); }

Array with_nan_as(const Array& x, double value) {
  return detail::is_inexact(x.dtype()) ? where(is_number(x), x, value) : x;
}

ReduceOptions masking_nan(const Array& x, ReduceOptions options) {
  options.where = options.where.defined() ? is_number(x) & options.where : is_number(x);
  return options;
}

Array extreme_number(const BinaryUfunc& choose, const Array& x, ReduceOptions options) {
  // As in NumPy, a lone number may be reduced along axis 0 or -1.
  const std::optional<Dims>& listed = options.axis.listed;
  if (x.ndim() == 0 && (listed == Dims{0} || listed == Dims{-1})) options.axis = {};
  return choose.reduce(x, options);
}

void check_some_number(std::string_view function, const Array& x,
                       std::optional<std::int64_t> axis) {
  if (x.size() == 0 || !detail::is_inexact(x.dtype())) return;
  const Array is_void = all(isnan(x), {.axis = axis ? Axes(*axis) : Axes()});
  if (detail::fails_check(function, is_void, "a slice holds nothing but NaN"))
    fail<ValueError>(function, "wants a number in each slice, got one of nothing but NaN");
}

void replace_nonfinite(const Array& reals, const NanToNumOptions& options) {
  const auto replace = [&](const Array& mask, const Input& value) {
    if (value.array() == nullptr && value.scalar().dtype() == complex128)
      fail<TypeError>("nan_to_num", "wants real replacements, got a complex number");
    set_item(reals, {{mask}}, value);
  };
  // All are found first, since a replacement may itself be infinite.
  const Array is_nan = isnan(reals);
  const Array is_posinf = reals == inf;
  const Array is_neginf = reals == -inf;
  replace(is_nan, options.nan);
  replace(is_posinf, options.posinf.value_or(finfo(reals.dtype()).max));
  replace(is_neginf, options.neginf.value_or(finfo(reals.dtype()).min));
}

}  // namespace

Array nansum(const Array& x, const ReduceOptions& options) {
  return sum(x, masking_nan(x, options));
}

Array nanprod(const Array& x, const ReduceOptions& options) {
  return prod(with_nan_as(x, 1), options);
}

Array nanmean(const Array& x, const ReduceOptions& options) {
  return mean(x, masking_nan(x, options));
}

Array nanvar(const Array& x, const ReduceOptions& options, double correction) {
  const Array found = detail::streamed_variance("nanvar", x, options, correction, true);
  return found.defined() ? found : var(x, masking_nan(x, options), correction);
}

Array nanstd(const Array& x, const ReduceOptions& options, double correction) {
  const Array result = nanvar(x, options, correction);
  return sqrt(result, {.out = result, .casting = Casting::unsafe});
}

Array nanmax(const Array& x, const ReduceOptions& options) {
  return extreme_number(fmax, x, options);
}

Array nanmin(const Array& x, const ReduceOptions& options) {
  return extreme_number(fmin, x, options);
}

Array nanargmax(const Array& x, std::optional<std::int64_t> axis, bool keepdims) {
  check_some_number("nanargmax", x, axis);
  return argmax(with_nan_as(x, -inf), axis, keepdims);
}

Array nanargmin(const Array& x, std::optional<std::int64_t> axis, bool keepdims) {
  check_some_number("nanargmin", x, axis);
  return argmin(with_nan_as(x, inf), axis, keepdims);
}

Array nancumsum(const Array& x, const ScanOptions& options) {
  return cumsum(with_nan_as(x, 0), options);
}

Array nancumprod(const Array& x, const ScanOptions& options) {
  return cumprod(with_nan_as(x, 1), options);
}

Array nan_to_num(const Array& x, const NanToNumOptions& options) {
  Array result = options.copy ? x.copy(Order::K) : x;
  if (detail::is_inexact(x.dtype())) replace_nonfinite(real(result), options);
  if (detail::is_complex(x.dtype())) replace_nonfinite(imag(result), options);
  return result;
}

}  // namespace corewise
