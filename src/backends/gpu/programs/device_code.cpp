#include "backends/gpu/programs/device_code.hpp"

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/memo.hpp"
#include "core/text.hpp"
#include "ir/cores.hpp"
#include "ir/scalar_c.hpp"

namespace corewise::detail::gpu {

ir::Program for_device(ir::Program program) {
  const std::int64_t budget = program.is_cooperative ? 0 : 1200;
  return ir::for_scalar_c(std::move(program), budget);
}

std::string function_of(std::string_view name, const ir::Program& program) {
  return ir::scalar_function(name, for_device(program));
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
