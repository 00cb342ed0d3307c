#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace corewise::detail {

template <class Word>
void swap_words(std::byte* data, std::int64_t bytes) {
  for (Word& word : std::span(reinterpret_cast<Word*>(data), bytes / sizeof(Word))) {
    word = static_cast<Word>(__builtin_bswap64(word) >> (64 - (8 * sizeof(Word))));
  }
}

/// Reverses the bytes of each word of aligned memory.
inline void swap_words(std::byte* data, std::int64_t bytes, std::int64_t word) {
  if (word == 2) swap_words<std::uint16_t>(data, bytes);
  if (word == 4) swap_words<std::uint32_t>(data, bytes);
  if (word == 8) swap_words<std::uint64_t>(data, bytes);
}

}  // namespace corewise::detail
