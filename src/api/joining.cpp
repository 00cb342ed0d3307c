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
#include "api/host/kernels.hpp"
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

/// How deep the lists go, which must be the same for every array, and the most axes that one has.
struct Nesting {
  std::int64_t depth = 0;
  std::int64_t ndim = 0;
};

Nesting nesting_of(const BlockList& blocks) {
  if (blocks.array.defined()) return {.ndim = blocks.array.ndim()};
  if (blocks.entries.empty()) fail<ValueError>("block", "a list must not be empty");
  Nesting found;
  for (const BlockList& entry : blocks.entries) {
    const Nesting inner = nesting_of(entry);
    if (found.depth != 0 && inner.depth + 1 != found.depth)
      fail<ValueError>("block", "the list depths are mismatched: all arrays must be nested alike");
    found = {.depth = inner.depth + 1, .ndim = std::max(found.ndim, inner.ndim)};
  }
  return found;
}

Array joined_blocks(const BlockList& blocks, Nesting nesting) {
  if (nesting.depth == 0)
    return detail::with_unit_axes(blocks.array, nesting.ndim - blocks.array.ndim(), 0);
  std::vector<Array> parts;
  parts.reserve(blocks.entries.size());
  for (const BlockList& entry : blocks.entries)
    parts.push_back(joined_blocks(entry, {nesting.depth - 1, nesting.ndim}));
  return concat(parts, -nesting.depth);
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

Array dstack(const std::vector<Array>& arrays) { return concat(each(arrays, atleast_3d), 2); }

Array block(const BlockList& blocks) {
  const auto [depth, ndim] = nesting_of(blocks);
  return depth == 0 ? blocks.array.copy() : joined_blocks(blocks, {depth, std::max(depth, ndim)});
}

Array resize(const Array& x, const Dims& shape) {
  detail::check_shape("resize", shape, x.dtype());
  if (x.size() == 0) return backend(x.device()).zeros(shape, x.dtype());
  const std::int64_t count = detail::element_count(shape);
  const Array cycle = x.reshape(-1)[Slice{0, count}];
  return tile(cycle, detail::ceil_div(count, x.size()))[Slice{0, count}].reshape(shape);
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
    if (place + 1 == x.shape().size() && count > 0 && count <= 8 && x.size() >= 64 * count) {
      // So short an innermost axis would make a slow copy.
      const Dims shape = splice(x.shape(), place, 1, grown("repeat", n, count));
      if (x.device().backend().memory->is_host() && !detail::is_traced(x))
        return stack(std::vector(count, x), -1).reshape(shape);
    }
    return spread("repeat", x, splice(x.shape(), place + 1, 0, count),
                  splice(x.strides(), place + 1, 0, 0),
                  splice(x.shape(), place, 1, grown("repeat", n, count)));
  }
  if (n != 0) {
    const auto [least, greatest] = detail::extremes_of(counts);
    grown("repeat", n, least < 0 ? least : greatest);
  }
  const auto total = sum(counts).item<std::int64_t>();
  if (Array found = detail::repeat_on_host(x, counts, total); found.defined()) return found;
  // Each slice's position is one more than that of the slice whose copies end where its own start.
  const Array steps = backend(x.device()).zeros(total + 1, int64);
  add.at(steps, {cumsum(counts)}, 1);
  const Array sources = steps[Slice{0, total}];
  return take(x, cumsum(sources, {.out = sources}), axis);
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

}  // namespace corewise
