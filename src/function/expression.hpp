#pragma once

#include <corewise/scalar.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace corewise::detail::function {

/// A node of an expression. Its arguments are earlier ones, so evaluating needs no recursion.
struct Term {
  enum class Kind : std::uint8_t { number, name, operation, call };

  Kind kind;
  std::size_t column;
  std::string name = {};  ///< For an operator, its ufunc's.
  Scalar number = {};
  std::vector<std::size_t> arguments = {};
  std::optional<std::size_t> axis = {};  ///< A call's argument of that keyword.
};

/// Python's syntax and precedence. The whole is the last term. Throws ValueError with the column.
std::vector<Term> parse_expression(std::string_view text);

/// Throws ValueError with the complaint, and the text around that column marked.
[[noreturn]] void refuse_expression(std::string_view text, std::size_t column,
                                    const std::string& complaint);

}  // namespace corewise::detail::function
