// Blocks whose start may be traced. Such a block is one entry of the view that holds every block of
// its shape, so all its elements share one index.

#include "api/dynamic_slices.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "api/compose.hpp"
#include "operation/families.hpp"
#include "operation/promotion.hpp"

namespace corewise {
namespace detail {
namespace {

/// The block is `windows[starts]`.
struct SlidingBlock {
  Array windows;
  Inputs starts;
};

void check_start(std::string_view function, const Input& start) {
  if (const DType dtype = typed(start).dtype; !is_integer(dtype))
    fail<TypeError>(function, "a start index must be an integer, got ", dtype);
  if (start.array() != nullptr && start.array()->ndim() != 0)
    fail<ValueError>(function, "a start index must be a scalar, got shape ",
                     start.array()->shape());
}

/// Counted from the end of an axis of that `extent` if it is negative, and held within 0 to `last`.
std::int64_t known_start(const Input& start, std::int64_t extent, std::int64_t last) {
  const Array* const array = start.array();
  if (kind(typed(start).dtype) == 'u') {
    const auto given =
        array != nullptr ? array->item<std::uint64_t>() : start.scalar().as<std::uint64_t>();
    return static_cast<std::int64_t>(std::min<std::uint64_t>(given, last));
  }
  const auto given =
      array != nullptr ? array->item<std::int64_t>() : start.scalar().as<std::int64_t>();
  return std::clamp<std::int64_t>(given < 0 ? given + extent : given, 0, last);
}

Array traced_start(const Array& start, std::int64_t extent, std::int64_t last) {
  const Array given = as_strong(start);
  const Array index = (given.dtype() == uint64 ? minimum(given, last) : given).astype(int64);
  return minimum(maximum(where(index < 0, index + extent, index), 0), last);
}

SlidingBlock block_of(std::string_view function, const Array& x, const std::vector<Input>& starts,
                      const Dims& sizes) {
  if (std::ssize(starts) != x.ndim()) {
    fail<ValueError>(function, "needs a start index for each axis of shape ", x.shape(), ", got ",
                     starts.size());
  }
  const auto fits = [](std::int64_t size, std::int64_t extent) {
    return 0 <= size && size <= extent;
  };
  if (!std::ranges::equal(sizes, x.shape(), fits))
    fail<ValueError>(function, "a block of shape ", sizes, " does not fit in shape ", x.shape());

  SlidingBlock block;
  Dims shape;
  Dims strides;
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < starts.size(); ++axis) {
    check_start(function, starts[axis]);
    const std::int64_t extent = x.shape()[axis];
    const std::int64_t last = extent - sizes[axis];
    const Array* const array = starts[axis].array();
    if (last == 0 || element_count(sizes) == 0) continue;
    if (array != nullptr && is_traced(*array)) {
      block.starts.emplace_back(traced_start(*array, extent, last));
      shape.push_back(last + 1);
      strides.push_back(x.strides()[axis]);
    } else {
      offset += known_start(starts[axis], extent, last) * x.strides()[axis];
    }
  }
  shape.append(sizes);
  strides.append(x.strides());
  block.windows = view_of(x, shape, strides, offset);
  return block;
}

/// The first axes become the core.
Array with_core(const Array& x, std::size_t rank) {
  const auto rotated = [&](Dims dims) {
    std::rotate(dims.begin(), dims.begin() + rank, dims.end());
    return dims;
  };
  return view_of(x, rotated(x.shape()), rotated(x.strides()));
}

}  // namespace

Array get_in_bounds(std::string_view function, const Array& x, Inputs indices) {
  const std::size_t rank = indices.size();
  if (rank == 0) return x.copy();
  indices.insert(indices.begin(), with_core(x, rank));
  Options options{.signature = {x.dtype()}, .order = Order::C};
  options.signature.resize(rank + 1, int64);
  options.signature.emplace_back(x.dtype());
  Array result;
  execute(gather_of(function, rank, Bounds::kept), indices, options, {&result, 1});
  return result;
}

void set_in_bounds(std::string_view function, const Array& x, Inputs indices, const Array& value) {
  const std::size_t rank = indices.size();
  if (rank == 0) return copyto(x, value, Casting::unsafe);
  indices.emplace_back(value);
  Options options{.out = with_core(x, rank), .casting = Casting::unsafe};
  options.signature.resize(rank, int64);
  options.signature.resize(rank + 2, x.dtype());
  Array result;
  execute(scatter_of(function, rank, nullptr, Bounds::kept), indices, options, {&result, 1});
}

}  // namespace detail

Array dynamic_slice(const Array& operand, const std::vector<Input>& start_indices,
                    const Dims& slice_sizes) {
  const auto [windows, starts] =
      detail::block_of("dynamic_slice", detail::as_strong(operand), start_indices, slice_sizes);
  return detail::get_in_bounds("dynamic_slice", windows, starts);
}

Array dynamic_update_slice(const Array& operand, const Array& update,
                           const std::vector<Input>& start_indices) {
  constexpr std::string_view function = "dynamic_update_slice";
  if (update.ndim() != operand.ndim()) {
    detail::fail<ValueError>(function, "the update needs as many axes as shape ", operand.shape(),
                             ", got shape ", update.shape(), "; add them with None or reshape");
  }
  if (!can_cast(update.dtype(), operand.dtype(), Casting::same_kind)) {
    detail::fail<TypeError>(function, "cannot put ", update.dtype(), " into an array of ",
                            operand.dtype(), "; convert one with astype");
  }
  Array result = detail::as_strong(operand).copy();
  const auto [windows, starts] = detail::block_of(function, result, start_indices, update.shape());
  detail::set_in_bounds(function, windows, starts, detail::as_strong(update));
  return result;
}

}  // namespace corewise
