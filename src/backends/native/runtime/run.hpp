#pragma once

// All that a CPU loop sees. Code compiled for one instruction set includes little else, and what
// it calls here is out of line, so no function is compiled for two of them under one name.

#include <corewise/detail/items.hpp>
#include <corewise/primitive.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "dispatch/failure_log.hpp"

namespace corewise::detail::native {

inline constexpr std::int64_t cache_line = 64;
/// The bytes to prefetch from one place at a time. Memory is slow to deliver scattered lines.
inline constexpr std::int64_t prefetch_burst = 4 * cache_line;

#ifdef COREWISE_SANITIZE
inline constexpr bool address_sanitizer = true;
#else
inline constexpr bool address_sanitizer = false;
#endif

/// Some consecutive items along one loop dimension.
struct Run {
  const Items* operands = nullptr;  ///< Inputs, then outputs.
  std::size_t operand_count = 0;
  std::int64_t count = 0;
  /// The length of that whole dimension. Unlike `count` it does not depend on the thread count,
  /// so a loop may choose its method by it.
  std::int64_t extent = 0;
  Variant variant = {};
  std::vector<FailedItem>* failures = nullptr;  ///< Null if nobody asks.
  std::uint8_t reported = 0xff;  ///< A failure is left out unless its status has one of these bits.

  void report_failure(std::int64_t item, std::uint8_t status = 1) const;
  /// Reports the item, and fills its floating-point outputs with NaN and its indices with -1. Their
  /// cores have at most two dimensions.
  void fail(std::int64_t item, std::size_t first_output) const;
};

using LoopFunction = void (*)(const Run& run);

/// Throws if the call has been interrupted, or has failed on another thread. A loop that can be
/// long for one item calls this every few microseconds to milliseconds.
void checkpoint();

/// Working memory for the length of a scope, aligned to a cache line. Small amounts come from a
/// stack that each thread keeps, and cost no allocation.
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(std::int64_t bytes) { acquire(bytes); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (stack_top_ != nullptr) *stack_top_ -= stack_bytes_;
  }

  /// Makes this thread's stack hold so many bytes from now on, unless some of it is in use.
  static void reserve(std::int64_t bytes);

  /// At most once, and only while no later Scratch of this thread is alive.
  void acquire(std::int64_t bytes);

  template <class T>
  [[gnu::always_inline]] T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  void* data_ = nullptr;
  std::int64_t* stack_top_ = nullptr;
  std::int64_t stack_bytes_ = 0;
  std::shared_ptr<void> own_block_;
};

}  // namespace corewise::detail::native
