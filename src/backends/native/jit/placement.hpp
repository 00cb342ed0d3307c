#pragma once

#include <cstddef>
#include <cstdint>

namespace corewise::extension {
struct Geometry;
}
namespace corewise::detail::ir {
struct Program;
}

namespace corewise::detail::native {

/// Where a program finds an operand.
enum class Home : std::uint8_t {
  lanes,   ///< In a block into which some items have been transposed.
  items,   ///< In the items themselves, where each lane goes to its own.
  shared,  ///< In the one core that all items have.
};

/// How one program suits itself to a kind of call. An operand that is not in lanes must be
/// row-major without gaps.
struct Placement {
  /// How many items to compute side by side.
  enum class Width : std::uint8_t { one_item, one_vector, any };

  [[gnu::always_inline]] Home home_of(std::size_t operand) const {
    const auto has = [&](std::uint32_t bits) {
      return operand < 32 && (bits >> operand & 1U) != 0;
    };
    return has(shared) ? Home::shared : has(in_items) ? Home::items : Home::lanes;
  }

  // A bit for each operand.
  std::uint32_t shared = 0;
  std::uint32_t in_items = 0;
  Width width = Width::any;
};

Placement placement_for(const ir::Program& program, const extension::Geometry& geometry);

/// For calls so short that setting up a transposition would be much of their time. The geometry is
/// that of a long stack of the same operands.
Placement placement_without_setup(const ir::Program& program, const extension::Geometry& geometry);

}  // namespace corewise::detail::native
