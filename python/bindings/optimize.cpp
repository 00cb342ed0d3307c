// The solvers. Options come as a dict with every key, and results go back as one.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "binder.hpp"
#include "module.hpp"

namespace corewise::python {
namespace {

Array array_returned(std::string_view name, const nb::object& value) {
  return arrays_from(name, nb::make_tuple(value))[0];
}

optimize::Residuals residuals_from(std::string_view name, const nb::callable& function) {
  return [name, &function](const Array& x, std::span<const Array> args) {
    return array_returned(name,
                          call_python(function, nb::make_tuple(make_value(x), values_of(args))));
  };
}

/// From an array and the number of axes of its items.
optimize::Argument argument_from(nb::handle pair) {
  return {from<Array>(pair[0]), from<std::int64_t>(pair[1])};
}

std::vector<optimize::Argument> arguments_from(const nb::list& pairs) {
  std::vector<optimize::Argument> arguments;
  for (const nb::handle pair : pairs) arguments.push_back(argument_from(pair));
  return arguments;
}

optimize::LeastSquaresOptions solver_from(std::string_view name, const nb::dict& given) {
  return naming(name, [&] {
    return optimize::LeastSquaresOptions{
        .lower = from<Operand>(given["lower"]).input(),
        .upper = from<Operand>(given["upper"]).input(),
        .ftol = from<double>(given["ftol"]),
        .xtol = from<double>(given["xtol"]),
        .gtol = from<double>(given["gtol"]),
        .x_scale = maybe_input(from<MaybeOperand>(given["x_scale"])),
        .loss = static_cast<optimize::Loss>(from<std::int64_t>(given["loss"])),
        .f_scale = from<double>(given["f_scale"]),
        .max_nfev = from<std::optional<std::int64_t>>(given["max_nfev"])};
  });
}

nb::dict fields_of(const optimize::Solution& solution, const Array& fun) {
  nb::dict fields;
  fields["x"] = make_value(solution.x);
  fields["cost"] = make_value(solution.cost);
  fields["success"] = make_value(solution.success);
  fields["status"] = make_value(solution.status);
  fields["nfev"] = make_value(solution.nfev);
  if (fun.defined()) fields["fun"] = make_value(fun);
  return fields;
}

nb::dict run_least_squares(const nb::callable& fun, nb::handle x0, const nb::list& args,
                           const nb::dict& options) {
  constexpr std::string_view name = "least_squares";
  const auto found = optimize::least_squares(residuals_from(name, fun), from<Array>(x0),
                                             arguments_from(args), solver_from(name, options));
  nb::dict fields = fields_of(found, found.fun);
  fields["jac"] = make_value(found.jac);
  fields["grad"] = make_value(found.grad);
  fields["optimality"] = make_value(found.optimality);
  fields["active_mask"] = make_value(found.active_mask);
  return fields;
}

nb::dict run_curve_fit(const nb::callable& f, nb::handle xdata, nb::handle ydata, nb::handle p0,
                       const nb::dict& options) {
  constexpr std::string_view name = "curve_fit";
  const auto model = [&](const Array& x, const Array& p) {
    return array_returned(name, call_python(f, nb::make_tuple(make_value(x), make_value(p))));
  };
  const auto found =
      optimize::curve_fit(model, argument_from(xdata), from<Array>(ydata), from<Array>(p0),
                          {.sigma = from<OptionalArray>(options["sigma"]),
                           .covariance = from<OptionalArray>(options["covariance"]),
                           .absolute_sigma = from<bool>(options["absolute_sigma"]),
                           .omit_nan = from<bool>(options["omit_nan"]),
                           .with_residuals = from<bool>(options["with_residuals"]),
                           .solver = solver_from(name, options)});
  nb::dict fields = fields_of(found, found.fun);
  fields["pcov"] = make_value(found.pcov);
  return fields;
}

nb::dict run_root(const nb::callable& fun, nb::handle x0, const nb::list& args,
                  const nb::dict& given) {
  const auto options = naming("root", [&] {
    return optimize::RootOptions{from<double>(given["xtol"]),
                                 from<std::optional<std::int64_t>>(given["maxfev"])};
  });
  const auto found =
      optimize::root(residuals_from("root", fun), from<Array>(x0), arguments_from(args), options);
  return fields_of(found, found.fun);
}

}  // namespace

void bind_optimize(nb::module_& module) {
  module.def("least_squares", run_least_squares);
  module.def("curve_fit", run_curve_fit);
  module.def("root", run_root);
}

}  // namespace corewise::python
