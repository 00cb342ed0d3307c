#include <cstdint>
#include <span>

#include "api/compose.hpp"
#include "operation/mistakes.hpp"

namespace corewise {
namespace {

/// The order that sorts the rows of a matrix: by stable sorts, from the last column to the first.
Array row_order(const Array& rows) {
  Array order = backend(rows.device()).arange(rows.shape(0));
  for (std::int64_t column = rows.shape(1); column-- > 0;) {
    order = take(order, argsort(take(rows[{Slice{}, column}], order)));
  }
  return order;
}

/// Whether each of the sorted elements, or rows, differs from the one before.
Array starts_of_runs(const Array& sorted, bool equal_nan) {
  const Array starts = backend(sorted.device()).ones(sorted.shape(0), bool_);
  const Array later = sorted[Slice{1}];
  const Array earlier = sorted[Slice{0, -1}];
  Array differs = later != earlier;
  if (sorted.ndim() == 2) {
    differs = any(differs, {.axis = 1});
  } else if (equal_nan && detail::is_inexact(sorted.dtype())) {
    differs &= !isnan(earlier);
  }
  starts[Slice{1}] = differs;
  return starts;
}

}  // namespace

UniqueResult unique(const Array& x, const UniqueOptions& options) {
  detail::refuse_traced(x, "unique", "unique");
  if (options.axis) detail::normalize_axis("unique", *options.axis, x.shape().size());
  const bool by_slices = options.axis && x.ndim() > 1;
  const Array items = by_slices ? moveaxis(x, *options.axis, 0) : x.reshape(-1);
  const std::int64_t count = items.shape(0);
  Array order;
  Array sorted;
  if (by_slices) {
    const Array rows =
        items.reshape({count, detail::element_count(std::span(items.shape()).subspan(1))});
    order = row_order(rows);
    sorted = take(rows, order, 0);
  } else if (options.return_index || options.return_inverse) {
    order = argsort(items);
    sorted = take(items, order);
  } else {
    sorted = sort(items);
  }
  const Array starts = starts_of_runs(sorted, options.equal_nan);
  const Array firsts = flatnonzero(starts);

  UniqueResult result;
  result.values = by_slices ? take(x, take(order, firsts), options.axis) : take(sorted, firsts);
  if (options.return_index) result.indices = take(order, firsts);
  if (options.return_counts)
    result.counts = diff(firsts, {.append = detail::as_array(count, x.device())});
  if (options.return_inverse) {
    const Array inverse = empty_like(order);
    set_item(inverse, {{order}}, cumsum(starts) - 1);
    result.inverse_indices = by_slices ? inverse : inverse.reshape(x.shape());
  }
  return result;
}

Array isin(const Input& x, const Input& candidates, bool invert) {
  const Device device = detail::device_of(x, candidates);
  const Array elements = detail::as_array(x, device);
  const Array given = detail::as_array(candidates, device).reshape(-1);
  if (given.size() == 0) return full_like(elements, invert, bool_);
  // int64 and uint64 would promote to floats. Wrapping finds the one candidate that can be equal.
  const bool integers = detail::is_integer(elements.dtype()) && detail::is_integer(given.dtype());
  const DType dtype = integers ? given.dtype() : result_type({elements, given});
  const Array sorted = sort(asarray(given, dtype));
  const Array place = searchsorted(sorted[Slice{0, -1}], asarray(elements, dtype));
  return (invert ? not_equal : equal)(take(sorted, place), elements);
}

}  // namespace corewise
