#pragma once

#include "function/trace.hpp"

namespace corewise::detail::function {

/// Whether a provider from outside the library takes one of its steps, at any depth. Fusing that
/// step with others would bypass the provider's kernel.
bool has_outside_kernel(const Trace& trace, const Backend& backend);

}  // namespace corewise::detail::function
