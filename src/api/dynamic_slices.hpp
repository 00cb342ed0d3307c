#pragma once

// `x[i, j, ...]` for int64 indices that cannot be out of bounds, so that no failure is watched for.

#include <corewise/array.hpp>
#include <string_view>
#include <vector>

namespace corewise::detail {

Array get_in_bounds(std::string_view function, const Array& x, std::vector<Input> indices);
/// `value` has the shape of what it replaces.
void set_in_bounds(std::string_view function, const Array& x, std::vector<Input> indices,
                   const Array& value);

}  // namespace corewise::detail
