#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace corewise::detail::algorithm {

/// Takes n log n steps whatever the order of the keys. Unlike `std::sort_heap` it calls `pause` now
/// and then, so that it can be interrupted.
template <class T>
void heapsort(std::span<T> keys, const auto& pause) {
  constexpr std::size_t steps_between_pauses = 1024;
  for (std::size_t size = 1; size <= keys.size(); ++size) {
    if (size % steps_between_pauses == 0) pause();
    std::ranges::push_heap(keys.first(size));
  }
  for (std::size_t size = keys.size(); size > 1; --size) {
    if (size % steps_between_pauses == 0) pause();
    std::ranges::pop_heap(keys.first(size));
  }
}

}  // namespace corewise::detail::algorithm
