#pragma once

#include <corewise/array.hpp>
#include <cstdint>

namespace corewise {

// The order is NumPy's: ascending, NaN last, complex numbers by real and then imaginary part.
// Equal elements keep their order, also when descending.

COREWISE_API Array sort(const Array& x, std::int64_t axis = -1, bool descending = false);

/// The int64 positions that would sort `x`.
COREWISE_API Array argsort(const Array& x, std::int64_t axis = -1, bool descending = false);

/// Which end of a run of equal elements `searchsorted` finds.
enum class Side : std::uint8_t { left, right };

/// Where each value belongs in a vector that is sorted, or that `sorter` would sort.
COREWISE_API Array searchsorted(const Array& x, const Input& values, Side side = Side::left,
                                const Array& sorter = {});

}  // namespace corewise
