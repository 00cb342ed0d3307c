#pragma once

// Cleveland's robust locally weighted regression (1979). Each point gets its own straight line,
// fitted to its nearest neighbours, and each pass solves all those fits as one stack.

#include <algorithm>
#include <corewise/corewise.hpp>
#include <cstdint>
#include <limits>
#include <string>

namespace smoother {

namespace np = corewise;  // It names no back end, and so runs wherever its data are.
using np::Array;
using np::ellipsis;
using np::newaxis;
using np::Slice;

/// The rows (x, y) that have no missing value, in order of x.
inline Array usable_points(const Array& table) {
  if (table.ndim() != 2 || table.shape(1) != 2 || np::kind(table.dtype()) == 'c') {
    throw np::ValueError("lowess: wants two columns of real numbers, got " +
                         std::string(np::name(table.dtype())) + " of shape " +
                         np::to_string(table.shape()));
  }
  const Array points = table.astype(np::float64);
  const Array complete = np::all(np::isfinite(points), {.axis = 1});
  const auto count = np::sum(complete).item<std::int64_t>();
  if (count == 0) throw np::ValueError("lowess: wants at least one row with no missing value");
  const Array order = np::argsort(
      np::where(complete, points[{ellipsis, 0}], std::numeric_limits<double>::infinity()));
  return np::take(points, order[Slice{0, count}], 0);
}

/// (1 - t)², or with `cubed` (1 - t)³, falling to zero at t = 1.
inline Array taper(const Array& t, bool cubed) {
  const Array rest = np::maximum(1 - t, 0);
  return cubed ? rest * rest * rest : rest * rest;
}

/// The smoothed y at each x, which must be sorted. Every fit uses the nearest `fraction` of the
/// points, and each of the `refits` gives less weight to those that the last one missed by much.
/// It holds about ten arrays of points × window numbers.
inline Array lowess(const Array& x, const Array& y, double fraction = 0.1, int refits = 3) {
  const std::int64_t n = x.size();
  const auto wanted = static_cast<std::int64_t>((fraction * static_cast<double>(n)) + 1e-10);
  const std::int64_t width = std::min(n, std::max<std::int64_t>(wanted, 2));

  // A window moves on once x passes the midpoint of the point it would lose and the one it would
  // gain.
  const Array first = np::searchsorted((x[Slice{0, n - width}] + x[Slice{width}]) / 2, x);
  const Array window = first[{ellipsis, newaxis}] + np::backend(x.device()).arange(width);

  // Measured from each point in units of its window's radius, so that the intercept is the answer.
  Array u = np::take(x, window) - x[{ellipsis, newaxis}];
  const Array radius = np::max(np::abs(u), {.axis = 1, .keepdims = true});
  u /= np::where(radius > 0, radius, 1);
  const Array nearness = taper(np::abs(u * u * u), true);
  const Array design = np::stack({np::ones_like(u), u}, 1);  // (n, 2, width)
  const Array observed = np::take(y, window)[{ellipsis, newaxis}];
  const Array exact = 1e-9 * np::max(np::abs(y)) + std::numeric_limits<double>::min();

  Array trust = np::ones_like(y);
  for (int pass = 0;; ++pass) {
    const Array weighted = design * (nearness * np::take(trust, window))[{Slice{}, newaxis}];
    const Array normal = np::matmul(weighted, design.mT());  // (n, 2, 2)
    normal[{ellipsis, 1, 1}] +=
        1e-13 * normal[{ellipsis, 0, 0}];  // Where all x are tied, lie flat.
    const Array line =
        np::linalg::solve(normal, np::matmul(weighted, observed), {.errors = np::Errors::nan});

    // A window of nothing but outliers has no line; there the data stand, one value for each x.
    const Array level = line[{ellipsis, 0, 0}];
    Array fit = np::where(np::isnan(level), np::take(y, np::searchsorted(x, x)), level);
    if (pass >= refits) return fit;
    const Array miss = np::abs(y - fit);
    trust = taper(np::square(miss / np::maximum(6 * np::median(miss), exact)), false);
  }
}

}  // namespace smoother
