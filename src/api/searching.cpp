#include <algorithm>
#include <corewise/detail/host_views.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "api/checks.hpp"
#include "api/compose.hpp"
#include "api/host/kernels.hpp"
#include "api/pieces.hpp"
#include "operation/engine.hpp"
#include "operation/mistakes.hpp"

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
  if (x.dtype() == bool_ && x.ndim() == 1 && !keepdims) {
    const bool is_max = function == "argmax";
    if (const std::optional<std::int64_t> place = detail::peek_on_host(x, is_max))
      return detail::from_element(x.device(), int64, &*place);
    const auto has_extreme = [&](const Array& part) {
      return is_max ? any(part).item<bool>() : !all(part).item<bool>();
    };
    if (const std::optional<Slice> piece = detail::first_piece_where(x, has_extreme)) {
      if (!has_extreme(x[*piece])) return backend(x.device()).zeros({}, int64);
      return locate(function, x[*piece], 0, false) += piece->start.value_or(0);
    }
  }
  return execute(builtin(function), {x}, {.axis = axis, .keepdims = keepdims});
}

/// For int64 places that are within the shape.
std::vector<Array> unravel(const Array& places, const Dims& shape) {
  std::vector<Array> positions = detail::unravel_on_host(places, shape);
  if (!positions.empty() || shape.empty()) return positions;
  positions.resize(shape.size());
  Array rest = places;
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    positions[axis] = rest % shape[axis];
    rest = floor_divide(rest, shape[axis]);
  }
  positions[0] = shape.size() == 1 ? rest.copy() : rest;
  return positions;
}

}  // namespace

Array argmax(const Array& x, std::optional<std::int64_t> axis, bool keepdims) {
  return locate("argmax", x, axis, keepdims);
}

Array argmin(const Array& x, std::optional<std::int64_t> axis, bool keepdims) {
  return locate("argmin", x, axis, keepdims);
}

Array flatnonzero(const Array& x) {
  if (Array found = detail::find_true_on_host(x); found.defined()) return found;
  const Array flags = asarray(detail::with_values(x, "nonzero", "nonzero"), bool_).reshape(-1);
  const auto count = count_nonzero(flags).item<std::int64_t>();
  return execute(builtin("nonzero"), {flags}, {.out = backend(flags.device()).empty(count, int64)});
}

std::vector<Array> nonzero(const Array& x) {
  if (x.ndim() == 0) fail<ValueError>("nonzero", "needs at least one dimension, got shape ()");
  const Array places = flatnonzero(x);
  return x.ndim() == 1 ? std::vector{places} : unravel(places, x.shape());
}

Array argwhere(const Array& x) {
  if (x.ndim() != 0) return stack(nonzero(x), 1);
  // The extra axis gives an array of no dimensions its rows, which have no columns.
  return stack(nonzero(x[newaxis]), 1)[{Slice{}, Slice{1}}];
}

std::vector<Array> unravel_index(const Input& indices, const Dims& shape) {
  const Array given = detail::as_array(indices, default_device());
  const Array places = given.dtype() == int64 ? given : given.astype(int64, Casting::same_kind);
  // A shape with more places than there are integers holds them all.
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(count, std::max<std::int64_t>(extent, 0), &count)) count = INT64_MAX;
  }
  const auto is_any_outside = [&] {
    if (const auto known = detail::extremes_on_host(places))
      return known->first < 0 || known->second >= count;
    return count == 0 || detail::fails_check("unravel_index", (places < 0) | (places >= count),
                                             "a place is outside the shape");
  };
  if (places.size() != 0 && is_any_outside()) {
    fail<ValueError>("unravel_index", "wants places within shape ", shape, ", got ",
                     to_string(places));
  }
  return unravel(places, shape);
}

std::vector<Array> ix_(const std::vector<Array>& vectors) {
  std::vector<Array> grids;
  for (const Array& vector : vectors) {
    if (vector.ndim() != 1) fail<ValueError>("ix_", "wants vectors, got shape ", vector.shape());
    const bool is_mask = vector.dtype() == bool_ || vector.size() == 0;
    grids.push_back(detail::with_unit_axes(is_mask ? flatnonzero(vector) : vector, grids.size(),
                                           vectors.size() - grids.size() - 1));
  }
  return grids;
}

Array ravel_multi_index(const std::vector<Array>& positions, const Dims& shape,
                        const std::vector<IndexMode>& modes) {
  constexpr std::string_view function = "ravel_multi_index";
  detail::check_shape(function, shape, bool_);
  if (positions.size() != shape.size() || (modes.size() != 1 && modes.size() != shape.size())) {
    fail<ValueError>(function, "wants positions and a mode for each axis of ", shape, ", got ",
                     positions.size(), " and ", modes.size());
  }
  Array places;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Array at = detail::by_mode(detail::as_positions(function, positions[axis]), shape[axis],
                                     modes[axis % modes.size()]);
    if (detail::fails_check(function, (at < 0) | (at >= shape[axis]), "a position is outside"))
      fail<ValueError>(function, "wants positions within shape ", shape, ", got ", to_string(at));
    places = axis == 0 ? at.copy() : (places * shape[axis]) + at;
  }
  return places.defined() ? places : backend(default_device()).zeros({}, int64);
}

}  // namespace corewise
