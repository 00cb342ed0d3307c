#pragma once

// The step that joins two solved halves in divide and conquer, after Gu and Eisenstat. In the
// halves' bases the whole is diag(d) + ρ z zᵀ; or, for singular values, diag(d) with z in the row
// of one zero. Both lead to a secular equation.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "algorithm/blocked/kernels.hpp"
#include "algorithm/blocked/secular.hpp"

namespace corewise::detail::blocked {

/// Vectors in columns. At first each is zero either in its `top` rows or in the others.
struct Basis {
  Matrix<double> vectors;
  Size top = 0;

  void rotate(Size i, Size j, double c, double s) const {
    if (vectors.empty()) return;
    double* x = &vectors(0, i);
    double* y = &vectors(0, j);
#pragma omp simd
    for (Size row = 0; row < vectors.rows; ++row) {
      const double first = x[row];
      x[row] = (c * first) + (s * y[row]);
      y[row] = (c * y[row]) - (s * first);
    }
  }
};

/// One problem, scaled to 1.
struct Halves {
  static constexpr Size none = -1;

  std::span<double> d;
  double* z;
  Size first_half;  ///< How many columns belong to it.
  double rho = 1;
  Size zero = none;  ///< For singular values, the row that holds z.
  Basis right;       ///< Eigenvectors, or right singular vectors.
  Basis left = {};
};

/// Holds the working memory for problems up to some size.
class Merger {
 public:
  Merger(Size size, Size rows) : gaps_(size, size), mixture_(size, size), gathered_(rows, size) {}

  /// Leaves the values of the whole in d, in no order, and their vectors in the bases.
  void merge(const Halves& halves) {
    deflate(halves);
    const bool singular = halves.zero != Halves::none;
    if (kept_.empty()) return;
    if (singular && kept_.size() == 1) {
      const Matrix<double> vector = halves.right.vectors.column(halves.zero);
      if (halves.z[halves.zero] < 0) divide(vector.data, vector.rows, -1.0);
      halves.d[halves.zero] = std::abs(halves.z[halves.zero]);
      return;
    }
    solve(halves);
    sort_by_reach();
    combine(halves.right, false);
    if (!halves.left.vectors.empty()) combine(halves.left, true);
    for (const auto& [from, to] : moves_) halves.d[to] = halves.d[from];
    std::ranges::copy(roots_, halves.d.begin());
  }

 private:
  static constexpr double tolerance = 2 * std::numeric_limits<double>::epsilon();

  /// Which rows of a column may be other than zero.
  enum Reach : std::uint8_t { top, both, bottom };

  /// Keeps, in ascending order, only the values that z couples to the others. Of two that are
  /// close, a rotation frees one.
  void deflate(const Halves& halves) {
    const std::span<double> d = halves.d;
    double* z = halves.z;
    reach_.assign(d.size(), bottom);
    std::fill_n(reach_.begin(), halves.first_half, top);
    order_.resize(d.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](Size i) { return d[i]; });
    kept_.clear();
    if (halves.zero != Halves::none) {
      kept_.push_back(halves.zero);
      reach_[halves.zero] = both;
    }
    Size before = Halves::none;
    for (const Size j : order_) {
      if (j == halves.zero || halves.rho * std::abs(z[j]) <= tolerance) continue;
      if (before != Halves::none) {
        const double square = (z[before] * z[before]) + (z[j] * z[j]);
        if (std::abs((d[j] - d[before]) * z[before] * z[j]) <= tolerance * square) {
          const double length = std::sqrt(square);
          const double c = z[j] / length;
          const double s = -z[before] / length;
          halves.right.rotate(before, j, c, s);
          halves.left.rotate(before, j, c, s);
          const double shift = (d[j] - d[before]) * s * s;
          d[before] += shift;
          d[j] -= shift;
          z[j] = length;
          if (reach_[j] != reach_[before]) reach_[j] = both;
          kept_.pop_back();
        }
      }
      kept_.push_back(before = j);
    }
  }

