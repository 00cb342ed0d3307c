#pragma once

// A transform as a sequence of passes, in Stockham's order, which needs no final permutation.
// Each pass goes from one array to another. For p < count and q < stride, it transforms the `radix`
// elements at q + stride (p + j count), multiplies result k by the twiddle factor of p and k, and
// puts it at q + stride (p radix + k).

#include <cmath>
#include <complex>
#include <corewise/primitive.hpp>
#include <cstdint>
#include <utility>
#include <vector>

#include "algorithm/fourier/roots.hpp"

namespace corewise::detail::algorithm {

/// A pass of a prime radix p takes p operations for each element. Past this, a convolution takes
/// fewer.
inline constexpr std::int64_t largest_radix = 127;

/// The factors of n for its passes: 8, 4 and 2, and then ascending primes. The last may exceed
/// `largest_radix`, and is then what has no smaller factor, prime or not.
inline std::vector<std::int64_t> radices_of(std::int64_t n) {
  std::vector<std::int64_t> radices;
  const auto take = [&](std::int64_t radix) {
    radices.push_back(radix);
    n /= radix;
  };
  while (n % 8 == 0 && n % 32 != 16) take(8);  // 16 is better as 4 × 4 than as 8 × 2.
  while (n % 4 == 0) take(4);
  for (std::int64_t prime = 2; prime <= largest_radix; ++prime) {
    while (n % prime == 0) take(prime);
  }
  if (n > 1) take(n);
  return radices;
}

inline std::int64_t largest_radix_of(std::int64_t n) { return n == 1 ? 1 : radices_of(n).back(); }

/// The length of the cyclic convolution that gives a transform of length n: at least 2n - 1, and a
/// power of two times 1, 3, 5 or 7.
inline std::int64_t convolution_length(std::int64_t n) {
  std::int64_t unit = 1;
  while (8 * unit < (2 * n) - 1) unit *= 2;
  return ((2 * n) - 2 + unit) / unit * unit;
}

template <class T>
struct FourierPass {
  std::int64_t radix;
  std::int64_t count;
  std::int64_t stride;
  std::vector<std::complex<T>> roots = {};     ///< Those of the radix.
  std::vector<std::complex<T>> twiddles = {};  ///< For each p, those of k from 1.
};

/// For a length with no factor above `largest_radix`. A length of 1 has none.
template <class T>
std::vector<FourierPass<T>> passes_of(std::int64_t n) {
  std::vector<FourierPass<T>> passes;
  std::int64_t stride = 1;
  for (const std::int64_t radix : radices_of(n)) {
    FourierPass<T> pass{.radix = radix, .count = n / stride / radix, .stride = stride};
    for (std::int64_t k = 0; k < radix; ++k) pass.roots.emplace_back(unit_root(k, radix));
    for (std::int64_t p = 0; p < pass.count; ++p) {
      for (std::int64_t k = 1; k < radix; ++k)
        pass.twiddles.emplace_back(unit_root(p * k, n / stride));
    }
    passes.push_back(std::move(pass));
    stride *= radix;
  }
  return passes;
}

/// What the sums of a transform of length n are multiplied by.
inline double scale_of(extension::Scaling scaling, std::int64_t n) {
  if (scaling == extension::Scaling::none) return 1;
  const long double length = n;
  return static_cast<double>(1 /
                             (scaling == extension::Scaling::root ? std::sqrt(length) : length));
}

}  // namespace corewise::detail::algorithm
