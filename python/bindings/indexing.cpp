#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "array_classes.hpp"
#include "scalar_arithmetic.hpp"
#include "short_calls.hpp"

namespace corewise::python {
namespace {

/// The start, stop and step.
std::array<Py_ssize_t, 3> bounds_of(nb::handle slice) {
  Py_ssize_t start = 0;
  Py_ssize_t stop = 0;
  Py_ssize_t step = 0;
  if (PySlice_Unpack(slice.ptr(), &start, &stop, &step) != 0) throw nb::python_error();
  return {start, stop, step};
}

std::int64_t position_from(nb::handle entry) {
  const Py_ssize_t position =
      outlasting_exit([&] { return PyNumber_AsSsize_t(entry.ptr(), PyExc_IndexError); });
  if (position == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return position;
}

Selector selector_from(nb::handle entry) {
  if (PyLong_CheckExact(entry.ptr())) return position_from(entry);
  if (PySlice_Check(entry.ptr())) {
    const auto [start, stop, step] = bounds_of(entry);
    return Slice{start, stop, step};
  }
  if (entry.is_none()) return newaxis;
  if (entry.is(Py_Ellipsis)) return ellipsis;
  if (const std::optional<Held> held = held_by(entry)) {
    const char letter = kind(held->array.dtype());
    if (held->is_scalar && (letter == 'i' || letter == 'u') && !detail::is_traced(held->array))
      return position_from(entry);
    return held->array;
  }
  if (PyIndex_Check(entry.ptr()) != 0 && !PyBool_Check(entry.ptr()) &&
      PySequence_Check(entry.ptr()) == 0) {
    return position_from(entry);
  }
  try {
    const Array array = adopt(entry);
    const bool is_list = PyList_Check(entry.ptr()) || PyTuple_Check(entry.ptr());
    return is_list && array.size() == 0 ? array.astype(int64) : array;
  } catch (const TypeError&) {
    throw IndexError(
        std::string(
            "index: wants integers, slices, ..., None, or arrays of integers or bool, got ") +
        nb::inst_name(entry).c_str());
  }
}

/// Python's own conversions refuse more than a cast does.
void check_storable(const Operand& value, DType dtype) {
  if (value.array.defined() || dtype == bool_ || kind(dtype) == 'c') return;
  if (value.number.dtype() == complex128) {
    throw TypeError("assignment: cannot store a complex number as " + std::string(name(dtype)));
  }
  if (kind(dtype) != 'f' && std::isnan(value.number.as<double>())) {
    throw ValueError("assignment: cannot store NaN as " + std::string(name(dtype)));
  }
}

/// Indexing of a host array by integers, slices, None and ..., straight on NumPy's fields.
class QuickView {
 public:
  /// False for any other key, and for one that is wrong.
  bool select(PyObject* array, PyObject* key) {
    const std::optional<detail::HostView> whole =
        is_host_array(array) ? view_of_numpy(array) : std::nullopt;
    if (!whole || !detail::is_eager()) return false;
    view_ = *whole;
    return PyTuple_CheckExact(key) ? take_all(items_of(key)) : take_all({&key, 1});
  }

  const detail::HostView& view() const { return view_; }
  bool is_element() const { return ndim_ == 0 && !has_ellipsis_; }

 private:
  static constexpr std::size_t most_axes = 16;

  bool take_all(std::span<PyObject* const> entries) {
    if (entries.size() + view_.shape.size() > most_axes) return false;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (!take(entries[i], entries.subspan(i + 1))) return false;
    }
    keep(view_.shape.size() - axis_);
    view_.shape = std::span(shape_).first(ndim_);
    view_.strides = std::span(strides_).first(ndim_);
    return true;
  }

  bool take(PyObject* entry, std::span<PyObject* const> later) {
    if (entry == Py_None) return emit(1, 0);
    if (entry == Py_Ellipsis) {
      const std::size_t taken = axis_ + later.size() - std::ranges::count(later, Py_None);
      if (std::exchange(has_ellipsis_, true) || taken > view_.shape.size()) return false;
      keep(view_.shape.size() - taken);
      return true;
    }
    if (axis_ == view_.shape.size()) return false;
    const std::int64_t extent = view_.shape[axis_];
    const std::int64_t stride = view_.strides[axis_++];
    if (PySlice_Check(entry)) {
      auto [start, stop, step] = bounds_of(entry);
      const Py_ssize_t count = PySlice_AdjustIndices(extent, &start, &stop, step);
      if (count != 0) advance(start * stride);
      return emit(count, count > 1 ? stride * step : stride);
    }
    SingleNumber position;
    if (!position.read(entry) || position.is_float() || position.dtype == bool_ ||
        position.integer < -extent || position.integer >= extent) {
      return false;
    }
    advance((position.integer + (position.integer < 0 ? extent : 0)) * stride);
    return true;
  }

  void advance(std::int64_t bytes) { view_.first = static_cast<std::byte*>(view_.first) + bytes; }

  bool emit(std::int64_t extent, std::int64_t stride) {
    shape_[ndim_] = extent;
    strides_[ndim_++] = stride;
    return true;
  }

  void keep(std::size_t axes) {
    for (; axes > 0; --axes, ++axis_) emit(view_.shape[axis_], view_.strides[axis_]);
  }

  detail::HostView view_;
  std::array<std::int64_t, most_axes> shape_;
  std::array<std::int64_t, most_axes> strides_;
  std::size_t axis_ = 0;
  std::size_t ndim_ = 0;
  bool has_ellipsis_ = false;
};

/// False unless the value needs no cast, or is a Python number that plainly fits.
bool store_element(const detail::HostView& element, PyObject* value) {
  if (!element.writeable) return false;
  if (const HostScalar* scalar = as_host_scalar(value); scalar && scalar->dtype == element.dtype) {
    copy_element(element.dtype, &scalar->element, element.first);
    return true;
  }
  SingleNumber number;
  if (!number.read(value)) return false;
  return SingleNumber::with_plain_type(element.dtype, false, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      if (number.is_float() || std::cmp_not_equal(+number.as<T>(), number.integer)) return false;
    } else if (!number.is_float() &&
               std::cmp_not_equal(number.as<std::int32_t>(), number.integer)) {
      return false;
    }
    *static_cast<T*>(element.first) = number.as<T>();
    return true;
  });
}

