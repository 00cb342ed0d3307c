// Arrays in host memory, as a subclass of numpy.ndarray.
//
// NumPy's fields are the truth, since NumPy makes instances too, and changes shapes and flags in
// place. The Array beside them owns the elements, and is made again whenever the two differ.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "array_classes.hpp"
#include "numpy_api.hpp"

namespace corewise::python {
namespace {

static_assert(sizeof(npy_intp) == sizeof(std::int64_t));

/// They follow NumPy's.
struct HostFields {
  Array array;  ///< Undefined for a view until it is an operand, and for NumPy's own memory.
  /// The elements of a small result, until an Array takes them over. Most never need one.
  std::unique_ptr<std::byte[]> block = {};  // NOLINT(*-avoid-c-arrays)
  std::int64_t block_size = 0;
  Device device;
  bool may_write = false;  ///< Whether a flag that was cleared may be set again.
};

PyTypeObject* host_class = nullptr;
Py_ssize_t fields_offset = 0;

PyArrayObject* as_numpy(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

HostFields& fields_of(nb::handle array) {
  return *reinterpret_cast<HostFields*>(reinterpret_cast<std::byte*>(array.ptr()) + fields_offset);
}

/// What owns its elements, if that is ours.
Array& owner_of(nb::handle array) {
  HostFields& fields = fields_of(array);
  if (fields.block != nullptr)
    fields.array = detail::over_block(fields.device, std::move(fields.block), fields.block_size);
  return fields.array;
}

std::optional<DType> dtype_of_descriptor(const PyArray_Descr* descriptor) {
  if (!PyArray_ISNBO(descriptor->byteorder)) return std::nullopt;
  switch (descriptor->type_num) {
    case NPY_BOOL: return bool_;
    case NPY_BYTE: return int8;
    case NPY_UBYTE: return uint8;
    case NPY_SHORT: return int16;
    case NPY_USHORT: return uint16;
    case NPY_INT: return int32;
    case NPY_UINT: return uint32;
    case NPY_LONG:
    case NPY_LONGLONG: return int64;
    case NPY_ULONG:
    case NPY_ULONGLONG: return uint64;
    case NPY_HALF: return float16;
    case NPY_FLOAT: return float32;
    case NPY_DOUBLE: return float64;
    case NPY_CFLOAT: return complex64;
    case NPY_CDOUBLE: return complex128;
    default: return std::nullopt;
  }
}

detail::HostView view_of(PyArrayObject* array, DType dtype) {
  const auto ndim = static_cast<std::size_t>(PyArray_NDIM(array));
  return {.first = PyArray_DATA(array),
          .dtype = dtype,
          .writeable = PyArray_ISWRITEABLE(array) != 0,
          .shape = {reinterpret_cast<const std::int64_t*>(PyArray_DIMS(array)), ndim},
          .strides = {reinterpret_cast<const std::int64_t*>(PyArray_STRIDES(array)), ndim}};
}

PyObject* allocate_host_array(PyTypeObject* type, Py_ssize_t items) {
  return as_slot_result([&] {
    static const Device native("native");  // Not at import, which must work even if it cannot.
    nb::object object = checked(PyType_GenericAlloc(type, items));
    new (&fields_of(object)) HostFields{.array = {}, .device = native};
    return object;
  });
}

void deallocate_host_array(PyObject* self) {
  // A callback of a weak reference may still read the elements.
  const HostFields owner = std::move(fields_of(self));
  static const auto deallocate = slot_of<destructor>(&PyArray_Type, Py_tp_dealloc);
  deallocate(self);
  Py_DECREF(host_class);
}

/// An array that has come to hold strings, dates and the like turns into a plain one of NumPy's.
void leave_to_numpy(nb::handle self) {
  if (Array owner = std::move(owner_of(self));
      owner.defined() && PyArray_BASE(as_numpy(self)) == nullptr) {
    PyArray_SetBaseObject(as_numpy(self), make_opaque({std::move(owner)}).release().ptr());
  }
  Py_SET_TYPE(self.ptr(), &PyArray_Type);
  Py_DECREF(host_class);
}

/// NumPy calls this for each instance that it makes.
int finalize(PyArrayObject* made, PyObject* source) {
  const nb::handle self = reinterpret_cast<PyObject*>(made);
  if (source == nullptr && PyArray_BASE(made) == nullptr &&
      !PyArray_CHKFLAGS(made, NPY_ARRAY_OWNDATA))
    return 0;  // It is one of ours, over an Array.
  if (!view_of_numpy(self)) return as_slot_status([&] { leave_to_numpy(self); });
  if (source != nullptr && is_host_array(source)) fields_of(self).device = fields_of(source).device;
  return 0;
}

PyObject* finalizer_name = nullptr;
PyObject* finalizer = nullptr;

/// For the metaclass. NumPy asks the class for `finalize` each time, which would be a tenth of the
/// time of a slice.
PyObject* attribute_of_class(PyObject* type, PyObject* name) {
  const bool wants_finalizer =
      name == finalizer_name && type == reinterpret_cast<PyObject*>(host_class);
  if (wants_finalizer) return Py_NewRef(finalizer);
  return slot_of<getattrofunc>(&PyType_Type, Py_tp_getattro)(type, name);
}

nb::object numpy_attribute(const char* name) {
  return nb::handle(reinterpret_cast<PyObject*>(&PyArray_Type)).attr(name);
}

PyObject* get_dtype(PyObject* self, void* /*closure*/) {
  return Py_NewRef(reinterpret_cast<PyObject*>(PyArray_DESCR(as_numpy(self))));
}

/// Up to NumPy 2.4, its `view` goes through this too.
int set_dtype(PyObject* self, PyObject* dtype, void* /*closure*/) {
  return as_slot_status([&] {
    if (dtype == nullptr) throw nb::attribute_error("the dtype of an array cannot be deleted");
    numpy_attribute("dtype").attr("__set__")(nb::handle(self), nb::handle(dtype));
    if (!view_of_numpy(self)) leave_to_numpy(self);
  });
}

/// What `view` calls from NumPy 2.5 on.
PyObject* set_dtype_of_view(PyObject* self, PyObject* dtype) {
  return as_slot_result([&] {
    numpy_attribute("_set_dtype")(nb::handle(self), nb::handle(dtype));
    if (!view_of_numpy(self)) leave_to_numpy(self);
    return nb::none();
  });
}

/// NumPy refuses with a ValueError, and the buffer protocol with a BufferError. This one is both.
int get_host_buffer(PyObject* self, Py_buffer* view, int flags) {
  if (slot_of<int (*)(PyObject*, Py_buffer*, int)>(&PyArray_Type, Py_bf_getbuffer)(self, view,
                                                                                   flags) == 0)
    return 0;
  if (PyErr_ExceptionMatches(PyExc_ValueError) == 0) return -1;
  return as_slot_status([] {
    const nb::python_error refusal;
    PyErr_SetObject(python_class("BufferRefused").ptr(), nb::str(refusal.value()).ptr());
    throw nb::python_error();
  });
}

nb::object new_host_array(const detail::HostView& view, Device device) {
  auto* const descriptor =
      reinterpret_cast<PyArray_Descr*>(dtype_object(view.dtype).inc_ref().ptr());
  static const npy_intp no_axes = 0;
  const auto axes = [](const std::int64_t* entries) {
    return entries != nullptr ? reinterpret_cast<const npy_intp*>(entries) : &no_axes;
  };
  nb::object object = checked(PyArray_NewFromDescr(
      host_class, descriptor, static_cast<int>(view.shape.size()), axes(view.shape.data()),
      axes(view.strides.data()), view.first, view.writeable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  fields_of(object).device = device;
  return object;
}

}  // namespace

bool is_host_array(nb::handle object) { return Py_IS_TYPE(object.ptr(), host_class) != 0; }

bool is_numpy_array(nb::handle object) { return PyArray_Check(object.ptr()) != 0; }

bool is_row_major(nb::handle numpy_array) { return PyArray_IS_C_CONTIGUOUS(as_numpy(numpy_array)); }

std::optional<detail::HostView> view_of_numpy(nb::handle object) {
  PyArrayObject* const array = as_numpy(object);
  const std::optional<DType> dtype = dtype_of_descriptor(PyArray_DESCR(array));
  if (!dtype || !PyArray_ISALIGNED(array)) return std::nullopt;
  const detail::HostView view = view_of(array, *dtype);
  // To NumPy, a complex number is aligned if its parts are.
  for (std::size_t axis = 0; *dtype >= complex64 && axis < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] % itemsize(*dtype) != 0) return std::nullopt;
  }
  return view;
}

Device device_of_host_array(nb::handle array) { return fields_of(array).device; }

Array array_of_host_array(nb::handle array) {
  const std::optional<detail::HostView> view = view_of_numpy(array);
  if (!view) return {};
  HostFields& fields = fields_of(array);
  if (fields.array.defined() && detail::has_view(fields.array, *view)) return fields.array;
  for (PyObject* link = array.ptr(); link != nullptr && is_numpy_array(link);
       link = PyArray_BASE(as_numpy(link))) {
    if (!is_host_array(link) || !owner_of(link).defined()) continue;
    Array found = detail::with_view(fields_of(link).array, *view);
    if (!found.defined()) continue;
    return fields.array = found.device() == fields.device ? found : found.to_device(fields.device);
  }
  // This one is not kept, since it refers to the object.
  return wrap_view(fields.device, *view, array);
}

nb::object make_host_array(Array array, const detail::HostView& view) {
  nb::object object = new_host_array(view, array.device());
  fields_of(object).may_write = view.writeable;
  fields_of(object).array = std::move(array);
  return object;
}

nb::object make_host_array(Device device, DType dtype, std::span<const std::int64_t> shape,
                           detail::HostView& view) {
  constexpr std::int64_t largest_block = 1024;  // The C library has blocks up to this size at hand.
  std::array<std::int64_t, 4> strides{};
  std::int64_t size = itemsize(dtype);
  const bool has_few_axes = shape.size() <= strides.size();
  for (std::size_t axis = shape.size(); has_few_axes && axis-- > 0; size *= shape[axis])
    strides[axis] = size;
  nb::object object;
  if (has_few_axes && size != 0 && size <= largest_block) {
    auto block = std::make_unique_for_overwrite<std::byte[]>(size);  // NOLINT(*-avoid-c-arrays)
    object = new_host_array({block.get(), dtype, true, shape, strides}, device);
    fields_of(object).block = std::move(block);
    fields_of(object).block_size = size;
    fields_of(object).may_write = true;
  } else {
    const Array array = detail::new_array(device, dtype, shape);
    object = make_host_array(array, detail::settled_view(array));
  }
  view = view_of(as_numpy(object), dtype);
  return object;
}

void set_base(nb::handle view, nb::handle viewed) {
  if (!is_host_array(view) || !is_host_array(viewed)) return;
  if (PyArray_SetBaseObject(as_numpy(view), viewed.inc_ref().ptr()) != 0) throw nb::python_error();
}

nb::object view_of_host_array(nb::handle array, const detail::HostView& view) {
  nb::object object = new_host_array(view, fields_of(array).device);
  set_base(object, array);
  return object;
}

void bind_host_arrays(nb::module_& module) {
  import_numpy_api();
  fields_offset = nb::cast<Py_ssize_t>(numpy_attribute("__basicsize__"));
  static std::array<PyGetSetDef, 2> attributes{
      {{"dtype", get_dtype, set_dtype, "The type of the elements, as a NumPy dtype.", nullptr},
       {}}};
  static std::array<PyMethodDef, 2> methods{
      {{"_set_dtype", set_dtype_of_view, METH_O, nullptr}, {}}};
  host_class = make_array_class("corewise.ndarray", reinterpret_cast<PyObject*>(&PyArray_Type),
                                fields_offset + sizeof(HostFields),
                                {slot(Py_tp_alloc, allocate_host_array),
                                 slot(Py_tp_dealloc, deallocate_host_array),
                                 slot(Py_tp_free, PyObject_Free),
                                 slot(Py_sq_item, item_at),
                                 slot(Py_bf_getbuffer, get_host_buffer),
                                 {Py_tp_getset, &attributes},
                                 {Py_tp_methods, &methods}});
  const nb::handle type = reinterpret_cast<PyObject*>(host_class);
  finalizer_name = checked(PyUnicode_InternFromString("__array_finalize__")).release().ptr();
  finalizer =
      checked(PyCapsule_New(reinterpret_cast<void*>(finalize), nullptr, nullptr)).release().ptr();
  nb::setattr(type, finalizer_name, finalizer);
  module.attr("HostArray") = type;

  std::array metaclass_slots{slot(Py_tp_getattro, attribute_of_class), PyType_Slot{}};
  PyType_Spec spec{"corewise._core.ArrayClass", 0, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                   metaclass_slots.data()};
  module.attr("ArrayClass") =
      checked(PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(&PyType_Type)));
  // Python 3.11 cannot make a class with a metaclass from C.
  module.def("set_host_metaclass", [](const nb::type_object& metaclass) {
    if (!nb::issubclass(metaclass, reinterpret_cast<PyObject*>(&PyType_Type)))
      refuse("a metaclass", metaclass);
    Py_SET_TYPE(reinterpret_cast<PyObject*>(host_class),
                reinterpret_cast<PyTypeObject*>(metaclass.inc_ref().ptr()));
  });
  // NumPy refuses this for memory that it does not own.
  module.def("restore_writeable", [](nb::handle array) {
    if (is_host_array(array) && fields_of(array).may_write)
      PyArray_ENABLEFLAGS(as_numpy(array), NPY_ARRAY_WRITEABLE);
  });
}

}  // namespace corewise::python
