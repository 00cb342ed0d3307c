#pragma once

#include <corewise/array.hpp>
#include <cstdint>
#include <vector>

namespace corewise {

// The order is NumPy's: ascending, NaN last, complex numbers by real and then imaginary part.
// Equal elements keep their order, also when descending.

COREWISE_API Array sort(const Array& x, std::int64_t axis = -1, bool descending = false);

/// The int64 positions that would sort `x`.
COREWISE_API Array argsort(const Array& x, std::int64_t axis = -1, bool descending = false);

/// The positions that would sort by the last key, ties by the one before, and so on.
COREWISE_API Array lexsort(const std::vector<Array>& keys, std::int64_t axis = -1);

/// Along the last axis, as complex numbers.
COREWISE_API Array sort_complex(const Array& x);

/// A copy in which each of those ranks holds the element that sorting would put there, with none
/// larger before it and none smaller after it; and the positions that would arrange `x` so.
COREWISE_API Array partition(const Array& x, const std::vector<std::int64_t>& ranks,
                             std::int64_t axis = -1);
COREWISE_API Array argpartition(const Array& x, const std::vector<std::int64_t>& ranks,
                                std::int64_t axis = -1);

/// Where each value belongs in a vector that is sorted, or that `sorter` would sort.
COREWISE_API Array searchsorted(const Array& x, const Input& values, Side side = Side::left,
                                const Array& sorter = {});

}  // namespace corewise
