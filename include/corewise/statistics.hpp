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

/// By linear interpolation, for each `q` from 0 to 1. The dimensions of `q` come first.
COREWISE_API Array quantile(const Array& x, const Input& q, const Axes& axis = {},
                            bool keepdims = false);

/// The same, for each `q` from 0 to 100.
COREWISE_API Array percentile(const Array& x, const Input& q, const Axes& axis = {},
                              bool keepdims = false);

/// As those three, leaving out NaN. A slice with nothing else gives NaN.
COREWISE_API Array nanmedian(const Array& x, const Axes& axis = {}, bool keepdims = false);
COREWISE_API Array nanquantile(const Array& x, const Input& q, const Axes& axis = {},
                               bool keepdims = false);
COREWISE_API Array nanpercentile(const Array& x, const Input& q, const Axes& axis = {},
                                 bool keepdims = false);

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
};

/// The broken line through the points (xp, fp) at `x`, in float64 or complex128. `xp` must
/// increase. Between finite points it does not overflow.
COREWISE_API Array interp(const Input& x, const Array& xp, const Array& fp,
                          const InterpOptions& options = {});

}  // namespace corewise
