#pragma once

// The way back from a kernel to arrays, for a kernel that is written with other operations.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "api/compose.hpp"

namespace corewise::detail {

/// A kernel's `Call` as arrays, which last as long as the call. It helps with what the engine
/// leaves to kernels: the outputs' dtypes, the mask, and failed items.
struct ArrayCall {
  /// The arrays are `backend`'s, but for plain numbers, which stay in host memory.
  ArrayCall(const Call& call, const Backend& backend);

  const Array& operator[](std::size_t i) const { return operands[i]; }

  /// Whether results of that dtype may be computed straight into output i.
  bool can_write(std::size_t i, DType dtype) const {
    return operands[i].dtype() == dtype && !in_place && !mask.defined();
  }
  /// Copies `result` to output i where the mask allows, unless it is that output.
  void deliver(std::size_t i, const Array& result) const;

  /// Tells the engine which items failed, if it asked. `failed` is undefined if none did, and
  /// otherwise broadcasts to the loop: flags, or a program's statuses. From a device one byte
  /// crosses, unless an item failed.
  void report(const Array& failed) const;
  /// The same for the items of one box of the loop, which begins at `start`.
  void report(const Array& failed, const Dims& start) const;

  Dims loop;
  /// Inputs, then outputs. Each has the loop's axes, of extent 1 where it is broadcast, and then
  /// those of its core.
  Arrays operands;
  Array mask;                           ///< Undefined if all items are wanted.
  bool in_place;                        ///< As `Call::in_place`.
  std::vector<std::int64_t>* failures;  ///< As `Call::failures`.
};

/// A flag for each item, made to broadcast over the cores of `x`. Undefined flags stay so.
Array spread_over_cores(const Array& flags, const Array& x);

/// What the outputs of a failed item hold: NaN, or 0 in a dtype that has none.
Scalar failed_value(DType dtype);

/// The operation that takes cores of exactly these ranks, to compute in `dtypes` what `model` does.
Operation operation_on(const Dims& core_ranks, std::size_t inputs, const DTypes& dtypes,
                       const Operation& model);

/// A request as an operation of its own, for a back end that hands its work to another. Whatever
/// the primitive, `execute_with_flags` tells which of its items failed.
Operation operation_for(const Request& request);

}  // namespace corewise::detail
