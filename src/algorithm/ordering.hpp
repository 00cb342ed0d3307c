#pragma once

#include <algorithm>
#include <cmath>
#include <corewise/dtype.hpp>
#include <corewise/view.hpp>
#include <cstdint>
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

template <class T>
void sort(View<const T, 1> values, T* sorted) {
  for (std::int64_t i = 0; i < values.size(); ++i) sorted[i] = values[i];
  std::sort(sorted, sorted + values.size(), [](const T& a, const T& b) { return precedes(a, b); });
}

template <class T>
struct Keyed {
  T value;
  std::int64_t position;
};

/// Stable. `keyed` is workspace of the same length.
template <class T>
void argsort(View<const T, 1> values, std::int64_t* positions, Keyed<T>* keyed) {
  for (std::int64_t i = 0; i < values.size(); ++i) keyed[i] = {values[i], i};
  std::sort(keyed, keyed + values.size(), [](const Keyed<T>& a, const Keyed<T>& b) {
    return a.position < b.position ? !precedes(b.value, a.value) : precedes(a.value, b.value);
  });
  for (std::int64_t i = 0; i < values.size(); ++i) positions[i] = keyed[i].position;
}

/// How many elements precede `value`, counting its equals too if `past_equals`.
template <class T>
std::int64_t search(View<const T, 1> sorted, const T& value, bool past_equals) {
  std::int64_t low = 0;
  for (std::int64_t high = sorted.size(); low < high;) {
    const std::int64_t middle = low + ((high - low) / 2);
    const bool before =
        past_equals ? !precedes(value, sorted[middle]) : precedes(sorted[middle], value);
    before ? low = middle + 1 : high = middle;
  }
  return low;
}

}  // namespace corewise::detail::algorithm
