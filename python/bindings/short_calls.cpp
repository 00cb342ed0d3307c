#include "short_calls.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "array_classes.hpp"

namespace corewise::python {
namespace {

using detail::HostView;
using Arguments = std::span<PyObject* const>;

/// A back end from outside may have kernels of its own for these calls.
bool takes_short_calls(Device device) {
  static const Device native("native");
  return (device == native || device.name() == "blas") && detail::is_eager();
}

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
  Array result = detail::new_array(device, dtype, like.shape);
  const HostView view = detail::settled_view(result);
  return fill(view) ? make_host_array(std::move(result), view) : nb::object();
}

nb::object converted_shortly(PyObject* array, std::optional<DType> dtype) {
  const Operands x({&array, 1});
  if (!x || x.widest().shape.empty() || !is_small_and_by_rows(x.widest())) return {};
  return filled_like(x.widest(), dtype.value_or(x.widest().dtype), x.device(),
                     [&](const HostView& out) { return detail::short_copy(x.widest(), out); });
}

nb::object copy_shortly(Arguments arguments) {
  return arguments.size() == 1 ? converted_shortly(arguments[0], {}) : nb::object();
}

nb::object astype_shortly(Arguments arguments) {
  if (arguments.size() != 2) return {};
  try {
    return converted_shortly(arguments[0], from<DType>(arguments[1]));
  } catch (const NotNumeric&) {
    return {};
  }
}

/// A flat list of Python floats, of integers, or of scalars of one dtype.
nb::object array_of_numbers(PyObject* list) {
  const Device device = default_device();
  const std::int64_t count = PySequence_Fast_GET_SIZE(list);
  if (count == 0 || !takes_short_calls(device)) return {};
  const std::span entries(PySequence_Fast_ITEMS(list), count);
  const HostScalar* const scalar = as_host_scalar(entries[0]);
  const bool are_whole = PyLong_CheckExact(entries[0]);
  if (scalar == nullptr && !are_whole && !PyFloat_CheckExact(entries[0])) return {};
  const DType dtype = scalar != nullptr ? scalar->dtype : are_whole ? int64 : float64;
  Array result = detail::new_array(device, dtype, {&count, 1});
  const HostView view = detail::settled_view(result);
  for (auto* next = static_cast<std::byte*>(view.first); PyObject* entry : entries) {
    int overflow = 0;
    if (Py_TYPE(entry) != Py_TYPE(entries[0])) return {};
    const std::int64_t whole = are_whole ? PyLong_AsLongLongAndOverflow(entry, &overflow) : 0;
    if (overflow != 0) return {};
    // Python's float keeps its value where the scalars do.
    copy_element(dtype, are_whole ? static_cast<const void*>(&whole) : entry + 1, next);
    next += view.strides[0];
  }
  return make_host_array(std::move(result), view);
}

template <bool Copies>
nb::object array_shortly(Arguments arguments) {
  if (arguments.size() != 1) return {};
  PyObject* const x = arguments[0];
  if (PyList_CheckExact(x) || PyTuple_CheckExact(x)) return array_of_numbers(x);
  if (!is_host_array(x)) return {};
  return Copies ? copy_shortly(arguments) : nb::borrow(x);
}

constexpr int no_fill = -1;

template <Array (Namespace::*Make)(const Dims&, DType, Order) const, int Fill>
nb::object made_from_shape(std::span<PyObject* const> arguments) {
  if (arguments.empty() || arguments.size() > 2 || !detail::is_eager()) return {};
  Dims shape;
  DType dtype = float64;
  try {
    read(arguments[0], shape);
    if (arguments.size() == 2) read(arguments[1], dtype);
  } catch (const Error&) {
    return {};  // The function has the message, and the way to NumPy.
  }
  const Device device = default_device();
  const auto is_small = [](std::int64_t extent) { return extent > 0 && extent <= 64; };
  if (Fill != no_fill && shape.size() <= 2 && std::ranges::all_of(shape, is_small) &&
      takes_short_calls(device)) {
    Array made = detail::new_array(device, dtype, shape);
    bool value = Fill != 0;
    detail::short_copy({&value, bool_, false, {}, {}}, detail::settled_view(made));
    return make_ndarray(std::move(made));
  }
  return make_ndarray((backend(device).*Make)(shape, dtype, Order::C));
}

constexpr std::array as_in_numpy{"item",     "tolist",  "tobytes", "transpose",
                                 "swapaxes", "reshape", "ravel"};

/// These methods of NumPy's only read the fields of an array. The last two need contiguous
/// elements.
template <std::size_t Index>
nb::object by_numpys_method(Arguments arguments) {
  if (arguments.empty() || !is_host_array(arguments[0]) || !detail::is_eager()) return {};
  if (Index + 2 >= as_in_numpy.size() && !is_row_major(arguments[0])) return {};
  static const nb::handle method =
      nb::object(numpy().attr("ndarray").attr(as_in_numpy[Index])).release();
  PyObject* const result = outlasting_exit([&] {
    return PyObject_Vectorcall(method.ptr(), arguments.data(), arguments.size(), nullptr);
  });
  if (result == nullptr) PyErr_Clear();  // Ours has the message.
  return nb::steal(result);
}

nb::object flip_shortly(Arguments arguments) {
  const std::optional<HostView> x = arguments.size() == 1 && is_host_array(arguments[0])
                                        ? view_of_numpy(arguments[0])
                                        : std::nullopt;
  if (!x || x->shape.size() != 1 || x->shape[0] < 2 || !detail::is_eager()) return {};
  const std::int64_t stride = -x->strides[0];
  void* const last = static_cast<std::byte*>(x->first) - ((x->shape[0] - 1) * stride);
  return view_of_host_array(arguments[0], {last, x->dtype, x->writeable, x->shape, {&stride, 1}});
}

}  // namespace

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

Shortcut shortcut_for(std::string_view name, bool is_method) {
  if (name == "dot") return dot_shortly;
  if (name == "copy") return copy_shortly;
  if (name == "astype") return astype_shortly;
  if (is_method) {
    Shortcut found = nullptr;
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((found = name == as_in_numpy[I] ? by_numpys_method<I> : found), ...);
    }(std::make_index_sequence<as_in_numpy.size()>{});
    return found;
  }
  if (name == "array") return array_shortly<true>;
  if (name == "asarray" || name == "asanyarray") return array_shortly<false>;
  if (name == "empty") return made_from_shape<&Namespace::empty, no_fill>;
  if (name == "zeros") return made_from_shape<&Namespace::zeros, 0>;
  if (name == "ones") return made_from_shape<&Namespace::ones, 1>;
  return name == "flip" ? flip_shortly : nullptr;
}

}  // namespace corewise::python