nb::object get_item(PyObject* self, PyObject* key) {
  if (QuickView quick; quick.select(self, key)) {
    const detail::HostView& view = quick.view();
    if (!quick.is_element()) return view_of_host_array(self, view);
    return checked(new_host_scalar(device_of_host_array(self), view.dtype, view.first));
  }
  if (is_host_array(self) && is_host_array(key)) {
    if (nb::object found = gather_shortly(self, key); found.is_valid()) return found;
    const Selector selector = from<Array>(key);
    if (selector.array.ndim() != 0)
      return make_ndarray(get_item(from<Held>(self).array, {&selector, 1}));
  }
  const auto held = from<Held>(self);
  const auto scope = use(held.array.device());
  const Key parsed(key);
  Array result = get_item(viewable(held), parsed.selectors);
  if (result.ndim() != 0 || parsed.has_ellipsis) return make_ndarray(std::move(result));
  // One element is a value, as in NumPy, or `a[i], a[j] = a[j], a[i]` would not swap.
  return make_value(parsed.has_array ? result : result.copy());
}

Operand value_for(const Array& target, nb::handle value) {
  Operand operand;
  if (PyList_Check(value.ptr()) || PyTuple_Check(value.ptr())) {
    operand.array = adopt(value, true, target.dtype());
    return operand;
  }
  try {
    return Operand(value);
  } catch (const NotNumeric&) {
    // NumPy converts a Fraction, a numeral or an array of objects as it assigns them.
    operand.array = adopt(numpy().attr("asarray")(value, dtype_object(target.dtype())));
    return operand;
  }
}

void set_item(PyObject* self, PyObject* key, PyObject* value) {
  if (value == nullptr) throw ValueError("the elements of an array cannot be deleted");
  QuickView quick;
  const bool is_basic = quick.select(self, key);
  if (is_basic && quick.is_element() && store_element(quick.view(), value)) return;
  if (is_basic && assign_shortly(quick.view(), device_of_host_array(self), value)) return;
  const Array target = from<Destination>(self);
  const auto scope = use(target.device());
  const std::optional<Key> parsed = is_basic ? std::nullopt : std::optional<Key>(key);
  const Operand operand = naming("assignment", [&] { return value_for(target, value); });
  check_storable(operand, target.dtype());
  if (parsed) return set_item(target, parsed->selectors, operand.input());
  Array part = detail::with_view(target, quick.view());
  // `x[i:j] += y` ends by assigning the view to itself.
  if (operand.array.defined() && quick.view().writeable && is_host(operand.array.device()) &&
      detail::has_view(operand.array, quick.view())) {
    return;
  }
  std::move(part) = operand.input();
}

PyObject* subscript(PyObject* self, PyObject* key) {
  return as_slot_result([&] { return get_item(self, key); });
}

int assign_subscript(PyObject* self, PyObject* key, PyObject* value) {
  return as_slot_status([&] { set_item(self, key, value); });
}

}  // namespace

Key::Key(nb::handle key) {
  const auto add = [&](nb::handle entry) {
    selectors.push_back(selector_from(entry));
    has_ellipsis = has_ellipsis || entry.is(Py_Ellipsis);
    has_array = has_array || selectors.back().array.defined();
  };
  if (!PyTuple_Check(key.ptr())) {
    add(key);
    return;
  }
  const auto entries = nb::borrow<nb::tuple>(key);
  if (entries.size() > 2 * max_dimensions) {
    throw IndexError("index: too many indices, got " + std::to_string(entries.size()));
  }
  for (const nb::handle entry : entries) add(entry);
}

PyObject* item_at(PyObject* self, Py_ssize_t position) {
  // Every loop over an array ends so, and an exception of C++ takes microseconds.
  if (const auto view = is_host_array(self) ? view_of_numpy(self) : std::nullopt;
      view && !view->shape.empty() && position >= view->shape[0]) {
    PyErr_SetString(PyExc_IndexError, "index: out of bounds for axis 0");
    return nullptr;
  }
  return as_slot_result([&] { return get_item(self, nb::int_(position).ptr()); });
}

std::vector<PyType_Slot> indexing_slots() {
  return {slot(Py_mp_subscript, subscript), slot(Py_mp_ass_subscript, assign_subscript)};
}

}  // namespace corewise::python
