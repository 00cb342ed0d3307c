#pragma once

// Loops over a range in pieces whose lengths are constants, so that locals can be sized by them.

#include <cstdint>

#include "core/shape.hpp"
#include "ir/builder.hpp"

namespace corewise::detail::ir {

/// Calls `body(first, length)` in a loop over the whole pieces of the `size` indices from `begin`,
/// and once more for any that remain.
void loop_in_pieces(Index begin, std::int64_t size, std::int64_t length, const auto& body) {
  loop(0, size / length, [&](Index piece) { body(offset(begin, length, piece), length); });
  if (const std::int64_t rest = size % length; rest != 0) body(begin + (size - rest), rest);
}

/// The same with pieces of nearly equal length, at most `longest`.
void loop_in_even_pieces(Index begin, std::int64_t size, std::int64_t longest, const auto& body) {
  if (size > 0) loop_in_pieces(begin, size, ceil_div(size, ceil_div(size, longest)), body);
}

}  // namespace corewise::detail::ir
