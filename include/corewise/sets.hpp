#pragma once

#include <corewise/array.hpp>
#include <cstdint>
#include <optional>

namespace corewise {

/// Whatever was not asked for is undefined.
struct UniqueResult {
  Array values;           ///< Sorted.
  Array indices;          ///< Where each value first occurs.
  Array inverse_indices;  ///< For each element, its place in `values`.
  Array counts;
};

struct UniqueOptions {
  bool return_index = false;
  bool return_inverse = false;
  bool return_counts = false;
  /// Compares whole slices along this axis, not elements.
  std::optional<std::int64_t> axis = {};
  /// Whether elements that are NaN count as one value. Never so within slices.
  bool equal_nan = true;
};

COREWISE_API UniqueResult unique(const Array& x, const UniqueOptions& options = {});

// The Array API's forms, to which every NaN is distinct.

inline UniqueResult unique_all(const Array& x) {
  return unique(
      x, {.return_index = true, .return_inverse = true, .return_counts = true, .equal_nan = false});
}
inline UniqueResult unique_counts(const Array& x) {
  return unique(x, {.return_counts = true, .equal_nan = false});
}
inline UniqueResult unique_inverse(const Array& x) {
  return unique(x, {.return_inverse = true, .equal_nan = false});
}
inline Array unique_values(const Array& x) { return unique(x, {.equal_nan = false}).values; }

/// Whether each element of `x` equals any of `candidates`, or with `invert` none.
COREWISE_API Array isin(const Input& x, const Input& candidates, bool invert = false);

}  // namespace corewise
