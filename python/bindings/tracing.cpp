// Traced gufuncs, fused functions and their loops. The package passes bodies that take and return
// flat tuples.

#include <nanobind/stl/string.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "module.hpp"

namespace corewise::python {
namespace {

using detail::Arrays;

nb::tuple values_of(std::span<const Array> arrays) {
  nb::list values;
  for (const Array& array : arrays) values.append(make_value(array));
  return nb::tuple(values);
}

Arrays arrays_from(std::string_view function, nb::handle sequence) {
  return naming(function, [&] { return from<Arrays>(sequence); });
}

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

  module.def("fori_loop", [](nb::handle lower, nb::handle upper, const nb::callable& body,
                             const nb::tuple& initial) {
    const auto step = [&](const Array& i, const Arrays& state) {
      return arrays_from(
          "fori_loop",
          call_python(body, nb::make_tuple(detail::is_traced(i) ? make_value(i) : number_of(i),
                                           values_of(state))));
    };
    const auto bounds = naming("fori_loop", [&] {
      return std::pair(from<std::int64_t>(lower), from<std::int64_t>(upper));
    });
    return values_of(detail::fori_loop(bounds.first, bounds.second, step,
                                       arrays_from("fori_loop", initial),
                                       detail::IndexKind::python_integer));
  });

  module.def(
      "while_loop",
      [](const nb::callable& condition, const nb::callable& body, const nb::tuple& initial,
         nb::handle limit) {
        const auto test = [&](const Arrays& state) {
          return arrays_from("while_loop", nb::make_tuple(call_python(
                                               condition, nb::make_tuple(values_of(state)))))[0];
        };
        const auto step = [&](const Arrays& state) {
          return arrays_from("while_loop", call_python(body, nb::make_tuple(values_of(state))));
        };
        const auto rounds = naming("while_loop", [&] { return from<std::int64_t>(limit); });
        return values_of(
            detail::while_loop(test, step, arrays_from("while_loop", initial), rounds));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace corewise::python
