#include "backends/gpu/methods/ordering.hpp"

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "backends/gpu/methods/methods.hpp"
#include "backends/gpu/programs/device_code.hpp"

namespace corewise::detail::gpu {
namespace {

/// NumPy's order, as algorithm/ordering.hpp defines it.
ir::Number precedes(std::span<const ir::Number> pair) {
  const ir::Number a = pair[0];
  const ir::Number b = pair[1];
  const auto test = [](UfuncId ufunc, std::initializer_list<ir::Number> x) {
    return ir::apply_ufunc(ufunc, x).re;
  };
  // Each criterion in turn decides, unless it finds the two alike.
  ir::Value decided = ir::number(bool_, 0);
  ir::Value before = decided;
  const auto heed = [&](ir::Value x, ir::Value y) {
    before = before | (test(UfuncId::less, {{x}, {y}}) & !decided);
    decided = decided | before | test(UfuncId::less, {{y}, {x}});
  };
  heed(test(UfuncId::isnan, {{a.re}}), test(UfuncId::isnan, {{b.re}}));
  if (a.im.defined()) heed(test(UfuncId::isnan, {{a.im}}), test(UfuncId::isnan, {{b.im}}));
  heed(a.re, b.re);
  if (a.im.defined()) heed(a.im, b.im);
  return {before};
}

}  // namespace

std::string ordering_of(DType dtype) {
  return function_of("precedes_into", "", {dtype, dtype, bool_}, precedes) +
         "FUNCTION u8 precedes(E0 x, E0 y) { u8 z; precedes_into(x.v, y.v, &z); return z; }\n";
}

Array search(const Task& task) {
  launch({.loop = task.loop,
          .operands = task.operands,
          .functions = ordering_of(task[0].dtype()),
          .body = R"(
  const E0 key = *(GLOBAL E0*)&AT(1, thread, 0, 0);
  idx low = 0;
  for (idx high = SIZE(0); low < high;) {
    const idx middle = low + (high - low) / 2;
    const E0 other = AT(0, thread, middle, 0);
    if (PARAMETER(0) ? !precedes(key, other) : precedes(other, key)) low = middle + 1; else high = middle;
  }
  AT(2, thread, 0, 0).v[0] = low;
)",
          .parameters = task.computation().variant.upper ? 1 : 0});
  return {};
}

}  // namespace corewise::detail::gpu
