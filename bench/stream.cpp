#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "peers.hpp"

namespace bench {

void stream(const Operands& operands, std::int64_t read_a, std::int64_t read_b,
            std::int64_t written) {
  // In pieces that fit a register anywhere. A wider vector would go by way of the stack.
  using Piece = double __attribute__((vector_size(16)));
  constexpr std::int64_t width = 8;
  constexpr std::int64_t ahead = 32 * width;
  const std::int64_t pace = std::max({read_a, read_b, written});
  Piece sum{};
  // Each operand advances a cache line whenever it has earned one, so that all move together.
  const auto advance = [&](std::int64_t& credit, std::int64_t rate, auto*& at, const auto& touch) {
    credit += rate;
    if (credit < pace) return;
    credit -= pace;
    __builtin_prefetch(at + ahead, 0, 2);
    touch(at);
    at += width;
  };
  const auto read = [&](const double* at) {
    std::array<Piece, 4> line;
    std::memcpy(line.data(), at, sizeof line);
    sum += (line[0] + line[1]) + (line[2] + line[3]);
  };
  const auto write = [&](double* at) {
    for (std::int64_t i = 0; i < width; i += 2) std::memcpy(at + i, &sum, sizeof sum);
  };
  Operands at = operands;
  std::int64_t credit_a = 0;
  std::int64_t credit_b = 0;
  std::int64_t credit_out = 0;
  for (std::int64_t line = 0; line < operands.count * pace / width; ++line) {
    advance(credit_a, read_a, at.a, read);
    advance(credit_b, read_b, at.b, read);
    advance(credit_out, written, at.first, write);
  }
}

}  // namespace bench
