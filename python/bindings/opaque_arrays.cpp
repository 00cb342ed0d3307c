// Arrays whose elements NumPy must not read by itself.

#include <nanobind/stl/string.h>
#include <structmember.h>

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include "array_classes.hpp"

namespace corewise::python {
namespace {

struct OpaqueArray {
  PyObject head;
  PyObject* weak_references;
  Held held;
};

PyTypeObject* opaque_class = nullptr;

const Held& held_in(PyObject* self) { return reinterpret_cast<OpaqueArray*>(self)->held; }

void deallocate_opaque(PyObject* self) {
  auto* const opaque = reinterpret_cast<OpaqueArray*>(self);
  if (opaque->weak_references != nullptr) PyObject_ClearWeakRefs(self);
  std::destroy_at(&opaque->held);
  PyObject_Free(self);
  Py_DECREF(opaque_class);
}

PyObject* refuse_construction(PyTypeObject* /*type*/, PyObject* /*args*/, PyObject* /*keywords*/) {
  PyErr_SetString(PyExc_TypeError, "make an array with asarray, zeros and the like");
  return nullptr;
}

void describe_buffer(const Array& x, Py_buffer& view, int flags) {
  static constexpr std::array formats{"?", "b", "B", "h", "H", "i",  "I",
                                      "l", "L", "e", "f", "d", "Zf", "Zd"};
  const auto asks = [&](int flag) { return (flags & flag) == flag; };
  const bool laid_out = asks(PyBUF_ANY_CONTIGUOUS) ? x.c_contiguous() || x.f_contiguous()
                        : asks(PyBUF_F_CONTIGUOUS) ? x.f_contiguous()
                        : asks(PyBUF_C_CONTIGUOUS) || !asks(PyBUF_STRIDES) ? x.c_contiguous()
                                                                           : true;
  if (!laid_out || (asks(PyBUF_WRITABLE) && !x.writeable())) {
    PyErr_SetString(PyExc_BufferError,
                    laid_out ? "the array is read-only" : "the array is not contiguous");
    throw nb::python_error();
  }
  // An array's shape and strides never change, so the view can point at them.
  view = {.buf = const_cast<void*>(x.untyped_data()),
          .obj = nullptr,
          .len = x.nbytes(),
          .itemsize = itemsize(x.dtype()),
          .readonly = x.writeable() ? 0 : 1,
          .ndim = asks(PyBUF_ND) ? static_cast<int>(x.ndim()) : 1,
          .format = asks(PyBUF_FORMAT)
                        ? const_cast<char*>(formats.at(static_cast<std::size_t>(x.dtype())))
                        : nullptr,
          .shape = asks(PyBUF_ND) ? const_cast<Py_ssize_t*>(x.shape().data()) : nullptr,
          .strides = asks(PyBUF_STRIDES) ? const_cast<Py_ssize_t*>(x.strides().data()) : nullptr,
          .suboffsets = nullptr,
          .internal = nullptr};
}

/// For the constants of a traced body, which are in host memory. Any other array refuses.
int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  view->obj = nullptr;
  return as_slot_status([&] {
    const Held& held = held_in(self);
    describe_buffer(held.array, *view, flags);
    nb::object owner = held.is_scalar ? make_opaque({viewable(held)}) : nb::borrow(self);
    describe_buffer(held_in(owner.ptr()).array, *view, flags);
    view->obj = owner.release().ptr();
  });
}

int truth_of(PyObject* self) {
  bool truth = false;
  return as_slot_status([&] { truth = held_in(self).array.item<bool>(); }) != 0 ? -1 : int{truth};
}

template <auto Describe>
PyObject* described(PyObject* self) {
  return as_slot_result([&] { return nb::cast(Describe(held_in(self).array)); });
}

/// A read-only attribute, from a lambda that takes the array.
template <class Get>
PyGetSetDef attribute(const char* name, Get /*get*/) {
  return {name, [](PyObject* self, void* /*closure*/) { return described<Get{}>(self); }, nullptr,
          nullptr, nullptr};
}

}  // namespace

const Held* as_opaque(nb::handle object) {
  return Py_IS_TYPE(object.ptr(), opaque_class) != 0 ? &held_in(object.ptr()) : nullptr;
}

nb::object make_opaque(Held held) {
  nb::object object = checked(PyType_GenericAlloc(opaque_class, 0));
  new (&reinterpret_cast<OpaqueArray*>(object.ptr())->held) Held(std::move(held));
  return object;
}

void bind_opaque_arrays(nb::module_& module) {
  static std::array<PyMemberDef, 2> members{
      {{"__weaklistoffset__", T_PYSSIZET, offsetof(OpaqueArray, weak_references), READONLY,
        nullptr},
       {}}};
  static std::array attributes{
      attribute("dtype", [](const Array& x) { return nb::borrow(dtype_object(x.dtype())); }),
      attribute("shape", [](const Array& x) { return tuple_of(x.shape()); }),
      attribute("strides", [](const Array& x) { return tuple_of(x.strides()); }),
      attribute("ndim", [](const Array& x) { return x.ndim(); }),
      attribute("size", [](const Array& x) { return x.size(); }),
      attribute("itemsize", [](const Array& x) { return itemsize(x.dtype()); }),
      attribute("nbytes", [](const Array& x) { return x.nbytes(); }),
      PyGetSetDef{}};
  opaque_class =
      make_array_class("corewise._core.OpaqueArray", {}, sizeof(OpaqueArray),
                       {slot(Py_tp_new, refuse_construction),
                        slot(Py_tp_dealloc, deallocate_opaque),
                        slot(Py_bf_getbuffer, get_buffer),
                        slot(Py_nb_bool, truth_of),
                        slot(Py_tp_str, described<[](const Array& x) { return to_string(x); }>),
                        slot(Py_tp_repr, described<repr>),
                        slot(Py_sq_item, item_at),
                        {Py_tp_members, &members},
                        {Py_tp_getset, &attributes}});
  module.attr("OpaqueArray") = nb::handle(reinterpret_cast<PyObject*>(opaque_class));
}

}  // namespace corewise::python
