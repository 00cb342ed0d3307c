#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "operation/engine.hpp"

namespace corewise {
namespace {

using detail::counting;
using detail::fail;

Array allocate(std::string_view function, Device device, const Dims& shape, DType dtype,
               const Dims& nesting) {
  detail::check_shape(function, shape, dtype);
  return detail::allocate(device.backend(), dtype, shape,
                          detail::packed_strides(shape, dtype, nesting));
}

Array allocate(std::string_view function, Device device, const Dims& shape, DType dtype,
               Order order = Order::C) {
  if (order != Order::C && order != Order::F) fail<ValueError>(function, "order must be C or F");
  const Dims axes = detail::axis_range(shape.size());
  return allocate(function, device, shape, dtype,
                  order == Order::C ? axes : detail::reversed(axes));
}

Array filled(Array x, Scalar value) {
  Array{x} = value;
  return x;
}

Array writable_diagonal(const Array& matrix, std::int64_t k) {
  const Array line = diagonal(matrix, k);
  return detail::view_of(matrix, line.shape(), line.strides(), line.state().offset);
}

/// For each element of the last two axes of `x`, whether `compare(column - row, k)` holds.
Array by_diagonal(std::string_view function, const Array& x, const BinaryUfunc& compare,
                  std::int64_t k) {
  if (x.ndim() == 0) fail<ValueError>(function, "needs a matrix or a stack of them, got shape ()");
  const std::int64_t columns = x.shape(-1);
  const std::int64_t rows = x.ndim() == 1 ? columns : x.shape(-2);
  const Array limits = counting(function, x.device(), rows) + std::clamp(k, -rows - 1, columns);
  return compare(counting(function, x.device(), columns), limits[{Slice{}, newaxis}]);
}

void flatten(const detail::Nested& values, std::span<const std::int64_t> shape,
             std::vector<Scalar>& numbers) {
  if (values.number.has_value() != shape.empty() ||
      (!shape.empty() && std::ssize(values.entries) != shape[0])) {
    fail<ValueError>("array", "the nested lists must have equal lengths and depths");
  }
  if (values.number) numbers.push_back(*values.number);
  for (const detail::Nested& entry : values.entries) flatten(entry, shape.subspan(1), numbers);
}

}  // namespace

Array detail::counting(std::string_view function, Device device, std::int64_t count) {
  return execute(builtin("arange"), {},
                 {.out = corewise::allocate(function, device, count, int64)});
}

Array Namespace::empty(const Dims& shape, DType dtype, Order order) const {
  return allocate("empty", device_, shape, dtype, order);
}

Array Namespace::zeros(const Dims& shape, DType dtype, Order order) const {
  return filled(allocate("zeros", device_, shape, dtype, order), 0);
}

Array Namespace::ones(const Dims& shape, DType dtype, Order order) const {
  return filled(allocate("ones", device_, shape, dtype, order), 1);
}

Array Namespace::full(const Dims& shape, Scalar value, std::optional<DType> dtype) const {
  return filled(allocate("full", device_, shape, dtype.value_or(value.dtype())), value);
}

Array Namespace::eye(std::int64_t rows, std::int64_t columns, std::int64_t k, DType dtype) const {
  const Array result = filled(allocate("eye", device_, {rows, columns}, dtype), 0);
  writable_diagonal(result, k) = 1;
  return result;
}

Array Namespace::array(const detail::Nested& values, std::optional<DType> dtype) const {
  Dims shape;
  for (const auto* level = &values; level != nullptr && !level->number;) {
    shape.push_back(std::ssize(level->entries));
    level = level->entries.empty() ? nullptr : level->entries.data();
  }
  std::vector<Scalar> numbers;
  flatten(values, shape, numbers);
  DType common = numbers.empty() ? float64 : bool_;
  for (const Scalar& number : numbers) common = promote_types(common, number.dtype());
  common = dtype.value_or(common);

  std::vector<std::byte> bytes(numbers.size() * itemsize(common));
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i].store(common, &bytes[i * itemsize(common)]);
  return copied(bytes.data(), common, shape);
}

Array Namespace::copied(const void* data, DType dtype, const Dims& shape) const {
  const Array result = allocate("array", device_, shape, dtype);
  device_.backend().memory->write(data, detail::address_of(result.state()), result.nbytes());
  return result;
}

void detail::check_wrapped_size(std::size_t size, const Dims& shape) {
  check_shape("wrap", shape, uint8);
  if (static_cast<std::size_t>(element_count(shape)) != size)
    fail<ValueError>("wrap", "shape ", shape, " wants ", element_count(shape), " elements, got ",
                     size);
}

Array Namespace::wrap(void* data, DType dtype, bool writeable, const Dims& shape,
                      const WrapOptions& options) const {
  const detail::Memory& memory = *device_.backend().memory;
  if (!memory.is_host())
    fail<ValueError>("wrap", device_.name(), " cannot use host memory; use to_device");
  detail::check_shape("wrap", shape, dtype);
  const Dims strides =
      options.strides.empty() ? detail::row_major_strides(shape, dtype) : options.strides;
  const auto misplaced = [&](std::int64_t stride) { return stride % itemsize(dtype) != 0; };
  if (strides.size() != shape.size() || std::ranges::any_of(strides, misplaced)) {
    fail<ValueError>("wrap", "shape ", shape, " needs as many strides, in bytes and multiples of ",
                     itemsize(dtype), ", got ", strides);
  }
  double reach = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    reach += std::abs(static_cast<double>(strides[axis]) * static_cast<double>(shape[axis]));
  }
  if (reach >= 0x1p62)
    fail<ValueError>("wrap", "shape ", shape, " with strides ", strides,
                     " does not fit in 64 bits");
  const std::int64_t alignment = itemsize(detail::real_dtype(dtype));
  if ((data == nullptr && detail::element_count(shape) != 0) ||
      reinterpret_cast<std::intptr_t>(data) % alignment != 0) {
    fail<ValueError>("wrap", "needs memory aligned to ", alignment, " bytes, got address ",
                     reinterpret_cast<std::uintptr_t>(data));
  }
  // Other wrapped memory may be anyone's, so no traced body counts as having made it.
  const bool has_known_users = std::get_deleter<detail::ForeignOwner>(options.owner) != nullptr;
  return detail::make_array({.buffer = memory.adopt(data, options.owner),
                             .backend = &device_.backend(),
                             .dtype = dtype,
                             .writeable = writeable,
                             .scope = has_known_users ? detail::current_scope() : 0,
                             .block = detail::extent_of(shape, strides, dtype),
                             .shape = shape,
                             .strides = strides});
}

