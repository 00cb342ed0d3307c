#pragma once

#include <atomic>
#include <cstdint>

namespace corewise::detail {

/// What `counters()` reports.
struct Totals {
  std::atomic<std::int64_t> launches;
  std::atomic<std::int64_t> compiles;
  std::atomic<std::int64_t> bytes_to_device;
  std::atomic<std::int64_t> bytes_from_device;
  std::atomic<std::int64_t> bytes_read;
  std::atomic<std::int64_t> bytes_written;
};

inline constinit Totals totals;

}  // namespace corewise::detail
