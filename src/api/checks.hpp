#pragma once

#include <corewise/array.hpp>
#include <string_view>

namespace corewise::detail {

/// Whether any flag is set, so that the caller must refuse its arguments. Traced flags give false,
/// and the traced function raises an IndexError with `cause`, a literal, for an item that sets one.
bool fails_check(std::string_view function, const Array& flags, std::string_view cause);

}  // namespace corewise::detail
