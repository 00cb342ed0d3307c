#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <system_error>

namespace corewise::detail {

/// The value of a text that is all decimal digits and fits.
inline std::optional<std::int64_t> whole_number(std::string_view digits) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc{} || end != digits.end() || digits[0] == '-') return std::nullopt;
  return value;
}

/// Reads tokens from left to right, skipping the white space before each.
class Scanner {
 public:
  explicit Scanner(std::string_view source) : source_(source) {}

  static bool is_digit(char c) { return c >= '0' && c <= '9'; }

  /// Of the next token, counted from 1.
  std::size_t column() {
    position_ = std::min(source_.find_first_not_of(" \t\r\n", position_), source_.size());
    return position_ + 1;
  }

  bool at_end() { return column() > source_.size(); }

  /// Consumes the token if it comes next.
  bool accept(std::string_view token) { return !at_end() && accept_adjacent(token); }

  /// As `accept`, but only with no white space before it.
  bool accept_adjacent(std::string_view token) {
    if (!source_.substr(position_).starts_with(token)) return false;
    position_ += token.size();
    return true;
  }

  /// Letters, digits and underscores; empty if none comes next.
  std::string_view word() {
    column();
    return take_while([](char c) {
      return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    });
  }

  template <class Predicate>
  std::string_view take_while(Predicate belongs) {
    const std::size_t start = position_;
    while (position_ < source_.size() && belongs(source_[position_])) ++position_;
    return source_.substr(start, position_ - start);
  }

 private:
  std::string_view source_;
  std::size_t position_ = 0;
};

}  // namespace corewise::detail
