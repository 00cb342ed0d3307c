// Quicksort turns to heapsort only for keys that are arranged against its choice of pivots.

#include "algorithm/heapsort.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <random>
#include <span>
#include <vector>

namespace corewise::detail::algorithm {
namespace {

TEST(Heapsort, SortsAndPausesOnlyOnLongRanges) {
  for (const std::size_t size : {0, 1, 2, 3, 65, 1023, 1024, 5000}) {
    std::mt19937 random(size);
    std::vector<int> keys(size);
    std::ranges::generate(keys, [&] { return std::uniform_int_distribution(-300, 300)(random); });
    std::vector<int> wanted = keys;
    std::ranges::sort(wanted);
    bool has_paused = false;
    heapsort(std::span(keys), [&] { has_paused = true; });
    EXPECT_EQ(keys, wanted);
    EXPECT_EQ(has_paused, size >= 1024);
  }
}

}  // namespace
}  // namespace corewise::detail::algorithm
