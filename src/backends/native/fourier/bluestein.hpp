#pragma once

// A transform of any length as a convolution (Bluestein, 1970). Since j k = (j² + k² - (k - j)²) /
// 2, it is c (c x ∗ c̄) for the chirp c(k) = e^(-πi k²/n), and the convolution may be padded to a
// length with small factors.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <vector>

#include "backends/native/fourier/four_step.hpp"

namespace corewise::detail::native {

template <class T>
class Bluestein {
 public:
  using Complex = std::complex<T>;

  explicit Bluestein(std::int64_t n)
      : padded_(algorithm::convolution_length(n)), transform_(padded_), spectrum_(padded_) {
    const algorithm::RootTables<long double> roots(2 * n);
    chirp_.reserve(n);
    // k² modulo 2n, which never overflows when each is found from the one before.
    for (std::int64_t k = 0, square = 0; k < n; square = (square + (2 * k++) + 1) % (2 * n)) {
      chirp_.emplace_back(roots[square]);
      spectrum_[k] = spectrum_[k == 0 ? 0 : padded_ - k] = std::conj(chirp_[k]);
    }
    transform_(spectrum_.data(), spectrum_.data(), false, 1 / static_cast<T>(padded_), {});
  }

  /// As FourStep's.
  void operator()(const Complex* from, Complex* to, bool inverse, T scale,
                  const Lookaheads& ahead) const {
    const FourierKernels<T>& kernels = fourier_kernels<T>();
    const std::int64_t n = std::ssize(chirp_);
    const Scratch room(padded_ * std::int64_t{sizeof(Complex)});
    auto* const x = room.as<Complex>();
    kernels.multiply(x, from, chirp_.data(), n, inverse, 1);
    std::fill(x + n, x + padded_, Complex{});
    transform_(x, x, false, 1, ahead);
    // The chirp is even, so the spectrum of its conjugate is the conjugate spectrum.
    kernels.multiply(x, x, spectrum_.data(), padded_, inverse, 1);
    transform_(x, x, true, 1, {});
    kernels.multiply(to, x, chirp_.data(), n, inverse, scale);
  }

 private:
  std::int64_t padded_;
  FourStep<T> transform_;
  std::vector<Complex> chirp_;
  std::vector<Complex> spectrum_;
};

}  // namespace corewise::detail::native
