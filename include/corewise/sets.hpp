#pragma once

#include <corewise/array.hpp>
#include <corewise/detail/results.hpp>
#include <cstdint>
#include <optional>

namespace corewise {

/// Whatever was not asked for is undefined.
struct UniqueResult {
  Array values;           ///< Sorted.
  Array indices;          ///< Where each value first occurs.
  Array inverse_indices;  ///< For each element, its place in `values`.
  Array counts;
  COREWISE_RESULTS(values, indices, inverse_indices, counts)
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

// Each of these gives distinct elements, sorted. With `assume_unique` the inputs have no repeats.

struct Intersection {
  Array values;
  Array first_indices;  ///< Where each value first occurs in either flattened input.
  Array second_indices;
  COREWISE_RESULTS(values, first_indices, second_indices)
};

COREWISE_API Intersection intersect1d(const Array& a, const Array& b, bool assume_unique = false);
COREWISE_API Array union1d(const Array& a, const Array& b);
/// Those in just one of the two.
COREWISE_API Array setxor1d(const Array& a, const Array& b, bool assume_unique = false);
/// Those of `a` that are not in `b`. With `assume_unique` they keep their order.
COREWISE_API Array setdiff1d(const Array& a, const Array& b, bool assume_unique = false);

}  // namespace corewise
