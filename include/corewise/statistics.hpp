#pragma once

#include <corewise/reduction.hpp>
#include <cstdint>

namespace corewise {

// Integers and bool give float64.

COREWISE_API Array mean(const Array& x, const ReduceOptions& options = {});

/// In two passes, dividing by the number of elements less `correction`, NumPy's `ddof`.
COREWISE_API Array var(const Array& x, const ReduceOptions& options = {}, double correction = 0);
COREWISE_API Array std(const Array& x, const ReduceOptions& options = {}, double correction = 0);

/// NaN if any element is, or if there are none.
COREWISE_API Array median(const Array& x, const Axes& axis = {}, bool keepdims = false);

/// By linear interpolation, for each `q` from 0 to 1. The dimensions of `q` come first.
COREWISE_API Array quantile(const Array& x, const Input& q, const Axes& axis = {},
                            bool keepdims = false);

/// As those two, leaving out NaN. A slice with nothing else gives NaN.
COREWISE_API Array nanmedian(const Array& x, const Axes& axis = {}, bool keepdims = false);
COREWISE_API Array nanquantile(const Array& x, const Input& q, const Axes& axis = {},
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

}  // namespace corewise
