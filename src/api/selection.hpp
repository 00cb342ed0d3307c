#pragma once

#include <corewise/array.hpp>

namespace corewise::detail {

/// `vector[indices]`, for indices that cannot be out of bounds. So no failure is watched for.
Array take_in_bounds(const Array& vector, const Array& indices);

}  // namespace corewise::detail
