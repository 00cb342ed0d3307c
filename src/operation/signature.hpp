#pragma once

#include <corewise/dims.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace corewise::detail {

inline constexpr std::size_t max_operands = 32;

/// A gufunc signature in NumPy's grammar, such as "(m?,n),(n,3)->(m?,3)".
struct Signature {
  static constexpr std::int64_t unknown = -1;

  struct Dimension {
    std::string name;             ///< For a frozen one, its size in digits.
    std::int64_t size = unknown;  ///< Known if frozen.
    bool optional = false;
  };

  /// Throws ValueError, with the column of the fault.
  explicit Signature(std::string_view source);

  /// The place of that name in `dimensions`, or `unknown`.
  std::int64_t find(std::string_view name) const;
  /// One operand's core, as written: "(m?,n)".
  std::string describe(std::size_t operand) const;

  std::string text;                   ///< Without spaces.
  std::vector<Dimension> dimensions;  ///< Each distinct one, in order of appearance.
  std::vector<Dims> cores;            ///< For each operand, its places in `dimensions`.
  std::size_t inputs = 0;
};

}  // namespace corewise::detail
