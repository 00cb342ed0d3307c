#include "function/expression.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <corewise/errors.hpp>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "core/scanner.hpp"
#include "core/text.hpp"

namespace corewise::detail::function {
namespace {

constexpr std::size_t longest_text = 10'000;
constexpr int deepest_nesting = 100;

struct Operator {
  std::string_view token;
  std::string_view ufunc;
  int precedence;
};

constexpr int comparison = 1;
constexpr int unary = 8;

/// Of two tokens that begin alike, the longer comes first.
constexpr auto operators = std::to_array<Operator>({
    {"<<", "bitwise_left_shift", 5},
    {">>", "bitwise_right_shift", 5},
    {"<=", "less_equal", comparison},
    {">=", "greater_equal", comparison},
    {"==", "equal", comparison},
    {"!=", "not_equal", comparison},
    {"<", "less", comparison},
    {">", "greater", comparison},
    {"|", "bitwise_or", 2},
    {"^", "bitwise_xor", 3},
    {"&", "bitwise_and", 4},
    {"+", "add", 6},
    {"-", "subtract", 6},
    {"//", "floor_divide", 7},
    {"*", "multiply", 7},
    {"/", "divide", 7},
    {"%", "remainder", 7},
    {"@", "matmul", 7},
});

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U; }

/// Any byte of UTF-8 past ASCII counts as a letter.
bool is_name_part(char c) {
  return Scanner::is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         static_cast<unsigned char>(c) >= 0x80U;
}

class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view text) : text_(text), scanner_(text) {}

  std::vector<Term> parse() && {
    expression(comparison);
    if (!scanner_.at_end()) refuse("an operator or the end");
    return std::move(terms_);
  }

 private:
  std::size_t add(Term term) {
    terms_.push_back(std::move(term));
    return terms_.size() - 1;
  }

  std::size_t operation(std::string_view ufunc, std::size_t column,
                        std::vector<std::size_t> arguments) {
    return add({.kind = Term::Kind::operation,
                .column = column,
                .name = std::string(ufunc),
                .arguments = std::move(arguments)});
  }

  const Operator* next_operator(int loosest) {
    for (const Operator& candidate : operators) {
      if (!rest().starts_with(candidate.token)) continue;
      return candidate.precedence >= loosest && scanner_.accept(candidate.token) ? &candidate
                                                                                 : nullptr;
    }
    return nullptr;
  }

  /// With the operators from `loosest` up. As in Python, a < b < c is (a < b) & (b < c).
  std::size_t expression(int loosest) {
    if (++depth_ > deepest_nesting) {
      refuse_expression(text_, scanner_.column(),
                        text("an expression is at most ", deepest_nesting, " levels deep"));
    }
    std::size_t left = factor();
    std::optional<std::size_t> compared;
    for (std::size_t column = scanner_.column(); const Operator* found = next_operator(loosest);
         column = scanner_.column()) {
      const std::size_t right = expression(found->precedence + 1);
      const std::size_t result = operation(found->ufunc, column, {compared.value_or(left), right});
      left = compared ? operation("bitwise_and", column, {left, result}) : result;
      if (found->precedence == comparison) compared = right;
    }
    --depth_;
    return left;
  }

  std::size_t factor() {
    const std::size_t column = scanner_.column();
    for (const auto& [token, ufunc] :
         {std::pair{"-", "negative"}, {"+", "positive"}, {"~", "bitwise_invert"}}) {
      if (scanner_.accept(token)) return operation(ufunc, column, {expression(unary)});
    }
    std::size_t base = atom();
    for (std::size_t dot = scanner_.column(); scanner_.accept("."); dot = scanner_.column()) {
      const std::string attribute(word());
      if (attribute != "T" && attribute != "mT" && attribute != "real" && attribute != "imag") {
        refuse_expression(text_, dot, "expected .T, .mT, .real or .imag");
      }
      const std::string name = attribute == "T"    ? "transpose"
                               : attribute == "mT" ? "matrix_transpose"
                                                   : attribute;
      base = add({.kind = Term::Kind::call, .column = dot, .name = name, .arguments = {base}});
    }
    const std::size_t at = scanner_.column();
    return scanner_.accept("**") ? operation("pow", at, {base, expression(unary)}) : base;
  }

  std::size_t atom() {
    const std::size_t column = scanner_.column();
    if (scanner_.accept("(")) {
      const std::size_t inner = expression(comparison);
      if (!scanner_.accept(")")) refuse("an operator or ')'");
      return inner;
    }
    if (const std::string_view next = rest().substr(rest().starts_with('.') ? 1 : 0);
        !next.empty() && Scanner::is_digit(next[0])) {
      return add({.kind = Term::Kind::number, .column = column, .number = number()});
    }
    if (keyword_hint() != nullptr || rest().empty() || !is_name_part(rest()[0]))
      refuse("a number, a name or '('");
    Term term{.kind = Term::Kind::name, .column = column, .name = std::string(word())};
    if (term.name == "linalg" && scanner_.accept(".")) term.name = word();
    if (scanner_.accept("(")) read_arguments(term);
    return add(std::move(term));
  }

  void read_arguments(Term& call) {
    call.kind = Term::Kind::call;
    while (!scanner_.accept(")")) {
      const Scanner before = scanner_;
      if (word() == "axis" && !rest().starts_with("==") && scanner_.accept("=")) {
        call.axis = expression(comparison);
      } else {
        scanner_ = before;
        call.arguments.push_back(expression(comparison));
      }
      if (!scanner_.accept(",") && !rest().starts_with(')')) refuse("an operator, ',' or ')'");
    }
  }

  Scalar number() {
    const std::size_t column = scanner_.column();
    const bool is_hex = rest().starts_with("0x") || rest().starts_with("0X");
    std::string digits(scanner_.take_while([is_hex, last = ' '](char c) mutable {
      const bool signs_exponent = (c == '+' || c == '-') && (last == 'e' || last == 'E') && !is_hex;
      last = c;
      return is_name_part(c) || c == '.' || signs_exponent;
    }));
    std::erase(digits, '_');
    const bool is_imaginary = digits.back() == 'j' || digits.back() == 'J';
    const char* const end = digits.data() + digits.size() - (is_imaginary ? 1 : 0);
    std::uint64_t whole = 0;
    const auto as_whole =
        std::from_chars(digits.data() + (is_hex ? 2 : 0), end, whole, is_hex ? 16 : 10);
    if (!is_imaginary && as_whole.ptr == end && as_whole.ec == std::errc{}) return whole;
    double real = 0;
    const auto as_real = std::from_chars(digits.data(), end, real);
    if (as_real.ptr != end) refuse_expression(text_, column, "expected a number");
    if (as_real.ec != std::errc{}) real = digits.find('-') != std::string::npos ? 0 : HUGE_VAL;
    return is_imaginary ? Scalar(std::complex<double>(0, real)) : Scalar(real);
  }

  std::string_view rest() { return text_.substr(scanner_.column() - 1); }

  std::string_view word() {
    scanner_.column();
    return scanner_.take_while(is_name_part);
  }

  const char* keyword_hint() {
    const std::string_view next =
        rest().substr(0, std::ranges::find_if_not(rest(), is_name_part) - rest().begin());
    if (next == "and" || next == "or" || next == "not") return "; for arrays write &, | and ~";
    return next == "if" ? "; for arrays write where(condition, a, b)" : nullptr;
  }

  [[noreturn]] void refuse(std::string_view wanted) {
    const char* const hint = keyword_hint();
    refuse_expression(text_, scanner_.column(),
                      text("expected ", wanted, hint != nullptr ? hint : ""));
  }

  std::string_view text_;
  Scanner scanner_;
  std::vector<Term> terms_;
  int depth_ = -1;
};

}  // namespace

std::vector<Term> parse_expression(std::string_view text) {
  if (text.size() > longest_text) {
    fail<ValueError>("evaluate", "an expression has at most ", longest_text, " bytes, got ",
                     text.size());
  }
  return ExpressionParser(text).parse();
}

void refuse_expression(std::string_view text, std::size_t column, const std::string& complaint) {
  const auto characters = [](std::string_view bytes) {
    return bytes.size() - std::ranges::count_if(bytes, is_continuation);
  };
  constexpr std::size_t context = 40;
  std::size_t begin = column - 1 - std::min(column - 1, context);
  std::size_t end = std::min(text.size(), column + context);
  while (begin > 0 && is_continuation(text[begin])) --begin;
  while (end < text.size() && is_continuation(text[end])) ++end;
  std::string shown(text.substr(begin, end - begin));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  fail<ValueError>("evaluate", "at column ", characters(text.substr(0, column - 1)) + 1, ", ",
                   complaint, "\n  ", shown, "\n  ",
                   std::string(characters(text.substr(begin, column - 1 - begin)), ' '), '^');
}

}  // namespace corewise::detail::function
