#pragma once

#include <cstddef>
#include <cstdint>

namespace corewise::detail::native {

/// A block of items, one in each lane. Real k of an operand's core lies `k * width` reals into its
/// place, with the lanes side by side.
struct LaneBlock {
  /// And after them, for a program that can fail, a byte for each lane.
  std::byte* const* operands;
  std::byte* workspace;
  std::int64_t count;
  /// To be called every few dozen cycles: it prefetches some of the next block.
  void (*pause)(void* prefetcher);
  void* prefetcher;
};

/// A program, ready to run on blocks: interpreted or compiled.
class LaneFunction {
 public:
  virtual ~LaneFunction();
  /// Once for a workspace, before blocks of at most `count` items use it.
  virtual void prepare(std::byte* workspace, std::int64_t count) const = 0;
  virtual void run(const LaneBlock& block) const = 0;

  std::int64_t width = 0;    ///< A multiple of 16 and of `granule`.
  std::int64_t granule = 1;  ///< A power of two, of which each count is a multiple.
  std::int64_t workspace_bytes = 0;
  std::int64_t stack_bytes = 0;  ///< The most that its own variables take of the thread's stack.
  std::size_t inputs = 0;
  bool can_fail = false;
};

}  // namespace corewise::detail::native
