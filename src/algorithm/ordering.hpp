#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <corewise/dtype.hpp>
#include <corewise/view.hpp>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>

namespace corewise::detail::algorithm {

/// NumPy's sort order. NaN comes after every number; a complex number goes first by which of its
/// parts are NaN, then by its real part, then by its imaginary part.
template <class T>
bool precedes(const T& a, const T& b) {
  if constexpr (StdComplex<T>) {
    const auto nans = [](const T& z) {
      return std::pair(std::isnan(z.real()), std::isnan(z.imag()));
    };
    if (nans(a) != nans(b)) return nans(a) < nans(b);
    return a.real() < b.real() || (!(b.real() < a.real()) && a.imag() < b.imag());
  } else if constexpr (std::is_integral_v<T>) {
    return a < b;
  } else {
    return a < b || (std::isnan(+b) && !std::isnan(+a));
  }
}

/// An unsigned number that orders as a real `x` does. Both zeros get one key, and so do all NaNs.
template <class T>
std::uint64_t sort_key(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::uint64_t>(+x) + (std::is_signed_v<T> ? std::uint64_t{1} << 63 : 0);
  } else {
    using Real = decltype(+x);
    using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    constexpr Bits zero = Bits{1} << ((8 * sizeof(Bits)) - 1);
    constexpr auto infinity = std::bit_cast<Bits>(std::numeric_limits<Real>::infinity());
    const auto bits = std::bit_cast<Bits>(+x);
    const Bits size = bits & ~zero;
    const Bits negative = Bits{0} - (bits / zero);  // All ones or none: a branch would be a guess.
    return size > infinity ? zero + infinity + 1 : zero + ((size ^ negative) - negative);
  }
}

/// A stable radix sort from the top. Each round spreads the range of keys that is present over
/// about as many buckets as there are items, so that only a few are left to sort by insertion.
/// `spare` is workspace of the same length, and `pause` is called now and then.
template <class Item>
void sort_by_key(Item* items, Item* spare, std::int64_t count, const auto& key, const auto& pause) {
  constexpr std::int64_t few = 24;
  const auto insert = [&](const Item* from, Item* to, std::int64_t length) {
    for (std::int64_t i = 0; i < length; ++i) {
      const Item item = from[i];
      const std::uint64_t own = key(item);
      std::int64_t place = i;
      for (; place > 0 && own < key(to[place - 1]); --place) to[place] = to[place - 1];
      to[place] = item;
    }
  };
  if (count <= few) {
    insert(items, items, count);
    return;
  }
  const auto for_each = [&](const auto& body) {
    for (std::int64_t done = 0; done < count; done += 1 << 16) {
      if (count > 1 << 11) pause();
      std::for_each(items + done, items + std::min<std::int64_t>(count, done + (1 << 16)), body);
    }
  };
  std::uint64_t low = UINT64_MAX;
  std::uint64_t high = 0;
  for_each([&](const Item& item) {
    low = std::min(low, key(item));
    high = std::max(high, key(item));
  });
  if (low == high) return;

  constexpr int most_bits = 11;
  const int bits = std::min<int>(most_bits, std::bit_width(static_cast<std::uint64_t>(count)));
  const int shift = std::max<int>(0, std::bit_width(high - low) - bits);
  const auto buckets = static_cast<std::int64_t>((high - low) >> shift) + 1;
  std::array<std::int64_t, 1 << most_bits> ends;
  std::fill_n(ends.begin(), buckets, 0);
  for_each([&](const Item& item) { ++ends[(key(item) - low) >> shift]; });
  std::exclusive_scan(ends.begin(), ends.begin() + buckets, ends.begin(), std::int64_t{0});
  for_each([&](const Item& item) { spare[ends[(key(item) - low) >> shift]++] = item; });

  std::int64_t settled = 0;
  for (std::int64_t bucket = 0, begin = 0; bucket < buckets; begin = ends[bucket++]) {
    const std::int64_t length = ends[bucket] - begin;
    if (length <= few) continue;
    insert(spare + settled, items + settled, begin - settled);
    if (shift > 0) sort_by_key(spare + begin, items + begin, length, key, pause);
    std::copy_n(spare + begin, length, items + begin);
    settled = ends[bucket];
  }
  insert(spare + settled, items + settled, count - settled);
}

/// Puts the items in the order of `precedes` on their `value`, keeping that of equal ones.
template <class Item>
void sort(Item* items, Item* spare, std::int64_t count, const auto& value, const auto& pause) {
  using T = decltype(value(*items));
  if constexpr (StdComplex<T>) {
    // From the least significant key to the most.
    for (int part = 0; part < 3; ++part) {
      const auto key = [&](const Item& item) -> std::uint64_t {
        const T z = value(item);
        if (part < 2) return sort_key(part == 0 ? z.imag() : z.real());
        return (std::isnan(z.real()) ? 2 : 0) + (std::isnan(z.imag()) ? 1 : 0);
      };
      sort_by_key(items, spare, count, key, pause);
    }
  } else {
    sort_by_key(
        items, spare, count, [&](const Item& item) { return sort_key(value(item)); }, pause);
  }
}

/// For each value, how many elements precede it, counting its equals too if `PastEquals`. The
/// searches go side by side and without branches, so that none waits for memory or a wrong guess.
template <bool PastEquals, class T, std::size_t Count>
std::array<std::int64_t, Count> search_each(const View<const T, 1>& sorted,
                                            const std::array<T, Count>& values) {
  const auto is_before = [](const T& element, const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      // The same as below, unless the value is NaN.
      return PastEquals ? element <= value : element < value;
    } else {
      return PastEquals ? !precedes(value, element) : precedes(element, value);
    }
  };
  std::array<std::int64_t, Count> places{};
  for (std::int64_t length = sorted.size(); length > 0;) {
    const std::int64_t step = std::max<std::int64_t>(length / 2, 1);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Count; ++i)
      places[i] += step & -std::int64_t{is_before(sorted[places[i] + step - 1], values[i])};
    length -= step;
  }
  if constexpr (std::is_floating_point_v<T>) {
    for (std::size_t i = 0; i < Count; ++i) {
      if (!std::isnan(values[i])) continue;
      places[i] =
          PastEquals ? sorted.size()
                     : search_each<true>(sorted, std::array{std::numeric_limits<T>::infinity()})[0];
    }
  }
  return places;
}

template <class T>
std::int64_t search(const View<const T, 1>& sorted, const T& value, bool past_equals) {
  const std::array values{value};
  return (past_equals ? search_each<true>(sorted, values) : search_each<false>(sorted, values))[0];
}

}  // namespace corewise::detail::algorithm
