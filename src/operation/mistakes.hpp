#pragma once

#include <corewise/array.hpp>
#include <string_view>

namespace corewise::detail {

/// For an operation that needs the array's values. If it is traced, throws a TypeError that says
/// what to write instead. `kind` names a row of the table in mistakes.cpp.
void refuse_traced(const Array& array, std::string_view operation, std::string_view kind);

}  // namespace corewise::detail
