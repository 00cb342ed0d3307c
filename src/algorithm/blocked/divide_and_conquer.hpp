#pragma once

// The eigenvalues of a tridiagonal matrix and the singular values of a bidiagonal one, by halving
// down to single entries. Both work in double whatever the matrix was, and cannot fail.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "algorithm/blocked/merger.hpp"

namespace corewise::detail::blocked {

/// The vectors of all the blocks along the diagonal. Joining two blocks takes only their first and
/// last rows, so where the vectors are not wanted no others are kept.
class BlockVectors {
 public:
  BlockVectors(Size size, bool whole) : whole_(whole), entries_(whole ? size : 2, size) {
    whole ? set_identity<double>(entries_) : fill<double>(entries_, 1);
  }

  const Matrix<double>& entries() const { return entries_; }

  /// The basis of two neighbouring blocks. Puts the two rows where they meet into `z`.
  Basis join(Size begin, Size first, Size second, double* z) const {
    const Size size = first + second;
    const Matrix<double> block =
        whole_ ? entries_.block(begin, begin, size, size) : entries_.block(0, begin, 2, size);
    for (Size j = 0; j < size; ++j) {
      z[j] = whole_ ? block(j < first ? first - 1 : first, j)
                    : std::exchange(block(j < first ? 1 : 0, j), 0);
    }
    return {.vectors = block, .top = whole_ ? first : 1};
  }

 private:
  bool whole_;
  Workspace<double> entries_;
};

/// Calls `merge(scale)` with `d` divided by that power of two, unless all is zero.
inline void scaled_to_one(std::span<double> d, double coupling, const auto& merge) {
  double largest = coupling;
  for (const double value : d) largest = std::max(largest, std::abs(value));
  if (largest == 0) return;
  const double scale = power_of_two_near(largest);
  for (double& value : d) value *= 1 / scale;
  merge(scale);
  for (double& value : d) value *= scale;
}

inline std::vector<Size> ascending_order(std::span<const double> values) {
  std::vector<Size> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Size i) { return values[i]; });
  return order;
}

/// Overwrites the diagonal d with the eigenvalues, in no order.
class TridiagonalEigensystem {
 public:
  TridiagonalEigensystem(std::span<double> d, const double* e, bool with_vectors)
      : d_(d),
        e_(e),
        z_(d.size()),
        vectors_(std::ssize(d), with_vectors),
        merger_(std::ssize(d), vectors().rows) {
    solve(0, std::ssize(d));
  }

  const Matrix<double>& vectors() const { return vectors_.entries(); }

 private:
  /// The matrix is two blocks plus |e| u uᵀ, where u is 1 and ±1 beside the cut.
  void solve(Size begin, Size size) {
    if (size <= 1) return;
    const Size half = size / 2;
    const double coupling = e_[begin + half - 1];
    d_[begin + half - 1] -= std::abs(coupling);
    d_[begin + half] -= std::abs(coupling);
    solve(begin, half);
    solve(begin + half, size - half);

    const Basis basis = vectors_.join(begin, half, size - half, z_.data());
    for (Size j = half; coupling < 0 && j < size; ++j) z_[j] = -z_[j];
    const std::span d = d_.subspan(begin, size);
    scaled_to_one(d, std::abs(coupling), [&](double scale) {
      merger_.merge({.d = d,
                     .z = z_.data(),
                     .first_half = half,
                     .rho = std::abs(coupling) / scale,
                     .right = basis});
    });
  }

  std::span<double> d_;
  const double* e_;
  std::vector<double> z_;
  BlockVectors vectors_;
  Merger merger_;
};

/// Overwrites the diagonal d with the singular values, in no order. e lies above it.
class BidiagonalSvd {
 public:
  BidiagonalSvd(std::span<double> d, const double* e, bool with_vectors)
      : d_(d),
        e_(e),
        z_(d.size()),
        left_(with_vectors ? std::ssize(d) : 0, with_vectors ? std::ssize(d) : 0),
        right_(std::ssize(d), with_vectors),
        merger_(std::ssize(d), right().rows) {
    set_identity<double>(left_);
    solve(0, std::ssize(d), false);
  }

  const Matrix<double>& left() const { return left_; }
  const Matrix<double>& right() const { return right_.entries(); }

 private:
  /// A block may be one column wider than it is high; then its last right vector spans the null
  /// space. Taking out the middle row leaves such a block above, and one like the whole below.
  void solve(Size begin, Size rows, bool wider) {
    if (rows == 0) return;
    const Size middle = rows / 2;
    const Size columns = rows + (wider ? 1 : 0);
    const double diagonal = std::exchange(d_[begin + middle], 0);
    const double beside = middle + 1 < columns ? e_[begin + middle] : 0;
    solve(begin, middle, true);
    solve(begin + middle + 1, rows - middle - 1, wider);

    const Basis right = right_.join(begin, middle + 1, columns - middle - 1, z_.data());
    const std::span d = d_.subspan(begin, rows);
    scaled_to_one(d, std::max(std::abs(diagonal), std::abs(beside)), [&](double scale) {
      for (Size j = 0; j < columns; ++j) z_[j] *= (j <= middle ? diagonal : beside) / scale;
      if (wider && std::abs(z_[rows]) > 0x1p-500) {
        const double length = std::sqrt((z_[middle] * z_[middle]) + (z_[rows] * z_[rows]));
        right.rotate(middle, rows, z_[middle] / length, z_[rows] / length);
        z_[middle] = length;
      }
      const Matrix<double> left =
          left_.empty() ? left_.top(0) : left_.block(begin, begin, rows, rows);
      merger_.merge({.d = d,
                     .z = z_.data(),
                     .first_half = middle + 1,
                     .zero = middle,
                     .right = right,
                     .left = {.vectors = left, .top = middle + 1}});
    });
  }

  std::span<double> d_;
  const double* e_;
  std::vector<double> z_;
  Workspace<double> left_;
  BlockVectors right_;
  Merger merger_;
};

}  // namespace corewise::detail::blocked
