#pragma once

// Programs as C for a device, with one item in each thread.

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "core/dtypes.hpp"
#include "ir/formulas.hpp"
#include "table/ufuncs.hpp"

namespace corewise::detail::gpu {

/// Ready for ir/scalar_c.hpp, with as much unrolled as compiles quickly.
ir::Program for_device(ir::Program program);

/// A C function of a pointer to each operand's element.
std::string function_of(std::string_view name, const ir::Program& program);

using Formula = std::function<ir::Number(std::span<const ir::Number>)>;

/// The same for a formula. The last dtype is the result's. `key` tells formulas of one name apart.
std::string function_of(std::string_view name, std::string_view key, const DTypes& dtypes,
                        const Formula& formula);

/// The same for a ufunc, computed in the last input's dtype.
std::string function_of(std::string_view name, UfuncId ufunc, const DTypes& dtypes);

}  // namespace corewise::detail::gpu
