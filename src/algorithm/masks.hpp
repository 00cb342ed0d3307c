#pragma once

// Moving the elements that a mask of bytes selects.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace corewise::detail::algorithm {

/// 1 in each byte that is not 0.
constexpr std::uint64_t truth_of_bytes(std::uint64_t word) {
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7fU;
  return ((word | ((word & low_bits) + low_bits)) & ~low_bits) >> 7;
}

/// Calls `move(place, rank, count)` for runs of selected elements. Masks tend to have long runs, so
/// this looks at eight flags at once.
void for_each_selected(const std::uint8_t* flags, std::int64_t length, const auto& move) {
  std::int64_t rank = 0;
  std::int64_t place = 0;
  for (; place + 8 <= length; place += 8) {
    for (std::array<std::uint64_t, 4> words; place % 32 == 0 && place + 40 <= length; place += 32) {
      std::memcpy(&words, flags + place, sizeof words);
      if ((words[0] | words[1] | words[2] | words[3]) != 0) break;
    }
    std::uint64_t word = 0;
    std::memcpy(&word, flags + place, sizeof word);
    if (word == 0) continue;
    word = truth_of_bytes(word);
    if (word == truth_of_bytes(UINT64_MAX)) {
      move(place, rank, std::integral_constant<int, 8>{});
      rank += 8;
      continue;
    }
    for (; word != 0; word &= word - 1)
      move(place + (std::countr_zero(word) / 8), rank++, std::integral_constant<int, 1>{});
  }
  for (; place < length; ++place) {
    if (flags[place] != 0) move(place, rank++, std::integral_constant<int, 1>{});
  }
}

}  // namespace corewise::detail::algorithm
