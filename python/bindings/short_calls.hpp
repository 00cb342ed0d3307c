#pragma once

// Calls on small host arrays that go straight from NumPy's fields to a loop. Each gives a null
// object, or false, for any other call.

#include <corewise/detail/short_calls.hpp>
#include <optional>
#include <span>

#include "objects.hpp"

namespace corewise::python {

/// A back end from outside may have kernels of its own for these calls.
bool takes_short_calls(Device device);

/// `out` is null, or a host array that is among the operands.
nb::object call_shortly(const detail::ShortUfunc& ufunc, std::span<PyObject* const> operands,
                        PyObject* out = nullptr);
nb::object dot_shortly(std::span<PyObject* const> operands);
/// Both are host arrays.
nb::object gather_shortly(PyObject* vector, PyObject* positions);
/// A copy, by default in the same dtype.
nb::object converted_shortly(PyObject* array, std::optional<DType> dtype);
bool assign_shortly(const detail::HostView& target, Device device, PyObject* value);

}  // namespace corewise::python
