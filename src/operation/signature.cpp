#include "operation/signature.hpp"

#include <algorithm>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "core/scanner.hpp"
#include "core/text.hpp"

namespace corewise::detail {
namespace {

constexpr std::size_t longest_signature = 4096;

/// signature = [core {"," core}] "->" core {"," core}
/// core      = "(" [dimension {"," dimension}] ")"
/// dimension = (name | positive integer) ["?"]
class Parser {
 public:
  Parser(std::string_view source, Signature& signature)
      : source_(source), scanner_(source), signature_(signature) {}

  void parse() {
    if (!scanner_.accept("->")) {
      parse_cores();
      expect("->", "',' or '->'");
    }
    signature_.inputs = signature_.cores.size();
    parse_cores();
    if (!scanner_.at_end()) refuse("',' or the end");
  }

 private:
  void parse_cores() {
    do {
      if (signature_.cores.size() == max_operands)
        refuse(text("at most ", max_operands, " operands"));
      expect("(", "'('");
      Dims& core = signature_.cores.emplace_back();
      if (scanner_.accept(")")) continue;
      do {
        if (core.size() == max_dimensions) refuse(text("at most ", max_dimensions, " dimensions"));
        core.push_back(parse_dimension());
      } while (scanner_.accept(","));
      expect(")", "',' or ')'");
    } while (scanner_.accept(","));
  }

  std::int64_t parse_dimension() {
    const std::size_t column = scanner_.column();
    Signature::Dimension dimension{.name = std::string(scanner_.word())};
    if (dimension.name.empty()) refuse("a name or a size");
    if (Scanner::is_digit(dimension.name[0])) {
      dimension.size = whole_number(dimension.name).value_or(0);
      if (dimension.size == 0) refuse("a positive size below 2^63", column);
      dimension.name = std::to_string(dimension.size);
    }
    dimension.optional = scanner_.accept_adjacent("?");

    const std::int64_t known = signature_.find(dimension.name);
    if (known == Signature::unknown) {
      signature_.dimensions.push_back(std::move(dimension));
      return std::ssize(signature_.dimensions) - 1;
    }
    if (signature_.dimensions[known].optional != dimension.optional) {
      refuse(text("'?' on every use of ", dimension.name, " or on none"), column);
    }
    return known;
  }

  void expect(std::string_view token, std::string_view wanted) {
    if (!scanner_.accept(token)) refuse(wanted);
  }

  [[noreturn]] void refuse(std::string_view wanted) { refuse(wanted, scanner_.column()); }
  [[noreturn]] void refuse(std::string_view wanted, std::size_t column) const {
    fail<ValueError>("gufunc", "expected ", wanted, " at column ", column, " of signature \"",
                     source_, '"');
  }

  std::string_view source_;
  Scanner scanner_;
  Signature& signature_;
};

}  // namespace

Signature::Signature(std::string_view source) {
  if (source.size() > longest_signature) {
    fail<ValueError>("gufunc", "a signature has at most ", longest_signature, " characters, got ",
                     source.size());
  }
  Parser(source, *this).parse();
  for (std::size_t operand = 0; operand < cores.size(); ++operand) {
    if (operand != 0 && operand != inputs) text += ',';
    if (operand == inputs) text += "->";
    text += describe(operand);
  }
}

std::int64_t Signature::find(std::string_view name) const {
  const auto found = std::ranges::find(dimensions, name, &Dimension::name);
  return found == dimensions.end() ? unknown : found - dimensions.begin();
}

std::string Signature::describe(std::size_t operand) const {
  std::string core = "(";
  for (const std::int64_t place : cores[operand]) {
    if (core.size() > 1) core += ',';
    core += dimensions[place].name;
    if (dimensions[place].optional) core += '?';
  }
  return core + ')';
}

}  // namespace corewise::detail
