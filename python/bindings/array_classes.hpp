#pragma once

// An Array is one of three kinds of object in Python, all with the base class `_core.Array`:
//
//   A host array     derives from numpy.ndarray, so that any library takes it as it is.
//   A host scalar    derives from NumPy's scalar of its dtype.
//   An opaque array  has elements that NumPy must not read: on disk, on a GPU, or in a trace.
//
// Their slots are plain C, since a bound method would cost more than most of them do. The package
// adds the methods that take keywords.

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "module.hpp"

namespace corewise::python {

// What all three have.

nb::handle base_class();
/// `first_base` may be null. The class also gets the operators and indexing.
PyTypeObject* make_array_class(const char* name, nb::handle first_base, std::size_t size,
                               std::vector<PyType_Slot> slots);
std::vector<PyType_Slot> operator_slots();
std::vector<PyType_Slot> indexing_slots();
/// `x[position]`, for iterating.
PyObject* item_at(PyObject* self, Py_ssize_t position);

template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

/// The result of `compute` as a slot returns it: null, with an error set, if it throws.
PyObject* as_slot_result(const auto& compute) noexcept {
  try {
    return compute().release().ptr();
  } catch (...) {
    raise_in_python();
    return nullptr;
  }
}

/// The same for a slot that returns 0 or -1.
int as_slot_status(const auto& act) noexcept {
  try {
    act();
    return 0;
  } catch (...) {
    raise_in_python();
    return -1;
  }
}

[[gnu::always_inline]] inline void copy_element(DType dtype, const void* from, void* to) {
  if (dtype == float64 || dtype == int64) {
    std::memcpy(to, from, sizeof(double));
  } else {
    std::memcpy(to, from, itemsize(dtype));
  }
}

// Host arrays.

void bind_host_arrays(nb::module_& module);
bool is_host_array(nb::handle object);
bool is_numpy_array(nb::handle object);
bool is_row_major(nb::handle numpy_array);
/// Of any NumPy array, if its dtype is one of ours and its elements are aligned.
std::optional<detail::HostView> view_of_numpy(nb::handle array);
Device device_of_host_array(nb::handle array);
/// Undefined if NumPy has made its elements into something that no Array can be.
Array array_of_host_array(nb::handle array);
nb::object make_host_array(Array array, const detail::HostView& view);
/// A row-major one, of a shape that needs no checking. `view` is set, for filling it.
nb::object make_host_array(Device device, DType dtype, std::span<const std::int64_t> shape,
                           detail::HostView& view);
/// Makes `view.base` name the array that it is a view of, if both are host arrays.
void set_base(nb::handle view, nb::handle viewed);
/// A host array over a part of another's elements.
nb::object view_of_host_array(nb::handle array, const detail::HostView& view);

// Host scalars.

struct HostScalar {
  PyObject head;
  alignas(double) std::array<std::byte, sizeof(std::complex<double>)> element;  ///< As in NumPy's.
  Device device;
  DType dtype;
  PyObject* weak_references;
};

void bind_host_scalars(nb::module_& module);
/// Null for any other object.
HostScalar* as_host_scalar(nb::handle object);
/// If it is exactly one of NumPy's scalar classes. Its element lies where that of ours does.
std::optional<DType> dtype_of_numpy_scalar(nb::handle object);
PyObject* new_host_scalar(Device device, DType dtype, const void* element);

// Opaque arrays.

void bind_opaque_arrays(nb::module_& module);
/// Null for any other object.
const Held* as_opaque(nb::handle object);
nb::object make_opaque(Held held);

}  // namespace corewise::python
