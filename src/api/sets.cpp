#include <cstdint>
#include <span>
#include <utility>

#include "api/compose.hpp"
#include "operation/mistakes.hpp"

namespace corewise {
namespace {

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

/// `isin` for integers. Undefined if the candidates span too many values for a table.
Array look_up_in_table(const Array& elements, const Array& candidates, bool invert) {
  if (detail::current_scope() != 0 || elements.dtype() == uint64 || candidates.dtype() == uint64 ||
      !candidates.device().backend().memory->is_host()) {
    return {};
  }
  const auto low = min(candidates).item<std::int64_t>();
  const auto span = max(candidates).item<std::uint64_t>() - static_cast<std::uint64_t>(low);
  if (std::cmp_greater(span, 6 * (elements.size() + candidates.size()))) return {};
  // As unsigned, every distance outside the span is past its end, where the last entry serves.
  const auto distance = [&](const Array& x) { return subtract(x, low, {.dtype = int64}); };
  const Array table =
      backend(candidates.device()).full(static_cast<std::int64_t>(span) + 2, invert);
  set_item(table, {{distance(candidates)}}, !invert);
  const Array places = distance(elements);
  minimum(view_as(places, uint64), span + 1, {.out = view_as(places, uint64)});
  return take(table, places);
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
    order =
        rows.shape(1) == 0 ? backend(x.device()).arange(count) : lexsort(unstack(fliplr(rows), 1));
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
  constexpr std::int64_t few = 8;
  if (given.size() <= few) {
    const Array found = elements == given[0];
    for (std::int64_t i = 1; i < given.size(); ++i) found |= elements == given[i];
    return invert ? !found : found;
  }
  if (Array found = integers ? look_up_in_table(elements, given, invert) : Array{}; found.defined())
    return found;
  const Array sorted = sort(asarray(given, dtype));
  const Array place = searchsorted(sorted[Slice{0, -1}], asarray(elements, dtype));
  return (invert ? not_equal : equal)(take(sorted, place), elements);
}

Intersection intersect1d(const Array& a, const Array& b, bool assume_unique) {
  const auto distinct = [&](const Array& x) -> UniqueResult {
    if (!assume_unique) return unique(x, {.return_index = true});
    return {x.reshape(-1), backend(x.device()).arange(x.size()), {}, {}};
  };
  const UniqueResult first = distinct(a);
  const UniqueResult second = distinct(b);
  const Array both = concat({first.values, second.values});
  const Array order = argsort(both);
  const Array sorted = take(both, order);
  const Array pairs = flatnonzero(sorted[Slice{1}] == sorted[Slice{0, -1}]);
  const Array sources = concat({first.indices, second.indices});
  return {take(sorted, pairs), take(sources, take(order, pairs)),
          take(sources, take(order, pairs + 1))};
}

Array union1d(const Array& a, const Array& b) { return unique(concat({a, b}, {})).values; }

Array setxor1d(const Array& a, const Array& b, bool assume_unique) {
  const Array sorted =
      sort(assume_unique ? concat({a, b}, {}) : concat({unique(a).values, unique(b).values}));
  const Array is_alone = starts_of_runs(sorted, false);
  is_alone[Slice{0, -1}] &= is_alone[Slice{1}];
  return sorted[is_alone];
}

Array setdiff1d(const Array& a, const Array& b, bool assume_unique) {
  const Array values = assume_unique ? a.reshape(-1) : unique(a).values;
  return values[isin(values, b, true)];
}

}  // namespace corewise
