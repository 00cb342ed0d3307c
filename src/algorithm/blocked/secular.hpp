#pragma once

// The roots of 1 + Σ weight(i) / (pole(i) - λ), which are the eigenvalues of a diagonal matrix plus
// one of rank one. Each lies between two poles, or past the last. It is found as a distance from
// the nearer pole, so that its distances from all of them come out to full relative accuracy.

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "algorithm/blocked/matrix.hpp"

namespace corewise::detail::blocked {

class SecularEquation {
 public:
  /// The values ascend strictly, and the weights are positive. With `squared`, the poles and roots
  /// are the squares of the values.
  SecularEquation(std::span<const double> values, const double* weights, bool squared)
      : values_(values.data()), size_(std::ssize(values)), weights_(weights), squared_(squared) {}

  /// pole(i) - pole(j).
  double distance(Size i, Size j) const {
    return (values_[i] - values_[j]) * (squared_ ? values_[i] + values_[j] : 1);
  }

  /// Returns the value of root j, and leaves pole(i) - root in `gaps`.
  double solve(Size j, double* gaps) const {
    const bool last = j + 1 == size_;
    Search search{.origin = j, .other = last ? j - 1 : j + 1, .split = last ? j : j + 1};
    if (last) {
      for (Size i = 0; i < size_; ++i) search.high += weights_[i];
    } else {
      search.high = distance(j + 1, j) / 2;
    }
    const double x = size_ == 1 ? (measure_from(j, gaps), search.high) : refine(search, gaps);
#pragma omp simd
    for (Size i = 0; i < size_; ++i) gaps[i] -= x;
    const double value = values_[search.origin];
    return squared_ ? std::sqrt((value * value) + x) : value + x;
  }

 private:
  struct Search {
    Size origin;  ///< The pole that distances are measured from.
    Size other;   ///< The second pole of the model.
    Size split;   ///< Poles below this one count with the lower of those two.
    double low = 0;
    double high = 0;
  };

  struct Sum {
    double value = 0;
    double slope = 0;
  };

  void measure_from(Size origin, double* offsets) const {
    const double value = values_[origin];
    const double factor = squared_ ? 1 : 0;
    const double term = squared_ ? value : 1;
#pragma omp simd
    for (Size i = 0; i < size_; ++i) {
      offsets[i] = (values_[i] - value) * ((factor * values_[i]) + term);
    }
  }

  Sum sum(const double* offsets, double x, Size begin, Size end) const {
    double value = 0;
    double slope = 0;
#pragma omp simd reduction(+ : value, slope)
    for (Size i = begin; i < end; ++i) {
      const double reciprocal = 1 / (offsets[i] - x);
      const double term = weights_[i] * reciprocal;
      value += term;
      slope += term * reciprocal;
    }
    return {value, slope};
  }

  /// The root of c - near / x + far / (pole - x), between 0 and the pole or with `beyond` on the
  /// other side of 0.
  static double model_root(double c, double near, double far, double pole, bool beyond) {
    const double b = (c * pole) + near + far;
    const double tilt = (c * pole) - near + far;
    const double root = (beyond ? -1 : 1) * std::sqrt((tilt * tilt) + (4 * near * far));
    return (b > 0) != beyond ? 2 * near * pole / (b + root) : (b - root) / (2 * c);
  }

  /// Each round fits a model with two poles to the value and slope, inside a shrinking bracket.
  /// Their weights either share the slope by sides, or keep the origin's exact. Whenever one way is
  /// slow the other takes over, as Ren-Cang Li proposed.
  double refine(Search& search, double* offsets) const {
    constexpr double epsilon = std::numeric_limits<double>::epsilon();
    const bool beyond = search.other < search.origin;
    measure_from(search.origin, offsets);
    double x = search.high;
    double previous = 0;
    bool exact_origin = false;
    for (int round = 0;; ++round) {
      const Sum below = sum(offsets, x, 0, search.split);
      const Sum above = sum(offsets, x, search.split, size_);
      const double value = 1 + below.value + above.value;
      if (round == 0 && !beyond && value < 0) {
        std::swap(search.origin, search.other);
        measure_from(search.origin, offsets);
        x = -x;
        search.high = 0;
      }
      const double slope = below.slope + above.slope;
      const double noise =
          1 + std::abs(below.value) + std::abs(above.value) + (std::abs(x) * slope);
      (value < 0 ? search.low : search.high) = x;
      if (!(std::abs(value) > epsilon * noise) ||
          search.high - search.low <= 2 * epsilon * std::abs(x)) {
        return x;
      }
      if (value * previous > 0 && std::abs(value) > std::abs(previous) / 10) {
        exact_origin = !exact_origin;
      }
      previous = value;

      const double pole = offsets[search.other];
      const double near_slope = search.origin < search.split ? below.slope : above.slope;
      const double far_slope = search.origin < search.split ? above.slope : below.slope;
      double near = weights_[search.origin];
      double far = weights_[search.other];
      if (round > 0) {
        if (!exact_origin) near = near_slope * x * x;
        far = (exact_origin ? std::max(slope - (near / (x * x)), far_slope) : far_slope) *
              (pole - x) * (pole - x);
      }
      const double next =
          model_root(value + (near / x) - (far / (pole - x)), near, far, pole, beyond);
      // Bisection alone ends the search within the range of the exponent.
      const bool trusted = round < 40 && next > search.low && next < search.high;
      if (!trusted && std::abs(next - x) <= 4 * epsilon * std::abs(x)) return x;
      x = trusted ? next : (search.low + search.high) / 2;
    }
  }

  const double* values_;
  Size size_;
  const double* weights_;
  bool squared_;
};

}  // namespace corewise::detail::blocked
