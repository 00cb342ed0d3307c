#include "bodies/matrix_functions/divided_differences.hpp"

#include <cmath>
#include <corewise/corewise.hpp>
#include <functional>
#include <tuple>
#include <utility>

namespace corewise::detail::bodies {
namespace {

Array as_column(const Array& vector) { return expand_dims(vector, 1); }

/// Entry (i, j) is |xᵢ| + |xⱼ|.
Array joint_size(const Array& x) { return as_column(abs(x)) + abs(x); }

}  // namespace

DividedDifferences::DividedDifferences(const std::function<Array(const Array&)>& f, const Array& w)
    : w_(w) {
  const auto with_slope = [&](const Array& x) {
    return corewise::jvp(f, std::tuple{x}, std::tuple{ones_like(x)});
  };
  const auto [lower, higher] = corewise::jvp(with_slope, std::tuple{w}, std::tuple{ones_like(w)});
  const auto& [values, slopes] = lower;
  curvatures_ = higher.second;

  const double epsilon = finfo(w.dtype()).eps;
  const Array gap = as_column(w) - w;
  const Array difference = as_column(values) - values;
  // The mean of the slope over the gap, by the trapezoid rule with its end correction.
  const Array estimate =
      ((as_column(slopes) + slopes) / 2) - (gap * (as_column(curvatures_) - curvatures_) / 12);
  // A function such as exp(x) - 1 rounds as if x were 1. That counts only where it looks smooth.
  const Array is_smooth =
      abs(as_column(slopes) - slopes) < std::pow(epsilon, 0.25) * joint_size(slopes);
  const Array rounding =
      epsilon * (joint_size(values) + ((joint_size(w) + is_smooth) * joint_size(slopes)));
  const Array is_estimated = abs(difference - (estimate * gap)) < rounding;
  const Array divisor = where(gap == 0, 1, gap);
  first_ = where(gap == 0, slopes, where(is_estimated, estimate, difference / divisor));
  noise_ = where(is_estimated | (gap == 0),
                 epsilon * (joint_size(slopes) + ((joint_size(w) + 1) * joint_size(curvatures_))),
                 rounding / abs(divisor));
}

/// Of the three points, the difference is taken across the two that are farthest apart.
Array DividedDifferences::second(const Array& k) const {
  const Array j = backend("native").arange(w_.size());
  const Array i = as_column(j);
  const auto middle_of = [](const Array& a, const Array& b, const Array& c) {
    return maximum(minimum(a, b), minimum(maximum(a, b), c));
  };
  const Array middle = middle_of(i, j, k);
  const auto at_k = [&](const Array& x) { return take(x, k, 0, IndexMode::clip); };
  const auto by_middle = [&](const Array& if_k, const Array& if_j, const Array& if_i) {
    return where(middle == k, if_k, where(middle == j, if_j, if_i));
  };
  // Those of the middle point with each end, from a symmetric matrix of pairs.
  const auto with_ends = [&](const Array& pairs) {
    const Array row = at_k(pairs);
    return std::pair{where(middle == k, as_column(row), pairs),
                     by_middle(row, row, as_column(row))};
  };
  const Array gap = by_middle(as_column(w_) - w_, as_column(w_) - at_k(w_), w_ - at_k(w_));
  const auto [one, other] = with_ends(first_);
  const auto [noise, other_noise] = with_ends(noise_);
  const Array estimate = (as_column(curvatures_) + curvatures_ + at_k(curvatures_)) / 6;
  const Array is_estimated =
      (gap == 0) | (abs(one - other - (estimate * gap)) < noise + other_noise);
  return where(is_estimated, estimate, (one - other) / where(gap == 0, 1, gap));
}

}  // namespace corewise::detail::bodies
