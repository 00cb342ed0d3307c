#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "backends/native/runtime/run.hpp"
#include "core/dtypes.hpp"
#include "table/ufuncs.hpp"

namespace corewise::detail::native {

/// An elementwise function over contiguous elements.
struct Map {
  LoopFunction run = nullptr;  ///< Null if there is none.
  double cost = 0;             ///< Roughly, in nanoseconds for one element.
  bool vectorised = false;

  /// For a binary function. `out` may be either input.
  void operator()(const std::byte* a, const std::byte* b, std::byte* out,
                  std::int64_t count) const {
    std::array<Items, 3> operands;  // A map looks only at the addresses.
    operands[0].data = const_cast<std::byte*>(a);
    operands[1].data = const_cast<std::byte*>(b);
    operands[2].data = out;
    run({.operands = operands.data(), .operand_count = 3, .count = count});
  }
};

/// The fastest one for those operands, inputs first.
Map find_map(UfuncId function, const DTypes& dtypes);

}  // namespace corewise::detail::native
