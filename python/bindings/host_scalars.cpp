// Single numbers in host memory, as subclasses of NumPy's scalars. They hold the element itself.

#include <Python.h>
#include <structmember.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "array_classes.hpp"

namespace corewise::python {
namespace {

std::array<PyTypeObject*, dtype_count> scalar_classes;
std::array<PyObject*, dtype_count> numpy_classes;  ///< The base of each.

void deallocate_scalar(PyObject* self) {
  if (reinterpret_cast<HostScalar*>(self)->weak_references != nullptr) PyObject_ClearWeakRefs(self);
  PyTypeObject* const type = Py_TYPE(self);
  PyObject_Free(self);
  Py_DECREF(reinterpret_cast<PyObject*>(type));
}

/// `type(x)(1.5)` names no back end, so it makes NumPy's own.
PyObject* construct_scalar(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
  return PyObject_Call(slot_of<PyObject*>(type, Py_tp_base), arguments, keywords);
}

/// NumPy's own asks whether the object is `numpy.True_`.
int is_true(PyObject* self) { return as_host_scalar(self)->element[0] != std::byte{0} ? 1 : 0; }

}  // namespace

HostScalar* as_host_scalar(nb::handle object) {
#ifdef Py_LIMITED_API
  const auto deallocate = slot_of<destructor>(Py_TYPE(object.ptr()), Py_tp_dealloc);
#else
  const destructor deallocate = Py_TYPE(object.ptr())->tp_dealloc;
#endif
  return deallocate == deallocate_scalar ? reinterpret_cast<HostScalar*>(object.ptr()) : nullptr;
}

std::optional<DType> dtype_of_numpy_scalar(nb::handle object) {
  for (std::size_t i = dtype_count; i-- > 0;) {
    if (object.type().ptr() == numpy_classes[i]) return static_cast<DType>(i);
  }
  return std::nullopt;
}

PyObject* new_host_scalar(Device device, DType dtype, const void* element) {
  HostScalar* const scalar = PyObject_New(HostScalar, scalar_classes[static_cast<int>(dtype)]);
  if (scalar == nullptr) return nullptr;
  copy_element(dtype, element, &scalar->element);
  if (dtype == bool_) scalar->element[0] = std::byte{scalar->element[0] != std::byte{0}};
  scalar->device = device;
  scalar->dtype = dtype;
  scalar->weak_references = nullptr;
  return &scalar->head;
}

void bind_host_scalars(nb::module_& module) {
  static std::array<PyMemberDef, 2> members{
      {{"__weaklistoffset__", T_PYSSIZET, offsetof(HostScalar, weak_references), READONLY, nullptr},
       {}}};
  static std::array<std::string, dtype_count> names;
  nb::list classes;
  for (std::size_t i = 0; i < dtype_count; ++i) {
    const auto dtype = static_cast<DType>(i);
    const nb::object numpy_class = dtype_object(dtype).attr("type");
    numpy_classes[i] = numpy_class.ptr();
    auto* const base = reinterpret_cast<PyTypeObject*>(numpy_class.ptr());
    std::vector slots{slot(Py_tp_new, construct_scalar), slot(Py_tp_dealloc, deallocate_scalar),
                      slot(Py_tp_hash, slot_of<hashfunc>(base, Py_tp_hash)),
                      PyType_Slot{Py_tp_members, &members}};
    if (dtype == bool_) slots.push_back(slot(Py_nb_bool, is_true));
    names[i] = "corewise._core." + std::string(name(dtype));
    scalar_classes[i] = make_array_class(names[i].c_str(), numpy_class, sizeof(HostScalar), slots);
    const nb::handle type = reinterpret_cast<PyObject*>(scalar_classes[i]);
    module.attr(type.attr("__name__")) = type;
    classes.append(type);
  }
  module.attr("host_scalars") = nb::tuple(classes);
}

}  // namespace corewise::python
