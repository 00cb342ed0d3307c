#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>

#include "core/array_state.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"

namespace corewise {

DType Array::dtype() const { return state().dtype; }
const Dims& Array::shape() const& { return state().shape; }
const Dims& Array::strides() const& { return state().strides; }
std::int64_t Array::ndim() const { return std::ssize(shape()); }
std::int64_t Array::size() const { return detail::element_count(shape()); }
std::int64_t Array::itemsize() const { return corewise::itemsize(dtype()); }
std::int64_t Array::nbytes() const { return size() * itemsize(); }
bool Array::writeable() const { return state().writeable; }
bool Array::c_contiguous() const { return detail::is_row_major(shape(), strides(), dtype()); }
bool Array::f_contiguous() const { return detail::is_column_major(shape(), strides(), dtype()); }
Device Array::device() const { return Device(*state().backend); }

std::int64_t Array::shape(std::int64_t axis) const {
  return shape()[detail::normalize_axis("shape", axis, shape().size())];
}

void Array::refuse_undefined() {
  throw ValueError("expected an array, got an Array that was never assigned or was moved from");
}

void Array::check_one_element() const {
  if (size() != 1) {
    detail::fail<ValueError>("item", "only an array of one element is a number, got shape ",
                             shape(), "; for a truth value use any() or all()");
  }
}

void Array::check_rank(std::size_t rank) const {
  if (shape().size() != rank) {
    detail::fail<ValueError>("view", "asked for ", rank, " dimensions, got shape ", shape());
  }
}

Array detail::make_array(ArrayState state) {
  // 16 bits for each extent and stride of up to three dimensions.
  std::uint64_t extents = 0;
  std::uint64_t strides = 0;
  bool brief = state.shape.size() <= 3;
  for (std::size_t axis = 0; brief && axis < state.shape.size(); ++axis) {
    brief = std::in_range<std::uint16_t>(state.shape[axis]) &&
            std::in_range<std::int16_t>(state.strides[axis]);
    extents = (extents << 16U) | static_cast<std::uint16_t>(state.shape[axis]);
    strides = (strides << 16U) | static_cast<std::uint16_t>(state.strides[axis]);
  }
  const std::uint64_t flags = (static_cast<std::uint64_t>(state.traced) << 6U) |
                              (state.writeable ? 2U : 0U) | (brief ? 1U : 0U);
  state.summary = {(extents << 16U) | (state.shape.size() << 8U) |
                       (static_cast<std::uint64_t>(state.dtype) << 2U) | flags,
                   strides};
  return Array(std::make_shared<const ArrayState>(std::move(state)));
}

Array detail::view_of(const Array& base, Dims shape, Dims strides, std::int64_t offset) {
  const ArrayState& state = base.state();
  // An empty view may start past the block, where even forming its address is undefined.
  const std::int64_t start = element_count(shape) == 0 ? 0 : state.offset + offset;
  return make_array({.buffer = state.buffer,
                     .offset = start,
                     .backend = state.backend,
                     .dtype = state.dtype,
                     .writeable = state.writeable,
                     .traced = state.traced,
                     .scope = state.scope,
                     .block = state.block,
                     .shape = std::move(shape),
                     .strides = std::move(strides)});
}

}  // namespace corewise
