// Derivatives. The package passes functions that take and return flat tuples.

#include <nanobind/stl/string.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "module.hpp"

namespace corewise::python {
namespace {

/// The function returns its results and what it passes along.
detail::DifferentiableBody differentiable(std::string_view name, const nb::callable& body) {
  return [name, &body](std::span<const Array> arguments) {
    const nb::object both = call_python(body, values_of(arguments));
    return detail::Returned{inputs_from(name, both[0]), inputs_from(name, both[1])};
  };
}

nb::tuple tuples_of(const detail::Derived& found) {
  return nb::make_tuple(values_of(found.results), values_of(found.aux),
                        values_of(found.derivatives));
}

/// A rule is called later, for as long as a trace holds it. It gets a tuple for each list.
auto kept_alive(const nb::callable& function, auto read) {
  return [owner = shared_owner(function), read](auto... lists) {
    return with_gil([&] {
      const nb::handle callable(static_cast<const PyObject*>(owner.get()));
      return read(call_python(callable, nb::make_tuple(values_of(lists)...)));
    });
  };
}

detail::TracedBody giving_arrays(const std::string& name, const nb::callable& function) {
  return kept_alive(function, [name](nb::handle given) { return arrays_from(name, given); });
}

detail::FlatRule flat_rule(const std::string& name, const nb::callable& rule) {
  return kept_alive(rule, [name](nb::handle given) { return inputs_from(name, given); });
}

}  // namespace

void bind_derivatives(nb::module_& module) {
  using Mode = detail::JacobianKind::Mode;
  module.def("jacobians", [](const std::string& name, const nb::callable& body,
                             const nb::tuple& arguments, bool holomorphic) {
    const Mode mode = name == "jacfwd"   ? Mode::forward
                      : name == "jacrev" ? Mode::reverse
                                         : Mode::gradient;
    return tuples_of(detail::jacobians({name, mode, holomorphic, name == "value_and_grad"},
                                       differentiable(name, body), inputs_from(name, arguments)));
  });
  module.def(
      "jvp", [](const nb::callable& body, const nb::tuple& primals, const nb::tuple& tangents) {
        return tuples_of(detail::jvp(differentiable("jvp", body), inputs_from("jvp", primals),
                                     inputs_from("jvp", tangents)));
      });
  module.def("vjp", [](const nb::callable& body, const nb::tuple& primals) {
    auto found = detail::vjp(differentiable("vjp", body), inputs_from("vjp", primals));
    const auto pull = [flat = std::move(found.second)](const nb::args& cotangents) {
      return values_of(flat(inputs_from("vjp", cotangents)));
    };
    return nb::make_tuple(values_of(found.first.results), values_of(found.first.aux),
                          nb::cpp_function(pull));
  });
  module.def("stop_gradient", [](nb::handle x) {
    return make_value(stop_gradient(naming("stop_gradient", [&] { return from<Array>(x); })));
  });
  module.def("with_jvp", [](const std::string& name, const nb::callable& function,
                            const nb::callable& rule, const nb::tuple& arguments) {
    return values_of(detail::with_jvp(name, giving_arrays(name, function), flat_rule(name, rule),
                                      arrays_from(name, arguments)));
  });
  module.def("with_vjp", [](const std::string& name, const nb::callable& function,
                            const nb::callable& forward, const nb::callable& backward,
                            const nb::tuple& arguments) {
    return values_of(detail::with_vjp(name, giving_arrays(name, function),
                                      giving_arrays(name, forward), flat_rule(name, backward),
                                      arrays_from(name, arguments)));
  });
}

}  // namespace corewise::python
