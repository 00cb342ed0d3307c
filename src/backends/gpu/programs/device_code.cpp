#include "backends/gpu/programs/device_code.hpp"

#include <array>
#include <corewise/errors.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/memo.hpp"
#include "core/text.hpp"
#include "ir/emit.hpp"
#include "ir/primitives.hpp"
#include "ir/simplify.hpp"

namespace corewise::detail::gpu {
namespace {

// clang-format off
constexpr auto spellings = std::to_array<ir::Spelling>({
    {UfuncId::sqrt, "f", "sqrt($0)"}, {UfuncId::cbrt, "f", "cbrt($0)"}, {UfuncId::exp, "f", "exp($0)"},
    {UfuncId::exp2, "f", "exp2($0)"}, {UfuncId::expm1, "f", "expm1($0)"}, {UfuncId::log, "f", "log($0)"},
    {UfuncId::log2, "f", "log2($0)"}, {UfuncId::log10, "f", "log10($0)"}, {UfuncId::log1p, "f", "log1p($0)"},
    {UfuncId::sin, "f", "sin($0)"}, {UfuncId::cos, "f", "cos($0)"}, {UfuncId::tan, "f", "tan($0)"},
    {UfuncId::asin, "f", "asin($0)"}, {UfuncId::acos, "f", "acos($0)"}, {UfuncId::atan, "f", "atan($0)"},
    {UfuncId::sinh, "f", "sinh($0)"}, {UfuncId::cosh, "f", "cosh($0)"}, {UfuncId::tanh, "f", "tanh($0)"},
    {UfuncId::asinh, "f", "asinh($0)"}, {UfuncId::acosh, "f", "acosh($0)"}, {UfuncId::atanh, "f", "atanh($0)"},
    {UfuncId::ceil, "f", "ceil($0)"}, {UfuncId::floor, "f", "floor($0)"}, {UfuncId::trunc, "f", "trunc($0)"},
    {UfuncId::rint, "f", "rint($0)"},
    {UfuncId::atan2, "f", "atan2($0, $1)"}, {UfuncId::hypot, "f", "hypot($0, $1)"}, {UfuncId::pow, "f", "pow($0, $1)"},
    {UfuncId::fmod, "f", "fmod($0, $1)"}, {UfuncId::copysign, "f", "copysign($0, $1)"}, {UfuncId::abs, "f", "fabs($0)"},
    {UfuncId::nextafter, "f", "nextafter($0, $1)"}, {UfuncId::fma, "f", "fma($0, $1, $2)"}, {UfuncId::fnma, "f", "fma(-$0, $1, $2)"},
    {UfuncId::logaddexp, "f", "$0 == $1 ? $0 + ($T)0.6931471805599453 : ($0 > $1 ? $0 : $1) + log1p(exp(-fabs($0 - $1)))"},
    {UfuncId::remainder, "f", "remainder_$T($0, $1)"},
    {UfuncId::floor_divide, "f", "floor_divide_$T($0, $1)"},
    {UfuncId::multiply, "iu", "($T)((u64)$0 * (u64)$1)"},
    {UfuncId::fmod, "i", "$1 == 0 || $1 == -1 ? 0 : $0 % $1"},
    {UfuncId::fmod, "u", "$1 == 0 ? 0 : $0 % $1"},
    {UfuncId::remainder, "i", "$1 == 0 || $1 == -1 ? 0 : $0 % $1 + ($0 % $1 != 0 && ($0 < 0) != ($1 < 0) ? $1 : 0)"},
    {UfuncId::remainder, "u", "$1 == 0 ? 0 : $0 % $1"},
    {UfuncId::floor_divide, "i", "$1 == 0 ? 0 : $1 == -1 ? ($T)-(u64)$0 : $0 / $1 - ($0 % $1 != 0 && ($0 < 0) != ($1 < 0))"},
    {UfuncId::floor_divide, "u", "$1 == 0 ? 0 : $0 / $1"},
    {UfuncId::reciprocal, "i", "$0 == 1 || $0 == -1 ? $0 : 0"},
    {UfuncId::reciprocal, "u", "$0 == 1"},
    {UfuncId::pow, "i", "$1 < 0 && $0 != 1 && $0 != -1 ? 0 : ($T)whole_power($0, $1)"},
    {UfuncId::pow, "u", "($T)whole_power($0, $1)"},
    {ir::Conversion::to_integer, "f", "($T)($0 >= 0x1p63f && $0 < 0x1p64f ? (u64)$0 : fabs($0) < 0x1p63f ? (u64)(i64)$0 : (u64)1 << 63)"},
    {ir::Conversion::to_float, "h", "half_to_float($0)"},
    {ir::Conversion::to_half, "f", "float_to_half($0)"},
});
// clang-format on

}  // namespace

const std::string_view shared_prelude = R"(
typedef i32 flag;
typedef i64 idx;
#define SPLAT(T, c) ((T)(c))
#define CONVERT(T, x) ((T)(x))
#define TEST(x) (-(x))
#define NOT(m) (~(m))
#define ANY(m) (m)
#define SELECT(T, I, m, a, b) ((m) ? (a) : (b))
#define POLL(steps)
#define OPERAND(T, k, i, group) o##k[i]
FUNCTION u64 whole_power(u64 base, u64 exponent) {
  u64 power = 1;
  for (; exponent != 0; exponent /= 2, base *= base) power *= exponent % 2 ? base : 1;
  return power;
}
#define DIVISION(T) \
  FUNCTION T remainder_##T(T a, T b) { \
    const T rest = fmod(a, b); \
    return rest == 0 ? copysign((T)0, b) : (rest < 0) != (b < 0) ? rest + b : rest; \
  } \
  FUNCTION T floor_divide_##T(T a, T b) { \
    if (b == 0 || isinf(a) || isinf(b)) return a / b; \
    const T rest = fmod(a, b); \
    const T quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0)); \
    const T whole = floor(quotient); \
    return quotient == 0 ? copysign((T)0, a / b) : quotient - whole > 0.5f ? whole + 1 : whole; \
  }
