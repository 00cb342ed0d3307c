#pragma once

#include <span>
#include <string_view>

#include "objects.hpp"

namespace corewise::python {

/// Answers the commonest calls of a function or a method by itself, where entering the Python
/// function would take longer than the work. It gives a null object for any other call.
using Shortcut = nb::object (*)(std::span<PyObject* const> arguments);

/// Null for most names.
Shortcut shortcut_for(std::string_view name, bool is_method);

}  // namespace corewise::python
