// Functions that build a larger array out of copies.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <string_view>
#include <vector>

#include "api/compose.hpp"
#include "core/array_state.hpp"
#include "operation/mistakes.hpp"

namespace corewise {
namespace {

using detail::along;
using detail::fail;
using detail::splice;

std::vector<Array> each(std::vector<Array> arrays,
                        const std::function<Array(const Array&)>& change) {
  for (Array& array : arrays) array = change(array);
  return arrays;
}

/// a b + c, for an extent.
std::int64_t grown(std::string_view function, std::int64_t a, std::int64_t b, std::int64_t c = 0) {
  if (b < 0 || c < 0)
    fail<ValueError>(function, "counts must not be negative, got ", std::min(b, c));
  if (__builtin_mul_overflow(a, b, &a) || __builtin_add_overflow(a, c, &a)) {
    fail<ValueError>(function, "the size of the result does not fit in 64 bits");
  }
  return a;
}

/// A row-major copy of `x` as `shape`, read through other extents and strides.
Array spread(std::string_view function, const Array& x, Dims extents, Dims strides,
             const Dims& shape) {
  detail::check_shape(function, shape, x.dtype());
  if (detail::element_count(shape) == 0) return backend(x.device()).empty(shape, x.dtype());
  detail::collapse(extents, {&strides, 1});
  return detail::view_of(x, extents, strides).copy().reshape(shape);
}

/// For each place on a padded axis, the position that it copies.
Array padding_sources(const Array& x, std::size_t axis, const Padding& padding, PadMode mode) {
  const std::int64_t n = x.shape()[axis];
  if (n == 0)
    fail<ValueError>("pad", "only a constant can extend an empty axis, got shape ", x.shape());
  const Array place = backend(x.device()).arange(-padding.before, n + padding.after);
  if (mode == PadMode::edge || n == 1) return clip(place, 0, n - 1);
  if (mode == PadMode::wrap) return place % n;
  const std::int64_t period = mode == PadMode::symmetric ? 2 * n : (2 * n) - 2;
  const Array phase = place % period;
  return minimum(phase, (mode == PadMode::symmetric ? period - 1 : period) - phase);
}

}  // namespace

Array concat(const std::vector<Array>& arrays, std::optional<std::int64_t> given_axis) {
  if (arrays.empty()) fail<ValueError>("concat", "needs at least one array");
  if (!given_axis) return concat(each(arrays, [](const Array& x) { return x.reshape(-1); }), 0);
  const std::int64_t axis = *given_axis;
  const Array& first = arrays[0];
  const std::size_t joined = detail::normalize_axis("concat", axis, first.shape().size());
  Dims shape = splice(first.shape(), joined, 1, 0);
  std::vector<detail::Typed> dtypes;
  for (const Array& array : arrays) {
    if (array.ndim() != first.ndim() || splice(array.shape(), joined, 1, shape[joined]) != shape) {
      fail<ValueError>("concat", "shapes must match except along axis ", axis, ", got ",
                       first.shape(), " and ", array.shape());
    }
    if (__builtin_add_overflow(shape[joined], array.shape()[joined], &shape[joined])) {
      fail<ValueError>("concat", "the joined axis does not fit in 64 bits");
    }
    dtypes.push_back({.dtype = array.dtype()});
  }
  const Array result = detail::empty_beside(first, shape, detail::common_dtype(dtypes));
  std::int64_t offset = 0;
  for (const Array& array : arrays) {
    copyto(detail::view_of(result, array.shape(), result.strides(), offset), array);
    offset += array.shape()[joined] * result.strides()[joined];
  }
  return result;
}

Array stack(const std::vector<Array>& arrays, std::int64_t axis) {
  if (arrays.empty()) fail<ValueError>("stack", "needs at least one array");
  detail::normalize_axis("stack", axis, arrays[0].shape().size() + 1);
  std::vector<Array> expanded;
  for (const Array& array : arrays) {
    if (array.shape() != arrays[0].shape()) {
      fail<ValueError>("stack", "shapes must match, got ", arrays[0].shape(), " and ",
                       array.shape());
    }
    expanded.push_back(expand_dims(array, axis));
  }
  return concat(expanded, axis);
}

Array hstack(const std::vector<Array>& arrays) {
  return concat(each(arrays, atleast_1d), !arrays.empty() && arrays[0].ndim() > 1 ? 1 : 0);
}

Array vstack(const std::vector<Array>& arrays) { return concat(each(arrays, atleast_2d)); }

Array column_stack(const std::vector<Array>& arrays) {
  return concat(each(arrays, [](const Array& x) { return x.ndim() > 1 ? x : atleast_2d(x).T(); }),
                1);
}

Array repeat(const Array& x, const Input& repeats, std::optional<std::int64_t> axis) {
  if (!axis) return repeat(x.reshape(-1), repeats, 0);
  const std::size_t place = detail::normalize_axis("repeat", *axis, x.shape().size());
  const std::int64_t n = x.shape()[place];
  const Array given = detail::as_array(repeats, x.device());
  if (detail::is_inexact(given.dtype())) {
    fail<TypeError>("repeat", "counts must be integers, got ", given.dtype());
  }
  if (given.ndim() > 1 || (given.size() != 1 && given.size() != n)) {
    fail<ValueError>("repeat", "wants one count or ", n, ", got shape ", given.shape());
  }
  const Array counts = asarray(detail::with_values(given, "repeat", "repeat"), int64);
  if (counts.size() == 1) {
    const auto count = counts.item<std::int64_t>();
    return spread("repeat", x, splice(x.shape(), place + 1, 0, count),
                  splice(x.strides(), place + 1, 0, 0),
                  splice(x.shape(), place, 1, grown("repeat", n, count)));
  }
  grown("repeat", n, min(counts, {.initial = 0}).item<std::int64_t>());
  grown("repeat", n, max(counts, {.initial = 0}).item<std::int64_t>());
  const Array places = backend(x.device()).arange(sum(counts).item<std::int64_t>());
  return take(x, searchsorted(cumsum(counts), places, Side::right), axis);
}

Array tile(const Array& x, const Dims& repetitions) {
  detail::check_shape("tile", repetitions, bool_);
  const Array whole =
      detail::with_unit_axes(x, std::max<std::int64_t>(std::ssize(repetitions) - x.ndim(), 0), 0);
  const std::size_t ndim = whole.shape().size();
  const Dims counts = splice(repetitions, 0, 0, Dims::filled(ndim - repetitions.size(), 1));
  Dims extents;
  Dims strides;
  Dims shape;
  for (std::size_t axis = 0; axis < ndim; ++axis) {
    extents.append({{counts[axis], whole.shape()[axis]}});
    strides.append({{0, whole.strides()[axis]}});
    shape.push_back(grown("tile", whole.shape()[axis], counts[axis]));
  }
  return spread("tile", whole, extents, strides, shape);
}

Array roll(const Array& x, const Dims& shift, const Axes& axes) {
  if (!axes.listed) return roll(x.reshape(-1), shift, 0).reshape(x.shape());
  const Dims& listed = *axes.listed;
  const std::optional<Dims> pairs = detail::try_broadcast(std::ssize(shift), std::ssize(listed));
  if (!pairs) fail<ValueError>("roll", "wants a shift for each axis, got ", shift, " for ", listed);
  Array result = (*pairs)[0] == 0 ? x.copy() : x;
  for (std::int64_t i = 0; i < (*pairs)[0]; ++i) {
    const std::int64_t axis = listed[i % listed.size()];
    const std::size_t place = detail::normalize_axis("roll", axis, x.shape().size());
    const std::int64_t cut =
        -(shift[i % shift.size()] % std::max<std::int64_t>(x.shape()[place], 1));
    result = concat({along(result, place, Slice{cut}), along(result, place, Slice{0, cut})}, axis);
  }
  return result;
}

Array pad(const Array& x, const std::vector<Padding>& padding, PadMode mode) {
  const std::size_t ndim = x.shape().size();
  if (padding.size() != 1 && padding.size() != ndim) {
    fail<ValueError>("pad", "wants widths for one axis or for ", ndim, ", got ", padding.size());
  }
  const std::vector<Padding> sides = padding.size() == 1 ? std::vector(ndim, padding[0]) : padding;
  Dims shape;
  std::vector<Index> middle;
  for (std::size_t axis = 0; axis < ndim; ++axis) {
    const std::int64_t end = grown("pad", 1, x.shape()[axis], sides[axis].before);
    shape.push_back(grown("pad", 1, end, sides[axis].after));
    middle.emplace_back(Slice{sides[axis].before, end});
  }
  detail::check_shape("pad", shape, x.dtype());
  if (mode != PadMode::constant && shape != x.shape()) {
    Array result = x;
    for (std::size_t axis = 0; axis < ndim; ++axis) {
      if (shape[axis] == x.shape()[axis]) continue;
      result = take(result, padding_sources(x, axis, sides[axis], mode), axis);
    }
    return result;
  }
  const Array result = detail::empty_beside(x, shape, x.dtype());
  result[middle] = x;
  for (std::size_t axis = 0; axis < ndim; ++axis) {
    along(result, axis, Slice{0, middle[axis].slice.start}) = sides[axis].value_before;
    along(result, axis, Slice{middle[axis].slice.stop}) = sides[axis].value_after;
  }
  return result;
}

}  // namespace corewise
