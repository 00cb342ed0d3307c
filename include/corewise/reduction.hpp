#pragma once

#include <corewise/array.hpp>
#include <corewise/axes.hpp>
#include <cstdint>
#include <optional>

namespace corewise {

struct ReduceOptions {
  Axes axis = {};
  /// The dtype to accumulate in and return.
  std::optional<DType> dtype = {};
  Array out = {};
  bool keepdims = false;
  /// One more element, ahead of the others.
  std::optional<Scalar> initial = {};
  /// A bool mask of the elements to count in. `max` and `min` need `initial` with it.
  Array where = {};
};

/// Pairwise along every axis, and the same bits on any number of threads. Small integers and
/// bool accumulate in 64 bits, and float16 in float32.
COREWISE_API Array sum(const Array& x, const ReduceOptions& options = {});
COREWISE_API Array prod(const Array& x, const ReduceOptions& options = {});

/// NaN wins. Throws ValueError if there is nothing to choose from.
COREWISE_API Array max(const Array& x, const ReduceOptions& options = {});
COREWISE_API Array min(const Array& x, const ReduceOptions& options = {});

COREWISE_API Array all(const Array& x, const ReduceOptions& options = {});
COREWISE_API Array any(const Array& x, const ReduceOptions& options = {});
COREWISE_API Array count_nonzero(const Array& x, const ReduceOptions& options = {});

struct ScanOptions {
  /// Needed for more than one dimension, except by `cumsum` and `cumprod`, which flatten.
  std::optional<std::int64_t> axis = {};
  std::optional<DType> dtype = {};
  Array out = {};
  /// Starts with the result for no elements, which makes the axis one longer.
  bool include_initial = false;
};

/// From first to last, in the dtypes of `sum` and `prod`.
COREWISE_API Array cumulative_sum(const Array& x, const ScanOptions& options = {});
COREWISE_API Array cumulative_prod(const Array& x, const ScanOptions& options = {});
COREWISE_API Array cumsum(const Array& x, const ScanOptions& options = {});
COREWISE_API Array cumprod(const Array& x, const ScanOptions& options = {});

}  // namespace corewise
