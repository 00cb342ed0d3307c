// The methods of Array that stand for functions.

#include <cmath>
#include <corewise/contraction.hpp>
#include <corewise/editing.hpp>
#include <corewise/searching.hpp>
#include <corewise/sorting.hpp>
#include <corewise/statistics.hpp>
#include <cstdint>
#include <optional>
#include <vector>

#include "api/compose.hpp"

namespace corewise {

// The arguments after `Keywords` are those of the function, after the array.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define COREWISE_METHOD(name, Keywords, ...)                                          \
  Array Array::name() const { return name(Keywords{}); }                              \
  Array Array::name(std::int64_t axis) const { return name(Keywords{.axis = axis}); } \
  Array Array::name(const Keywords& options) const { return corewise::name(*this, __VA_ARGS__); }
// NOLINTEND(bugprone-macro-parentheses)

COREWISE_METHOD(sum, ReduceOptions, options)
COREWISE_METHOD(prod, ReduceOptions, options)
COREWISE_METHOD(max, ReduceOptions, options)
COREWISE_METHOD(min, ReduceOptions, options)
COREWISE_METHOD(all, ReduceOptions, options)
COREWISE_METHOD(any, ReduceOptions, options)
COREWISE_METHOD(mean, ReduceOptions, options)
COREWISE_METHOD(var, ReduceOptions, options)
COREWISE_METHOD(std, ReduceOptions, options)
COREWISE_METHOD(cumsum, ScanOptions, options)
COREWISE_METHOD(cumprod, ScanOptions, options)
COREWISE_METHOD(argmax, SearchOptions, options.axis, options.keepdims)
COREWISE_METHOD(argmin, SearchOptions, options.axis, options.keepdims)
COREWISE_METHOD(argsort, SortOptions, options.axis, options.descending)
COREWISE_METHOD(squeeze, AxesOption, options.axis)
#undef COREWISE_METHOD

Array Array::var(const ReduceOptions& options, double correction) const {
  return corewise::var(*this, options, correction);
}
Array Array::std(const ReduceOptions& options, double correction) const {
  return corewise::std(*this, options, correction);
}
Array Array::argpartition(const std::vector<std::int64_t>& ranks, AxisOption along) const {
  return corewise::argpartition(*this, ranks, along.axis);
}
Array Array::searchsorted(const Input& values, Side side) const {
  return corewise::searchsorted(*this, values, side);
}
std::vector<Array> Array::nonzero() const { return corewise::nonzero(*this); }
Array Array::take(const Array& indices, OptionalAxis along) const {
  return corewise::take(*this, indices, along.axis);
}
Array Array::repeat(const Input& repeats, OptionalAxis along) const {
  return corewise::repeat(*this, repeats, along.axis);
}
Array Array::compress(const Array& condition, OptionalAxis along) const {
  return corewise::compress(condition, *this, along.axis);
}
Array Array::choose(const std::vector<Input>& choices) const {
  return corewise::choose(*this, choices);
}
Array Array::transpose(const Axes& axes) const { return corewise::transpose(*this, axes); }
Array Array::swapaxes(std::int64_t axis1, std::int64_t axis2) const {
  return corewise::swapaxes(*this, axis1, axis2);
}
Array Array::diagonal(std::int64_t offset, std::int64_t axis1, std::int64_t axis2) const {
  return corewise::diagonal(*this, offset, axis1, axis2);
}
Array Array::trace(std::int64_t offset, std::int64_t axis1, std::int64_t axis2) const {
  return corewise::trace(*this, offset, axis1, axis2);
}
Array Array::ravel() const { return corewise::ravel(*this); }
Array Array::flatten() const { return copy().reshape(-1); }
Array Array::dot(const Array& other) const { return corewise::dot(*this, other); }
Array Array::clip(const std::optional<Input>& low, const std::optional<Input>& high) const {
  return corewise::clip(*this, low, high);
}
Array Array::round(std::int64_t decimals) const { return corewise::round(*this, decimals); }
Array Array::conj() const { return dtype() == bool_ ? copy(Order::K) : corewise::conj(*this); }
Array Array::real() const { return corewise::real(*this); }
Array Array::imag() const { return corewise::imag(*this); }

void Array::fill(const Input& value) const { (*this)[ellipsis] = value; }
void Array::put(const Array& indices, const Input& values) const {
  corewise::put(*this, indices, values);
}
void Array::sort(const SortOptions& options) const {
  copyto(*this, corewise::sort(*this, options.axis, options.descending));
}
void Array::partition(const std::vector<std::int64_t>& ranks, AxisOption along) const {
  copyto(*this, corewise::partition(*this, ranks, along.axis));
}

detail::AxisIterator<Array, detail::Indexed> Array::end() const {
  if (ndim() == 0) detail::fail<TypeError>("end", "wants an axis to iterate over, got shape ()");
  return {*this, shape(0)};
}

detail::Indexed::operator double() const {
  if (is_complex(dtype())) {
    fail<TypeError>("double", "wants a real number, got ", dtype(),
                    "; convert to std::complex<double>, or take real()");
  }
  const auto number = item<double>();
  if (is_integer(dtype()) && std::abs(number) >= 0x1p53) {
    fail<OverflowError>("double", "wants an integer below 2^53, got ", corewise::to_string(*this),
                        "; read it with item<std::int64_t>() or item<std::uint64_t>()");
  }
  return number;
}

}  // namespace corewise
