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
/// With `axis` moved to lie before the one that was at `start`.
COREWISE_API Array rollaxis(const Array& x, std::int64_t axis, std::int64_t start = 0);
/// Turned by `k` right angles, from the first of two axes toward the second.
COREWISE_API Array rot90(const Array& x, std::int64_t k = 1, const Dims& axes = {0, 1});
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
/// As `atleast_2d`, with a last axis of size 1 if that gives only two.
COREWISE_API Array atleast_3d(const Array& x);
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
/// `split` along the axis that `hstack`, `vstack` or `dstack` joins.
COREWISE_API std::vector<Array> hsplit(const Array& x, const Cuts& cuts);
COREWISE_API std::vector<Array> vsplit(const Array& x, const Cuts& cuts);
COREWISE_API std::vector<Array> dsplit(const Array& x, const Cuts& cuts);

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
/// Along the third axis, after `atleast_3d`.
COREWISE_API Array dstack(const std::vector<Array>& arrays);

/// An array, or a list of these.
struct BlockList {
  BlockList(Array entry) : array(std::move(entry)) {}
  BlockList(std::initializer_list<BlockList> list) : entries(list) {}
  explicit BlockList(std::vector<BlockList> list) : entries(std::move(list)) {}

  Array array;
  std::vector<BlockList> entries;
};

/// Joins the innermost lists along the last axis, those around them along the one before, and so
/// on: `block({{a, b}, {c, d}})`.
COREWISE_API Array block(const BlockList& blocks);
inline Array append(const Array& x, const Array& values, std::optional<std::int64_t> axis = {}) {
  return concat({x, values}, axis);
}

/// Each slice along `axis` as often as `repeats` says: one count, or one for each.
COREWISE_API Array repeat(const Array& x, const Input& repeats,
                          std::optional<std::int64_t> axis = {});
COREWISE_API Array tile(const Array& x, const Dims& repetitions);
COREWISE_API Array roll(const Array& x, const Dims& shift, const Axes& axes = {});

/// The elements of `x`, over and over, in that shape. Zeros if there are none.
COREWISE_API Array resize(const Array& x, const Dims& shape);

enum class PadMode : std::uint8_t {
  constant,
  edge,
  reflect,
  symmetric,
  wrap,
  linear_ramp,
  maximum,
  mean,
  median,
  minimum,
  empty,
  odd_reflect,  ///< The values are mirrored too, about the one at the edge.
  odd_symmetric,
};

/// What `pad` adds to one axis.
struct Padding {
  std::int64_t before = 0;
  std::int64_t after = before;
  Scalar value_before = 0;  ///< The constant, or where a ramp ends.
  Scalar value_after = value_before;
  /// Of how many elements the maximum, mean, median or minimum is taken. By default all.
  std::optional<std::int64_t> length_before = {};
  std::optional<std::int64_t> length_after = length_before;
};

/// `padding` has an entry for each axis, or one for all.
COREWISE_API Array pad(const Array& x, const std::vector<Padding>& padding,
                       PadMode mode = PadMode::constant);

/// What becomes of an index that is out of range: an error, its remainder, or the nearest in range.
enum class IndexMode : std::uint8_t { raise, wrap, clip };

/// Replaces `axis` by the dimensions of `indices`. Negative indices count from the end, except
/// under `IndexMode::clip`.
COREWISE_API Array take(const Array& x, const Array& indices, std::optional<std::int64_t> axis = {},
                        IndexMode mode = IndexMode::raise);
/// Picks along `axis` from each lane of `x` by the same lane of `indices`, as `argsort` gives them.
COREWISE_API Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis = -1);

/// Writes `source`, broadcast and cast, into `destination`. They may overlap.
COREWISE_API void copyto(const Array& destination, const Input& source,
                         Casting casting = Casting::same_kind);

/// Writes the values, over and over, on the main diagonal of a matrix or a cube.
/// With `wrap`, the diagonal of a tall matrix starts again below each square.
COREWISE_API void fill_diagonal(const Array& x, const Input& values, bool wrap = false);

}  // namespace corewise
