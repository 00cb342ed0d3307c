#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "api/compose.hpp"
#include "operation/engine.hpp"

namespace corewise {
namespace {

using detail::builtin;
using detail::execute;
using detail::fail;

Array locate(std::string_view function, const Array& x, std::optional<std::int64_t> axis,
             bool keepdims) {
  if (!axis) {
    const Array position = locate(function, x.reshape(-1), 0, false);
    return keepdims ? position.reshape(Dims::filled(x.shape().size(), 1)) : position;
  }
  if (x.shape()[detail::normalize_axis(function, *axis, x.shape().size())] == 0) {
    fail<ValueError>(function, "needs at least one element, got shape ", x.shape());
  }
  return execute(builtin(function), {x}, {.axis = axis, .keepdims = keepdims});
}

}  // namespace

Array argmax(const Array& x, std::optional<std::int64_t> axis, bool keepdims) {
  return locate("argmax", x, axis, keepdims);
}

Array argmin(const Array& x, std::optional<std::int64_t> axis, bool keepdims) {
  return locate("argmin", x, axis, keepdims);
}

Array flatnonzero(const Array& x) {
  const Array flags = asarray(x, bool_).reshape(-1);
  const auto count = count_nonzero(flags).item<std::int64_t>();
  return execute(builtin("nonzero"), {flags}, {.out = backend(x.device()).empty(count, int64)});
}

std::vector<Array> nonzero(const Array& x) {
  if (x.ndim() == 0) fail<ValueError>("nonzero", "needs at least one dimension, got shape ()");
  std::vector<Array> positions(x.shape().size());
  Array rest = flatnonzero(x);
  for (std::size_t axis = positions.size() - 1; axis > 0; --axis) {
    positions[axis] = rest % x.shape()[axis];
    floor_divide(rest, x.shape()[axis], {.out = rest});
  }
  positions[0] = rest;
  return positions;
}

}  // namespace corewise
