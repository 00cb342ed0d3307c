#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "api/compose.hpp"
#include "operation/engine.hpp"

namespace corewise {
namespace {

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

/// 0, 1, ..., count - 1.
Array counting(std::string_view function, Device device, std::int64_t count) {
  return detail::execute(detail::builtin("arange"), {},
                         {.out = allocate(function, device, count, int64)});
}

/// Whether the device has to make a result of this dtype without float64.
bool lacks_float64_for(Device device, DType dtype) {
  return !device.backend().has_float64 && detail::is_inexact(dtype) &&
         detail::real_dtype(dtype) != float64;
}

/// `first + step * counts` in float32. It is summed in fixed point, since in float32 the counts
/// would be rounded, and so would the small terms of a progression that passes zero.
Array float32_progression(const Array& counts, double first, double step) {
  const double last = first + (step * static_cast<double>(counts.size() - 1));
  if (counts.size() < 2 || !std::isfinite(last)) return (counts.astype(float32) *= step) += first;
  int exponent = 0;
  std::frexp(std::max(std::abs(first), std::abs(last)), &exponent);
  constexpr int bits = 61;
  const auto fixed = [&](double x) -> std::int64_t {
    return std::llround(std::ldexp(x, bits - exponent));
  };
  const Array values = ((counts * fixed(step)) += fixed(first)).astype(float32);
  // In two halves, each of which float32 can hold.
  const int shift = std::clamp(exponent - bits, -250, 250);
  (values *= std::ldexp(1.0, shift / 2)) *= std::ldexp(1.0, shift - (shift / 2));
  values[0] = first;
  return values;
}

__int128_t exact_integer(const Scalar& number) {
  if (number.dtype() == uint64) return number.as<std::uint64_t>();
  return number.as<std::int64_t>();
}

/// The value of a number, or of an array of no dimensions.
Scalar number_in(std::string_view function, const Input& input) {
  const Array* array = input.array();
  if (array == nullptr) return input.scalar();
  if (array->ndim() != 0) fail<TypeError>(function, "wants a number, got shape ", array->shape());
  if (detail::is_complex(array->dtype())) return array->item<std::complex<double>>();
  return array->item<double>();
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

Array Namespace::arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype) const {
  const DType common = result_type({start, stop, step});
  if (detail::is_complex(common)) fail<TypeError>("arange", "needs real numbers, got complex ones");
  if (step.as<double>() == 0) fail<ValueError>("arange", "the step must not be zero");
  const auto counted = [&](auto length) {
    if (!(length < decltype(length){std::int64_t{1} << 62})) {
      fail<ValueError>("arange", "the length must be finite and fit in 64 bits, got ",
                       static_cast<double>(length));
    }
    return counting("arange", device_, length > 0 ? static_cast<std::int64_t>(length) : 0);
  };
  if (detail::is_inexact(common)) {
    const auto first = start.as<double>();
    const auto by = step.as<double>();
    const double distance = stop.as<double>() - first;
    // A quotient that underflows still leaves room for the first value.
    const bool any = distance != 0 && (distance > 0) == (by > 0);
    const double length = std::ceil(distance / by);
    const Array counts = counted(any && length == 0 ? 1 : length);
    // The step is what it adds to the start, as in NumPy.
    const double added = length > 1 ? (first + by) - first : 0.0;
    if (dtype && lacks_float64_for(device_, *dtype))
      return asarray(float32_progression(counts, first, added), *dtype);
    return asarray((counts * added) += first, dtype.value_or(float64));
  }
  // Exactly, since doubles cannot tell large integers apart.
  const __int128_t first = exact_integer(start);
  const __int128_t by = exact_integer(step);
  const Array values = counted((exact_integer(stop) - first + by + (by > 0 ? -1 : 1)) / by);
  if (by != 1) values *= static_cast<std::int64_t>(by);
  if (first != 0) values += static_cast<std::int64_t>(first);
  const bool huge = start.dtype() == uint64 || stop.dtype() == uint64;
  const Array exact = huge && first >= 0 ? view_as(values, uint64) : values;
  return asarray(exact, dtype.value_or(exact.dtype()));
}

Array Namespace::linspace(Scalar start, Scalar stop, std::int64_t count,
                          const LinspaceOptions& options) const {
  const DType computed = result_type({start, stop, 1.0});
  const auto steps = static_cast<double>(count) - (options.endpoint ? 1 : 0);
  using Complex = std::complex<double>;
  const Complex step = steps > 0 ? (stop.as<Complex>() - start.as<Complex>()) / steps : 0;
  const DType dtype = options.dtype.value_or(computed);
  const Array counts = counting("linspace", device_, count);
  Array values;
  if (!lacks_float64_for(device_, dtype)) {
    values = counts * (computed == float64 ? Scalar(step.real()) : Scalar(step));
    values += start;
  } else if (computed == float64) {
    values = float32_progression(counts, start.as<double>(), step.real());
  } else {
    values = empty(count, complex64);
    copyto(real(values), float32_progression(counts, start.as<Complex>().real(), step.real()));
    copyto(imag(values), float32_progression(counts, start.as<Complex>().imag(), step.imag()));
  }
  if (count > 0) values[0] = start;
  if (count > 1 && options.endpoint) values[-1] = stop;
  return asarray(detail::is_integer(dtype) ? floor(values) : values, dtype);
}

Array Namespace::logspace(const Input& start, const Input& stop, std::int64_t count,
                          const LogspaceOptions& options) const {
  const Array exponents =
      linspace(number_in("logspace", start), number_in("logspace", stop), count,
               {.dtype = result_type({start, stop, 1.0}), .endpoint = options.endpoint});
  const Array powers = pow(options.base, exponents);
  return asarray(powers, options.dtype.value_or(powers.dtype()));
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

void fill_diagonal(const Array& x, const Input& values) {
  if (x.ndim() < 2 || (x.ndim() > 2 && x.shape() != Dims::filled(x.shape().size(), x.shape(0))))
    fail<ValueError>("fill_diagonal", "wants a matrix or a cube, got shape ", x.shape());
  const Array places = counting("fill_diagonal", x.device(), std::ranges::min(x.shape()));
  const Array cycle = detail::as_array(values, x.device()).reshape(-1);
  set_item(x, std::vector<Selector>(x.shape().size(), places), take(cycle, places % cycle.size()));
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
