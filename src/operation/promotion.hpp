#pragma once

#include <corewise/gufunc.hpp>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "operation/operation.hpp"

namespace corewise::detail {

using Constraints = SmallVector<std::optional<DType>, 4>;

/// For each operand, the dtype that `dtype` or `signature` fix.
Constraints constraints_of(const Operation& operation, const Options& options);

/// The place in `operation.loops` of the loop to run. Throws TypeError if there is none, or if
/// it would take a cast of an input or to an `out` that `options.casting` forbids.
std::size_t choose_loop(const Operation& operation, std::span<const Input> inputs,
                        const Options& options);

inline Typed typed(const Input& input) {
  if (input.array() == nullptr) return {.dtype = input.scalar().dtype(), .weak = true};
  const ArrayState& array = input.array()->state();
  return {.dtype = array.dtype, .weak = array.traced == Traced::number};
}

std::string_view name(Casting casting);

}  // namespace corewise::detail
