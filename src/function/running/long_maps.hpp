#pragma once

// When a map over many elements of an item can spare an array. `lower` asks, and sees to it that
// nothing needs that array afterwards.

#include "function/step.hpp"

namespace corewise::detail::function {

/// Whether the second step maps the entries of the first, a large product. Then each entry can go
/// there from its register.
bool is_epilogue(const Step& product, const Step& map);

/// Whether the step is a long map whose last output could lie where that input does.
bool can_overwrite(const Step& map, VariableId input);

}  // namespace corewise::detail::function
