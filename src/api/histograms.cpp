#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "api/checks.hpp"
#include "api/compose.hpp"
#include "api/pieces.hpp"
#include "operation/mistakes.hpp"

namespace corewise {
namespace {

using detail::Box;
using detail::fail;
using detail::fails_check;

/// The least and the greatest element, in one pass.
std::pair<Array, Array> extremes_of(std::string_view function, const Array& x) {
  Array low;
  Array high;
  detail::for_each_piece(function, {x}, [&](const Box&, const std::vector<Array>& part) {
    low = low.defined() ? minimum(low, min(part[0])) : min(part[0]);
    high = high.defined() ? maximum(high, max(part[0])) : max(part[0]);
  });
  return {low.to_device(x.device()), high.to_device(x.device())};
}

/// The first edge and the last, in the dtype of the edges.
std::pair<Array, Array> outer_edges(std::string_view function, const Array& x,
                                    const BinRange& range) {
  std::pair<Input, Input> ends{0, 1};
  if (range) ends = *range;
  if (!range && x.size() != 0) ends = extremes_of(function, x);
  const DType dtype = detail::as_inexact(result_type({ends.first, ends.second, x}));
  const Array low = detail::as_array(ends.first, x.device(), dtype);
  const Array high = detail::as_array(ends.second, x.device(), dtype);
  if (fails_check(function, !((low <= high) & isfinite(low) & isfinite(high)),
                  "the range is not finite, or descends")) {
    fail<ValueError>(function, "the range must be finite and must not descend, got ",
                     to_string(low), " to ", to_string(high));
  }
  const Array is_point = low == high;
  return {where(is_point, low - 0.5, low), where(is_point, high + 0.5, high)};
}

/// Stone's (1984): the width with the least cross-validated squared error.
double cross_validated_width(const Array& x, double span, const BinRange& range) {
  const auto n = static_cast<double>(x.size());
  std::pair best{inf, 0.0};
  const auto most = std::max<std::int64_t>(100, static_cast<std::int64_t>(std::sqrt(n)));
  for (std::int64_t count = 1; count <= most; ++count) {
    const Array shares = histogram(x, {.bins = count, .range = range}).counts / n;
    const double width = span / static_cast<double>(count);
    const double risk = (2 - ((n + 1) * vecdot(shares, shares).item<double>())) / width;
    if (risk < best.first) best = {risk, width};
  }
  return best.second;
}

double width_by_rule(BinRule rule, const Array& x, const BinRange& range) {
  const auto n = static_cast<double>(x.size());
  const auto span = ptp(x).item<double>();
  if (span == 0) return 0;
  const auto by = [&](BinRule other) { return width_by_rule(other, x, range); };
  switch (rule) {
    case BinRule::sqrt: return span / std::sqrt(n);
    case BinRule::sturges: return span / (std::log2(n) + 1);
    case BinRule::rice: return span / (2 * std::pow(n, 1.0 / 3));
    case BinRule::scott: return std::cbrt(24 * std::sqrt(pi) / n) * std(x).item<double>();
    case BinRule::stone: return cross_validated_width(x, span, range);
    case BinRule::fd: {
      const Array quartiles = quantile(x, backend(x.device()).array({0.25, 0.75}));
      return 2 * diff(quartiles).item<double>() * std::pow(n, -1.0 / 3);
    }
    case BinRule::doane: {
      if (n <= 2) return 0;
      const auto skew = mean(pow((x - mean(x)) / std(x), 3)).item<double>();
      const double error = std::sqrt(6 * (n - 2) / ((n + 1) * (n + 3)));
      return span / (1 + std::log2(n) + std::log2(1 + (std::abs(skew) / error)));
    }
    default:
      return std::min(std::max(by(BinRule::fd), by(BinRule::sqrt) / 2), by(BinRule::sturges));
  }
}

std::int64_t count_by_rule(std::string_view function, BinRule rule, const Array& given,
                           const Array& low, const Array& high) {
  const Array x = detail::with_values(given, function, "bincount");
  const Array inside = x[(x >= low) & (x <= high)];
  const double width =
      inside.size() == 0 ? 0 : width_by_rule(rule, inside.astype(float64), {{low, high}});
  if (width == 0) return 1;
  const double count = std::ceil((high - low).item<double>() /
                                 (detail::is_inexact(x.dtype()) ? width : std::max(width, 1.0)));
  if (!(count < 0x1p62)) fail<ValueError>(function, "the rule gives too many bins: ", count);
  return static_cast<std::int64_t>(count);
}

Array edges_for(std::string_view function, const Array& x, const Bins& bins,
                const BinRange& range) {
  if (const Array* const edges = std::get_if<Array>(&bins)) {
    if (edges->ndim() != 1 || edges->size() == 0)
      fail<ValueError>(function, "the edges must be a vector, got shape ", edges->shape());
    if (fails_check(function, (*edges)[Slice{1}] < (*edges)[Slice{0, -1}], "the edges descend"))
      fail<ValueError>(function, "the edges must increase monotonically, got ", to_string(*edges));
    return *edges;
  }
  const auto [low, high] = outer_edges(function, x, range);
  const BinRule* const rule = std::get_if<BinRule>(&bins);
  const std::int64_t count =
      rule != nullptr ? count_by_rule(function, *rule, x, low, high) : std::get<std::int64_t>(bins);
  if (count < 1 || count == INT64_MAX)
    fail<ValueError>(function, "the number of bins must be positive, got ", count);
  Array edges = backend(x.device()).linspace(low, high, count + 1);
  if (fails_check(function, edges[Slice{1}] <= edges[Slice{0, -1}], "too many bins for the range"))
    fail<ValueError>(function, "too many bins for the range: ", count, " would not all have width");
  return edges;
}

/// 0 below the first edge, i + 1 in bin i, and one more above the last edge. NaN gets either end.
Array slots_of(const Array& x, const Array& edges, const Bins& bins) {
  Array slots;
  if (std::holds_alternative<Array>(bins)) {
    slots = searchsorted(edges, x, Side::right);
  } else {
    // Arithmetic finds one of equal bins or its neighbour, and that one's edges decide.
    const std::int64_t count = edges.size() - 1;
    const Options wide{.dtype = detail::widest_real(x.device())};
    const Array place = subtract(x, edges[0], wide) /= subtract(edges[-1], edges[0], wide);
    const Array guess = fmin(fmax(place *= count, 0), count - 1).astype(int64);
    slots = (guess + (x >= take(edges, guess))) += x >= take(edges[Slice{1}], guess);
  }
  return slots -= x == edges[-1];
}

Array counted(std::string_view function, std::vector<Array> arrays, const std::vector<Array>& edges,
              const std::vector<Bins>& bins, const Array& weights) {
  Dims shape;
  for (const Array& along_axis : edges) shape.push_back(along_axis.size() + 1);
  DType dtype = int64;
  if (weights.defined()) {
    if (weights.shape() != arrays[0].shape())
      fail<ValueError>(function, "weights needs shape ", arrays[0].shape(), ", got ",
                       weights.shape());
    const DType widest = detail::widest_real(weights.device());
    dtype = promote_types(weights.dtype(), detail::is_inexact(weights.dtype()) ? widest : int64);
    arrays.push_back(weights);
  }
  detail::check_shape(function, shape, dtype);
  Array totals;
  detail::for_each_piece(function, arrays, [&](const Box&, const std::vector<Array>& parts) {
    const auto beside = [&](const Array& x) {
      return detail::is_streamed(x) ? x.to_device(parts[0].device()) : x;
    };
    Array slots = slots_of(parts[0], beside(edges[0]), bins[0]);
    for (std::size_t axis = 1; axis < edges.size(); ++axis)
      slots = (slots * shape[axis]) +
              slots_of(parts[axis], beside(edges[axis]), bins[axis % bins.size()]);
    if (!totals.defined()) totals = backend(slots.device()).zeros(shape, dtype);
    add.at(totals.reshape(-1), {slots}, weights.defined() ? Input(parts.back()) : 1);
  });
  const Array inside = totals[std::vector<Index>(edges.size(), Slice{1, -1})].copy();
  return detail::is_streamed(arrays[0]) ? inside.to_device(arrays[0].device()) : inside;
}

Array as_density(const Array& counts, const std::vector<Array>& edges) {
  Array density = counts / sum(counts);
  for (std::int64_t axis = 0; axis < counts.ndim(); ++axis)
    density = density / detail::lying_along(diff(edges[axis]), counts, axis);
  return density;
}

}  // namespace

Array histogram_bin_edges(const Array& x, const HistogramOptions& options) {
  if (options.weights.defined() && std::holds_alternative<BinRule>(options.bins))
    fail<TypeError>("histogram", "a rule for the bins takes no weights");
  return edges_for("histogram", x.dtype() == bool_ ? x.astype(uint8) : x, options.bins,
                   options.range);
}

Histogram histogram(const Array& x, const HistogramOptions& options) {
  const Array edges = histogram_bin_edges(x, options);
  const Array& weights = options.weights;
  const Array counts = counted("histogram", {x}, {edges}, {options.bins}, weights);
  if (options.density) return {as_density(counts, {edges}), edges};
  return {weights.defined() ? asarray(counts, weights.dtype()) : counts, edges};
}

Histogramdd histogramdd(const std::vector<Array>& coordinates, const HistogramddOptions& options) {
  constexpr std::string_view function = "histogramdd";
  const auto& [bins, range, density, weights] = options;
  const std::size_t ndim = coordinates.size();
  if (ndim == 0 || (bins.size() != 1 && bins.size() != ndim) ||
      (range.size() != 1 && range.size() != ndim)) {
    fail<ValueError>(function, "wants bins and a range for each of ", ndim, " coordinates, got ",
                     bins.size(), " and ", range.size());
  }
  std::vector<Array> edges;
  for (std::size_t i = 0; i < ndim; ++i) {
    const Array& x = coordinates[i];
    if (x.ndim() != 1 || x.shape() != coordinates[0].shape())
      fail<ValueError>(function, "wants vectors of one length, got shape ", x.shape());
    edges.push_back(edges_for(function, x, bins[i % bins.size()], range[i % range.size()]));
  }
  const Array counts = counted(function, coordinates, edges, bins, weights);
  return {density ? as_density(counts, edges) : asarray(counts, float64), edges};
}

Array digitize(const Input& x, const Array& edges, bool right) {
  if (detail::is_complex(result_type({x, edges})))
    fail<TypeError>("digitize", "wants real numbers, got complex ones");
  detail::check_vector("digitize", edges);
  const Side side = right ? Side::left : Side::right;
  const Array later = edges[Slice{1}];
  const Array earlier = edges[Slice{0, -1}];
  const Array descends = any(later < earlier);
  if (fails_check("digitize", descends & any(later > earlier), "the edges are not monotonic"))
    fail<ValueError>("digitize", "the edges must be monotonic, got ", to_string(edges));
  if (!detail::is_traced(descends) && !descends) return searchsorted(edges, x, side);
  const Array places = searchsorted(where(descends, flip(edges), edges), x, side);
  return where(descends, edges.size() - places, places);
}

}  // namespace corewise
