#include "bodies/matrix_functions/matrix_functions.hpp"

#include <corewise/corewise.hpp>
#include <memory>
#include <string_view>
#include <tuple>

#include "api/array_call.hpp"

namespace corewise::detail::bodies {

Operation matrix_function(std::string_view name, std::string_view summary,
                          Array (*steps)(const Array& a, Use use)) {
  const auto value = [steps](Span x) {
    return Arrays{x[0].size() == 0 ? x[0] : steps(x[0], Use::value)};
  };
  const auto change = [steps](const Array& a, const Array& y, const Array& direction) {
    if (a.size() == 0) return direction;
    const auto smooth = [steps](const Array& x) { return steps(x, Use::derivative); };
    return where(isnan(y), y, corewise::jvp(smooth, std::tuple{a}, std::tuple{direction}).second);
  };
  Operation operation = routine(name, summary, "(m,m)->(m,m)", "T->T", value);
  operation.derivative = std::make_shared<const CustomRule>(CustomRule{
      .push = [change](Span x, Span y, Span dx) { return Arrays{change(x[0], y[0], dx[0])}; },
      .pull = [change](Span y, Span x,
                       Span dy) { return Arrays{change(x[0], y[0], dy[0].mT()).mT()}; },
      .arguments = 1});
  return operation;
}

/// Inverting 1 or 0 is a step that every back end knows how to fail.
Array required(const Array& holds, std::string_view cause, const Array& result) {
  Operation check = builtin("inv");
  check.name = {};
  check.failure.cause = cause;
  check.id = next_operation_id();
  const Array verdict = execute(check, {holds.astype(real_dtype(result.dtype())).reshape({1, 1})});
  return where(isnan(verdict), failed_value(result.dtype()), result);
}

Array column_norm(const Array& a) {
  const Array fixed = stop_gradient(a);
  const Array sizes = is_complex(a.dtype()) ? abs(real(fixed)) + abs(imag(fixed)) : abs(fixed);
  return max(sum(sizes, {.axis = 0}));
}

}  // namespace corewise::detail::bodies
