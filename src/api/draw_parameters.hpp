#pragma once

// The checks that every distribution makes of its parameters.

#include <optional>
#include <string_view>

#include "api/compose.hpp"

namespace corewise::detail {

inline void check_precision(std::string_view function, DType dtype) {
  if (dtype != float32 && dtype != float64)
    fail<TypeError>(function, "gives float32 or float64, got ", dtype);
}

inline void check_real(std::string_view function, const Input& parameter) {
  const DType dtype = result_type({parameter});
  if (is_complex(dtype)) fail<TypeError>(function, "wants real parameters, got ", dtype);
}

inline Array real_parameter(std::string_view function, const Input& parameter, Device device) {
  check_real(function, parameter);
  return as_array(parameter, device);
}

/// `size`, or without one the shape that the parameters broadcast to.
inline Dims shape_of_draws(std::string_view function, const Dims& of_parameters,
                           const std::optional<Dims>& size) {
  if (size && try_broadcast(of_parameters, *size) != size) {
    fail<ValueError>(function, "parameters of shape ", of_parameters, " do not broadcast to size ",
                     *size);
  }
  return size.value_or(of_parameters);
}

}  // namespace corewise::detail
