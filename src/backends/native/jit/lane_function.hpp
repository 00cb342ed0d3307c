#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/native/jit/placement.hpp"
#include "backends/native/runtime/run.hpp"

namespace corewise::detail::native {

/// A block of items, one in each lane.
struct LaneBlock {
  /// A place for each, according to its Home. In lanes, real k of the core lies `k * width` reals
  /// in, with the lanes side by side. In items, the place holds each lane's address of its core.
  /// Otherwise it is the first item.
  /// After them, for a program that can fail, comes a byte for each lane.
  std::byte* const* operands;
  std::byte* workspace;
  std::int64_t count;
  /// For an interleaved operand, the bytes from one real to the next.
  const std::int64_t* pitches;
  /// To be called every few dozen cycles: it prefetches some of the next block.
  void (*pause)(void* prefetcher);
  void* prefetcher;
};

/// What a program asks of whoever brings it its blocks.
struct LaneNeeds {
  LaneNeeds() = default;
  LaneNeeds(const ir::Program& program, const Placement& placement);

  Placement placement;
  std::size_t inputs = 0;
  bool can_fail = false;
  bool transposes = false;  ///< Whether any operand is in lanes or packed.
  /// Operands are transposed into lanes a whole vector at a time, so no block has fewer items.
  std::int64_t narrowest = 1;
  std::int64_t width = 0;    ///< A multiple of `narrowest` and of `granule`.
  std::int64_t granule = 1;  ///< A power of two, of which each count is a multiple.
  std::int64_t workspace_bytes = 0;
  std::int64_t stack_bytes = 0;  ///< The most that its own variables take of the thread's stack.
};

/// A program, ready to run on blocks: interpreted or compiled.
class LaneFunction : public LaneNeeds {
 public:
  explicit LaneFunction(const LaneNeeds& needs) : LaneNeeds(needs) {}
  virtual ~LaneFunction();
  /// Once for a workspace, before blocks of at most `count` items use it.
  virtual void prepare(std::byte* workspace, std::int64_t count) const = 0;
  virtual void run(const LaneBlock& block) const = 0;
};

/// Of the `count` items from `first`, those whose status is not zero.
void report_failures(const Run& run, std::int64_t first, const std::byte* status,
                     std::int64_t count);

/// For a function that transposes no operand. It starts sooner than `InstructionSet::run_in_lanes`.
void run_in_items(const Run& run, const LaneFunction& function);

}  // namespace corewise::detail::native
