#pragma once

#include <corewise/array.hpp>
#include <corewise/manipulation.hpp>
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
/// The same as a matrix, with a row for each element.
COREWISE_API Array argwhere(const Array& x);

/// For each axis, the positions that places in the row-major order of `shape` stand for. Throws
/// ValueError for a place outside it.
COREWISE_API std::vector<Array> unravel_index(const Input& indices, const Dims& shape);
/// The reverse. `modes` has an entry for each axis, or one for all.
COREWISE_API Array ravel_multi_index(const std::vector<Array>& positions, const Dims& shape,
                                     const std::vector<IndexMode>& modes = {IndexMode::raise});

/// Vectors of positions or of bool, shaped so that together they index a block.
COREWISE_API std::vector<Array> ix_(const std::vector<Array>& vectors);

}  // namespace corewise
