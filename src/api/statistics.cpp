#include <algorithm>

#include "api/compose.hpp"

namespace corewise {
namespace {

using detail::along;
using detail::fail;
using detail::pick;
using detail::reduced_shape;

DType as_inexact(DType dtype) { return detail::is_inexact(dtype) ? dtype : float64; }

/// The sum of `x` over its number of elements less `correction`, as `dtype`.
Array average(std::string_view function, const Array& x, DType dtype, const ReduceOptions& options,
              double correction) {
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
  const Array count =
      sum(broadcast_to(options.where, x.shape()), {.axis = axes, .keepdims = options.keepdims}) -
      correction;
  return divide(total, where(count > 0, count, nan), into);
}

Array variance(std::string_view function, const Array& x, const ReduceOptions& options,
               double correction) {
  const DType dtype = options.dtype.value_or(as_inexact(x.dtype()));
  const ReduceOptions centred{.axis = options.axis, .keepdims = true, .where = options.where};
  Array squares = x - average(function, x, dtype == float16 ? float32 : dtype, centred, 0);
  if (detail::is_complex(squares.dtype())) {
    squares = square(real(squares)) + square(imag(squares));
  } else {
    squares *= squares;
  }
  return average(function, squares, detail::real_dtype(dtype), options, correction);
}

/// With `axes` merged into a last one, and sorted along it.
Array sorted_over(const Array& x, const Dims& axes) {
  Dims order = detail::other_axes(axes, x.shape().size());
  Dims shape = pick(x.shape(), order);
  order.append(axes);
  shape.push_back(detail::element_count(pick(x.shape(), axes)));
  return sort(permute_dims(x, order).reshape(shape));
}

/// A NaN sorts last, and spoils every order statistic.
Array unless_nan(const Array& sorted, const Array& statistic) {
  return where(isnan(sorted[{ellipsis, -1}]), nan, statistic);
}

}  // namespace

Array mean(const Array& x, const ReduceOptions& options) {
  return average("mean", x, options.dtype.value_or(as_inexact(x.dtype())), options, 0);
}

Array var(const Array& x, const ReduceOptions& options, double correction) {
  return variance("var", x, options, correction);
}

Array std(const Array& x, const ReduceOptions& options, double correction) {
  const Array result = variance("std", x, options, correction);
  return sqrt(result, {.out = result, .casting = Casting::unsafe});
}

Array median(const Array& x, const Axes& axis, bool keepdims) {
  const Dims axes = detail::selected_axes("median", axis, x.shape().size());
  const Array sorted = sorted_over(x, axes);
  const std::int64_t n = sorted.shape(-1);
  const Array middle = mean(sorted[{ellipsis, Slice{(n - 1) / 2, (n / 2) + 1}}], {.axis = -1});
  return (n == 0 ? middle : unless_nan(sorted, middle))
      .reshape(reduced_shape(x.shape(), axes, keepdims));
}

Array quantile(const Array& x, const Input& q, const Axes& axis, bool keepdims) {
  const Array fractions = detail::as_array(q, x.device());
  if (detail::is_complex(result_type({x, q})) || x.dtype() == bool_) {
    fail<TypeError>("quantile", "wants real numbers, got ", x.dtype(), " and ", fractions.dtype());
  }
  if (!all((fractions >= 0) & (fractions <= 1))) {
    fail<ValueError>("quantile", "wants q from 0 to 1, got ", to_string(fractions));
  }
  const Dims axes = detail::selected_axes("quantile", axis, x.shape().size());
  const DType dtype = as_inexact(result_type({x, q}));
  const Dims shape =
      detail::splice(reduced_shape(x.shape(), axes, keepdims), 0, 0, fractions.shape());
  const Array sorted = sorted_over(x, axes);
  const std::int64_t last = sorted.shape(-1) - 1;
  if (last < 0) return backend(x.device()).full(shape, nan, dtype);

  const Array place = fractions.astype(float64).reshape(-1) * last;
  const Array below = floor(place).astype(int64);
  const Array ranked = moveaxis(sorted, -1, 0);
  const Array low = take(ranked, below, 0).astype(dtype);
  const Array high = take(ranked, minimum(below + 1, last), 0).astype(dtype);
  const Array t = detail::with_unit_axes(place - below, 0, sorted.ndim() - 1).astype(dtype);
  // From the nearer end, so that both ends are exact.
  const Array between = where(t < 0.5, low + ((high - low) * t), high - ((high - low) * (1 - t)));
  return unless_nan(sorted, where((t == 0) | (low == high), low, between)).reshape(shape);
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

}  // namespace corewise
