#pragma once

// The short transforms that longer ones are made of, for vectors and for symbols. Each takes
// `load(j)` for its inputs, and `root(k)` for e^(-2πi k / radix). Their values are not
// const, since GCC keeps a const struct in memory.

#include <array>
#include <cstdint>

#include "algorithm/complex.hpp"

namespace corewise::detail::algorithm {

/// a - i b and a + i b. Clang cannot make a `std::pair` of symbols, which have no default value.
template <class C>
std::array<C, 2> turned_sums(const C& a, const C& b) {
  return {C{a.re + b.im, a.im - b.re}, C{a.re - b.im, a.im + b.re}};
}

/// For a radix of 2, 4 or 8, from the transforms of the even and the odd inputs.
template <int Radix, int Step = 1>
auto transform_by_halves(const auto& load, const auto& root, int first = 0) {
  using C = decltype(load(0));
  if constexpr (Radix == 1) {
    return std::array<C, 1>{load(first)};
  } else {
    auto even = transform_by_halves<Radix / 2, 2 * Step>(load, root, first);
    auto odd = transform_by_halves<Radix / 2, 2 * Step>(load, root, first + Step);
    if constexpr (Radix == 2) {
      return std::array{even[0] + odd[0], even[0] - odd[0]};
    } else if constexpr (Radix == 4) {
      auto [y1, y3] = turned_sums(even[1], odd[1]);
      return std::array{even[0] + odd[0], y1, even[0] - odd[0], y3};
    } else {
      // The other two roots are (1 - i) √½, and that times -i.
      const auto eighth = [&](const C& x) { return C{x.re + x.im, x.im - x.re} * root(1).re; };
      C turned = eighth(odd[1]);
      auto [y2, y6] = turned_sums(even[2], odd[2]);
      auto [y3, y7] = turned_sums(even[3], eighth(odd[3]));
      return std::array{even[0] + odd[0], even[1] + turned, y2, y3,
                        even[0] - odd[0], even[1] - turned, y6, y7};
    }
  }
}

/// For any odd radix. Inputs j and radix - j meet conjugate roots, so their sum needs only cosines
/// and their difference only sines. `paired` has room for `radix` numbers.
template <class C>
void transform_odd(auto radix, C* paired, const auto& load, const auto& root, const auto& store) {
  const std::int64_t pairs = radix / 2;
  C first = load(0);
  C total = first;
#pragma GCC unroll 3
  for (std::int64_t j = 1; j <= pairs; ++j) {
    C a = load(j);
    C b = load(radix - j);
    paired[j] = a + b;
    paired[radix - j] = b - a;
    total = total + paired[j];
  }
  store(0, total);
#pragma GCC unroll 3
  for (std::int64_t k = 1; k <= pairs; ++k) {
    C even{fma(paired[1].re, root(k).re, first.re), fma(paired[1].im, root(k).re, first.im)};
    C odd = paired[radix - 1] * root(k).im;
    std::int64_t place = k;
#pragma GCC unroll 2
    for (std::int64_t j = 2; j <= pairs; ++j) {
      place += place + k < radix ? k : k - radix;
      C w = root(place);
      even = {fma(paired[j].re, w.re, even.re), fma(paired[j].im, w.re, even.im)};
      odd = {fma(paired[radix - j].re, w.im, odd.re), fma(paired[radix - j].im, w.im, odd.im)};
    }
    auto [low, high] = turned_sums(even, odd);
    store(k, low);
    store(radix - k, high);
  }
}

/// 2h real numbers are transformed as h complex ones. From entries k and h - k of that transform,
/// this gives twice those of the real one, for `twiddle` = -i e^(-πi k/h). With the conjugate
/// twiddle it goes the other way.
template <class C>
std::array<C, 2> untangled(const C& a, const C& b, const C& twiddle) {
  C even{a.re + b.re, a.im - b.im};
  C odd = C{a.re - b.re, a.im + b.im} * twiddle;
  return {even + odd, C{even.re - odd.re, odd.im - even.im}};
}

}  // namespace corewise::detail::algorithm
