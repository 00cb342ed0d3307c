#pragma once

#include <corewise/array.hpp>
#include <string>
#include <vector>

namespace corewise::detail {

/// The elements in row-major order, each in the one format and width that NumPy would choose.
std::vector<std::string> format_elements(const Array& x);

/// The one element of `x`, as Python prints a number.
std::string format_number(const Array& x);

}  // namespace corewise::detail
