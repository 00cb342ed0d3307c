#include <algorithm>
#include <cmath>
#include <corewise/backends.hpp>
#include <corewise/errors.hpp>
#include <corewise/operators.hpp>
#include <vector>

#include "core/shape.hpp"
#include "core/text.hpp"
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

Array Namespace::eye(std::int64_t n, DType dtype) const {
  const Array result = filled(allocate("eye", device_, {n, n}, dtype), 0);
  detail::view_of(result, n, (n + 1) * itemsize(dtype)) = 1;
  return result;
}

Array Namespace::arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype) const {
  const DType common = result_type({start, stop, step});
  if (detail::is_complex(common)) fail<TypeError>("arange", "needs real numbers, got complex ones");
  if (step.as<double>() == 0) fail<ValueError>("arange", "the step must not be zero");
  const double span = (stop.as<double>() - start.as<double>()) / step.as<double>();
  if (!(span < 0x1p62))
    fail<ValueError>("arange", "the length must be finite and fit in 64 bits, got ", span);
  auto count = static_cast<std::int64_t>(std::ceil(std::max(span, 0.0)));
  if (!detail::is_inexact(common)) {
    // Exactly, since doubles cannot tell large integers apart.
    const auto first = start.as<std::int64_t>();
    const auto last = stop.as<std::int64_t>();
    const auto by = step.as<std::int64_t>();
    const std::uint64_t sign = by > 0 ? 1 : -1;
    const std::uint64_t distance = sign * (static_cast<std::uint64_t>(last) - first);
    const bool any = by > 0 ? first < last : first > last;
    count = any ? static_cast<std::int64_t>(((distance - 1) / (sign * by)) + 1) : 0;
  }
  const Array values = (counting("arange", device_, count) * step) + start;
  return dtype && dtype != values.dtype() ? values.astype(*dtype) : values;
}

Array Namespace::linspace(double start, double stop, std::int64_t count) const {
  const double step = count > 1 ? (stop - start) / static_cast<double>(count - 1) : 0;
  const Array values = (counting("linspace", device_, count) * step) + start;
  if (count > 1) values[-1] = stop;
  return values;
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

Array Namespace::wrapped(const void* data, DType dtype, bool writeable, const Dims& shape,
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
  return detail::make_array({.buffer = memory.adopt(const_cast<void*>(data), options.owner),
                             .backend = &device_.backend(),
                             .dtype = dtype,
                             .writeable = writeable,
                             .shape = shape,
                             .strides = strides});
}

Array empty_like(const Array& x, std::optional<DType> dtype) {
  const std::size_t ndim = x.shape().size();
  const Dims strides = detail::broadcast_strides(x.shape(), x.strides(), ndim);
  return allocate("empty_like", x.device(), x.shape(), dtype.value_or(x.dtype()),
                  detail::memory_order(ndim, {&strides, 1}));
}

Array full_like(const Array& x, Scalar value, std::optional<DType> dtype) {
  return filled(empty_like(x, dtype), value);
}

Array zeros_like(const Array& x, std::optional<DType> dtype) { return full_like(x, 0, dtype); }
Array ones_like(const Array& x, std::optional<DType> dtype) { return full_like(x, 1, dtype); }

}  // namespace corewise
