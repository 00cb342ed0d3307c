#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/native/runtime/loop.hpp"
#include "backends/native/runtime/transfer.hpp"
#include "backends/native/runtime/walk.hpp"

namespace corewise::detail::native {

/// A loop, with what one request adds to it.
struct Feed {
  Feed(const Request& request, Loop given);

  Loop loop;
  DTypes rounding;  ///< The request's dtypes, which a loop in a wider dtype must still round to.
  Variant variant;
  std::uint32_t buffered = 0;  ///< Bits for the operands whose dtype or core the loop cannot take.
  std::uint32_t adjacent = 0;  ///< Bits for those whose elements must lie side by side in a run.

  std::int64_t longest_run;  ///< In items, between two checkpoints.

  /// Whether an operand whose items lie `step` apart can only reach the loop through a buffer.
  bool needs_buffer(const Call& call, std::size_t operand, std::int64_t step) const {
    return ((buffered >> operand) & 1U) != 0 ||
           (call.in_place && !loop.reads_first && operand >= call.geometry.inputs) ||
           (((adjacent >> operand) & 1U) != 0 && step != itemsize(loop.dtypes[operand]) &&
            !call.geometry.loop_shape.empty());
  }

  /// The short way for a loop of one dimension or none. False if it would need a Feeder.
  bool run_directly(const Call& call, std::int64_t count) const;
};

/// Hands stretches to a loop on one thread. Operands of the wrong dtype or layout, outputs that
/// are also inputs, and items that a mask scatters go through buffers, a batch at a time, so the
/// memory needed never grows with the stack.
class Feeder {
 public:
  Feeder(const Feed& feed, const Call& call, const Walk& walk);

  void operator()(const Stretch& stretch);

  /// Loop positions of the items that failed so far.
  const std::vector<FailedItem>& failures() const { return failures_; }

 private:
  /// Consecutive items of the current stretch.
  struct Span {
    std::int64_t first = 0;
    std::int64_t count = 0;
  };

  struct Stage {
    std::size_t operand = 0;
    Transfer transfer = {};
    bool shared = false;  ///< One buffered item serves them all.
    std::int64_t item_bytes = 0;
    Dims core_strides = {};  ///< In the buffer.
    /// One item as a block to transfer, whose first extent scales with the number of items, and
    /// its strides at home and in the buffer.
    Dims shape = {};
    std::array<Dims, 2> strides = {};
    std::byte* buffer = nullptr;
    const std::byte* holds = nullptr;  ///< For a broadcast input, the item now in the buffer.
  };

  void plan_stages();
  void gather_selected(const Stretch& stretch);
  void run_batch(const Stretch& stretch, std::span<const Span> spans);
  void move_items(Stage& stage, std::byte* first, std::span<const Span> spans) const;

  const Feed& feed_;
  const Call& call_;
  const Walk& walk_;
  bool compacts_;  ///< Whether masked items are moved together, to fill the lanes.
  SmallVector<Items, 4> items_;
  SmallVector<Stage, 2> stages_;
  std::int64_t capacity_;       ///< Items in a batch.
  std::int64_t unchecked_ = 0;  ///< Items since the last checkpoint.
  Scratch buffers_;
  std::vector<Span> selected_;
  std::vector<FailedItem> failures_;
};

}  // namespace corewise::detail::native
