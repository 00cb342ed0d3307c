#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/native/runtime/feeder.hpp"

namespace corewise::detail::native {

/// Runs an elementwise loop whose last axis is too short for vectors, as in `points - centre` or
/// any tiny call. It takes whole rows at a time, packing the operands that are not dense.
class Packer {
 public:
  Packer(const Request& request, const Feed& feed);

  bool suits(const Geometry& geometry) const;

  /// Rows `begin` to `end` along the first axis of the loop.
  void run(const Call& call, std::int64_t begin, std::int64_t end) const;

 private:
  static constexpr std::size_t most_operands = 4;
  static constexpr std::int64_t longest_tiny_loop = 128;
  static constexpr std::int64_t tile = 512;  ///< In elements.

  const Feed& feed_;
  /// For each operand, into or out of the loop's dtype. Empty unless the loop is elementwise.
  SmallVector<Transfer, most_operands> transfers_;
};

}  // namespace corewise::detail::native