  /// Finds the roots, and then the z of which they are the exact roots. Vectors made from that one
  /// are orthogonal, however close the roots are.
  void solve(const Halves& halves) {
    const Size count = std::ssize(kept_);
    const bool singular = halves.zero != Halves::none;
    values_.clear();
    weights_.clear();
    for (const Size i : kept_) {
      // The row of z is never freed, so it is moved away from zero and from its neighbour instead.
      const double z = std::max(std::abs(halves.z[i]), i == halves.zero ? tolerance / 4 : 0);
      weights_.push_back(halves.rho * z * z);
      values_.push_back(singular && i != halves.zero ? std::max(halves.d[i], tolerance / 4)
                                                     : halves.d[i]);
    }
    const SecularEquation equation(values_, weights_.data(), singular);
    roots_.resize(count);
    in_pieces(count, 8 + (16384 / count), [&](Size first, Size length) {
      for (Size j = first; j < first + length; ++j) roots_[j] = equation.solve(j, &gaps_(0, j));
    });

    exact_z_.resize(count);
    double* exact = exact_z_.data();
    for (Size i = 0; i < count; ++i) exact[i] = gaps_(i, i);
    for (Size j = 0; j < count; ++j) {
      const double* gaps = &gaps_(0, j);
#pragma omp simd
      for (Size i = 0; i < j; ++i) exact[i] *= gaps[i] / equation.distance(i, j);
#pragma omp simd
      for (Size i = j + 1; i < count; ++i) exact[i] *= gaps[i] / equation.distance(i, j);
    }
    for (Size i = 0; i < count; ++i) {
      exact[i] = std::copysign(std::sqrt(std::abs(exact[i])), halves.z[kept_[i]]);
    }
    for (Size j = 0; j < count; ++j) {
      double* column = &gaps_(0, j);
#pragma omp simd
      for (Size i = 0; i < count; ++i) column[i] = exact[i] / column[i];
    }
  }

  /// The new vectors will take the first columns, so freed ones that lie there must move out.
  void sort_by_reach() {
    const Size count = std::ssize(kept_);
    order_.clear();
    for (const Reach reach : {top, both, bottom}) {
      for (Size i = 0; i < count; ++i) {
        if (reach_[kept_[i]] == reach) order_.push_back(i);
      }
      ends_[reach] = std::ssize(order_);
    }
    is_kept_.assign(reach_.size(), 0);
    for (const Size i : kept_) is_kept_[i] = 1;
    moves_.clear();
    for (Size from = 0, to = count; from < count; ++from) {
      if (is_kept_[from] != 0) continue;
      while (is_kept_[to] == 0) ++to;
      moves_.emplace_back(from, to++);
    }
  }

  /// Multiplies the kept columns by the small problem's vectors, leaving out the blocks of zeros.
  void combine(const Basis& basis, bool left) {
    const Size count = std::ssize(kept_);
    const Matrix<double> mixture = mixture_.block(0, 0, count, count);
    for (Size j = 0; j < count; ++j) {
      for (Size place = 0; place < count; ++place) {
        const Size i = order_[place];
        const double entry = left ? (i == 0 ? -1 : values_[i] * gaps_(i, j)) : gaps_(i, j);
        mixture(place, j) = entry;
      }

      const double scale = 1 / std::sqrt(dot(mixture.column(j), mixture.column(j)));
      double* column = &mixture(0, j);
#pragma omp simd
      for (Size place = 0; place < count; ++place) column[place] *= scale;
    }
    const Matrix<double>& vectors = basis.vectors;
    const Matrix<double> gathered = gathered_.block(0, 0, vectors.rows, count);
    for (Size place = 0; place < count; ++place) {
      std::copy_n(&vectors(0, kept_[order_[place]]), vectors.rows, &gathered(0, place));
    }
    for (const auto& [from, to] : moves_)
      std::copy_n(&vectors(0, from), vectors.rows, &vectors(0, to));
    multiply(vectors.left(count).top(basis.top), Update::assign,
             gathered.top(basis.top).left(ends_[both]), mixture.top(ends_[both]));
    multiply(vectors.left(count).from(basis.top), Update::assign,
             gathered.from(basis.top, ends_[top]), mixture.from(ends_[top]));
  }

  Workspace<double> gaps_;  ///< pole(i) - root(j); once z is known, z(i) over that.
  Workspace<double> mixture_;
  Workspace<double> gathered_;
  std::vector<Size> order_;
  std::vector<Size> kept_;
  std::vector<char> is_kept_;
  std::vector<Reach> reach_;
  std::array<Size, 3> ends_{};
  std::vector<std::pair<Size, Size>> moves_;
  std::vector<double> values_;
  std::vector<double> weights_;
  std::vector<double> roots_;
  std::vector<double> exact_z_;
};

}  // namespace corewise::detail::blocked
