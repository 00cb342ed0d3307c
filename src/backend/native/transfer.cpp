#include "backend/native/transfer.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace corewise::detail::native {
namespace {

template <std::size_t Size>
void copy_sized(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step,
                std::int64_t count) {
  using Bytes = std::array<std::byte, Size>;
  if (from_step == 0 && to_step == Size) {
    std::fill_n(reinterpret_cast<Bytes*>(to), count, Bytes(*reinterpret_cast<const Bytes*>(from)));
    return;
  }
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) {
    std::memcpy(to + (i * to_step), from + (i * from_step), Size);
  }
}

void copy(std::int64_t size, const std::byte* from, std::int64_t from_step, std::byte* to,
          std::int64_t to_step, std::int64_t count) {
  if (from == to && from_step == to_step) return;
  if (from_step == size && to_step == size) {
    std::memcpy(to, from, count * size);
    return;
  }
  switch (size) {
    case 1: copy_sized<1>(from, from_step, to, to_step, count); break;
    case 2: copy_sized<2>(from, from_step, to, to_step, count); break;
    case 4: copy_sized<4>(from, from_step, to, to_step, count); break;
    case 8: copy_sized<8>(from, from_step, to, to_step, count); break;
    default: copy_sized<16>(from, from_step, to, to_step, count); break;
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
  for (std::int64_t i = 0; i < shape[0]; ++i) {
    (*this)(from + (i * from_strides[0]), from_strides + 1, to + (i * to_strides[0]),
            to_strides + 1, shape + 1, rank - 1);
  }
}

}  // namespace corewise::detail::native
