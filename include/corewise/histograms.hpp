#pragma once

#include <corewise/array.hpp>
#include <corewise/detail/results.hpp>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

namespace corewise {

/// Ways to choose the width of the bins from the data, as in NumPy. `automatic` is its "auto".
enum class BinRule : std::uint8_t { automatic, fd, doane, scott, stone, rice, sturges, sqrt };

/// A number of equal bins, their ascending edges, or a rule.
using Bins = std::variant<std::int64_t, Array, BinRule>;

/// The first edge and the last. By default those are the least and the greatest value.
using BinRange = std::optional<std::pair<Input, Input>>;

struct HistogramOptions {
  Bins bins = 10;
  BinRange range = {};
  /// Divides by the total and by each bin's width, so that the integral is 1.
  bool density = false;
  /// One for each value, which counts in place of 1.
  Array weights = {};
};

struct Histogram {
  Array counts;
  Array edges;
  COREWISE_RESULTS(counts, edges)
};

/// How many values lie in each bin. A bin holds its lower edge, and the last its upper one too.
COREWISE_API Histogram histogram(const Array& x, const HistogramOptions& options = {});
COREWISE_API Array histogram_bin_edges(const Array& x, const HistogramOptions& options = {});

struct HistogramddOptions {
  /// Each has an entry for each coordinate, or one for all.
  std::vector<Bins> bins = {10};
  std::vector<BinRange> range = {std::nullopt};
  bool density = false;
  Array weights = {};
};

struct Histogramdd {
  Array counts;  ///< In float64.
  std::vector<Array> edges;
};

/// The same for points, of which each vector holds one coordinate.
COREWISE_API Histogramdd histogramdd(const std::vector<Array>& coordinates,
                                     const HistogramddOptions& options = {});
inline Histogramdd histogram2d(const Array& x, const Array& y,
                               const HistogramddOptions& options = {}) {
  return histogramdd({x, y}, options);
}

/// For each value, how many of the ascending or descending edges come before it. With `right`, a
/// value on an edge belongs to the bin below that.
COREWISE_API Array digitize(const Input& x, const Array& edges, bool right = false);

}  // namespace corewise
