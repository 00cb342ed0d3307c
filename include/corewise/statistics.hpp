#pragma once

#include <corewise/reduction.hpp>
#include <cstdint>
#include <optional>

namespace corewise {

inline Array amax(const Array& x, const ReduceOptions& options = {}) { return max(x, options); }
inline Array amin(const Array& x, const ReduceOptions& options = {}) { return min(x, options); }

/// The largest element less the smallest.
COREWISE_API Array ptp(const Array& x, const Axes& axis = {}, bool keepdims = false);

// In means, variances and quantiles, integers and bool give float64.

COREWISE_API Array mean(const Array& x, const ReduceOptions& options = {});

/// In two passes, dividing by the number of elements less `correction`, NumPy's `ddof`.
COREWISE_API Array var(const Array& x, const ReduceOptions& options = {}, double correction = 0);
COREWISE_API Array std(const Array& x, const ReduceOptions& options = {}, double correction = 0);

/// NaN if any element is, or if there are none.
COREWISE_API Array median(const Array& x, const Axes& axis = {}, bool keepdims = false);

/// NumPy's methods. The first nine are those of Hyndman and Fan (1996), in their order.
enum class QuantileMethod : std::uint8_t {
  inverted_cdf,
  averaged_inverted_cdf,
  closest_observation,
  interpolated_inverted_cdf,
  hazen,
  weibull,
  linear,
  median_unbiased,
  normal_unbiased,
  lower,
  higher,
  midpoint,
  nearest,
};

/// For each `q` from 0 to 1, whose dimensions come first. Only `inverted_cdf` takes weights, which
/// are as for `average`.
COREWISE_API Array quantile(const Array& x, const Input& q, const Axes& axis = {},
                            bool keepdims = false, QuantileMethod method = QuantileMethod::linear,
                            const Array& weights = {});

/// The same, for each `q` from 0 to 100.
COREWISE_API Array percentile(const Array& x, const Input& q, const Axes& axis = {},
                              bool keepdims = false, QuantileMethod method = QuantileMethod::linear,
                              const Array& weights = {});

/// As those three, leaving out NaN. A slice with nothing else gives NaN.
COREWISE_API Array nanmedian(const Array& x, const Axes& axis = {}, bool keepdims = false);
COREWISE_API Array nanquantile(const Array& x, const Input& q, const Axes& axis = {},
                               bool keepdims = false,
                               QuantileMethod method = QuantileMethod::linear,
                               const Array& weights = {});
COREWISE_API Array nanpercentile(const Array& x, const Input& q, const Axes& axis = {},
                                 bool keepdims = false,
                                 QuantileMethod method = QuantileMethod::linear,
                                 const Array& weights = {});

struct AverageOptions {
  Axes axis = {};
  /// With the shape of `x`, or with just the listed axes. Their sum must not be zero.
  Array weights = {};
  bool keepdims = false;
};

/// The weighted mean.
COREWISE_API Array average(const Array& x, const AverageOptions& options = {});

struct CovOptions {
  /// More variables, with the same observations.
  Array y = {};
  /// Whether a variable is a row, or else a column.
  bool rowvar = true;
  /// What is taken from the number of observations before dividing by it.
  double ddof = 1;
  /// How often each observation counts, and how much.
  Array fweights = {};
  Array aweights = {};
  std::optional<DType> dtype = {};
};

/// The covariance of each variable with each. Of one variable, it has no dimensions.
COREWISE_API Array cov(const Array& x, const CovOptions& options = {});
/// Pearson's correlation coefficients.
COREWISE_API Array corrcoef(const Array& x, const CovOptions& options = {});

struct DiffOptions {
  std::int64_t n = 1;
  std::int64_t axis = -1;
  /// Joined to `x` first. One without dimensions stands for a slice of that value.
  Array prepend = {};
  Array append = {};
};

/// Each element less the one before it, `n` times over.
COREWISE_API Array diff(const Array& x, const DiffOptions& options = {});

struct BincountOptions {
  /// One for each element, or one for all. Their sums are float64.
  Array weights = {};
  /// The least length of the result.
  std::int64_t minlength = 0;
};

/// How often each of 0, 1, 2 and so on occurs in a vector of integers, or the sum of its weights.
COREWISE_API Array bincount(const Array& x, const BincountOptions& options = {});

/// The results below the first of `xp` and above the last, by default the values there.
struct InterpOptions {
  std::optional<Input> left = {};
  std::optional<Input> right = {};
  /// Takes all coordinates as angles with this period. `xp` may then come in any order.
  std::optional<double> period = {};
};

/// The broken line through the points (xp, fp) at `x`, in float64 or complex128. `xp` must
/// increase. Between finite points it does not overflow.
COREWISE_API Array interp(const Input& x, const Array& xp, const Array& fp,
                          const InterpOptions& options = {});

}  // namespace corewise
