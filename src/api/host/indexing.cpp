#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "algorithm/masks.hpp"
#include "api/compose.hpp"
#include "api/host/kernels.hpp"
#include "api/host/vectors.hpp"

namespace corewise::detail {
namespace {

/// Calls `use` with a type of the size of an element, for work that only moves them.
auto with_bytes_of(DType dtype, const auto& use) {
  switch (itemsize(dtype)) {
    case 1: return use(std::array<std::byte, 1>{});
    case 2: return use(std::array<std::byte, 2>{});
    case 4: return use(std::array<std::byte, 4>{});
    case 8: return use(std::array<std::byte, 8>{});
    default: return use(std::array<std::byte, 16>{});
  }
}

bool can_move_selected(const Array& x, const Array& mask) {
  return mask.dtype() == bool_ && mask.shape() == x.shape() && x.ndim() != 0 &&
         are_host_vectors(x, mask) &&
         (x.size() <= few_elements || (x.c_contiguous() && mask.c_contiguous()));
}

/// Between the elements of `x` that the mask selects and the contiguous ones of `packed`.
template <bool Gathering>
void move_selected(const Array& x, const Array& mask, const Array& packed) {
  const auto long_call = long_call_for(x.size());
  with_bytes_of(x.dtype(), [&]<class T>(T) {
    const auto move = [few = elements_of<T>(packed).data(), room = packed.size()](
                          T* place, std::int64_t rank, auto count) {
      if (rank + count <= room)
        std::memcpy(Gathering ? few + rank : place, Gathering ? place : few + rank,
                    count * sizeof(T));
    };
    const auto whole = elements_of<T>(x);
    const auto flags = elements_of<std::uint8_t>(mask);
    if (x.c_contiguous() && mask.c_contiguous()) {
      algorithm::for_each_selected(
          flags.data(), flags.size(),
          [=, first = whole.data()](std::int64_t place, std::int64_t rank, auto count) {
            move(first + place, rank, count);
          });
      return;
    }
    for (std::int64_t i = 0, rank = 0; i < flags.size(); ++i) {
      if (flags[i] != 0) move(&whole[i], rank++, 1);
    }
  });
}

std::int64_t count_selected(const Array& mask) {
  const std::optional<std::int64_t> count = count_on_host(mask);
  return count ? *count : count_nonzero(mask).item<std::int64_t>();
}

/// False if a position is out of range.
template <class T>
bool gather_few(const View<T, 1>& from, const Vector<std::int64_t>& positions, T* to) {
  const std::int64_t n = from.size();
  for (std::int64_t i = 0; i < positions.size(); ++i) {
    const std::int64_t at = positions[i];
    if (at < -n || at >= n) return false;
    to[i] = from[at < 0 ? at + n : at];
  }
  return true;
}

}  // namespace

Array select_on_host(const Array& x, const Array& index) {
  if (can_move_selected(x, index)) {
    Array result = new_array(x.device(), x.dtype(), Dims{count_selected(index)});
    if (result.size() != 0) move_selected<true>(x, index, result);
    return result;
  }
  if (index.dtype() != int64 || x.ndim() != 1 || index.ndim() == 0 || index.size() > 1 << 14 ||
      !are_host_vectors(x, index)) {
    return {};
  }
  const Array result = new_array(x.device(), x.dtype(), index.shape());
  const bool are_in_range = with_bytes_of(x.dtype(), [&]<class T>(T) {
    return gather_few(elements_of<T>(x), elements_of<const std::int64_t>(index),
                      elements_of<T>(result).data());
  });
  return are_in_range ? result : Array{};
}

bool assign_on_host(const Array& x, const Array& mask, const Array& values) {
  if (!can_move_selected(x, mask) || values.dtype() != x.dtype() || values.ndim() != 1 ||
      !values.c_contiguous() || !x.writeable() || !are_host_vectors(x, values) ||
      may_overlap(x, mask) || may_overlap(x, values) || count_selected(mask) != values.size()) {
    return false;
  }
  move_selected<false>(x, mask, values);
  return true;
}

Array find_true_on_host(const Array& x) {
  const std::optional<std::int64_t> count = count_on_host(x);
  if (!count) return {};
  Array result = new_array(x.device(), int64, Dims{*count});
  visit(readable(x.dtype()), [&]<class T>() {
    const auto values = elements_of<const T>(x);
    for (std::int64_t i = 0, found = 0; found < *count && i < values.size(); ++i) {
      reinterpret_cast<std::int64_t*>(bytes_of(result))[found] = i;
      found += values[i] != T{} ? 1 : 0;
    }
  });
  return result;
}

Array repeat_on_host(const Array& x, const Array& counts, std::int64_t total) {
  if (x.ndim() != 1 || total == 0 || !are_host_vectors(x, counts)) return {};
  Array result = empty_beside(x, {total}, x.dtype());
  const auto long_call = long_call_for(x.size() + total);
  with_bytes_of(x.dtype(), [&]<class T>(T) {
    const auto values = elements_of<const T>(x);
    const auto times = elements_of<const std::int64_t>(counts);
    T* const out = elements_of<T>(result).data();
    // Writing a few copies too many, which the next will replace, spares a branch.
    constexpr std::int64_t ahead = 4;
    for (std::int64_t i = 0, at = 0; i < values.size(); ++i) {
      const std::int64_t count = std::clamp<std::int64_t>(times[i], 0, total - at);
      const T value = values[i];
      if (count <= ahead && at + ahead <= total) {
        std::fill_n(out + at, ahead, value);
      } else {
        std::fill_n(out + at, count, value);
      }
      at += count;
    }
  });
  return result;
}

std::vector<Array> unravel_on_host(const Array& places, const Dims& shape) {
  if (shape.empty() || !is_host_vector(places)) return {};
  std::vector<Array> positions;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    positions.push_back(new_array(places.device(), int64, places.shape()));
  const auto long_call = long_call_for(places.size());
  auto from = elements_of<const std::int64_t>(places);
  std::int64_t* const rest = elements_of<std::int64_t>(positions[0]).data();
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    std::int64_t* const along_axis = elements_of<std::int64_t>(positions[axis]).data();
    const auto extent = static_cast<std::uint64_t>(shape[axis]);
    for (std::int64_t i = 0, count = from.size(); i < count; ++i) {
      const auto place = static_cast<std::uint64_t>(from[i]);
      rest[i] = static_cast<std::int64_t>(place / extent);
      along_axis[i] = static_cast<std::int64_t>(place % extent);
    }
    from = elements_of<const std::int64_t>(positions[0]);
  }
  for (std::int64_t i = 0; shape.size() == 1 && i < from.size(); ++i) rest[i] = from[i];
  return positions;
}

}  // namespace corewise::detail
