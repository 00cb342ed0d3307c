#include "core/text.hpp"

#include <array>
#include <charconv>
#include <initializer_list>

namespace corewise::detail {

Piece::Piece(char letter) : owned_(1, letter) {}
Piece::Piece(const Dims& dims) : owned_(to_string(dims)) {}

Piece::Piece(double number) {
  std::array<char, 32> digits;
  owned_.assign(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

std::string concatenate(std::initializer_list<Piece> pieces) {
  std::string whole;
  for (const Piece& piece : pieces) whole += piece.view();
  return whole;
}

}  // namespace corewise::detail
