#pragma once

// Choosing, adding, removing and overwriting elements. Without an axis, these work on the flattened
// array.

#include <corewise/array.hpp>
#include <corewise/axes.hpp>
#include <corewise/manipulation.hpp>
#include <cstdint>
#include <optional>
#include <vector>

namespace corewise {

/// A copy with `values` before the given positions. A lone position may get several slices.
COREWISE_API Array insert(const Array& x, const Input& positions, const Input& values,
                          std::optional<std::int64_t> axis = {});
/// A copy without the slices at those positions, or where a mask is true. NumPy's `delete`.
COREWISE_API Array delete_(const Array& x, const Input& positions,
                           std::optional<std::int64_t> axis = {});
/// A view without the slices of zeros at the front and the back of those axes.
COREWISE_API Array trim_zeros(const Array& x, bool front = true, bool back = true,
                              const Axes& axes = {});

/// The slices for which a vector of conditions holds.
COREWISE_API Array compress(const Array& condition, const Array& x,
                            std::optional<std::int64_t> axis = {});
inline Array extract(const Array& condition, const Array& x) {
  return compress(condition.reshape(-1), x);
}

/// Each element from the choice that `indices` names for it.
COREWISE_API Array choose(const Array& indices, const std::vector<Input>& choices,
                          IndexMode mode = IndexMode::raise);
/// Each element from the first choice whose condition holds.
COREWISE_API Array select(const std::vector<Array>& conditions, const std::vector<Input>& choices,
                          const Input& otherwise = 0);

// These change `x`. Too few values are used over and over.

/// Writes the values at those places of the row-major order.
COREWISE_API void put(const Array& x, const Array& indices, const Input& values,
                      IndexMode mode = IndexMode::raise);
/// Where the mask holds, element i gets value i.
COREWISE_API void putmask(const Array& x, const Array& mask, const Input& values);
/// The i-th element for which the mask holds gets value i.
COREWISE_API void place(const Array& x, const Array& mask, const Input& values);
/// Writes to the elements that `take_along_axis` would read. The values are broadcast.
COREWISE_API void put_along_axis(const Array& x, const Array& indices, const Input& values,
                                 std::int64_t axis);

/// Whether the first of eight bits is the most or the least significant.
enum class BitOrder : std::uint8_t { big, little };

/// A uint8 for each eight integers or bool, with a bit for each that is not zero.
COREWISE_API Array packbits(const Array& x, std::optional<std::int64_t> axis = {},
                            BitOrder order = BitOrder::big);
/// The reverse. `count` is how many bits to give or, if negative, how many to leave off.
COREWISE_API Array unpackbits(const Array& x, std::optional<std::int64_t> axis = {},
                              std::optional<std::int64_t> count = {},
                              BitOrder order = BitOrder::big);

}  // namespace corewise
