#pragma once

#include <corewise/array.hpp>
#include <corewise/axes.hpp>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

namespace corewise {

// Views, which share the elements of `x`.

COREWISE_API Array permute_dims(const Array& x, const Dims& axes);
/// As `permute_dims`, by default reversing the axes.
COREWISE_API Array transpose(const Array& x, const Axes& axes = {});
COREWISE_API Array matrix_transpose(const Array& x);
COREWISE_API Array swapaxes(const Array& x, std::int64_t axis1, std::int64_t axis2);
COREWISE_API Array moveaxis(const Array& x, const Dims& source, const Dims& destination);
/// `axes` are places in the result.
COREWISE_API Array expand_dims(const Array& x, const Dims& axes);
/// By default drops every axis of size 1.
COREWISE_API Array squeeze(const Array& x, const Axes& axes = {});
COREWISE_API Array flip(const Array& x, const Axes& axes = {});
inline Array flipud(const Array& x) { return flip(x, 0); }
inline Array fliplr(const Array& x) { return flip(x, 1); }
/// `x`, with axes of size 1 in front if it has fewer dimensions.
COREWISE_API Array atleast_1d(const Array& x);
COREWISE_API Array atleast_2d(const Array& x);
COREWISE_API std::vector<Array> unstack(const Array& x, std::int64_t axis = 0);
/// The same bytes as another dtype. If its size differs, so does the last axis, which must then
/// be contiguous.
COREWISE_API Array view_as(const Array& x, DType dtype);

/// Where to split an axis: `3` is into three pieces, and `{3}` is at index 3.
struct Cuts {
  Cuts(std::int64_t count) : pieces(count) {}
  Cuts(std::initializer_list<std::int64_t> at) : indices(at) {}
  Cuts(std::vector<std::int64_t> at) : indices(std::move(at)) {}

  std::optional<std::int64_t> pieces;
  std::vector<std::int64_t> indices;
};

/// The views between the cuts. If a number of pieces does not divide the axis, `array_split` makes
/// the first ones longer by one, and `split` throws ValueError.
COREWISE_API std::vector<Array> array_split(const Array& x, const Cuts& cuts,
                                            std::int64_t axis = 0);
COREWISE_API std::vector<Array> split(const Array& x, const Cuts& cuts, std::int64_t axis = 0);

// Read-only views.

COREWISE_API Array broadcast_to(const Array& x, const Dims& shape);
COREWISE_API std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays);
/// The two axes give way to a last one, along the diagonal that is `offset` above the main one.
COREWISE_API Array diagonal(const Array& x, std::int64_t offset = 0, std::int64_t axis1 = 0,
                            std::int64_t axis2 = 1);
/// Every window of that shape over `axes`. The window's own axes come last.
COREWISE_API Array sliding_window_view(const Array& x, const Dims& window, const Axes& axes = {});

/// A view if the strides allow one, else a copy; `copy` demands one or the other. One extent may
/// be -1.
COREWISE_API Array reshape(const Array& x, const Dims& shape, std::optional<bool> copy = {});
/// One contiguous dimension; a view if `x` is row-major.
COREWISE_API Array ravel(const Array& x);

// New elements. Without an axis, these work on the flattened array.

COREWISE_API Array astype(const Array& x, DType dtype);
COREWISE_API Array concat(const std::vector<Array>& arrays, std::optional<std::int64_t> axis = 0);
inline Array concatenate(const std::vector<Array>& arrays, std::optional<std::int64_t> axis = 0) {
  return concat(arrays, axis);
}
COREWISE_API Array stack(const std::vector<Array>& arrays, std::int64_t axis = 0);
/// Along the second axis, or for vectors the only one.
COREWISE_API Array hstack(const std::vector<Array>& arrays);
/// Along the first axis, with a vector as a row.
COREWISE_API Array vstack(const std::vector<Array>& arrays);
/// Along the second axis, with a vector as a column.
COREWISE_API Array column_stack(const std::vector<Array>& arrays);
inline Array append(const Array& x, const Array& values, std::optional<std::int64_t> axis = {}) {
  return concat({x, values}, axis);
}

/// Each slice along `axis` as often as `repeats` says: one count, or one for each.
COREWISE_API Array repeat(const Array& x, const Input& repeats,
                          std::optional<std::int64_t> axis = {});
COREWISE_API Array tile(const Array& x, const Dims& repetitions);
COREWISE_API Array roll(const Array& x, const Dims& shift, const Axes& axes = {});

enum class PadMode : std::uint8_t { constant, edge, reflect, symmetric, wrap };

/// What `pad` adds to one axis.
struct Padding {
  std::int64_t before = 0;
  std::int64_t after = before;
  Scalar value_before = 0;  ///< For `PadMode::constant`.
  Scalar value_after = value_before;
};

/// `padding` has an entry for each axis, or one for all.
COREWISE_API Array pad(const Array& x, const std::vector<Padding>& padding,
                       PadMode mode = PadMode::constant);

/// Replaces `axis` by the dimensions of `indices`. Negative indices count from the end. Throws
/// IndexError for one out of range.
COREWISE_API Array take(const Array& x, const Array& indices,
                        std::optional<std::int64_t> axis = {});
/// Picks along `axis` from each lane of `x` by the same lane of `indices`, as `argsort` gives them.
COREWISE_API Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis = -1);

/// Writes `source`, broadcast and cast, into `destination`. They may overlap.
COREWISE_API void copyto(const Array& destination, const Input& source,
                         Casting casting = Casting::same_kind);

/// Writes the values, over and over, on the main diagonal of a matrix or a cube.
COREWISE_API void fill_diagonal(const Array& x, const Input& values);

}  // namespace corewise
