#pragma once

#include <cstdint>
#include <vector>

#include "ir/program.hpp"

namespace corewise::detail::ir {

/// The longest innermost loop that is unrolled even if the nest around it is not. So many sums fit
/// in any CPU's registers.
inline constexpr std::int64_t most_unrolled_rounds = 12;

enum class Unroll : std::uint8_t {
  never,
  fully,
  in_strips,  ///< A long loop with a division or an elementary function, so that those can be
              ///< batched.
};

inline constexpr std::int64_t strip_rounds = 8;

/// For each loop's id, how to unroll it. The smallest nests come first, since they gain most
/// for their size, until the program would have about `budget` instructions. With no budget, none
/// is.
std::vector<Unroll> loops_to_unroll(const Program& program, std::int64_t budget);

}  // namespace corewise::detail::ir
