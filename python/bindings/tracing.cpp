// Traced gufuncs and fused functions. The package passes bodies that take and return
// flat tuples.

#include <nanobind/stl/string.h>

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "module.hpp"

namespace corewise::python {
namespace {

using detail::Arrays;

/// The package keeps the function alive, where the collector can see its cycles.
detail::TracedBody weakly(const std::string& name, const nb::callable& body) {
  const std::shared_ptr<const void> reference = shared_owner(nb::weakref(body));
  return [name, reference](std::span<const Array> arguments) {
    return with_gil([&] {
      const nb::object function = nb::handle(static_cast<const PyObject*>(reference.get()))();
      return arrays_from(name, call_python(function, values_of(arguments)));
    });
  };
}

struct FusedFunction {
  std::string name;
  detail::FusedCall call;
};

}  // namespace

nb::tuple values_of(std::span<const Array> arrays) {
  nb::list values;
  for (const Array& array : arrays) values.append(make_value(array));
  return nb::tuple(values);
}

Arrays arrays_from(std::string_view function, nb::handle sequence) {
  return naming(function, [&] { return from<Arrays>(sequence); });
}

void bind_tracing(nb::module_& module) {
  module.def("is_tracing", [] { return detail::current_scope() != 0; });

  module.def(
      "traced_gufunc",
      [](nb::handle signature, const std::string& name, const nb::callable& body) {
        const auto text = naming("gufunc", [&] { return from<std::string>(signature); });
        return Gufunc(detail::define_traced(text, weakly(name, body), {.name = name}));
      },
      nb::arg().none(), nb::arg(), nb::arg());

  nb::class_<FusedFunction>(module, "Fused")
      .def("__init__",
           [](FusedFunction* self, const std::string& name, const nb::callable& body) {
             new (self) FusedFunction{name, detail::fuse(name, weakly(name, body))};
           })
      .def("__call__", [](const FusedFunction& self, const nb::args& given) {
        const auto operands = naming(self.name, [&] { return from<std::vector<Operand>>(given); });
        std::vector<Input> inputs;
        for (const Operand& operand : operands) inputs.push_back(operand.input());
        return values_of(self.call(inputs));
      });

  module.def(
      "evaluate",
      [](nb::handle text, const nb::dict& given) {
        std::map<std::string, Input, std::less<>> names;
        const std::string source = naming("evaluate", [&] {
          for (const auto [name, value] : given)
            names[from<std::string>(name)] = Operand(value).input();
          return from<std::string>(text);
        });
        return make_value(evaluate(source, names));
      },
      nb::arg().none(), nb::arg());
}

}  // namespace corewise::python
