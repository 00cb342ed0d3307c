#include <cstdint>

#include "api/compose.hpp"
#include "operation/engine.hpp"

namespace corewise {

using detail::builtin;
using detail::execute;
using detail::fail;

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
