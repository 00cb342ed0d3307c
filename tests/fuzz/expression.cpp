#include "function/expression.hpp"

#include <cstddef>
#include <string_view>

#include "fuzz.hpp"

void check(std::string_view input) {
  const auto terms = corewise::detail::function::parse_expression(input);
  require(!terms.empty());
  for (std::size_t place = 0; const auto& term : terms) {
    require(term.column >= 1 && term.column <= input.size());
    require(!term.axis || *term.axis < place);
    for (const std::size_t argument : term.arguments) require(argument < place);
    ++place;
  }
}
