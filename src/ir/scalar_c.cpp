#include "ir/scalar_c.hpp"

#include <array>
#include <corewise/errors.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "ir/emit.hpp"
#include "ir/simplify.hpp"

namespace corewise::detail::ir {
namespace {

// The power of integers is a loop here, since its formula would go through all 64 bits.
// clang-format off
constexpr auto scalar_spellings = std::to_array<Spelling>({
    {UfuncId::sqrt, "f", "sqrt($0)"}, {UfuncId::cbrt, "f", "cbrt($0)"},
    {UfuncId::exp, "f", "exp($0)"}, {UfuncId::exp2, "f", "exp2($0)"},
    {UfuncId::expm1, "f", "expm1($0)"}, {UfuncId::log, "f", "log($0)"},
    {UfuncId::log2, "f", "log2($0)"}, {UfuncId::log10, "f", "log10($0)"},
    {UfuncId::log1p, "f", "log1p($0)"}, {UfuncId::sin, "f", "sin($0)"},
    {UfuncId::cos, "f", "cos($0)"}, {UfuncId::tan, "f", "tan($0)"},
    {UfuncId::asin, "f", "asin($0)"}, {UfuncId::acos, "f", "acos($0)"},
    {UfuncId::atan, "f", "atan($0)"}, {UfuncId::sinh, "f", "sinh($0)"},
    {UfuncId::cosh, "f", "cosh($0)"}, {UfuncId::tanh, "f", "tanh($0)"},
    {UfuncId::asinh, "f", "asinh($0)"}, {UfuncId::acosh, "f", "acosh($0)"},
    {UfuncId::atanh, "f", "atanh($0)"}, {UfuncId::ceil, "f", "ceil($0)"},
    {UfuncId::floor, "f", "floor($0)"}, {UfuncId::trunc, "f", "trunc($0)"},
    {UfuncId::rint, "f", "rint($0)"}, {UfuncId::atan2, "f", "atan2($0, $1)"},
    {UfuncId::hypot, "f", "hypot($0, $1)"}, {UfuncId::pow, "f", "pow($0, $1)"},
    {UfuncId::fmod, "f", "fmod($0, $1)"}, {UfuncId::copysign, "f", "copysign($0, $1)"},
    {UfuncId::abs, "f", "fabs($0)"}, {UfuncId::nextafter, "f", "nextafter($0, $1)"},
    {UfuncId::fma, "f", "fma($0, $1, $2)"}, {UfuncId::fnma, "f", "fma(-$0, $1, $2)"},
    {UfuncId::multiply, "iu", "($T)((u64)$0 * (u64)$1)"},
    {UfuncId::fmod, "i", "$1 == 0 || $1 == -1 ? 0 : $0 % $1"},
    {UfuncId::fmod, "u", "$1 == 0 ? 0 : $0 % $1"},
    {UfuncId::floor_divide, "i", "$1 == 0 ? 0 : $1 == -1 ? ($T)-(u64)$0 : $0 / $1 - ($0 % $1 != 0 && ($0 < 0) != ($1 < 0))"},
    {UfuncId::floor_divide, "u", "$1 == 0 ? 0 : $0 / $1"},
    {UfuncId::pow, "i", "$1 < 0 && $0 != 1 && $0 != -1 ? 0 : ($T)whole_power($0, $1)"},
    {UfuncId::pow, "u", "($T)whole_power($0, $1)"},
    {Conversion::to_integer, "f", "($T)($0 >= 0x1p63f && $0 < 0x1p64f ? (u64)$0 : fabs($0) < 0x1p63f ? (u64)(i64)$0 : (u64)1 << 63)"},
    {Conversion::to_float, "h", "half_to_float($0)"},
    {Conversion::to_half, "f", "float_to_half($0)"},
});
// clang-format on

}  // namespace

const std::string_view scalar_prelude = R"(
typedef i32 flag;
typedef i64 idx;
#define SPLAT(T, c) ((T)(c))
#define CONVERT(T, x) ((T)(x))
#define TEST(x) (-(x))
#define NOT(m) (~(m))
#define ANY(m) (m)
#define SELECT(T, I, m, a, b) ((m) ? (a) : (b))
#define GATHER(T, x) (x)
#define SCATTER(x) x
#define LANE(value) value
#define FIRST_LANE(value) value
#define TABLE(T) const T
#define POLL(steps)
#define OPERAND(T, k, i, group) o##k[i]
FUNCTION u64 whole_power(u64 base, u64 exponent) {
  u64 power = 1;
  for (; exponent != 0; exponent /= 2, base *= base) power *= exponent % 2 ? base : 1;
  return power;
}
)";

std::span<const Spelling> scalar_c_spellings() { return scalar_spellings; }

Program for_scalar_c(Program program, std::int64_t budget) {
  const auto lacks_spelling = [](const Instruction& step) {
    return !is_spelled(step, scalar_spellings);
  };
  return simplify(expanded(std::move(program), lacks_spelling), budget);
}

std::string scalar_statements(const Program& program, std::vector<bool> is_placed,
                              bool limits_unrolling) {
  Emitted emitted = emit(program, {.spellings = scalar_spellings,
                                   .is_placed = std::move(is_placed),
                                   .limits_unrolling = limits_unrolling});
  if (!emitted.calls.empty())
    fail<BackendError>(row_of(emitted.calls[0].instruction.function).name,
                       "scalar C has no such function");
  return std::move(emitted.statements);
}

std::string scalar_function(std::string_view name, const Program& program) {
  std::vector<std::string> parameters;
  for (Id i = 0; i < program.operands; ++i) {
    parameters.push_back(
        text(i < program.inputs ? "const " : "", type_name(program.locals[i].dtype), "* o", i));
  }
  return text("FUNCTION void ", name, '(', join(parameters), ") {\n", scalar_statements(program),
              "}\n");
}

}  // namespace corewise::detail::ir
