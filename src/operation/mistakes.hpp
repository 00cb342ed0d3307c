#pragma once

#include <corewise/array.hpp>
#include <string_view>

namespace corewise::detail {

/// For an operation that needs the array's values. If it is traced, throws a TypeError that says
/// what to write instead. `kind` names a row of the table in mistakes.cpp.
void refuse_traced(const Array& array, std::string_view operation, std::string_view kind);

/// The same for an operation that has no derivative to lose. It gets the array with its values,
/// where a function that is differentiated at one point can compute those.
Array with_values(const Array& array, std::string_view operation, std::string_view kind);

}  // namespace corewise::detail
