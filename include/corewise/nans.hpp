#pragma once

// Functions that leave out NaN, or replace it. The medians and quantiles are in statistics.hpp.

#include <corewise/array.hpp>
#include <corewise/reduction.hpp>
#include <cstdint>
#include <optional>

namespace corewise {

/// As the reductions without `nan` in their names, over the elements that are not NaN.
COREWISE_API Array nansum(const Array& x, const ReduceOptions& options = {});
COREWISE_API Array nanprod(const Array& x, const ReduceOptions& options = {});
COREWISE_API Array nanmean(const Array& x, const ReduceOptions& options = {});
COREWISE_API Array nanvar(const Array& x, const ReduceOptions& options = {}, double correction = 0);
COREWISE_API Array nanstd(const Array& x, const ReduceOptions& options = {}, double correction = 0);

/// NaN only for a slice that holds nothing else.
COREWISE_API Array nanmax(const Array& x, const ReduceOptions& options = {});
COREWISE_API Array nanmin(const Array& x, const ReduceOptions& options = {});

/// Both throw ValueError for a slice that holds nothing but NaN.
COREWISE_API Array nanargmax(const Array& x, std::optional<std::int64_t> axis = {},
                             bool keepdims = false);
COREWISE_API Array nanargmin(const Array& x, std::optional<std::int64_t> axis = {},
                             bool keepdims = false);

/// As `cumsum` with NaN as 0, and `cumprod` with NaN as 1.
COREWISE_API Array nancumsum(const Array& x, const ScanOptions& options = {});
COREWISE_API Array nancumprod(const Array& x, const ScanOptions& options = {});

struct NanToNumOptions {
  /// Without it, `x` itself is changed.
  bool copy = true;
  Input nan = 0.0;
  /// By default the largest and the most negative finite number of the dtype.
  std::optional<Input> posinf = {};
  std::optional<Input> neginf = {};
};

/// With NaN and the infinities replaced; in a complex array, in each part.
COREWISE_API Array nan_to_num(const Array& x, const NanToNumOptions& options = {});

}  // namespace corewise
