#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include "module.hpp"

namespace corewise::python {
namespace {

Slice slice_from(nb::handle entry) {
  Py_ssize_t start = 0;
  Py_ssize_t stop = 0;
  Py_ssize_t step = 0;
  if (PySlice_Unpack(entry.ptr(), &start, &stop, &step) != 0) throw nb::python_error();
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
  if (PySlice_Check(entry.ptr())) return slice_from(entry);
  if (entry.is_none()) return newaxis;
  if (entry.is(Py_Ellipsis)) return ellipsis;
  if (const Held* held = held_by(entry)) {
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

nb::object get_item(const Held& self, nb::handle key) {
  const auto scope = use(self.array.device());
  const Key parsed(key);
  Array result = get_item(viewable(self), parsed.selectors);
  if (result.ndim() != 0 || parsed.has_ellipsis) return make_ndarray(std::move(result));
  // One element is a value, as in NumPy, or `a[i], a[j] = a[j], a[i]` would not swap.
  return make_value(parsed.has_array ? result : result.copy());
}

void set_item(const Held& self, nb::handle key, nb::handle value) {
  const auto scope = use(self.array.device());
  const Key parsed(key);
  const Operand operand = naming("assignment", [&] {
    if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr())) return Operand(value);
    Operand listed;
    listed.array = adopt(value, true, self.array.dtype());
    return listed;
  });
  check_storable(operand, self.array.dtype());
  set_item(self.array, parsed.selectors, operand.input());
}

}  // namespace corewise::python
