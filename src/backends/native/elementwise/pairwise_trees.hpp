#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "backends/native/elementwise/map_loops.hpp"
#include "backends/native/jit/executable.hpp"
#include "backends/native/runtime/transfer.hpp"
#include "dispatch/backend.hpp"

namespace corewise::detail::native {

/// Combines the elements of cores by an associative and commutative function, in a balanced tree
/// whose shape follows from the operand's shape and strides alone. That bounds the error of a sum
/// by the depth of the tree, and gives the same bits however the work is shared among threads.
class PairwiseTrees {
 public:
  /// Roughly, in nanoseconds for one element.
  static constexpr double cost = 0.4;

  /// The reduction of `width` neighbouring items, side by side.
  struct Tree {
    const Items& in;
    const std::byte* data;
    std::int64_t width;
    /// Vectors run across the items, since the core is short or strided. Otherwise they run along
    /// it, and the width is 1.
    bool across;
    const Run& run;
    std::int64_t first;  ///< Of its items in the run.

    /// At a place in the row-major order of the first item's core.
    const std::byte* element(std::int64_t position) const;
    std::int64_t leaf_length() const {
      return across ? 16 : std::max<std::int64_t>(1024, 8192 / itemsize(in.dtype));
    }
  };

  /// Reads elements of dtype `stored`, rounds them as the request asks, and accumulates in `dtype`.
  /// With a `source`, the elements are what that makes of the elements of all inputs.
  PairwiseTrees(const Request& request, DType stored, DType dtype,
                std::shared_ptr<const Executable> source = nullptr);

  /// Calls `visit(first item, tree)` on trees that together cover the first operand of the run.
  void for_each_tree(const Run& run, const auto& visit) const {
    const Items& in = run.operands[0];
    const bool across = goes_across(run);
    // The elements of short cores share lines, which must stay in cache from one row to the next.
    const std::int64_t width =
        across ? std::max<std::int64_t>(row_bytes / std::max(size_, std::abs(in.step)), 256) : 1;
    for (std::int64_t first = 0; first < run.count; first += width) {
      visit(first, Tree{in, in.data + (first * in.step), std::min(width, run.count - first), across,
                        run, first});
    }
  }

  /// Elements `begin` to `end` of each core, at least one, into `tree.width` results.
  void reduce(const Tree& tree, std::int64_t begin, std::int64_t end, std::byte* result) const;
  /// The same for whole cores, on threads if they are long.
  void reduce_in_parallel(const Tree& tree, std::int64_t length, std::byte* result) const;

  /// The short way for a run of contiguous cores that are one leaf each. False for any other.
  bool reduce_leaves(const Run& run) const;

 private:
  static constexpr std::int64_t row_bytes = 32 << 10;

  bool goes_across(const Run& run) const;
  /// Whether the first input holds the elements just as they are combined.
  bool is_direct() const { return source_ == nullptr && !fetch_.converts(); }
  /// `count` elements from `position` on, along the core or across the items as the tree goes.
  void fetch(const Tree& tree, std::int64_t position, std::byte* to, std::int64_t count) const;
  void leaf_along(const Tree& tree, std::int64_t begin, std::int64_t end, std::byte* result) const;
  void leaf_across(const Tree& tree, std::int64_t begin, std::int64_t end, std::byte* result) const;

  FoldFunction fold_;          ///< Null for the rarer functions.
  FoldFunction widening_sum_;  ///< Null unless it can take the place of converting and folding.
  bool selects_;               ///< It only chooses among elements, so nothing is rounded.
  Map combine_;
  std::int64_t size_;
  Transfer fetch_;
  std::shared_ptr<const Executable> source_;
};

}  // namespace corewise::detail::native
