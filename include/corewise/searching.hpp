#pragma once

#include <corewise/array.hpp>
#include <cstdint>
#include <optional>
#include <vector>

namespace corewise {

/// The first position of the extreme, or of a NaN, along `axis` or in the flattened array.
COREWISE_API Array argmax(const Array& x, std::optional<std::int64_t> axis = {},
                          bool keepdims = false);
COREWISE_API Array argmin(const Array& x, std::optional<std::int64_t> axis = {},
                          bool keepdims = false);

/// The positions of the elements that are not zero, in row-major order: in the flattened array,
/// and as one vector for each axis.
COREWISE_API Array flatnonzero(const Array& x);
COREWISE_API std::vector<Array> nonzero(const Array& x);

}  // namespace corewise
