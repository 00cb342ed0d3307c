// Medians and quantiles, with and without NaN.

#include <cstdint>
#include <string_view>

#include "api/checks.hpp"
#include "api/compose.hpp"

namespace corewise {
namespace detail {
namespace {

enum class Nans : std::uint8_t { spoil, are_left_out };

/// The elements over some axes, in ascending order along a last one. NaN sorts last.
class Ranking {
 public:
  Ranking(std::string_view function, const Array& x, const Axes& axis, bool keepdims, Nans nans) {
    const Dims axes = selected_axes(function, axis, x.shape().size());
    shape_ = reduced_shape(x.shape(), axes, keepdims);
    Dims order = other_axes(axes, x.shape().size());
    Dims merged = pick(x.shape(), order);
    order.append(axes);
    merged.push_back(element_count(pick(x.shape(), axes)));
    sorted_ = sort(permute_dims(x, order).reshape(merged));
    if (nans == Nans::are_left_out && is_inexact(x.dtype()) && !is_empty())
      last_ = maximum(count_nonzero(sorted_ == sorted_, {.axis = -1, .keepdims = true}) - 1, 0);
  }

  bool is_empty() const { return sorted_.shape(-1) == 0; }
  /// Of a result.
  const Dims& shape() const { return shape_; }

  /// The rank of the largest element that counts.
  Input last() const { return last_.defined() ? Input(last_) : sorted_.shape(-1) - 1; }

  /// For each slice, its elements at the ranks along the last axis.
  Array at(const Array& ranks) const {
    return last_.defined() ? take_along_axis(sorted_, ranks) : take(sorted_, ranks, -1);
  }
  /// The lower or the upper of each slice's middle elements.
  Array middle(bool is_upper) const {
    if (last_.defined()) return at((is_upper ? last_ + 1 : last_) >> 1);
    const std::int64_t rank = (sorted_.shape(-1) - (is_upper ? 0 : 1)) / 2;
    return sorted_[{ellipsis, Slice{rank, rank + 1}}];
  }

  /// With NaN for each slice that holds one, unless those are left out.
  Array spoiled(const Array& statistics) const {
    if (last_.defined()) return statistics;
    return where(isnan(sorted_[{ellipsis, Slice{-1}}]), nan, statistics);
  }

 private:
  Dims shape_;
  Array sorted_;
  Array last_;  ///< Undefined if it is the same for all slices.
};

Array median_of(std::string_view function, const Array& x, const Axes& axis, bool keepdims,
                Nans nans) {
  const Ranking ranking(function, x, axis, keepdims, nans);
  const DType dtype = as_inexact(x.dtype());
  if (ranking.is_empty()) return backend(x.device()).full(ranking.shape(), nan, dtype);
  const Array low = asarray(ranking.middle(false), working_dtype(dtype));
  const Array high = asarray(ranking.middle(true), working_dtype(dtype));
  // Halving first would lose the smallest numbers, and adding first the largest.
  const Array total = low + high;
  const Array middle = where(isinf(total), (low / 2) + (high / 2), total / 2);
  return asarray(ranking.spoiled(middle), dtype).reshape(ranking.shape());
}

/// The point that lies the fraction `t` of the way from `low` to `high`.
Array between(const Array& low, const Array& high, const Array& t) {
  // From the nearer end, so that both ends are exact.
  const Array width = high - low;
  const Array near = where(t < 0.5, low + (width * t), high - (width * (1 - t)));
  // The width is infinite beside an infinity, and between the largest numbers of opposite signs.
  const Array weighted = (low * (1 - t)) + (high * t);
  const Array inside = where(isinf(width), where(t == 1, high, weighted), near);
  return where((t == 0) | (low == high), low, inside);
}

/// `q / whole`. A number stays weak.
Input fraction_of(const Input& q, int whole) {
  if (whole == 1) return q;
  if (q.array() != nullptr) return as_strong(*q.array()) / whole;
  return is_complex(q.scalar().dtype()) ? q : q.scalar().as<double>() / whole;
}

/// `given` runs from 0 to `whole`.
Array quantile_of(std::string_view function, const Array& x, const Input& given, int whole,
                  const Axes& axis, bool keepdims, Nans nans) {
  const Input q = fraction_of(given, whole);
  const Array fractions = as_setting(q, x.device());
  if (is_complex(result_type({x, q})) || x.dtype() == bool_) {
    fail<TypeError>(function, "wants real numbers, got ", x.dtype(), " and ", fractions.dtype());
  }
  if (fails_check(function, !((fractions >= 0) & (fractions <= 1)), "q is out of range")) {
    fail<ValueError>(function, "wants q from 0 to ", whole, ", got ",
                     to_string(as_setting(given, x.device())));
  }
  const Ranking ranking(function, x, axis, keepdims, nans);
  const DType dtype = as_inexact(result_type({x, q}));
  const Dims shape = splice(ranking.shape(), 0, 0, fractions.shape());
  if (ranking.is_empty()) return backend(x.device()).full(shape, nan, dtype);

  const DType wide = widest_real(x.device());
  const Array shares = fractions.astype(wide).reshape(-1);
  const Array place = multiply(shares, ranking.last(), {.dtype = wide});
  const Array rank = floor(place);
  Array below = rank.astype(int64);
  // float32 rounds a last rank past 2²⁴.
  if (wide == float32) below = where(shares == 1, ranking.last(), minimum(below, ranking.last()));
  const Array values = between(asarray(ranking.at(below), dtype),
                               asarray(ranking.at(minimum(below + 1, ranking.last())), dtype),
                               (place - rank).astype(dtype));
  return moveaxis(ranking.spoiled(values), -1, 0).copy().reshape(shape);
}

}  // namespace
}  // namespace detail

using detail::Nans;

Array median(const Array& x, const Axes& axis, bool keepdims) {
  return detail::median_of("median", x, axis, keepdims, Nans::spoil);
}

Array nanmedian(const Array& x, const Axes& axis, bool keepdims) {
  return detail::median_of("nanmedian", x, axis, keepdims, Nans::are_left_out);
}

Array quantile(const Array& x, const Input& q, const Axes& axis, bool keepdims) {
  return detail::quantile_of("quantile", x, q, 1, axis, keepdims, Nans::spoil);
}

Array nanquantile(const Array& x, const Input& q, const Axes& axis, bool keepdims) {
  return detail::quantile_of("nanquantile", x, q, 1, axis, keepdims, Nans::are_left_out);
}

Array percentile(const Array& x, const Input& q, const Axes& axis, bool keepdims) {
  return detail::quantile_of("percentile", x, q, 100, axis, keepdims, Nans::spoil);
}

Array nanpercentile(const Array& x, const Input& q, const Axes& axis, bool keepdims) {
  return detail::quantile_of("nanpercentile", x, q, 100, axis, keepdims, Nans::are_left_out);
}

}  // namespace corewise
