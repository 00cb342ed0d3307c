#pragma once

// Random numbers as formulas of a counter and a key, which lets a map make them in any order.

#include <array>
#include <concepts>
#include <cstdint>

namespace corewise::detail::algorithm {

/// Philox4x32-10 on the counter (counter, 0), as its low and high 64 bits.
inline std::array<std::uint64_t, 2> philox(std::uint64_t counter, std::uint64_t key) {
  const auto low = [](std::uint64_t pair) { return static_cast<std::uint32_t>(pair); };
  const auto high = [](std::uint64_t pair) { return static_cast<std::uint32_t>(pair >> 32); };
  constexpr std::uint32_t first = 0xd2511f53;
  constexpr std::uint32_t second = 0xcd9e8d57;
  std::array<std::uint32_t, 4> words{low(counter), high(counter), 0, 0};
#pragma GCC unroll 10
  for (std::uint32_t round = 0; round < 10; ++round) {
    words = {high(std::uint64_t{words[2]} * second) ^ words[1] ^ (low(key) + (round * 0x9e3779b9)),
             words[2] * second,
             high(std::uint64_t{words[0]} * first) ^ words[3] ^ (high(key) + (round * 0xbb67ae85)),
             words[0] * first};
  }
  return {words[0] | (std::uint64_t{words[1]} << 32), words[2] | (std::uint64_t{words[3]} << 32)};
}

/// A multiple of 2^-53 in [0, 1).
struct RandomFraction {
  template <std::same_as<std::uint64_t> T>
  static double apply(T counter, T key) {
    // In two exact parts, since only AVX-512 converts vectors of 64-bit integers.
    const std::uint64_t bits = philox(counter, key)[0];
    return (static_cast<std::int32_t>(bits >> 33) * 0x1p-31) +
           (static_cast<std::int32_t>((bits >> 11) & 0x3fffff) * 0x1p-53);
  }
};

/// An integer from 0 to `last`: the whole part of (last + 1) times a fraction of 128 bits. No
/// draw is rejected, and no value is likelier than another by more than one part in 2^64.
struct RandomUpTo {
  template <std::same_as<std::uint64_t> T>
  static T apply(T counter, T key, T last) {
    using Wide = __uint128_t;
    const auto [high, low] = philox(counter, key);
    const Wide carry = ((Wide{low} * last) + low) >> 64;
    return static_cast<T>(((Wide{high} * last) + high + carry) >> 64);
  }
};

}  // namespace corewise::detail::algorithm
