#pragma once

#include <corewise/array.hpp>
#include <optional>

namespace corewise {

// The order is NumPy's: ascending, NaN last, complex numbers by real and then imaginary part.

COREWISE_API Array sort(const Array& x, std::int64_t axis = -1);

/// The int64 positions that would sort `x`. Stable.
COREWISE_API Array argsort(const Array& x, std::int64_t axis = -1);

/// Which end of a run of equal elements `searchsorted` finds.
enum class Side : std::uint8_t { left, right };

/// Where in the sorted vector each value belongs.
COREWISE_API Array searchsorted(const Array& sorted, const Input& values, Side side = Side::left);

/// Along one axis, or of all elements. NaN if any element is, or if there are none.
COREWISE_API Array median(const Array& x, std::optional<std::int64_t> axis = {});

}  // namespace corewise
