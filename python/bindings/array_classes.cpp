#include "array_classes.hpp"

#include <array>
#include <corewise/extension.hpp>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace corewise::python {
namespace {

PyObject* array_base = nullptr;

Device device_of(nb::handle self) {
  const std::optional<Device> device = device_holding(self);
  if (!device) refuse("one of our arrays", self);
  return *device;
}

/// Only an opaque array can be traced.
template <bool (*Test)(const Array&)>
nb::object is_opaque_and(nb::handle self) {
  return nb::bool_(as_opaque(self) != nullptr && Test(as_opaque(self)->array));
}

/// Of a scalar. That of a traced number is still one.
nb::object number_part(nb::handle scalar, bool is_imaginary) {
  const auto held = from<Held>(scalar);
  const bool is_number = detail::is_traced_number(held.array);
  const Array x = is_number ? held.array : viewable(held);
  if (!is_imaginary) return make_value(real(x));
  return make_value(is_number && kind(x.dtype()) != 'c' ? pow(x, 0) - 1 : imag(x));
}

void add_property(const char* name, nb::object (*get)(nb::handle), const char* doc = "") {
  const nb::object property = nb::module_::import_("builtins").attr("property");
  base_class().attr(name) = property(nb::cpp_function(get), nb::none(), nb::none(), doc);
}

void add_properties() {
  add_property(
      "device", [](nb::handle self) { return nb::cast(device_of(self)); },
      "The back end that holds it.");
  add_property("_is_traced", is_opaque_and<detail::is_traced>);
  add_property("_is_traced_number", is_opaque_and<detail::is_traced_number>);
  add_property("_is_on_host", [](nb::handle self) -> nb::object {
    return nb::bool_(device_of(self).backend().memory->is_host());
  });
  add_property("_is_scalar", [](nb::handle self) -> nb::object {
    return nb::bool_(as_host_scalar(self) != nullptr ||
                     (as_opaque(self) != nullptr && as_opaque(self)->is_scalar));
  });
  add_property("_flags", [](nb::handle self) -> nb::object {
    const Array x = from<Held>(self).array;
    return nb::make_tuple(x.c_contiguous(), x.f_contiguous(), x.writeable());
  });
}

}  // namespace

nb::handle base_class() { return array_base; }

PyTypeObject* make_array_class(const char* name, nb::handle first_base, std::size_t size,
                               std::vector<PyType_Slot> slots) {
  for (const auto& shared : {operator_slots(), indexing_slots()})
    slots.insert(slots.end(), shared.begin(), shared.end());
  slots.push_back({});
  PyType_Spec spec{name, static_cast<int>(size), 0, Py_TPFLAGS_DEFAULT, slots.data()};
  // NumPy finds the dtype of a scalar by its first base.
  const nb::tuple bases = first_base.is_valid() ? nb::make_tuple(first_base, base_class())
                                                : nb::make_tuple(base_class());
  PyObject* const type = PyType_FromSpecWithBases(&spec, bases.ptr());
  if (type == nullptr) throw nb::python_error();
  return reinterpret_cast<PyTypeObject*>(type);
}

std::optional<Held> held_by(nb::handle object) {
  if (is_host_array(object)) {
    Array array = array_of_host_array(object);
    return array.defined() ? std::optional(Held{std::move(array)}) : std::nullopt;
  }
  if (const HostScalar* scalar = as_host_scalar(object))
    return Held{detail::from_element(scalar->device, scalar->dtype, &scalar->element), true};
  const Held* const opaque = as_opaque(object);
  return opaque != nullptr ? std::optional(*opaque) : std::nullopt;
}

std::optional<Device> device_holding(nb::handle object) {
  if (is_host_array(object)) return device_of_host_array(object);
  if (const HostScalar* scalar = as_host_scalar(object)) return scalar->device;
  const Held* const opaque = as_opaque(object);
  return opaque != nullptr ? std::optional(opaque->array.device()) : std::nullopt;
}

nb::object make_ndarray(Array array, bool is_scalar) {
  const detail::HostView view = detail::settled_view(array);
  if (view.first == nullptr) return make_opaque({std::move(array), is_scalar});
  if (!is_scalar) return make_host_array(std::move(array), view);
  return checked(new_host_scalar(array.device(), view.dtype, view.first));
}

nb::object make_value(Array array) {
  const bool is_scalar = array.ndim() == 0;
  return make_ndarray(std::move(array), is_scalar);
}

Array viewable(const Held& held) {
  return held.is_scalar ? detail::as_strong(held.array).copy() : held.array;
}

void bind_array_classes(nb::module_& module) {
  std::array<PyType_Slot, 1> no_slots{};
  PyType_Spec spec{"corewise._core.Array", sizeof(PyObject), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, no_slots.data()};
  array_base = checked(PyType_FromSpec(&spec)).release().ptr();
  module.attr("Array") = base_class();
  add_properties();
  bind_host_arrays(module);
  bind_host_scalars(module);
  bind_opaque_arrays(module);
  module.def("number_part", number_part);
  module.def("number_of", [](nb::handle x) { return number_of(from<Held>(x).array); });
}

}  // namespace corewise::python
