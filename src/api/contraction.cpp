#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "api/compose.hpp"

namespace corewise {

using detail::element_count;
using detail::fail;
using detail::pick;
using detail::splice;

Array dot(const Array& a, const Array& b) {
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  if (a.shape(-1) != b.shape(b.ndim() == 1 ? -1 : -2)) {
    fail<ValueError>("dot", "shapes ", a.shape(), " and ", b.shape(), " are not aligned");
  }
  return b.ndim() <= 2 ? matmul(a, b) : tensordot(a, b, -1, -2);
}

Array inner(const Array& a, const Array& b) {
  if (a.ndim() == 1 && a.shape() == b.shape()) return matmul(a, b);
  return a.ndim() == 0 || b.ndim() == 0 ? a * b : tensordot(a, b, -1, -1);
}

Array vdot(const Array& a, const Array& b) { return vecdot(a.reshape(-1), b.reshape(-1)); }

Array outer(const Array& a, const Array& b) { return multiply.outer(a.reshape(-1), b.reshape(-1)); }

Array tensordot(const Array& a, const Array& b, std::int64_t count) {
  if (count < 0 || count > a.ndim() || count > b.ndim()) {
    fail<ValueError>("tensordot", "shapes ", a.shape(), " and ", b.shape(), " do not have ", count,
                     " axes to sum over");
  }
  const Dims last = detail::other_axes(detail::axis_range(a.ndim() - count), a.shape().size());
  return tensordot(a, b, last, detail::axis_range(count));
}

Array tensordot(const Array& a, const Array& b, const Dims& a_axes, const Dims& b_axes) {
  const Dims a_summed = detail::normalize_axes("tensordot", a_axes, a.shape().size());
  const Dims b_summed = detail::normalize_axes("tensordot", b_axes, b.shape().size());
  if (pick(a.shape(), a_summed) != pick(b.shape(), b_summed)) {
    fail<ValueError>("tensordot", "axes ", a_axes, " of shape ", a.shape(), " do not match axes ",
                     b_axes, " of shape ", b.shape());
  }
  const Dims a_free = detail::other_axes(a_summed, a.shape().size());
  const Dims b_free = detail::other_axes(b_summed, b.shape().size());
  const Dims rows = pick(a.shape(), a_free);
  const Dims columns = pick(b.shape(), b_free);
  const std::int64_t depth = element_count(pick(a.shape(), a_summed));
  const Array left =
      permute_dims(a, splice(a_summed, 0, 0, a_free)).reshape({element_count(rows), depth});
  const Array right =
      permute_dims(b, splice(b_free, 0, 0, b_summed)).reshape({depth, element_count(columns)});
  return matmul(left, right).reshape(splice(columns, 0, 0, rows));
}

Array trace(const Array& x, std::int64_t offset, std::int64_t axis1, std::int64_t axis2,
            std::optional<DType> dtype) {
  return sum(diagonal(x, offset, axis1, axis2), {.axis = -1, .dtype = dtype});
}

Array kron(const Array& a, const Array& b) {
  const std::int64_t ndim = std::max(a.ndim(), b.ndim());
  Array outer_factor = detail::with_unit_axes(a, ndim - a.ndim(), 0);
  Array inner_factor = detail::with_unit_axes(b, ndim - b.ndim(), 0);
  Dims shape = outer_factor.shape();
  for (std::int64_t axis = ndim; axis-- > 0;) {
    if (__builtin_mul_overflow(shape[axis], inner_factor.shape(axis), &shape[axis]))
      detail::fail<ValueError>("kron", "the size of the result does not fit in 64 bits");
    outer_factor = expand_dims(outer_factor, axis + 1);
    inner_factor = expand_dims(inner_factor, axis);
  }
  return multiply(outer_factor, inner_factor, {.order = Order::C}).reshape(shape);
}

Array cross(const Array& a, const Array& b, std::int64_t axis) {
  const auto components = [&](const Array& x) {
    const std::int64_t length = x.shape(detail::axis_of("cross", x, axis));
    if (length != 2 && length != 3) {
      detail::fail<ValueError>("cross", "wants 2 or 3 elements along axis ", axis, ", got shape ",
                               x.shape());
    }
    return unstack(x, axis);
  };
  const std::vector<Array> u = components(a);
  const std::vector<Array> v = components(b);
  const auto minor = [&](std::size_t i, std::size_t j) {
    const bool has_first = i < u.size() && j < v.size();
    const bool has_second = j < u.size() && i < v.size();
    if (has_first && has_second) return (u[i] * v[j]) - (u[j] * v[i]);
    return has_first ? u[i] * v[j] : -(u[j] * v[i]);
  };
  if (u.size() == 2 && v.size() == 2) return minor(0, 1);
  return stack({minor(1, 2), minor(2, 0), minor(0, 1)}, axis);
}

}  // namespace corewise