Array asarray(const Array& x, DType dtype) { return x.dtype() == dtype ? x : x.astype(dtype); }

Array ascontiguousarray(const Array& x, std::optional<DType> dtype) {
  const Array converted = asarray(atleast_1d(x), dtype.value_or(x.dtype()));
  return converted.c_contiguous() ? converted : converted.copy();
}

Array empty_like(const Array& x, std::optional<DType> dtype) {
  const std::size_t ndim = x.shape().size();
  const Dims strides = detail::broadcast_strides(x.shape(), x.strides(), ndim);
  const DType own = dtype.value_or(x.dtype());
  detail::check_shape("empty_like", x.shape(), own);
  return detail::allocate_beside(
      x, own, x.shape(),
      detail::packed_strides(x.shape(), own, detail::memory_order(ndim, {&strides, 1})));
}

Array full_like(const Array& x, Scalar value, std::optional<DType> dtype) {
  return filled(empty_like(x, dtype), value);
}

Array zeros_like(const Array& x, std::optional<DType> dtype) { return full_like(x, 0, dtype); }
Array ones_like(const Array& x, std::optional<DType> dtype) { return full_like(x, 1, dtype); }

Array tril(const Array& x, std::int64_t k) {
  return where(by_diagonal("tril", x, less_equal, k), x, false);
}
Array triu(const Array& x, std::int64_t k) {
  return where(by_diagonal("triu", x, greater_equal, k), x, false);
}

Array Namespace::tri(std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t k,
                     DType dtype) const {
  const Dims shape{rows, columns.value_or(rows)};
  return asarray(by_diagonal("tri", broadcast_to(empty({}, bool_), shape), less_equal, k), dtype);
}

std::vector<Array> Namespace::tril_indices(std::int64_t rows, std::int64_t k,
                                           std::optional<std::int64_t> columns) const {
  return nonzero(tri(rows, columns, k, bool_));
}

std::vector<Array> Namespace::triu_indices(std::int64_t rows, std::int64_t k,
                                           std::optional<std::int64_t> columns) const {
  return nonzero(!tri(rows, columns, std::max(k, -INT64_MAX) - 1, bool_));
}

std::vector<Array> Namespace::diag_indices(std::int64_t n, std::int64_t ndim) const {
  if (ndim < 0 || std::cmp_greater(ndim, max_dimensions))
    fail<ValueError>("diag_indices", "wants 0 to ", max_dimensions, " dimensions, got ", ndim);
  return {static_cast<std::size_t>(ndim), arange(n)};
}

Array Namespace::indices(const Dims& shape, DType dtype) const {
  const Array grid =
      allocate("indices", device_, detail::splice(shape, 0, 0, std::ssize(shape)), dtype);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    grid[axis] = detail::with_unit_axes(arange(shape[axis]), 0, shape.size() - 1 - axis);
  return grid;
}

Array diag(const Array& x, std::int64_t k) {
  if (x.ndim() == 2) return diagonal(x, k);
  if (x.ndim() != 1) fail<ValueError>("diag", "needs a vector or a matrix, got shape ", x.shape());
  constexpr std::int64_t past_any_size = std::int64_t{1} << 32;
  const std::int64_t n =
      std::min(x.size(), past_any_size) + std::abs(std::clamp(k, -past_any_size, past_any_size));
  const Array result = filled(allocate("diag", x.device(), {n, n}, x.dtype()), 0);
  writable_diagonal(result, k) = x;
  return result;
}

void fill_diagonal(const Array& x, const Input& values, bool wrap) {
  if (x.ndim() < 2 || (x.ndim() > 2 && x.shape() != Dims::filled(x.shape().size(), x.shape(0))))
    fail<ValueError>("fill_diagonal", "wants a matrix or a cube, got shape ", x.shape());
  if (wrap && x.ndim() == 2)
    return put(x, backend(x.device()).arange(0, x.size(), x.shape(1) + 1), values);
  std::int64_t stride = 0;
  for (const std::int64_t step : x.strides()) stride += step;
  const Array line = detail::view_of(x, std::ranges::min(x.shape()), stride);
  const Array* const cycle = values.array();
  if (cycle != nullptr && cycle->size() == 0) return;
  copyto(line, cycle != nullptr && cycle->ndim() != 0 ? resize(*cycle, line.shape()) : values,
         Casting::unsafe);
}

std::vector<Array> meshgrid(const std::vector<Array>& vectors, Indexing indexing) {
  std::vector<Array> lines;
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    const std::size_t axis = indexing == Indexing::xy && vectors.size() > 1 && i < 2 ? 1 - i : i;
    lines.push_back(
        detail::with_unit_axes(vectors[i].reshape(-1), axis, vectors.size() - axis - 1));
  }
  std::vector<Array> grids = broadcast_arrays(lines);
  for (Array& grid : grids) grid = grid.copy();
  return grids;
}

}  // namespace corewise
