// What a namespace and the array classes put around each Python function. It is in C since it lies
// on the way of every call.

#include <Python.h>
#include <structmember.h>

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "array_classes.hpp"
#include "shortcuts.hpp"

namespace corewise::python {
namespace {

struct BoundFunction {
  PyObject head;
  vectorcallfunc vectorcall;
  PyObject* attributes;
  PyObject* weak_references;
  PyObject* function;
  /// The name of a back end, so that the namespace of an unavailable one can still be imported.
  /// None leaves the default, and Ellipsis takes that of the first argument.
  PyObject* home;
  std::optional<Device> device;  ///< Of that name, from the first call on.
  Shortcut shortcut;
};

/// As an attribute of a class, the first becomes a method. The second is like a built-in function.
PyTypeObject* bound_class = nullptr;
PyTypeObject* builtin_class = nullptr;
PyObject* method_class = nullptr;  ///< `types.MethodType`

BoundFunction& bound_in(PyObject* self) { return *reinterpret_cast<BoundFunction*>(self); }

std::optional<Device> home_of(BoundFunction& bound, std::span<PyObject* const> arguments) {
  if (bound.home == Py_Ellipsis)
    return arguments.empty() ? std::nullopt : device_holding(arguments[0]);
  if (!bound.device && bound.home != Py_None) bound.device = device_from(bound.home);
  return bound.device;
}

/// Inside the handler of a NotNumeric.
nb::object call_in_numpy(nb::handle self, const nb::python_error& error, PyObject* const* arguments,
                         std::size_t count, PyObject* names) {
  const nb::object call = numpy_fallback().attr("instead_of")(self, error.value());
  return checked(
      outlasting_exit([&] { return PyObject_Vectorcall(call.ptr(), arguments, count, names); }));
}

PyObject* call_bound(PyObject* self, PyObject* const* arguments, std::size_t flagged_count,
                     PyObject* names) {
  return as_slot_result([&] {
    BoundFunction& bound = bound_in(self);
    const std::span positional(arguments, PyVectorcall_NARGS(flagged_count));
    std::optional<DeviceScope> scope;
    if (const std::optional<Device> home = home_of(bound, positional)) scope.emplace(*home);
    if (bound.shortcut != nullptr && names == nullptr) {
      if (nb::object result = bound.shortcut(positional); result.is_valid()) return result;
    }
    PyObject* const result = outlasting_exit(
        [&] { return PyObject_Vectorcall(bound.function, arguments, flagged_count, names); });
    if (result != nullptr) return nb::steal(result);
    nb::python_error error;
    if (!is_not_numeric(error)) throw nb::python_error(std::move(error));
    return call_in_numpy(self, error, arguments, positional.size(), names);
  });
}

PyObject* bind_to(PyObject* self, PyObject* instance, PyObject* /*type*/) {
  if (instance == nullptr || instance == Py_None) return Py_NewRef(self);
  return PyObject_CallFunctionObjArgs(method_class, self, instance, nullptr);
}

/// As any proxy does, so that it passes for a function.
PyObject* class_of_function(PyObject* self, void* /*closure*/) {
  return PyObject_Type(bound_in(self).function);
}

int visit_bound(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(bound_in(self).attributes);
  Py_VISIT(bound_in(self).function);
  return 0;
}

void deallocate_bound(PyObject* self) {
  PyObject_GC_UnTrack(self);
  BoundFunction& bound = bound_in(self);
  if (bound.weak_references != nullptr) PyObject_ClearWeakRefs(self);
  for (PyObject* held : {bound.attributes, bound.function, bound.home}) Py_XDECREF(held);
  PyTypeObject* const type = Py_TYPE(self);
  PyObject_GC_Del(self);
  Py_DECREF(reinterpret_cast<PyObject*>(type));
}

nb::object make_bound(const nb::callable& function, nb::handle home, bool is_builtin) {
  const Shortcut shortcut =
      shortcut_for(from<std::string>(function.attr("__name__")), home.is(Py_Ellipsis));
  nb::object object = checked(PyType_GenericAlloc(is_builtin ? builtin_class : bound_class, 0));
  BoundFunction& bound = bound_in(object.ptr());
  bound.vectorcall = call_bound;
  bound.function = function.inc_ref().ptr();
  bound.home = home.inc_ref().ptr();
  new (&bound.device) std::optional<Device>;
  bound.shortcut = shortcut;
  return object;
}

}  // namespace

void bind_bound_functions(nb::module_& module) {
  const auto offset = [](const char* name, Py_ssize_t place) {
    return PyMemberDef{name, T_PYSSIZET, place, READONLY, nullptr};
  };
  static std::array members{offset("__vectorcalloffset__", offsetof(BoundFunction, vectorcall)),
                            offset("__dictoffset__", offsetof(BoundFunction, attributes)),
                            offset("__weaklistoffset__", offsetof(BoundFunction, weak_references)),
                            PyMemberDef{}};
  static std::array<PyGetSetDef, 3> attributes{
      {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, nullptr, nullptr},
       {"__class__", class_of_function, nullptr, nullptr, nullptr},
       {}}};
  const auto make_class = [](bool binds) {
    std::array slots{slot(Py_tp_call, PyVectorcall_Call),
                     slot(Py_tp_traverse, visit_bound),
                     slot(Py_tp_dealloc, deallocate_bound),
                     PyType_Slot{Py_tp_members, &members},
                     PyType_Slot{Py_tp_getset, &attributes},
                     binds ? slot(Py_tp_descr_get, bind_to) : PyType_Slot{},
                     PyType_Slot{}};
    PyType_Spec spec{"corewise._core.BoundFunction", sizeof(BoundFunction), 0,
                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                         Py_TPFLAGS_DISALLOW_INSTANTIATION,
                     slots.data()};
    if (binds) spec.flags |= Py_TPFLAGS_METHOD_DESCRIPTOR;
    return checked(PyType_FromSpec(&spec));
  };
  const nb::tuple classes = nb::make_tuple(make_class(true), make_class(false));
  bound_class = reinterpret_cast<PyTypeObject*>(classes[0].ptr());
  builtin_class = reinterpret_cast<PyTypeObject*>(classes[1].ptr());
  method_class = nb::object(nb::module_::import_("types").attr("MethodType")).release().ptr();
  module.attr("bound_classes") = classes;
  module.def("bound_function", make_bound, nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace corewise::python
