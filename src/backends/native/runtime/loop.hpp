#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "backends/native/runtime/run.hpp"
#include "dispatch/backend.hpp"

namespace corewise::detail::native {

/// A function over a run of items, and what it needs of its operands. Whatever it does not get
/// as it wants it passes through a buffer of bounded size: see Feeder.
struct Loop {
  std::function<void(const Run&)> body;
  /// The dtypes it takes, if they are not those of the request.
  DTypes dtypes = {};
  /// Roughly, in nanoseconds for one item. 0 if unknown: then the first items are timed.
  double cost = 0;
  /// It works on this many items at once.
  std::int64_t granule = 1;
  /// Bit i is set if operand i must be row-major without gaps: its core, or with an empty core
  /// the run itself.
  std::uint32_t contiguous = 0;
  /// It takes the first input in any dtype.
  bool converts_input = false;
  /// It reads all of an item before it writes any, so it may work in place.
  bool reads_first = false;
  /// It fills its vectors with the same element of several items, whatever their strides.
  bool gathers_lanes = false;
  /// It can put several threads to work on one item, if they are not busy with others.
  bool shares_items = false;
  /// Each run begins with the same long work, such as factoring a broadcast matrix.
  bool is_slow_to_start = false;
};

/// The kernel that runs `loop` over the whole of a call, on as many threads as pay.
Accepted accept(const Request& request, Loop loop, std::string description);

}  // namespace corewise::detail::native
