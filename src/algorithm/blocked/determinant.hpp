#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "algorithm/blocked/matrix.hpp"

namespace corewise::detail::blocked {

/// The determinant from the diagonal of U and the row exchanges. It is kept as mantissa × 2^power,
/// so that no partial product leaves the range.
template <class T>
class PivotProduct {
 public:
  using Real = RealOf<T>;

  PivotProduct(const Matrix<T>& diagonal, const Size* pivots) {
    for (Size k = 0; k < diagonal.rows; ++k) {
      mantissa_ = normalized(mantissa_ * normalized(pivots[k] == k ? diagonal(k) : -diagonal(k)));
    }
    mantissa_ += T{};  // A singular matrix gives +0, whatever the exchanges.
  }

  T value() const {
    return scaled(mantissa_, static_cast<int>(std::clamp<Size>(power_, -9999, 9999)));
  }
  T sign() const { return std::abs(mantissa_) > 0 ? mantissa_ / std::abs(mantissa_) : mantissa_; }
  Real logarithm() const {
    return static_cast<Real>((static_cast<double>(power_) * std::numbers::ln2) +
                             std::log(std::abs(mantissa_)));
  }

 private:
  static T scaled(T x, int power) {
    if constexpr (std::is_same_v<T, Real>) {
      return std::ldexp(x, power);
    } else {
      return {std::ldexp(x.real(), power), std::ldexp(x.imag(), power)};
    }
  }

  T normalized(T x) {
    const Real size = std::max(std::abs(std::real(x)), std::abs(std::imag(x)));
    if (size == 0 || !std::isfinite(size)) return x;
    power_ += std::ilogb(size);
    return scaled(x, -std::ilogb(size));
  }

  T mantissa_ = 1;
  Size power_ = 0;
};

}  // namespace corewise::detail::blocked