DIVISION(f32)
#ifdef HAS_FLOAT64
DIVISION(f64)
#endif
)";

ir::Program for_device(const ir::Program& program) {
  return ir::simplify(program, program.is_cooperative ? 0 : 1200);
}

std::string statements_of(const ir::Program& program, std::vector<bool> is_placed) {
  ir::Emitted emitted =
      ir::emit(program, {.spellings = spellings, .is_placed = std::move(is_placed)});
  if (!emitted.calls.empty())
    fail<BackendError>(row_of(emitted.calls[0].function).name, "a device has no such function");
  return std::move(emitted.statements);
}

std::string function_of(std::string_view name, const ir::Program& program) {
  std::vector<std::string> parameters;
  for (ir::Id i = 0; i < program.operands; ++i) {
    parameters.push_back(
        text(i < program.inputs ? "const " : "", ir::type_name(program.locals[i].dtype), "* o", i));
  }
  return text("FUNCTION void ", name, '(', join(parameters), ") {\n",
              statements_of(for_device(program)), "}\n");
}

std::string function_of(std::string_view name, std::string_view key, const DTypes& dtypes,
                        const Formula& formula) {
  static auto& known = *new Memo<std::string, std::string>;
  return *known.get(text(name, ' ', key, ' ', join(dtypes)), [&] {
    const auto inputs = static_cast<ir::Id>(dtypes.size() - 1);
    ir::Builder builder({.locals = {}, .inputs = inputs, .operands = inputs + 1, .body = {}});
    std::vector<ir::Window> windows;
    for (const DType dtype : dtypes) windows.push_back(ir::new_window(dtype, {}));
    std::vector<ir::Number> arguments;
    for (const ir::Window& input : std::span(windows).first(inputs))
      arguments.push_back(input.read(0));
    windows.back().write(0, formula(arguments));
    return std::make_shared<const std::string>(function_of(name, builder.program()));
  });
}

std::string function_of(std::string_view name, UfuncId ufunc, const DTypes& dtypes) {
  return function_of(name, row_of(ufunc).name, dtypes, [&](std::span<const ir::Number> given) {
    std::vector<ir::Number> arguments;
    for (const ir::Number& x : given) arguments.push_back(ir::convert(x, given.back().dtype()));
    return ir::apply_ufunc(ufunc, arguments);
  });
}

}  // namespace corewise::detail::gpu
