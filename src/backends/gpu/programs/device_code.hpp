#pragma once

// Programs as C for a device, with one item in each thread.

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/dtypes.hpp"
#include "ir/formulas.hpp"
#include "table/ufuncs.hpp"

namespace corewise::detail::gpu {

/// What ir/emit.hpp asks for, beyond a driver's prelude. OPERAND(T, k, i) is `ok[i]`.
extern const std::string_view shared_prelude;

/// Simplified, with as much unrolled as compiles quickly.
ir::Program for_device(const ir::Program& program);
std::string statements_of(const ir::Program& program, std::vector<bool> is_placed = {});

/// A C function of a pointer to each operand's element.
std::string function_of(std::string_view name, const ir::Program& program);

using Formula = std::function<ir::Number(std::span<const ir::Number>)>;

/// The same for a formula. The last dtype is the result's. `key` tells formulas of one name apart.
std::string function_of(std::string_view name, std::string_view key, const DTypes& dtypes,
                        const Formula& formula);

/// The same for a ufunc, computed in the last input's dtype.
std::string function_of(std::string_view name, UfuncId ufunc, const DTypes& dtypes);

}  // namespace corewise::detail::gpu
