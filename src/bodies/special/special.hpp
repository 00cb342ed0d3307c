#pragma once

// What the special functions share. Each is a body for one float32 or float64, which computes all
// its ranges and selects among them, with a rule for its derivative.

#include <corewise/corewise.hpp>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "bodies/bodies.hpp"
#include "bodies/special/fits.hpp"

namespace corewise::detail::bodies {

/// In the precision of u.
Array polynomial(const fits::Fit& fit, const Array& u);

/// `slope(x, y)` is the derivative, where y is `value(x)`.
Operation special_function(std::string_view name, std::string_view summary,
                           Array (*value)(const Array&),
                           Array (*slope)(const Array&, const Array&));
/// `slopes(a, b)` are the two partial derivatives.
Operation special_function(std::string_view name, std::string_view summary,
                           Array (*value)(const Array&, const Array&),
                           Arrays (*slopes)(const Array&, const Array&));

std::vector<Operation> error_function_rows();
std::vector<Operation> gamma_rows();

}  // namespace corewise::detail::bodies
