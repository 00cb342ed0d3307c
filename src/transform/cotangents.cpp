#include "transform/cotangents.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <optional>

#include "operation/families.hpp"

namespace corewise::detail::transform {
namespace {

/// The shortest axis of a view that has elements more than once, as sliding windows do.
std::optional<std::size_t> overlapping_axis(const Array& x) {
  Dims axes;
  for (std::int64_t axis = 0; axis < x.ndim(); ++axis) {
    if (x.shape(axis) > 1) axes.push_back(axis);
  }
  const auto stride = [&](std::int64_t axis) { return std::abs(x.strides()[axis]); };
  std::ranges::sort(axes, {}, stride);
  std::int64_t reach = itemsize(x.dtype());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (stride(axes[i]) < reach) {
      return *std::ranges::min_element(axes.begin(), axes.begin() + i + 1, {},
                                       [&](std::int64_t axis) { return x.shape(axis); });
    }
    reach += stride(axes[i]) * (x.shape(axes[i]) - 1);
  }
  return std::nullopt;
}

/// `target += term`, where an element that the target has several times gets each of its terms.
void add_into(const Array& target, const Array& term, std::int64_t most_pieces) {
  const std::optional<std::size_t> axis = overlapping_axis(target);
  if (!axis) {
    corewise::add(target, term, {.out = target});
  } else if (const std::int64_t pieces = target.shape()[*axis]; pieces <= most_pieces) {
    for (std::int64_t i = 0; i < pieces; ++i)
      add_into(along(target, *axis, i), along(term, *axis, i), most_pieces / pieces);
  } else {
    // One gather's transpose, with that axis as its core.
    const Array index = backend("native").arange(pieces);
    execute(scatter_of("a view", 1, &builtin(UfuncId::add), Bounds::kept),
            {index, moveaxis(term, *axis, -1)},
            {.out = expand_dims(moveaxis(target, *axis, -1), -2), .dtype = target.dtype()});
  }
}

}  // namespace

Array Cotangents::dense(VariableId value) const {
  const Variable& like = trace_.values[value];
  return sums_[value].defined() ? sums_[value]
                                : zero_terms({directions_, size_of(like)}, like.dtype);
}

Array Cotangents::open(VariableId value, const Place& place, const Dims& loop, const Dims& like) {
  sums_[value] = tracer().changeable(dense(value));
  const Array whole = view(sums_[value], place, loop);
  return view_of(whole, joined(directions_, like), whole.strides());
}

void Cotangents::add(VariableId value, const Array& term) {
  sums_[value] = sums_[value].defined() ? sums_[value] + term : term;
}

void Cotangents::add(VariableId value, const Place& place, const Dims& loop, Array term) {
  constexpr std::int64_t most_pieces = 64;
  Dims shape = joined(loop, place.layout.core_shape);
  const Dims strides = joined(place.layout.loop_strides, place.layout.core_strides);
  if (!is_complex(place.layout.dtype)) term = real(term);
  Dims summed;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (strides[axis] != 0) continue;
    if (term.shape(axis + 1) > 1) summed.push_back(axis + 1);
    shape[axis] = 1;
  }
  if (!summed.empty()) term = sum(term, {.axis = summed, .keepdims = true});
  const Variable& whole = trace_.values[value];
  if (!sums_[value].defined() && covers(whole, place, loop)) {
    sums_[value] = unset({directions_, size_of(whole)}, whole.dtype);
    return write(open(value, place, loop, shape), term);
  }
  const Array target = open(value, place, loop, shape);
  add_into(target, broadcast_to(term, target.shape()), most_pieces);
}

}  // namespace corewise::detail::transform
