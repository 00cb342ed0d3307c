#pragma once

// Quickselect, on items with a key.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace corewise::detail::algorithm {

/// Moves the items that pass to the front, and counts them. It has no branch to mispredict.
template <class Item>
std::int64_t move_to_front(std::span<Item> items, const auto& passes) {
  Item* const data = items.data();
  std::int64_t count = 0;
  for (Item& slot : items) {
    const Item item = slot;
    slot = data[count];
    data[count] = item;
    count += passes(item) ? 1 : 0;
  }
  return count;
}

/// Puts at `rank` the item that sorting would, with none larger before it and none smaller after.
/// No key is NaN.
template <class Item>
void select(std::span<Item> items, std::int64_t rank, const auto& key) {
  // Past so many rounds the pivots have been poor, and the standard library's method is safe.
  for (auto rounds = 2 * std::bit_width(items.size()); rounds > 0 && items.size() > 8; --rounds) {
    const std::size_t n = items.size();
    const auto a = key(items[n / 4]);
    const auto b = key(items[n / 2]);
    const auto pivot = std::clamp(key(items[n - (n / 4)]), std::min(a, b), std::max(a, b));
    std::int64_t front = move_to_front(items, [&](const Item& x) { return key(x) < pivot; });
    if (rank < front) {
      items = items.first(front);
      continue;
    }
    if (front == 0) {
      front = move_to_front(items, [&](const Item& x) { return key(x) <= pivot; });
      if (rank < front) return;
    }
    items = items.subspan(front);
    rank -= front;
  }
  std::ranges::nth_element(items, items.begin() + rank, {}, key);
}

/// The same for ascending ranks, counted from `first` places before the items.
template <class Item>
void select_each(std::span<Item> items, std::span<const std::int64_t> ranks, std::int64_t first,
                 const auto& key) {
  if (ranks.empty()) return;
  const std::size_t middle = ranks.size() / 2;
  const std::int64_t rank = ranks[middle] - first;
  if (rank < 0) return select_each(items, ranks.subspan(middle + 1), first, key);
  if (rank >= std::ssize(items)) return select_each(items, ranks.first(middle), first, key);
  select(items, rank, key);
  select_each(items.first(rank), ranks.first(middle), first, key);
  select_each(items.subspan(rank + 1), ranks.subspan(middle + 1), first + rank + 1, key);
}

}  // namespace corewise::detail::algorithm
