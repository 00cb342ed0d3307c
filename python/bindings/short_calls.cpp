#include "short_calls.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <utility>

#include "array_classes.hpp"

namespace corewise::python {
namespace {

using detail::HostView;
using Arguments = std::span<PyObject* const>;

/// Each operand as a view, if they all have one dtype and one shape or none, and lie in one place.
class Operands {
 public:
  explicit Operands(Arguments objects) : count_(objects.size()) {
    std::array<bool, 2> is_weak{};
    for (std::size_t i = 0; i < count_; ++i) {
      is_weak[i] = PyFloat_CheckExact(objects[i]) || PyLong_CheckExact(objects[i]);
      if (!is_weak[i] && !read_array(objects[i], views_[i])) return;
    }
    if (!device_ || !takes_short_calls(*device_)) return;
    widest_ = is_weak[0] || (count_ == 2 && !is_weak[1] && views_[0].shape.empty()) ? 1 : 0;
    const std::size_t other = 1 - widest_;
    are_fit_ = count_ == 1 || (is_weak[other] ? store_weak(objects[other], views_[other])
                                              : matches(views_[other]));
  }

  explicit operator bool() const { return are_fit_; }
  std::span<const HostView> views() const { return std::span(views_).first(count_); }
  const HostView& widest() const { return views_[widest_]; }
  Device device() const { return device_.value_or("native"); }

 private:
  bool read_array(PyObject* object, HostView& view) {
    std::optional<Device> device;
    if (is_host_array(object)) {
      const std::optional<HostView> found = view_of_numpy(object);
      if (!found) return false;
      view = *found;
      device = device_of_host_array(object);
    } else if (HostScalar* scalar = as_host_scalar(object)) {
      view = {&scalar->element, scalar->dtype, false, {}, {}};
      device = scalar->device;
    } else {
      const std::optional<DType> dtype = dtype_of_numpy_scalar(object);
      if (dtype) view = {object + 1, *dtype, false, {}, {}};
      return dtype.has_value();
    }
    return std::exchange(device_, device).value_or(*device) == *device;
  }

  bool store_weak(PyObject* object, HostView& view) {
    const DType dtype = widest().dtype;
    const char letter = kind(dtype);
    Operand number;
    const bool adopts =
        letter == 'f' || letter == 'c' || (letter != 'b' && PyLong_CheckExact(object));
    if (!adopts || !number.read_small_number(object) || !number.number.fits(dtype)) return false;
    number.number.store(dtype, &number_);
    view = {&number_, dtype, false, {}, {}};
    return true;
  }

  bool matches(HostView& view) {
    const DType dtype = widest().dtype;
    if (!view.shape.empty())
      return view.dtype == dtype && std::ranges::equal(view.shape, widest().shape);
    if (view.dtype == dtype) return true;
    if (promote_types(view.dtype, dtype) != dtype) return false;
    const HostView converted{&number_, dtype, true, {}, {}};
    return detail::short_copy(std::exchange(view, converted), converted);
  }

  std::size_t count_;
  std::size_t widest_ = 0;
  std::array<HostView, 2> views_;
  std::optional<Device> device_;
  std::complex<double> number_;
  bool are_fit_ = false;
};

/// Whether a result in its order is row-major, and is small.
bool is_small_and_by_rows(const HostView& x) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < x.shape.size(); ++axis) {
    if (axis > 0 && std::abs(x.strides[axis - 1]) < std::abs(x.strides[axis])) return false;
    count *= x.shape[axis];
  }
  return count != 0 && count <= detail::longest_short_call;
}

/// A new array or scalar with the shape of `like`, if `fill` does so.
nb::object filled_like(const HostView& like, DType dtype, Device device, const auto& fill) {
  if (like.shape.empty()) {
    std::complex<double> element;
    return fill(HostView{&element, dtype, true, {}, {}})
               ? checked(new_host_scalar(device, dtype, &element))
               : nb::object();
  }
  HostView view{};
  nb::object result = make_host_array(device, dtype, like.shape, view);
  return fill(view) ? std::move(result) : nb::object();
}

}  // namespace

bool takes_short_calls(Device device) {
  static const Device native("native");
  return (device == native || device.name() == "blas") && detail::is_eager();
}

nb::object converted_shortly(PyObject* array, std::optional<DType> dtype) {
  const Operands x({&array, 1});
  if (!x || x.widest().shape.empty() || !is_small_and_by_rows(x.widest())) return {};
  return filled_like(x.widest(), dtype.value_or(x.widest().dtype), x.device(),
                     [&](const HostView& out) { return detail::short_copy(x.widest(), out); });
}

nb::object call_shortly(const detail::ShortUfunc& ufunc, Arguments operands, PyObject* out) {
  const Operands x(operands);
  const std::optional<DType> dtype = x ? ufunc.result_for(x.widest().dtype) : std::nullopt;
  if (!dtype) return {};
  if (out != nullptr) {
    const HostView& target = x.views()[0];
    const bool fits = &target == &x.widest() && target.dtype == *dtype;
    return fits && ufunc(x.views(), target) ? nb::borrow(out) : nb::object();
  }
  if (!std::ranges::all_of(x.views(), is_small_and_by_rows)) return {};
  return filled_like(x.widest(), *dtype, x.device(),
                     [&](const HostView& result) { return ufunc(x.views(), result); });
}

nb::object dot_shortly(Arguments operands) {
  if (operands.size() != 2) return {};
  const Operands x(operands);
  std::complex<double> sum;
  if (!x || x.views()[0].shape.size() != 1 || x.views()[1].shape.size() != 1 ||
      !detail::short_dot(x.views()[0], x.views()[1], &sum)) {
    return {};
  }
  return checked(new_host_scalar(x.device(), x.widest().dtype, &sum));
}

nb::object gather_shortly(PyObject* vector, PyObject* positions) {
  const std::optional<HostView> x = view_of_numpy(vector);
  const std::optional<HostView> at = view_of_numpy(positions);
  const Device device = device_of_host_array(vector);
  if (!x || !at || x->shape.size() != 1 || at->shape.size() != 1 || at->dtype != int64 ||
      at->shape[0] > 128 || device_of_host_array(positions) != device ||
      !takes_short_calls(device)) {
    return {};
  }
  HostView view{};
  nb::object result = make_host_array(device, x->dtype, at->shape, view);
  const auto entry = [](const HostView& of, std::int64_t i) {
    return static_cast<std::byte*>(of.first) + (i * of.strides[0]);
  };
  for (std::int64_t i = 0, n = x->shape[0]; i < at->shape[0]; ++i) {
    const std::int64_t place = *reinterpret_cast<const std::int64_t*>(entry(*at, i));
    if (place < -n || place >= n) return {};
    copy_element(x->dtype, entry(*x, place < 0 ? place + n : place), entry(view, i));
  }
  return result;
}

bool assign_shortly(const HostView& target, Device device, PyObject* value) {
  if (!takes_short_calls(device)) return false;
  if (Operand weak; weak.read_small_number(value)) {
    const char letter = kind(target.dtype);
    if ((PyFloat_CheckExact(value) && letter != 'f' && letter != 'c') ||
        !weak.number.fits(target.dtype))
      return false;
    std::complex<double> element;
    weak.number.store(target.dtype, &element);
    return detail::short_copy({&element, target.dtype, false, {}, {}}, target);
  }
  const Operands x({&value, 1});
  return x && (x.widest().shape.empty() || std::ranges::equal(x.widest().shape, target.shape)) &&
         detail::short_copy(x.widest(), target);
}

}  // namespace corewise::python
