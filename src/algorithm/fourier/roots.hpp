#pragma once

// The roots of unity, e^(-2πi k/n), that Fourier transforms multiply by.

#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <vector>

namespace corewise::detail::algorithm {

/// Within half an ulp of a double, and exact on the axes. `k` may be any that is not negative.
inline std::complex<long double> unit_root(std::int64_t k, std::int64_t n) {
  // Whole quarter turns come off in integers, so the angle that is rounded is at most π/4.
  const std::int64_t quarters = ((8 * (k % n)) + n) / (2 * n);
  const long double angle =
      std::numbers::pi_v<long double> / 2 * ((4 * (k % n)) - (quarters * n)) / n;
  const long double cosine = std::cos(angle);
  const long double sine = std::sin(angle);
  switch (quarters % 4) {
    case 0: return {cosine, 0 - sine};
    case 1: return {0 - sine, -cosine};
    case 2: return {-cosine, sine};
    default: return {sine, cosine};
  }
}

/// All n roots from two tables of about √n. Root k is c + c f, for `c = coarse[k >> shift]` and
/// `f = fine[k & mask()]`. Since f is small, that is nearly as accurate as c.
template <class T>
struct RootTables {
  explicit RootTables(std::int64_t n)
      : shift(n <= 64 ? 0 : (std::bit_width(static_cast<std::uint64_t>(n)) - 1) / 2) {
    for (std::int64_t k = 0; k < n; k += mask() + 1) coarse.emplace_back(unit_root(k, n));
    for (std::int64_t k = 0; k <= mask(); ++k) fine.emplace_back(unit_root(k, n) - 1.0L);
  }

  std::int64_t mask() const { return (std::int64_t{1} << shift) - 1; }
  std::complex<T> operator[](std::int64_t k) const {
    return coarse[k >> shift] + (coarse[k >> shift] * fine[k & mask()]);
  }

  std::int64_t shift;
  std::vector<std::complex<T>> coarse;
  std::vector<std::complex<T>> fine;
};

}  // namespace corewise::detail::algorithm
