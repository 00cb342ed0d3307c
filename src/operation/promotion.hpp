#pragma once

#include <corewise/gufunc.hpp>
#include <cstddef>
#include <span>

#include "operation/operation.hpp"

namespace corewise::detail {

/// The place in `operation.loops` of the loop to run. Throws TypeError if there is none, or if
/// it would take a cast of an input or to an `out` that `options.casting` forbids.
std::size_t choose_loop(const Operation& operation, std::span<const Input> inputs,
                        const Options& options);

inline Typed typed(const Input& input) {
  if (input.array() != nullptr) return {.dtype = input.array()->state().dtype};
  return {.dtype = input.scalar().dtype(), .weak = true};
}

std::string_view name(Casting casting);

}  // namespace corewise::detail
