#include "backends/native/runtime/transfer.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace corewise::detail::native {
namespace {

/// So many runs, each that much further on.
struct Rows {
  std::int64_t count = 1;
  std::int64_t from_step = 0;
  std::int64_t to_step = 0;
};

template <std::size_t Size>
void copy_sized(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step,
                std::int64_t count, const Rows rows) {
  using Bytes = std::array<std::byte, Size>;
  for (std::int64_t row = 0; row < rows.count; ++row) {
    const std::byte* const source = from + (row * rows.from_step);
    std::byte* const target = to + (row * rows.to_step);
    if (from_step == Size && to_step == Size) {
      std::memcpy(target, source, count * Size);
    } else if (from_step == 0 && to_step == Size && count * Size >= cache_line) {
      std::array<Bytes, cache_line / Size> line;
      line.fill(*reinterpret_cast<const Bytes*>(source));
      const std::int64_t last = (count * Size) - cache_line;
      for (std::int64_t at = 0; at < last; at += cache_line)
        std::memcpy(target + at, &line, cache_line);
      std::memcpy(target + last, &line, cache_line);
    } else {
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < count; ++i) {
        std::memcpy(target + (i * to_step), source + (i * from_step), Size);
      }
    }
  }
}

void copy(std::int64_t size, const std::byte* from, std::int64_t from_step, std::byte* to,
          std::int64_t to_step, std::int64_t count, const Rows& rows = {}) {
  if (from == to && from_step == to_step && rows.from_step == rows.to_step) return;
  switch (size) {
    case 1: copy_sized<1>(from, from_step, to, to_step, count, rows); break;
    case 2: copy_sized<2>(from, from_step, to, to_step, count, rows); break;
    case 4: copy_sized<4>(from, from_step, to, to_step, count, rows); break;
    case 8: copy_sized<8>(from, from_step, to, to_step, count, rows); break;
    default: copy_sized<16>(from, from_step, to, to_step, count, rows); break;
  }
}

}  // namespace

Transfer::Transfer(DType from, DType via, DType to)
    : from_size_(itemsize(from)), to_size_(itemsize(to)) {
  if (from != via) first_ = instruction_set().cast(from, via);
  if (via != to) (first_ == nullptr ? first_ : second_) = instruction_set().cast(via, to);
}

void Transfer::operator()(const std::byte* from, std::int64_t from_step, std::byte* to,
                          std::int64_t to_step, std::int64_t count) const {
  if (!converts()) {
    copy(from_size_, from, from_step, to, to_step, count);
    return;
  }
  if (from_step == from_size_ && to_step == to_size_ && second_ == nullptr) {
    first_(from, to, count);
    return;
  }
  // Casts want contiguous elements, so the others pass through two buffers by turns.
  constexpr std::int64_t block = 256;
  alignas(cache_line) std::array<std::array<std::byte, block * 16>, 2> buffers;
  for (std::int64_t done = 0; done < count; done += block) {
    const std::int64_t length = std::min(block, count - done);
    copy(from_size_, from + (done * from_step), from_step, buffers[0].data(), from_size_, length);
    first_(buffers[0].data(), buffers[1].data(), length);
    if (second_ != nullptr) second_(buffers[1].data(), buffers[0].data(), length);
    const std::byte* converted = buffers[second_ != nullptr ? 0 : 1].data();
    copy(to_size_, converted, to_size_, to + (done * to_step), to_step, length);
  }
}

void Transfer::operator()(const std::byte* from, const std::int64_t* from_strides, std::byte* to,
                          const std::int64_t* to_strides, const std::int64_t* shape,
                          std::size_t rank) const {
  if (rank == 1) {
    if (shape[0] != 0) (*this)(from, from_strides[0], to, to_strides[0], shape[0]);
    return;
  }
  // Rows may be short, so the last axis that has several goes into the loop over them.
  const std::size_t last = rank - 1;
  if (!converts() &&
      std::all_of(shape + 1, shape + last, [](std::int64_t extent) { return extent == 1; })) {
    if (shape[last] != 0)
      copy(from_size_, from, from_strides[last], to, to_strides[last], shape[last],
           {shape[0], from_strides[0], to_strides[0]});
    return;
  }
  for (std::int64_t i = 0; i < shape[0]; ++i) {
    (*this)(from + (i * from_strides[0]), from_strides + 1, to + (i * to_strides[0]),
            to_strides + 1, shape + 1, rank - 1);
  }
}

}  // namespace corewise::detail::native
