// Loops and branches. The package passes bodies that take and return flat tuples.

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "module.hpp"

namespace corewise::python {
namespace {

using detail::Arrays;
using detail::Inputs;

/// Plain numbers take the dtypes that they have on their own.
Inputs state_from(std::string_view function, nb::handle sequence) {
  const Arrays arrays = arrays_from(function, sequence);
  return {arrays.begin(), arrays.end()};
}

/// An array as it is, and otherwise whatever has `__index__`.
Input integer_from(std::string_view function, nb::handle object) {
  if (const std::optional<Held> held = held_by(object)) return held->array;
  return naming(function, [&] { return from<std::int64_t>(object); });
}

Inputs starts_from(std::string_view function, const nb::tuple& starts) {
  Inputs inputs;
  for (const nb::handle start : starts) inputs.push_back(integer_from(function, start));
  return inputs;
}

nb::object call_with(const nb::callable& function, const Arrays& arrays) {
  return call_python(function, nb::make_tuple(values_of(arrays)));
}

nb::tuple run_fori_loop(nb::handle lower, nb::handle upper, const nb::callable& body,
                        const nb::tuple& initial) {
  const auto step = [&](const Array& i, const Arrays& state) {
    const nb::object index = detail::is_traced(i) ? make_value(i) : number_of(i);
    return state_from("fori_loop", call_python(body, nb::make_tuple(index, values_of(state))));
  };
  return values_of(
      detail::fori_loop(integer_from("fori_loop", lower), integer_from("fori_loop", upper), step,
                        state_from("fori_loop", initial), detail::IndexKind::python_integer));
}

nb::tuple run_while_loop(const nb::callable& condition, const nb::callable& body,
                         const nb::tuple& initial, nb::handle limit) {
  const auto test = [&](const Arrays& state) {
    return arrays_from("while_loop", nb::make_tuple(call_with(condition, state)))[0];
  };
  const auto step = [&](const Arrays& state) {
    return state_from("while_loop", call_with(body, state));
  };
  const auto rounds = naming("while_loop", [&] { return from<std::int64_t>(limit); });
  return values_of(detail::while_loop(test, step, state_from("while_loop", initial), rounds));
}

nb::tuple run_scan(const nb::callable& body, const nb::tuple& init, const nb::tuple& xs,
                   nb::handle length, bool reverse) {
  const auto step = [&](const Arrays& carry, const Arrays& x) {
    const nb::object both = call_python(body, nb::make_tuple(values_of(carry), values_of(x)));
    return std::pair(inputs_from("scan", both[0]), inputs_from("scan", both[1]));
  };
  const auto rounds = naming("scan", [&] { return from<std::optional<std::int64_t>>(length); });
  return values_of(detail::scan(step, inputs_from("scan", init), inputs_from("scan", xs),
                                {.length = rounds, .reverse = reverse}));
}

nb::tuple run_cond(nb::handle pred, const nb::callable& true_fun, const nb::callable& false_fun,
                   const nb::tuple& operands) {
  const auto flat = [](const nb::callable& side) {
    return [&side](const Arrays& own) { return inputs_from("cond", call_with(side, own)); };
  };
  return values_of(detail::cond(inputs_from("cond", nb::make_tuple(pred))[0], flat(true_fun),
                                flat(false_fun), inputs_from("cond", operands)));
}

}  // namespace

void bind_control(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("fori_loop", run_fori_loop, any, any, any, any);
  module.def("while_loop", run_while_loop, any, any, any, any);
  module.def("scan", run_scan, any, any, any, any, any);
  module.def("branch", run_cond, any, any, any, any);  // "cond" is the one of linalg.
  module.def(
      "dynamic_slice",
      [](nb::handle operand, const nb::tuple& starts, nb::handle sizes) {
        constexpr std::string_view name = "dynamic_slice";
        return make_value(dynamic_slice(naming(name, [&] { return from<Array>(operand); }),
                                        starts_from(name, starts),
                                        naming(name, [&] { return from<Dims>(sizes); })));
      },
      any, any, any);
  module.def("dynamic_update_slice", [](const nb::tuple& operands, const nb::tuple& starts) {
    constexpr std::string_view name = "dynamic_update_slice";
    const Arrays arrays = arrays_from(name, operands);
    return make_value(dynamic_update_slice(arrays[0], arrays[1], starts_from(name, starts)));
  });
}

}  // namespace corewise::python
