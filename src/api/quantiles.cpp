// Medians and quantiles, with and without NaN.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "api/checks.hpp"
#include "api/compose.hpp"
#include "api/host/kernels.hpp"
#include "api/pieces.hpp"
#include "api/weights.hpp"

namespace corewise {
namespace detail {
namespace {

enum class Nans : std::uint8_t { spoil, are_left_out };

/// With the axes made into one last one.
Array as_lines(const Array& x, const Dims& axes) {
  Dims order = other_axes(axes, x.shape().size());
  Dims merged = pick(x.shape(), order);
  order.append(axes);
  merged.push_back(element_count(pick(x.shape(), axes)));
  return permute_dims(x, order).reshape(merged);
}

/// The elements over some axes, in ascending order along a last one. NaN sorts last.
class Ranking {
 public:
  /// If `needed` gives ranks for the number of elements, only those may be asked for, and the last.
  Ranking(std::string_view function, const Array& x, const Axes& axis, bool keepdims, Nans nans,
          const std::function<std::vector<std::int64_t>(std::int64_t)>& needed) {
    const Dims axes = selected_axes(function, axis, x.shape().size());
    shape_ = reduced_shape(x.shape(), axes, keepdims);
    const Array lines = as_lines(x, axes);
    const bool may_be_shorter = nans == Nans::are_left_out && is_inexact(x.dtype());
    const bool selects =
        !may_be_shorter && lines.shape(-1) > longest_line_to_sort && current_scope() == 0;
    std::vector<std::int64_t> ranks =
        selects ? needed(lines.shape(-1)) : std::vector<std::int64_t>{};
    if (!ranks.empty()) ranks.push_back(-1);
    sorted_ = ranks.empty() ? sort(lines) : partition(lines, ranks);
    if (may_be_shorter && !is_empty())
      last_ = maximum(count_nonzero(sorted_ == sorted_, {.axis = -1, .keepdims = true}) - 1, 0);
  }

  bool is_empty() const { return sorted_.shape(-1) == 0; }
  bool has_one_middle() const { return !last_.defined() && sorted_.shape(-1) % 2 == 1; }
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
    if (last_.defined() || !is_inexact(sorted_.dtype())) return statistics;
    return where(isnan(sorted_[{ellipsis, Slice{-1}}]), nan, statistics);
  }

