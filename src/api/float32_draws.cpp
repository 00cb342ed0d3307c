#include "api/float32_draws.hpp"

#include <cstdint>

#include "api/compose.hpp"

namespace corewise::detail {
namespace {

Array float32_fraction(const Array& bits) { return bits.astype(float32) *= 0x1p-53; }

}  // namespace

Array leading_bits(const Blocks& blocks, int bits) {
  return execute(builtin(UfuncId::random_up_to),
                 {blocks.counters, blocks.key, (std::uint64_t{1} << bits) - 1});
}

Array pair_bits(const Blocks& blocks) {
  const Array last = execute(builtin(UfuncId::random_last_bits), {blocks.counters, blocks.key});
  return stack({leading_bits(blocks), last >> 11}, -1);
}

Array float32_complement(const Array& bits) {
  return float32_fraction((std::uint64_t{1} << 53) - bits);
}

Array float32_log_complement(const Array& bits) {
  const Array u = float32_fraction(bits);
  return where(u < 0.5, log1p(-u), log(float32_complement(bits)));
}

Array float32_normals(const Array& bits) {
  return box_muller(float32_fraction(bits), float32_log_complement(bits[{ellipsis, 0}]));
}

Array box_muller(const Array& pairs, const Array& radius) {
  sqrt(radius *= -2, {.out = radius});
  const Array first = pairs[{ellipsis, 0}];
  const Array second = pairs[{ellipsis, 1}];
  const Array angle = second * (2 * pi);
  multiply(radius, cos(angle), {.out = first});
  multiply(radius, sin(angle, {.out = angle}), {.out = second});
  return pairs;
}

}  // namespace corewise::detail
