#pragma once

#include <cstdint>

#include "backend/native/simd/loops.hpp"

namespace corewise::detail::native::COREWISE_ISA {

/// The bytes of one core, from its lowest address to its highest.
struct CoreSpan {
  explicit CoreSpan(const Items& items) : bytes(itemsize(items.dtype)) {
    for (std::size_t axis = 0; axis < items.rank; ++axis) {
      const std::int64_t reach = (items.shape[axis] - 1) * items.strides[axis];
      if (reach < 0) start += reach;
      bytes += reach < 0 ? -reach : reach;
    }
  }

  std::int64_t start = 0;
  std::int64_t bytes;
};

/// Fetches the items that come next, a little at a time, so that memory is busy while the current
/// ones are computed. Hardware prefetchers only run ahead of loads, and so rest during arithmetic.
/// Addresses are integers, since they run past the end of the stack.
class Prefetcher {
 public:
  Prefetcher() = default;

  /// Stays at one address. Even that must be a real one, or each tick walks the page tables.
  explicit Prefetcher(const void* rest)
      : origin_(reinterpret_cast<std::intptr_t>(rest)), next_(origin_) {}

  /// `batch` items will be fetched over the course of `ticks` calls of `tick`.
  Prefetcher(const Items& items, std::int64_t batch, std::int64_t ticks)
      : origin_(reinterpret_cast<std::intptr_t>(items.data)), step_(items.step) {
    const CoreSpan core(items);
    const std::int64_t distance = step_ < 0 ? -step_ : step_;
    // Only a stack that is one stream of nearly contiguous items.
    if (distance < core.bytes || distance > (2 * core.bytes) + cache_line) {
      step_ = 0;
      return;
    }
    origin_ += step_ < 0 ? core.start + core.bytes : core.start;
    advance_ = ((step_ * batch) / ticks) + (step_ < 0 ? -1 : 1);
  }

  void seek(std::int64_t item) { next_ = origin_ + (item * step_); }

  /// One cache line.
  void tick() {
    __builtin_prefetch(reinterpret_cast<const void*>(next_), 0,
                       2);  // NOLINT(performance-no-int-to-ptr)
    next_ += advance_;
  }

 private:
  std::intptr_t origin_ = 0;
  std::int64_t step_ = 0;
  std::intptr_t next_ = 0;
  std::int64_t advance_ = 0;
};

}  // namespace corewise::detail::native::COREWISE_ISA
