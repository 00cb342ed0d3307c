// Compilers vectorise Philox with three shuffles for each product, so this loop is written out.

#include <cstdint>

#include "algorithm/philox.hpp"
#include "backends/native/simd/batch.hpp"

namespace corewise::detail::native::COREWISE_ISA {

COREWISE_KERNEL void random_fractions(const Run& run) {
  using Bits = Batch<std::uint64_t>;
  constexpr std::int64_t width = Bits::size;
  const auto* counters = reinterpret_cast<const std::uint64_t*>(run.operands[0].data);
  const auto* keys = reinterpret_cast<const std::uint64_t*>(run.operands[1].data);
  auto* out = reinterpret_cast<double*>(run.operands[2].data);
  const std::int64_t count = run.count;
  std::int64_t i = 0;
  for (; i + width <= count; i += width) {
    algorithm::random_fraction<Batch<double>>(Bits::load_unaligned(counters + i),
                                              Bits::load_unaligned(keys + i), wide_product)
        .store_unaligned(out + i);
  }
  for (; i < count; ++i) out[i] = algorithm::RandomFraction::apply(counters[i], keys[i]);
}

}  // namespace corewise::detail::native::COREWISE_ISA
