#pragma once

// Built-ins that are written once, for one item, on Array. Each is traced as a user's gufunc is, so
// it runs in lanes, on large matrices, on disk and on devices, and fuses into other traced bodies.

#include <corewise/function.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "operation/operation.hpp"
#include "transform/custom_rule.hpp"

namespace corewise::detail::bodies {

using Span = std::span<const Array>;

/// A gufunc of linalg. The body gets its inputs in the dtypes of `pattern`: see `linalg_loops`.
/// Without `push`, it is differentiated through its steps.
Operation routine(std::string_view name, std::string_view summary, std::string_view signature,
                  std::string_view pattern, TracedBody body, CustomRule::Push push = {});

std::vector<Operation> linalg_rows();
std::vector<Operation> special_rows();
std::vector<Operation> ufunc_rows();

}  // namespace corewise::detail::bodies
