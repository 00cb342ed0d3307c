#pragma once

#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "algorithm/blocked/kernels.hpp"

namespace corewise::detail::blocked {

/// A similarity that is exact: row i of the new matrix was row `origins[i]`, over `scales[i]`.
template <class T>
class Balance {
 public:
  /// Without `with_scales` it is only a permutation.
  Balance(const Matrix<T>& a, bool with_scales) : origins(a.rows), scales(a.rows, 1), end_(a.rows) {
    std::iota(origins.begin(), origins.end(), 0);
    while (isolate(a, true)) continue;
    while (isolate(a, false)) continue;
    for (int round = 0; with_scales && round < 100 && equilibrate(a); ++round) checkpoint();
  }

  std::vector<Size> origins;
  std::vector<RealOf<T>> scales;

 private:
  /// Moves out the rows, or columns, that show an eigenvalue on their own. Returns whether any did.
  bool isolate(const Matrix<T>& a, bool rows) {
    const Matrix<T> lines = rows ? a : a.transposed();
    const Size before = end_ - begin_;
    for (Size i = end_; i-- > begin_;) {
      Size j = begin_;
      while (j < end_ && (j == i || lines(i, j) == T{})) ++j;
      if (j < end_) continue;
      const Size place = rows ? --end_ : begin_++;
      std::swap(origins[i], origins[place]);
      for (Size k = 0; k < a.rows; ++k) std::swap(a(i, k), a(place, k));
      for (Size k = 0; k < a.rows; ++k) std::swap(a(k, i), a(k, place));
    }
    return end_ - begin_ < before;
  }

  /// Brings each row's norm near its column's. Counting the diagonal in both spares a nearly
  /// triangular matrix a scaling that would spoil its eigenvectors.
  bool equilibrate(const Matrix<T>& a) {
    using Real = RealOf<T>;
    constexpr int most = std::numeric_limits<Real>::max_exponent / 4;
    bool changed = false;
    for (Size i = begin_; i < end_; ++i) {
      Real column = 0;
      Real row = 0;
      for (Size k = begin_; k < end_; ++k) {
        column += magnitude(a(k, i));
        row += magnitude(a(i, k));
      }
      if (column == 0 || row == 0) continue;
      const int power = (std::ilogb(row) - std::ilogb(column)) / 2;
      const Real factor = std::ldexp(Real{1}, power);
      if (std::abs(power + std::ilogb(scales[i])) > 2 * most) continue;
      if ((column * factor) + (row / factor) >= Real{0.95F} * (column + row)) continue;
      scales[i] *= factor;
      for (Size k = 0; k < a.rows; ++k) {
        if (k == i) continue;
        a(k, i) *= factor;
        a(i, k) /= factor;
      }
      changed = true;
    }
    return changed;
  }

  Size begin_ = 0;
  Size end_;
};

}  // namespace corewise::detail::blocked
