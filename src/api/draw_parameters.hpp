#pragma once

// The checks that every distribution makes of its parameters.

#include <optional>
#include <string_view>

#include "api/compose.hpp"

namespace corewise::detail {

inline Array real_parameter(std::string_view function, const Input& parameter, Device device) {
  Array values = as_array(parameter, device);
  if (is_complex(values.dtype()))
    fail<TypeError>(function, "wants real parameters, got ", values.dtype());
  return values;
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