 private:
  Dims shape_;
  Array sorted_;
  Array last_;  ///< Undefined if it is the same for all slices.
};

Array halfway(const Array& low, const Array& high) {
  // Halving first would lose the smallest numbers, and adding first the largest.
  const Array total = low + high;
  return where(isinf(total), (low / 2) + (high / 2), total / 2);
}

Array median_at_once(std::string_view function, const Array& x, const Axes& axis, bool keepdims,
                     Nans nans) {
  const Ranking ranking(function, x, axis, keepdims, nans,
                        [](std::int64_t n) { return std::vector{(n - 1) / 2, n / 2}; });
  const DType dtype = as_inexact(x.dtype());
  if (ranking.is_empty()) return backend(x.device()).full(ranking.shape(), nan, dtype);
  const Array low = asarray(ranking.middle(false), working_dtype(dtype));
  const Array middle = ranking.has_one_middle() && !is_complex(dtype)
                           ? low
                           : halfway(low, asarray(ranking.middle(true), low.dtype()));
  return asarray(ranking.spoiled(middle), dtype).reshape(ranking.shape());
}

Array median_of(std::string_view function, const Array& x, const Axes& axis, bool keepdims,
                Nans nans) {
  if (!outgrows_cache(x.device(), x.size()))
    return median_at_once(function, x, axis, keepdims, nans);
  const Dims axes = selected_axes(function, axis, x.shape().size());
  const Dims kept = other_axes(axes, x.shape().size());
  // Pieces are cut along the first axis that is kept, which must be the outermost of those.
  if (kept.empty() || !std::ranges::is_sorted(pick(x.strides(), kept), std::greater{}))
    return median_at_once(function, x, axis, keepdims, nans);
  const Array medians = empty_beside(x, pick(x.shape(), kept), as_inexact(x.dtype()));
  const std::int64_t rows = medians.shape(0);
  for_each_cached_piece(rows, x.size() / rows, [&](std::int64_t first, std::int64_t count) {
    const Slice piece{first, first + count};
    copyto(medians[piece], median_at_once(function, along(x, kept[0], piece), axis, false, nans));
  });
  return medians.reshape(reduced_shape(x.shape(), axes, keepdims));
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

bool picks_an_element(QuantileMethod method) {
  using enum QuantileMethod;
  return is_one_of(method, inverted_cdf, closest_observation, lower, higher, nearest);
}

/// Where each share lies among the ranks 0 to `last`, or a little outside them.
Array place_of(QuantileMethod method, const Array& shares, const Input& last) {
  using enum QuantileMethod;
  Array along_ranks = multiply(shares, last, {.dtype = shares.dtype()});
  if (method == linear) return along_ranks;
  const Array count = as_array(last, shares.device()) + 1;
  const Array below = multiply(shares, count, {.dtype = shares.dtype()});
  const auto plotting_position = [&](double alpha, double beta) {
    return below + (alpha + (shares * (1 - alpha - beta))) - 1;
  };
  switch (method) {
    case inverted_cdf: return ceil(below) - 1;
    case averaged_inverted_cdf: return (ceil(below) + floor(below) - 1) / 2;
    case closest_observation: return rint(below) - 1;
    case interpolated_inverted_cdf: return plotting_position(0, 1);
    case hazen: return plotting_position(0.5, 0.5);
    case weibull: return plotting_position(0, 0);
    case median_unbiased: return plotting_position(1.0 / 3, 1.0 / 3);
    case normal_unbiased: return plotting_position(3.0 / 8, 3.0 / 8);
    case lower: return floor(along_ranks);
    case higher: return ceil(along_ranks);
    case midpoint: return (floor(along_ranks) + ceil(along_ranks)) / 2;
    default: return rint(along_ranks);
  }
}

/// The arguments of one of the four functions. `given` runs from 0 to `whole`.
struct Quantiles {
  std::string_view function;
  int whole;
  Nans nans;

  Array operator()(const Array& x, const Input& given, const Axes& axis, bool keepdims,
                   QuantileMethod method, const Array& weights) const {
    const Input q = fraction_of(given, whole);
    const Array fractions = as_setting(q, x.device());
    if (is_complex(result_type({x, q})) || (x.dtype() == bool_ && !picks_an_element(method))) {
      fail<TypeError>(function, "wants real numbers, got ", x.dtype(), " and ", fractions.dtype());
    }
    if (fails_check(function, !((fractions >= 0) & (fractions <= 1)), "q is out of range")) {
      fail<ValueError>(function, "wants q from 0 to ", whole, ", got ",
                       to_string(as_setting(given, x.device())));
    }
    if (weights.defined() && method != QuantileMethod::inverted_cdf)
      fail<ValueError>(function, "only the method inverted_cdf takes weights");
    const Dims axes = selected_axes(function, axis, x.shape().size());
    const Dims shape = splice(reduced_shape(x.shape(), axes, keepdims), 0, 0, fractions.shape());
    const DType dtype = as_inexact(result_type({x, q}));
    if (element_count(pick(x.shape(), axes)) == 0)
      return backend(x.device()).full(shape, nan, dtype);

    const Array shares = fractions.astype(widest_real(x.device())).reshape(-1);
    const Array values =
        weights.defined()
            ? weighted(as_lines(x, axes),
                       as_lines(spread_weights(function, x, weights, axis), axes), shares)
            : unweighted(x, axis, shares, method, dtype);
    return moveaxis(values, -1, 0).copy().reshape(shape);
  }

 private:
  Array unweighted(const Array& x, const Axes& axis, const Array& shares, QuantileMethod method,
                   DType dtype) const {
    const auto place_within = [&](const Input& last) {
      const Array place = place_of(method, shares, last);
      return method == QuantileMethod::linear ? place
                                              : asarray(clip(place, 0, last), place.dtype());
    };
    const Ranking ranking(function, x, axis, false, nans, [&](std::int64_t n) {
      std::vector<std::int64_t> ranks;
      if (shares.size() > 8 || !x.device().backend().memory->is_host()) return ranks;
      for (const std::int64_t rank : place_within(n - 1).to_vector<std::int64_t>())
        ranks.insert(ranks.end(), {rank, std::min(rank + 1, n - 1)});
      return ranks;
    });
    const Input last = ranking.last();
    const Array place = place_within(last);
    const Array rank = floor(place);
    Array below = rank.astype(int64);
    // float32 rounds a last rank past 2²⁴.
    if (shares.dtype() == float32) below = where(shares == 1, last, minimum(below, last));
    if (picks_an_element(method)) return ranking.spoiled(ranking.at(below));
    return ranking.spoiled(between(asarray(ranking.at(below), dtype),
                                   asarray(ranking.at(minimum(below + 1, last)), dtype),
                                   (place - rank).astype(dtype)));
  }

  /// The first element at which the running weight reaches each share, and is not zero.
  Array weighted(const Array& lines, const Array& weights, const Array& shares) const {
    const Array order = argsort(lines);
    const Array sorted = take_along_axis(lines, order);
    const Array counts = nans == Nans::spoil ? ones_like(sorted, bool_) : ~isnan(sorted);
    const Array running = cumsum(where(counts, take_along_axis(weights, order), false),
                                 {.axis = -1, .dtype = shares.dtype()});
    const Array total = running[{ellipsis, Slice{-1}}];
    const Array is_unfit = (~((total > 0) & isfinite(total))) & counts[{ellipsis, Slice{0, 1}}];
    if (fails_check(function, any(weights < 0) | any(is_unfit), "the weights are unfit"))
      fail<ValueError>(function, "weights must be finite and not negative, and not all be zero");
    const Array reached = where(running == 0, -1, running / total);
    const Array ranks = execute(builtin("searchsorted"), {expand_dims(reached, -2), shares});
    Array values = take_along_axis(sorted, minimum(ranks, lines.shape(-1) - 1));
    if (nans == Nans::are_left_out || !is_inexact(lines.dtype())) return values;
    return where(isnan(sorted[{ellipsis, Slice{-1}}]), nan, values);
  }
};

}  // namespace
}  // namespace detail

using detail::Nans;

Array median(const Array& x, const Axes& axis, bool keepdims) {
  return detail::median_of("median", x, axis, keepdims, Nans::spoil);
}

Array nanmedian(const Array& x, const Axes& axis, bool keepdims) {
  return detail::median_of("nanmedian", x, axis, keepdims, Nans::are_left_out);
}

Array quantile(const Array& x, const Input& q, const Axes& axis, bool keepdims,
               QuantileMethod method, const Array& weights) {
  return detail::Quantiles{"quantile", 1, Nans::spoil}(x, q, axis, keepdims, method, weights);
}

Array nanquantile(const Array& x, const Input& q, const Axes& axis, bool keepdims,
                  QuantileMethod method, const Array& weights) {
  return detail::Quantiles{"nanquantile", 1, Nans::are_left_out}(x, q, axis, keepdims, method,
                                                                 weights);
}

Array percentile(const Array& x, const Input& q, const Axes& axis, bool keepdims,
                 QuantileMethod method, const Array& weights) {
  return detail::Quantiles{"percentile", 100, Nans::spoil}(x, q, axis, keepdims, method, weights);
}

Array nanpercentile(const Array& x, const Input& q, const Axes& axis, bool keepdims,
                    QuantileMethod method, const Array& weights) {
  return detail::Quantiles{"nanpercentile", 100, Nans::are_left_out}(x, q, axis, keepdims, method,
                                                                     weights);
}

}  // namespace corewise
