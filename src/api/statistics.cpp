#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "api/host/kernels.hpp"
#include "api/streamed_variance.hpp"
#include "operation/mistakes.hpp"

namespace corewise {
namespace {

using detail::along;
using detail::as_inexact;
using detail::fail;
using detail::pick;
using detail::reduced_shape;

/// The sum of `x` over its number of elements less `correction`, as `dtype`.
Array divided_sum(std::string_view function, const Array& x, DType dtype,
                  const ReduceOptions& options, double correction) {
  const Dims axes = detail::selected_axes(function, options.axis, x.shape().size());
  detail::check_out(function, options.out, reduced_shape(x.shape(), axes, options.keepdims));
  if (options.initial) fail<TypeError>(function, "takes no initial");
  const Array total = sum(x, {.axis = axes,
                              .dtype = dtype == float16 ? float32 : dtype,
                              .keepdims = options.keepdims,
                              .where = options.where});
  const Array own = total.dtype() == dtype ? total : empty_like(total, dtype);
  const Options into{.out = options.out.defined() ? options.out : own, .casting = Casting::unsafe};
  if (!options.where.defined()) {
    const double count =
        static_cast<double>(detail::element_count(pick(x.shape(), axes))) - correction;
    return divide(total, count > 0 ? count : nan, into);
  }
  const Array count = subtract(
      sum(broadcast_to(options.where, x.shape()), {.axis = axes, .keepdims = options.keepdims}),
      correction, {.dtype = detail::widest_real(x.device())});
  return divide(total, where(count > 0, count, nan), into);
}

Array variance(std::string_view function, const Array& x, const ReduceOptions& options,
               double correction) {
  if (Array found = detail::streamed_variance(function, x, options, correction, false);
      found.defined())
    return found;
  const DType dtype = options.dtype.value_or(as_inexact(x.dtype()));
  const ReduceOptions centred{.axis = options.axis, .keepdims = true, .where = options.where};
  Array squares = x - divided_sum(function, x, dtype == float16 ? float32 : dtype, centred, 0);
  if (detail::is_complex(squares.dtype())) {
    squares = square(real(squares)) + square(imag(squares));
  } else {
    squares *= squares;
  }
  return divided_sum(function, squares, detail::real_dtype(dtype), options, correction);
}

}  // namespace

Array ptp(const Array& x, const Axes& axis, bool keepdims) {
  const ReduceOptions options{.axis = axis, .keepdims = keepdims};
  const Array largest = max(x, options);
  return largest - min(x, options);
}

Array mean(const Array& x, const ReduceOptions& options) {
  return divided_sum("mean", x, options.dtype.value_or(as_inexact(x.dtype())), options, 0);
}

Array var(const Array& x, const ReduceOptions& options, double correction) {
  return variance("var", x, options, correction);
}

Array std(const Array& x, const ReduceOptions& options, double correction) {
  const Array result = variance("std", x, options, correction);
  return sqrt(result, {.out = result, .casting = Casting::unsafe});
}

Array diff(const Array& x, const DiffOptions& options) {
  if (options.n < 0) fail<ValueError>("diff", "n must not be negative, got ", options.n);
  if (options.n == 0 && !options.prepend.defined() && !options.append.defined()) return x.copy();
  const std::size_t axis = detail::normalize_axis("diff", options.axis, x.shape().size());
  std::vector<Array> parts;
  for (const Array& part : {options.prepend, x, options.append}) {
    if (!part.defined()) continue;
    parts.push_back(part.ndim() > 0 ? part
                                    : broadcast_to(part, detail::splice(x.shape(), axis, 1, 1)));
  }
  Array result = parts.size() == 1 ? x : concat(parts, options.axis);
  const BinaryUfunc& difference = result.dtype() == bool_ ? not_equal : subtract;
  for (std::int64_t left = std::min(options.n, result.shape(options.axis)); left > 0; --left) {
    if (result.size() == 0) return along(result, axis, Slice{left});
    result = difference(along(result, axis, Slice{1}), along(result, axis, Slice{0, -1}));
  }
  return result;
}

Array bincount(const Array& given, const BincountOptions& options) {
  const Array x = detail::with_values(given, "bincount", "bincount");
  const auto& [weights, minlength] = options;
  const Array bins = x.dtype() == int64
                         ? x
                         : x.astype(int64, x.size() == 0 ? Casting::unsafe : Casting::same_kind);
  const auto [least, greatest] =
      bins.size() != 0 ? detail::extremes_of(bins) : std::pair<std::int64_t, std::int64_t>{0, -1};
  if (bins.ndim() != 1 || least < 0 || minlength < 0) {
    fail<ValueError>("bincount", "wants a vector and a minlength, none below 0, got ",
                     to_string(bins), " and ", minlength);
  }
  if (weights.defined() && weights.ndim() != 0 && weights.shape() != bins.shape()) {
    fail<ValueError>("bincount", "weights needs shape ", bins.shape(), ", got ", weights.shape());
  }
  if (greatest == INT64_MAX) fail<ValueError>("bincount", "the length does not fit in 64 bits");
  Array counts = backend(x.device())
                     .zeros(std::max(greatest + 1, minlength), weights.defined() ? float64 : int64);
  const Input amounts = !weights.defined()           ? Input(1)
                        : weights.dtype() == float64 ? weights
                                                     : weights.astype(float64, Casting::same_kind);
  if (!detail::add_at_on_host(counts, bins, amounts)) add.at(counts, {bins}, amounts);
  return counts;
}

}  // namespace corewise
