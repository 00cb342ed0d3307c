#include "backends/gpu/methods/arithmetic.hpp"

#include <string>
#include <string_view>

#include "backends/gpu/programs/device_code.hpp"
#include "core/text.hpp"
#include "ir/emit.hpp"

namespace corewise::detail::gpu {
namespace {

constexpr std::string_view by_value = R"(
#define CELL(k, i, j) (*(GLOBAL E0*)&AT(k, item, i, j))
#define BY_VALUE(name) FUNCTION E0 name(E0 x, E0 y) { E0 z; name##_into(x.v, y.v, z.v); return z; }
BY_VALUE(plus) BY_VALUE(minus) BY_VALUE(times) BY_VALUE(over)
FUNCTION E0 direction(E0 x) { E0 z; direction_into(x.v, z.v); return z; }
FUNCTION E0 from_real(Real x) { const E0 z = {{x}}; return z; }
FUNCTION int is_zero(E0 x) { return taxicab(x) == 0; }
FUNCTION int has_nan(E0 x) { return taxicab(x) != taxicab(x); }
)";

constexpr std::string_view of_reals = R"(
FUNCTION E0 conjugate(E0 x) { return x; }
FUNCTION Real magnitude(E0 x) { return fabs(x.v[0]); }
FUNCTION Real taxicab(E0 x) { return fabs(x.v[0]); }
)";

constexpr std::string_view of_complex_numbers = R"(
FUNCTION E0 conjugate(E0 x) { x.v[1] = -x.v[1]; return x; }
FUNCTION Real magnitude(E0 x) { return hypot(x.v[0], x.v[1]); }
FUNCTION Real taxicab(E0 x) { return fabs(x.v[0]) + fabs(x.v[1]); }
)";

}  // namespace

std::string arithmetic_of(DType dtype) {
  const DTypes binary{dtype, dtype, dtype};
  return text("typedef ", ir::type_name(real_dtype(dtype)), " Real;\n",
              function_of("plus_into", UfuncId::add, binary),
              function_of("minus_into", UfuncId::subtract, binary),
              function_of("times_into", UfuncId::multiply, binary),
              function_of("over_into", UfuncId::divide, binary),
              function_of("direction_into", UfuncId::sign, {dtype, dtype}),
              is_complex(dtype) ? of_complex_numbers : of_reals, by_value);
}

}  // namespace corewise::detail::gpu
