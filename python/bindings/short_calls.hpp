#pragma once

// Calls on small host arrays that go straight from NumPy's fields to a loop. Each gives a null
// object, or false, for any other call.

#include <corewise/detail/short_calls.hpp>
#include <span>
#include <string_view>

#include "objects.hpp"

namespace corewise::python {

/// `out` is null, or a host array that is among the operands.
nb::object call_shortly(const detail::ShortUfunc& ufunc, std::span<PyObject* const> operands,
                        PyObject* out = nullptr);
nb::object dot_shortly(std::span<PyObject* const> operands);
bool assign_shortly(const detail::HostView& target, Device device, PyObject* value);

/// Answers the commonest calls of a function or a method by itself.
using Shortcut = nb::object (*)(std::span<PyObject* const> arguments);
/// Null for most names.
Shortcut shortcut_for(std::string_view name, bool is_method);

}  // namespace corewise::python
