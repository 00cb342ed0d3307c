#pragma once

// Random numbers as formulas of a counter and a key, which lets a map make them in any order.

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <numbers>

#include "algorithm/numbers.hpp"
#include "table/ufuncs.hpp"

namespace corewise::detail::algorithm {

/// The product of the low halves.
inline constexpr auto wide_product = []<class Bits>(Bits a, Bits b) -> Bits {
  return (a & Bits(UINT32_MAX)) * (b & Bits(UINT32_MAX));
};

/// Philox4x32-10 on the counter (counter, 0), as its low and high 64 bits. `Bits` is uint64, a
/// vector of them or a symbol. Each holds one word in its low half, and the high half is ignored.
template <class Bits>
std::array<Bits, 2> philox(Bits counter, Bits key, const auto& multiply) {
  std::array<Bits, 4> words{counter, counter >> 32, Bits(0), Bits(0)};
  std::array<Bits, 2> keys{key, key >> 32};
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const Bits first = multiply(words[0], Bits(0xd2511f53));
    const Bits second = multiply(words[2], Bits(0xcd9e8d57));
    words = {(second >> 32) ^ (words[1] ^ keys[0]), second, (first >> 32) ^ (words[3] ^ keys[1]),
             first};
    keys = {keys[0] + Bits(0x9e3779b9), keys[1] + Bits(0xbb67ae85)};
  }
  const Bits low(UINT32_MAX);
  return {(words[0] & low) | (words[1] << 32), (words[2] & low) | (words[3] << 32)};
}

/// The leading 53 bits as a fraction in [0, 1). It is put together from bits, since only AVX-512
/// converts vectors of uint64.
template <class Real, class Bits>
auto fraction_of(Bits bits) {
  const auto bits_of = [](double value) { return Bits(std::bit_cast<std::uint64_t>(value)); };
  const Bits last = Bits(0) - ((bits >> 11) & Bits(1));
  return (reinterpreted<Real>((bits >> 12) | bits_of(1)) - Real(1)) +
         reinterpreted<Real>(last & bits_of(0x1p-53));
}

template <class T>
concept SymbolicWord = Symbolic<T> && Integer<T>;
template <class T>
concept Word = std::same_as<T, std::uint64_t> || SymbolicWord<T>;

struct RandomFraction {
  template <Word T>
  static auto apply(T counter, T key) {
    return fraction_of<double>(philox(counter, key, wide_product)[0]);
  }
};

/// The half of a block that `RandomFraction` leaves unused.
struct RandomLastBits {
  template <Word T>
  static T apply(T counter, T key) {
    return philox(counter, key, wide_product)[1];
  }
};

// These two give a pair of numbers from one block, as the parts of a complex number. A CPU has
// loops of its own for them.

/// Of two symbols.
auto as_complex(auto re, auto im) { return applied(UfuncId::from_parts, std::array{re, im}); }

struct RandomPair {
  template <SymbolicWord T>
  static auto apply(T counter, T key) {
    const auto [first, last] = philox(counter, key, wide_product);
    return as_complex(fraction_of<double>(first), fraction_of<double>(last));
  }
};

/// By Box and Muller's transform.
struct RandomNormalPair {
  template <SymbolicWord T>
  static auto apply(T counter, T key) {
    const auto [first, last] = philox(counter, key, wide_product);
    const auto u = fraction_of<double>(first);
    const auto radius = sqrt(log(like(u, 1) - u) * -2);
    const auto angle = fraction_of<double>(last) * (2 * std::numbers::pi);
    return as_complex(radius * cos(angle), radius * sin(angle));
  }
};

/// An integer from 0 to `last`: the whole part of (last + 1) times a fraction of 128 bits. No
/// draw is rejected, and no value is likelier than another by more than one part in 2^64.
struct RandomUpTo {
  template <Word T>
  static T apply(T counter, T key, T last) {
    const auto [high, low] = philox(counter, key, wide_product);
    return high_word(high, last, high, high_word(low, last, low, T(0)));
  }
};

}  // namespace corewise::detail::algorithm
