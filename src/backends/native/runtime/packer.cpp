#include "backends/native/runtime/packer.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/shape.hpp"

namespace corewise::detail::native {

Packer::Packer(const Request& request, const Feed& feed) : feed_(feed) {
  const Geometry& geometry = request.geometry;
  const std::size_t operands = geometry.layouts.size();
  if (geometry.masked || operands > most_operands || feed.adjacent + 1 != 1U << operands) return;
  for (std::size_t i = 0; i < operands; ++i) {
    const DType stored = geometry.layouts[i].dtype;
    const DType working = feed.loop.dtypes[i];
    transfers_.push_back(i < geometry.inputs ? Transfer(stored, feed.rounding[i], working)
                                             : Transfer(working, feed.rounding[i], stored));
  }
}

bool Packer::suits(const Geometry& geometry) const {
  const std::span<const std::int64_t> shape = geometry.loop_shape;
  return !transfers_.empty() && !shape.empty() &&
         (element_count(shape) <= longest_tiny_loop ||
          (shape.back() < 16 && element_count(shape.subspan(1)) <= tile));
}

void Packer::run(const Call& call, std::int64_t begin, std::int64_t end) const {
  const Geometry& geometry = call.geometry;
  const std::size_t rank = geometry.loop_shape.size();  // At most 10, as no extent is 1.
  const std::int64_t row = element_count(std::span(geometry.loop_shape).subspan(1));
  const std::int64_t height = tile / row;

  // A transfer runs fastest along its last axis, so the axes turn until the longest is there.
  const auto extent = [&](std::size_t axis) {
    return axis == 0 ? std::min(height, end - begin) : geometry.loop_shape[axis];
  };
  std::size_t turn = 0;
  for (std::size_t by = 1; by < rank; ++by) {
    if (extent(rank - 1 - by) > extent(rank - 1 - turn)) turn = by;
  }
  using Axes = std::array<std::int64_t, 10>;
  struct Operand {
    Axes strides;
    Axes packed_strides;
    bool is_dense;
  };
  Axes shape;
  std::array<Operand, most_operands> operands;
  std::array<Items, most_operands> items;
  for (std::size_t i = 0; i < transfers_.size(); ++i) {
    std::int64_t step = itemsize(feed_.loop.dtypes[i]);
    items[i] = {nullptr, step, feed_.loop.dtypes[i], 0, nullptr, nullptr};
    operands[i].is_dense = !transfers_[i].converts();
    for (std::size_t axis = rank; axis-- > 0; step *= geometry.loop_shape[axis]) {
      const std::size_t place = axis + turn < rank ? axis + turn : axis + turn - rank;
      shape[place] = geometry.loop_shape[axis];
      operands[i].strides[place] = geometry.layouts[i].loop_strides[axis];
      operands[i].packed_strides[place] = step;
      operands[i].is_dense = operands[i].is_dense && operands[i].strides[place] == step;
    }
  }

  alignas(cache_line) std::array<std::array<std::byte, tile * 16>, most_operands> buffers;
  for (std::int64_t first = begin, tiles = 1; first < end; first += height, ++tiles) {
    if (tiles % 256 == 0) checkpoint();
    shape[turn] = std::min(height, end - first);
    const auto home = [&](std::size_t i) {
      return call.addresses[i].host() + (first * operands[i].strides[turn]);
    };
    for (std::size_t i = 0; i < transfers_.size(); ++i) {
      const Operand& operand = operands[i];
      items[i].data = operand.is_dense ? home(i) : buffers[i].data();
      const bool packed_before = operand.strides[turn] == 0 && first != begin;
      if (operand.is_dense || packed_before || i >= geometry.inputs) continue;
      transfers_[i](home(i), operand.strides.data(), items[i].data, operand.packed_strides.data(),
                    shape.data(), rank);
    }
    feed_.loop.body(
        {.operands = items.data(), .operand_count = transfers_.size(), .count = shape[turn] * row});
    for (std::size_t i = geometry.inputs; i < transfers_.size(); ++i) {
      if (operands[i].is_dense) continue;
      transfers_[i](items[i].data, operands[i].packed_strides.data(), home(i),
                    operands[i].strides.data(), shape.data(), rank);
    }
  }
}

}  // namespace corewise::detail::native
