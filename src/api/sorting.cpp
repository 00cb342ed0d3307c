#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "api/compose.hpp"
#include "api/host/kernels.hpp"
#include "operation/engine.hpp"

namespace corewise {

using detail::builtin;
using detail::execute;
using detail::fail;

namespace {

/// Counted from the start, and ascending.
std::vector<std::int64_t> checked_ranks(std::string_view function, const Array& x,
                                        std::vector<std::int64_t> ranks, std::int64_t axis) {
  const std::int64_t n = x.shape(detail::axis_of(function, x, axis));
  for (std::int64_t& rank : ranks) {
    if (x.size() != 0 && (rank < -n || rank >= n))
      fail<ValueError>(function, "kth ", rank, " is out of bounds for an axis of size ", n);
    rank += rank < 0 ? n : 0;
  }
  std::ranges::sort(ranks);
  return ranks;
}

}  // namespace

// Descending is ascending on the reversed elements, written in reverse: equal ones keep their
// order.

Array sort(const Array& x, std::int64_t axis, bool descending) {
  detail::normalize_axis("sort", axis, x.shape().size());
  const Array result = empty_like(x);
  execute(builtin("sort"), {descending ? flip(x, axis) : x},
          {.out = descending ? flip(result, axis) : result, .axis = axis});
  return result;
}

Array argsort(const Array& x, std::int64_t axis, bool descending) {
  detail::normalize_axis("argsort", axis, x.shape().size());
  const Array result = detail::empty_beside(x, x.shape(), int64);
  execute(builtin("argsort"), {descending ? flip(x, axis) : x},
          {.out = descending ? flip(result, axis) : result, .axis = axis});
  return descending ? subtract(x.shape(axis) - 1, result, {.out = result}) : result;
}

Array lexsort(const std::vector<Array>& keys, std::int64_t axis) {
  if (keys.empty()) fail<TypeError>("lexsort", "needs at least one key");
  if (keys[0].ndim() == 0) return zeros_like(keys[0], int64);
  Array order;
  for (const Array& key : keys) {
    if (key.shape() != keys[0].shape())
      fail<ValueError>("lexsort", "keys must match, got ", keys[0].shape(), " and ", key.shape());
    // Each sort is stable, so it keeps the order of the earlier ones among its ties.
    order = order.defined()
                ? take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis)
                : argsort(key, axis);
  }
  return order;
}

Array sort_complex(const Array& x) {
  if (detail::is_complex(x.dtype())) return sort(x);
  return sort(x).astype(detail::is_integer(x.dtype()) && itemsize(x.dtype()) <= 2 ? complex64
                                                                                  : complex128);
}

Array partition(const Array& x, const std::vector<std::int64_t>& ranks, std::int64_t axis) {
  const Array found =
      detail::partition_on_host(x, checked_ranks("partition", x, ranks, axis), axis, false);
  return found.defined() ? found : sort(x, axis);
}

Array argpartition(const Array& x, const std::vector<std::int64_t>& ranks, std::int64_t axis) {
  const Array found =
      detail::partition_on_host(x, checked_ranks("argpartition", x, ranks, axis), axis, true);
  return found.defined() ? found : argsort(x, axis);
}

Array searchsorted(const Array& x, const Input& values, Side side, const Array& sorter) {
  if (x.ndim() != 1) fail<ValueError>("searchsorted", "needs a vector, got shape ", x.shape());
  if (sorter.defined() && sorter.shape() != x.shape()) {
    fail<ValueError>("searchsorted", "sorter needs shape ", x.shape(), ", got ", sorter.shape());
  }
  // A number keeps its own precision here, as in NumPy, so that it is placed exactly.
  return execute(builtin(side == Side::left ? "searchsorted" : "searchsorted_upper"),
                 {sorter.defined() ? take(x, sorter) : x, detail::as_array(values, x.device())});
}

}  // namespace corewise
