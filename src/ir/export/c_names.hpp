#pragma once

#include <string_view>

namespace corewise::detail::ir {

/// Throws ValueError, in the name of `function`, unless exported code can be called that.
void check_c_name(std::string_view function, std::string_view name);

}  // namespace corewise::detail::ir
