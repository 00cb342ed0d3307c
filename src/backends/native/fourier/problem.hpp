#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "algorithm/fourier/roots.hpp"
#include "backends/native/fourier/kernels.hpp"
#include "backends/native/runtime/run.hpp"

namespace corewise::detail::native {

/// What the tables of a transform depend on.
struct FourierProblem {
  std::int64_t n;
  bool is_real;  ///< Its input is, or the output of its inverse.

  /// An even number of reals is transformed as half as many complex numbers.
  bool is_halved() const { return is_real && n % 2 == 0; }
  std::int64_t complex_length() const { return is_halved() ? n / 2 : n; }

  /// Those that `untangled` takes, if it is halved.
  template <class T>
  std::vector<std::complex<T>> untangling_twiddles() const {
    std::vector<std::complex<T>> twiddles;
    if (!is_halved()) return twiddles;
    const algorithm::RootTables<long double> roots(n);
    for (std::int64_t k = 0; 4 * k <= n; ++k) {
      const std::complex<long double> root = 4 * k == n ? algorithm::unit_root(k, n) : roots[k];
      twiddles.emplace_back(root.imag(), -root.real());
    }
    return twiddles;
  }

  friend bool operator==(const FourierProblem&, const FourierProblem&) = default;
};

/// Some items of an operand.
template <class T>
Sequences<T> sequences_of(const Items& items, std::int64_t first, std::int64_t count) {
  constexpr std::int64_t size = sizeof(T);
  const bool is_real = kind(items.dtype) != 'c';
  const std::int64_t stride = items.strides[0] / size;
  return {.data = reinterpret_cast<T*>(items.data + (count > 0 ? first * items.step : 0)),
          .count = count,
          .step = items.step / size,
          .reals = items.shape[0] * (is_real ? 1 : 2),
          .spacing = is_real ? Spacing{2 * stride, stride} : Spacing{stride, 1}};
}

}  // namespace corewise::detail::native
