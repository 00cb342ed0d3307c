#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "api/checks.hpp"
#include "api/compose.hpp"
#include "api/host/kernels.hpp"
#include "operation/mistakes.hpp"

namespace corewise {
namespace {

using detail::along;
using detail::as_array;
using detail::as_positions;
using detail::axis_of;
using detail::fail;
using detail::fails_check;
using detail::selecting;

/// Counted from the start. They may run from `-extent` to `last`.
Array checked_positions(std::string_view function, const Array& given, std::int64_t extent,
                        std::int64_t last) {
  if (given.size() != 0 && !detail::is_integer(given.dtype()))
    fail<IndexError>(function, "positions must be integers, got ", given.dtype());
  const Array at = asarray(detail::with_values(given, function, "mask"), int64);
  if (fails_check(function, (at < -extent) | (at > last), "a position is out of bounds"))
    fail<IndexError>(function, to_string(at), " is out of bounds for an axis of size ", extent);
  return where(at < 0, at + extent, at);
}

std::int64_t checked_position(std::string_view function, const Input& given, std::int64_t extent,
                              std::int64_t last) {
  const Array position = as_array(given, "native");
  if (!detail::is_integer(position.dtype()))
    fail<IndexError>(function, "positions must be integers, got ", position.dtype());
  const auto at = position.item<std::int64_t>();
  if (at < -extent || at > last)
    fail<IndexError>(function, at, " is out of bounds for an axis of size ", extent);
  return at < 0 ? at + extent : at;
}

Array in_dtype_of(const Array& x, const Input& values) {
  if (values.array() != nullptr) return asarray(as_array(values, x.device()), x.dtype());
  return backend(x.device()).full({}, values.scalar(), x.dtype());
}

Array insert_at_one(const Array& x, const Input& position, Array slices, std::int64_t axis) {
  const std::int64_t at = checked_position("insert", position, x.shape(axis), x.shape(axis));
  slices = detail::with_unit_axes(slices, std::max<std::int64_t>(x.ndim() - slices.ndim(), 0), 0);
  // As in `x[:, at] = values`, a lone number drops the axis.
  if (position.array() == nullptr || position.array()->ndim() == 0)
    slices = moveaxis(slices, 0, axis);
  const Dims shape = detail::splice(x.shape(), axis, 1, slices.shape(axis));
  return concat(
      {along(x, axis, Slice{0, at}), broadcast_to(detail::fitted("insert", slices, shape), shape),
       along(x, axis, Slice{at})},
      axis);
}

Array mask_like(std::string_view function, const Array& x, const Array& mask) {
  if (mask.size() != x.size())
    fail<ValueError>(function, "the mask needs ", x.size(), " elements, got ", mask.size());
  return asarray(mask, bool_).reshape(x.shape());
}

/// The weight of each of a byte's bits, as a shift.
Array bit_shifts(Device device, BitOrder order) {
  const Namespace on = backend(device);
  return order == BitOrder::big ? on.arange(7, -1, -1, uint8) : on.arange(0, 8, 1, uint8);
}

}  // namespace

Array insert(const Array& x, const Input& positions, const Input& values,
             std::optional<std::int64_t> given_axis) {
  if (!given_axis) return insert(x.reshape(-1), positions, values, 0);
  const std::int64_t axis = axis_of("insert", x, *given_axis);
  const Array slices = in_dtype_of(x, values);
  const Array* const given = positions.array();
  if (given == nullptr) return insert_at_one(x, positions, slices, axis);
  if (given->ndim() != 0 || given->dtype() == bool_) detail::check_vector("insert", *given);
  if (given->dtype() == bool_) return insert(x, flatnonzero(*given), slices, axis);
  if (given->size() == 1) return insert_at_one(x, positions, slices, axis);

  const std::int64_t n = x.shape(axis);
  const Namespace on = backend(given->device());
  const Array places = checked_positions("insert", *given, n, n);
  places[argsort(places)] += on.arange(places.size());
  const Array is_old = on.ones(n + places.size(), bool_);
  is_old[places] = false;
  const Dims shape = detail::splice(x.shape(), axis, 1, is_old.size());
  Array result = detail::empty_beside(detail::is_traced(slices) ? slices : x, shape, x.dtype());
  set_item(result, selecting(axis, places), slices);
  set_item(result, selecting(axis, is_old), x);
  return result;
}

Array delete_(const Array& x, const Input& positions, std::optional<std::int64_t> given_axis) {
  if (!given_axis) return delete_(x.reshape(-1), positions, 0);
  const std::int64_t axis = axis_of("delete", x, *given_axis);
  const std::int64_t n = x.shape(axis);
  const Array given = as_array(positions, x.device());
  if (given.dtype() == bool_) {
    if (given.shape() != Dims{n})
      fail<ValueError>("delete", "a mask needs shape ", Dims{n}, ", got ", given.shape());
    return compress(!given, x, axis);
  }
  if (given.size() == 1 && detail::is_traced(given)) {
    const Array kept = backend(x.device()).arange(n - 1);
    const Array at = take(backend(x.device()).arange(n), given.reshape({}));
    return take(x, kept + (kept >= at), axis);
  }
  if (given.size() == 1) {
    const std::int64_t at = checked_position("delete", positions, n, n - 1);
    return concat({along(x, axis, Slice{0, at}), along(x, axis, Slice{at + 1})}, axis);
  }
  const Array stays = backend(given.device()).ones(n, bool_);
  stays[checked_positions("delete", given, n, n - 1)] = false;
  return compress(stays, x, axis);
}

Array trim_zeros(const Array& x, bool front, bool back, const Axes& axes) {
  const Array is_set = asarray(detail::with_values(x, "trim_zeros", "nonzero"), bool_);
  Array result = x;
  for (const std::int64_t axis : detail::selected_axes("trim_zeros", axes, x.shape().size())) {
    const Array line = any(is_set, {.axis = detail::other_axes(axis, x.shape().size())});
    Slice kept{0, 0};
    if (any(line)) {
      kept = {front ? argmax(line).item<std::int64_t>() : 0,
              line.size() - (back ? argmax(flip(line)).item<std::int64_t>() : 0)};
    }
    result = along(result, axis, kept);
  }
  return result;
}

Array compress(const Array& condition, const Array& x, std::optional<std::int64_t> axis) {
  detail::check_vector("compress", condition);
  return take(x, flatnonzero(condition), axis);
}

Array choose(const Array& indices, const std::vector<Input>& choices, IndexMode mode) {
  const auto count = std::ssize(choices);
  if (count == 0) fail<ValueError>("choose", "needs at least one choice");
  const Array which = detail::by_mode(as_positions("choose", indices), count, mode);
  if (mode == IndexMode::raise &&
      fails_check("choose", (which < 0) | (which >= count), "an index names no choice")) {
    fail<ValueError>("choose", "wants indices from 0 to ", count - 1, ", got ", to_string(which));
  }
  const Options typed{.dtype = result_type(choices)};
  Array result = where(which == 0, choices[0], choices.back(), typed);
  for (std::int64_t i = 1; i + 1 < count; ++i)
    result = where(which == i, choices[i], result, typed);
  return result;
}

Array select(const std::vector<Array>& conditions, const std::vector<Input>& choices,
             const Input& otherwise) {
  if (conditions.empty() || conditions.size() != choices.size()) {
    fail<ValueError>("select", "wants as many conditions as choices, and at least one, got ",
                     conditions.size(), " and ", choices.size());
  }
  std::vector<Input> all = choices;
  all.push_back(otherwise);
  const Options typed{.dtype = result_type(all)};
  Array result;
  for (std::size_t i = conditions.size(); i-- > 0;) {
    if (conditions[i].dtype() != bool_)
      fail<TypeError>("select", "conditions must be bool, got ", conditions[i].dtype());
    result = where(conditions[i], choices[i], result.defined() ? result : otherwise, typed);
  }
  return result;
}

void put(const Array& x, const Array& indices, const Input& values, IndexMode mode) {
  const Array places = detail::by_mode(as_positions("put", indices).reshape(-1), x.size(), mode);
  const Array cycle = in_dtype_of(x, values);
  if (cycle.size() == 0 && x.size() != 0) return;
  const Array flat = x.c_contiguous() ? x.reshape(-1) : x.copy().reshape(-1);
  set_item(flat, {{places}}, cycle.size() == 1 ? cycle.reshape({}) : resize(cycle, places.size()));
  if (!x.c_contiguous()) copyto(x, flat.reshape(x.shape()));
}

void putmask(const Array& x, const Array& mask, const Input& values) {
  const Array flags = mask_like("putmask", x, mask);
  const Array cycle = in_dtype_of(x, values);
  if (cycle.size() == 0) return;
  const Array spread = cycle.size() == 1          ? cycle.reshape({})
                       : cycle.size() == x.size() ? cycle.reshape(x.shape())
                                                  : resize(cycle, x.shape());
  where(flags, spread, x, {.out = x});
}

void place(const Array& x, const Array& mask, const Input& values) {
  const Array flags = mask_like("place", x, mask);
  const Array cycle = in_dtype_of(x, values);
  if (cycle.size() == 0) {
    if (fails_check("place", flags, "there are no values"))
      fail<ValueError>("place", "needs at least one value");
  } else if (cycle.size() == 1) {
    putmask(x, flags, cycle);
  } else if (detail::is_traced(flags)) {
    putmask(x, flags, take(cycle, cumsum(flags) - 1, {}, IndexMode::wrap));
  } else {
    put(x, flatnonzero(flags), cycle);
  }
}

void put_along_axis(const Array& x, const Array& indices, const Input& values, std::int64_t axis) {
  constexpr std::string_view function = "put_along_axis";
  const std::int64_t indexed = axis_of(function, x, axis);
  if (!detail::is_integer(indices.dtype()))
    fail<IndexError>(function, "indices must be integers, got ", indices.dtype());
  if (indices.ndim() != x.ndim())
    fail<ValueError>(function, "indices need ", x.ndim(), " dimensions, got ", indices.shape());
  std::vector<Selector> selectors;
  for (std::int64_t i = 0; i < x.ndim(); ++i) {
    selectors.emplace_back(
        i == indexed ? indices : detail::lying_along(backend(x.device()).arange(x.shape(i)), x, i));
  }
  set_item(x, selectors, values);
}

Array packbits(const Array& x, std::optional<std::int64_t> axis, BitOrder order) {
  if (detail::is_inexact(x.dtype()))
    fail<TypeError>("packbits", "wants integers or bool, got ", x.dtype());
  if (!axis) return packbits(x.reshape(-1), 0, order);
  const Array lines = moveaxis(atleast_1d(x), *axis, -1);
  if (lines.ndim() == 1) {
    if (Array packed = detail::pack_on_host(lines, order == BitOrder::big); packed.defined())
      return packed;
  }
  const std::int64_t bytes = detail::ceil_div(lines.shape(-1), 8);
  const Dims shape = detail::splice(lines.shape(), lines.ndim() - 1, 1, bytes);
  const Array bits =
      detail::empty_beside(x, detail::splice(shape, shape.size() - 1, 1, 8 * bytes), uint8);
  bits[{ellipsis, Slice{0, lines.shape(-1)}}] = lines != 0;
  bits[{ellipsis, Slice{lines.shape(-1)}}] = 0;
  Array packed = detail::pack_on_host(bits, order == BitOrder::big);
  if (!packed.defined()) {
    packed = sum(bits.reshape(detail::splice(shape, shape.size(), 0, 8))
                     << bit_shifts(x.device(), order),
                 {.axis = -1, .dtype = uint8});
  }
  return moveaxis(packed.reshape(shape), -1, *axis);
}

Array unpackbits(const Array& x, std::optional<std::int64_t> axis,
                 std::optional<std::int64_t> count, BitOrder order) {
  if (x.dtype() != uint8) fail<TypeError>("unpackbits", "wants uint8, got ", x.dtype());
  if (!axis) return unpackbits(x.reshape(-1), 0, count, order);
  const Array lines = moveaxis(atleast_1d(x), *axis, -1);
  const std::int64_t length = 8 * lines.shape(-1);
  if (count && *count < -length)
    fail<ValueError>("unpackbits", "cannot leave off ", -*count, " of ", length, " bits");
  Array bits = detail::unpack_on_host(lines, order == BitOrder::big);
  if (!bits.defined()) bits = (lines[{ellipsis, newaxis}] >> bit_shifts(x.device(), order)) & 1;
  bits = bits.reshape(detail::splice(lines.shape(), lines.ndim() - 1, 1, length));
  if (count && *count > length) {
    std::vector<Padding> margins(bits.ndim());
    margins.back().after = *count - length;
    bits = pad(bits, margins);
  }
  return moveaxis(bits[{ellipsis, Slice{0, count}}], -1, *axis);
}

}  // namespace corewise
