#pragma once

// Small steps that several compositions share.

#include <corewise/corewise.hpp>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "core/dtypes.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "operation/engine.hpp"

namespace corewise::detail {

/// A number becomes an array of no dimensions on `device`, with the dtype it has on its own.
inline Array as_array(const Input& input, Device device) {
  return input.array() != nullptr ? as_strong(*input.array())
                                  : backend(device).full({}, input.scalar());
}

/// The same, converted. A number does not pass through float64, which a device may lack.
inline Array as_array(const Input& input, Device device, DType dtype) {
  if (input.array() == nullptr && is_inexact(dtype))
    return backend(device).full({}, input.scalar(), dtype);
  return asarray(as_array(input, device), dtype);
}

/// Whether the device has to make a result of this dtype without float64.
inline bool lacks_float64_for(Device device, DType dtype) {
  return !device.backend().has_float64 && is_inexact(dtype) && real_dtype(dtype) != float64;
}

/// For the steps of a function that are more precise than its result.
inline DType widest_real(Device device) { return device.backend().has_float64 ? float64 : float32; }

/// As `as_array`, for a real number that only steers a function, as a tolerance does.
inline Array as_setting(const Input& input, Device device) {
  if (input.array() != nullptr || device.backend().has_float64) return as_array(input, device);
  return backend(device).full({}, input.scalar(), float32);
}

inline DType as_inexact(DType dtype) { return is_inexact(dtype) ? dtype : float64; }

inline void check_vector(std::string_view function, const Array& x) {
  if (x.ndim() != 1) fail<ValueError>(function, "wants a vector, got shape ", x.shape());
}

/// An empty list has no dtype of its own, so it may be any.
inline Array as_positions(std::string_view function, const Array& x) {
  if (x.size() != 0 && is_inexact(x.dtype()))
    fail<TypeError>(function, "indices must be integers, got ", x.dtype());
  return asarray(x, int64);
}

/// Brings positions into the range of an axis, unless the mode is to raise.
inline Array by_mode(const Array& positions, std::int64_t extent, IndexMode mode) {
  if (mode == IndexMode::raise || extent == 0) return positions;
  const Array wide = asarray(positions, int64);
  return mode == IndexMode::wrap ? wide % extent : clip(wide, 0, extent - 1);
}

/// A new row-major array where `x` lies, and traced if that is.
inline Array empty_beside(const Array& x, const Dims& shape, DType dtype) {
  check_shape("empty", shape, dtype);
  return allocate_beside(x, dtype, shape, row_major_strides(shape, dtype));
}

/// The least and the greatest of integers that are not traced, of which there is one at least.
std::pair<std::int64_t, std::int64_t> extremes_of(const Array& x);

/// 0, 1, ..., count - 1.
Array counting(std::string_view function, Device device, std::int64_t count);

/// Where the first of them that is an array lies.
inline Device device_of(const Input& a, const Input& b) {
  const Array* array = a.array() != nullptr ? a.array() : b.array();
  return array != nullptr ? array->device() : default_device();
}

/// `x[:, ..., :, index]`, with the index at `axis`.
inline Array along(const Array& x, std::size_t axis, const Index& index) {
  std::vector<Index> indices(axis, Slice{});
  indices.push_back(index);
  return x[indices];
}

/// The selectors of `x[:, ..., :, entry]`, with the entry at `axis`.
inline std::vector<Selector> selecting(std::size_t axis, const Selector& entry) {
  std::vector<Selector> selectors(axis, Slice{});
  selectors.push_back(entry);
  return selectors;
}

/// `axis` counted from the first.
inline std::int64_t axis_of(std::string_view function, const Array& x, std::int64_t axis) {
  return static_cast<std::int64_t>(normalize_axis(function, axis, x.shape().size()));
}

/// A view with axes of size 1 added, `before` in front and `after` behind.
inline Array with_unit_axes(const Array& x, std::size_t before, std::size_t after) {
  std::vector<Index> indices(before + 1 + after, newaxis);
  indices[before] = ellipsis;
  return x[indices];
}

/// A vector as a view that lies along `axis` of `x`, when the two are broadcast.
inline Array lying_along(const Array& vector, const Array& x, std::int64_t axis) {
  return with_unit_axes(vector, 0, x.ndim() - 1 - axis);
}

/// Unlike `conj`, it leaves real numbers as they are.
inline Array conjugated(const Array& x) { return is_complex(x.dtype()) ? conj(x) : x; }

/// The conjugate transpose of each matrix. Of real ones it is a view.
inline Array adjoint(const Array& a) { return conjugated(a).mT(); }

/// What is left of `shape` when `axes` are reduced.
inline Dims reduced_shape(Dims shape, const Dims& axes, bool keepdims) {
  for (const std::int64_t axis : axes) shape[axis] = 1;
  return keepdims ? shape : pick(shape, other_axes(axes, shape.size()));
}

/// `values` as a view that broadcasts to `shape`. Unlike a ufunc, assignment forgives extra
/// leading axes of size 1.
inline Array fitted(std::string_view function, const Array& values, const Dims& shape) {
  Array view = values;
  while (view.ndim() > std::ssize(shape) && view.shape(0) == 1) view = view[0];
  if (try_broadcast(view.shape(), shape) != shape) {
    fail<ValueError>(function, "shape ", values.shape(), " does not broadcast to ", shape);
  }
  return view;
}

/// Unlike a gufunc's, the `out` of a composed function adds no loop dimensions.
inline void check_out(std::string_view function, const Array& out, const Dims& shape) {
  if (out.defined() && out.shape() != shape) {
    fail<ValueError>(function, "out needs shape ", shape, ", got ", out.shape());
  }
}

/// `out` with the result cast into it, or without an `out` the result itself.
inline Array delivered(const Array& result, const Array& out) {
  if (!out.defined()) return result;
  copyto(out, result, Casting::unsafe);
  return out;
}

/// For a function that names the axes of its gufunc itself.
inline void check_no_axes(std::string_view name, const Options& options) {
  if (options.axis || !options.axes.empty() || options.keepdims)
    fail<TypeError>(name, "names its own axes, so its options take no axis, axes or keepdims");
}

}  // namespace corewise::detail
