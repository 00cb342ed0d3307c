#pragma once

#include <concepts>
#include <corewise/dims.hpp>
#include <corewise/dtype.hpp>
#include <initializer_list>
#include <string>
#include <string_view>

namespace corewise::detail {

/// Anything that can stand in a message. It borrows strings, and so lasts for one expression.
class Piece {
 public:
  Piece(const char* words) : borrowed_(words) {}
  Piece(std::string_view words) : borrowed_(words) {}
  Piece(const std::string& words) : borrowed_(words) {}
  Piece(char letter);
  Piece(double number);
  Piece(DType dtype) : borrowed_(name(dtype)) {}
  Piece(const Dims& dims);
  template <std::integral T>
  [[gnu::noinline]] Piece(T number) : owned_(std::to_string(number)) {}

  std::string_view view() const { return owned_.empty() ? borrowed_ : owned_; }

 private:
  std::string_view borrowed_;
  std::string owned_;
};

std::string concatenate(std::initializer_list<Piece> pieces);

/// The parts, one after another. Dims print as Python tuples.
std::string text(const auto&... parts) { return concatenate({parts...}); }

std::string join(const auto& values) {
  std::string joined;
  for (const auto& value : values) joined += text(joined.empty() ? "" : ", ", value);
  return joined;
}

/// Throws `Exception` with the message "function: parts".
template <class Exception>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view function, const auto&... parts) {
  throw Exception(concatenate({function, ": ", parts...}));
}

}  // namespace corewise::detail
