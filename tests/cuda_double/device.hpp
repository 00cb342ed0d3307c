#pragma once

// What the doubles of the driver and of the libraries share.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace cuda_double {

struct Block {
  std::size_t bytes;
  int device;
};

inline std::map<const char*, Block, std::greater<>> blocks;
/// This thread's stack of contexts, as their devices.
inline thread_local std::vector<int> contexts;
/// A line for each call that a test may want to know of.
inline std::string calls;

/// The function that finds no memory, until some is freed.
inline std::string starved;

inline bool is_starved(const char* function) { return starved == function; }

/// The device on which all those bytes lie, or -1.
inline int device_holding(const void* address, std::size_t bytes = 1) {
  const auto* first = static_cast<const char*>(address);
  const auto found = blocks.lower_bound(first);
  if (found == blocks.end() || first + bytes > found->first + found->second.bytes) return -1;
  return found->second.device;
}

inline bool is_on_current_device(const void* address, std::size_t bytes) {
  return contexts.size() == 1 && device_holding(address, bytes) == contexts[0];
}

}  // namespace cuda_double
