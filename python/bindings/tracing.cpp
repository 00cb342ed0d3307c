// Traced gufuncs, fuse and vmap. The package passes bodies that take and return flat tuples.

#include <nanobind/stl/string.h>

#include <cstddef>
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

using AxisList = std::vector<MappedAxes::Axis>;

/// A body that gives `read` of what the function returns. The package keeps the function alive,
/// where the collector can see its cycles.
auto weakly(const nb::callable& body, auto read) {
  const std::shared_ptr<const void> reference = shared_owner(nb::weakref(body));
  return [reference, read](std::span<const Array> arguments) {
    return with_gil([&] {
      const nb::object function = nb::handle(static_cast<const PyObject*>(reference.get()))();
      return read(call_python(function, values_of(arguments)));
    });
  };
}

detail::TracedBody traced_body(const std::string& name, const nb::callable& body) {
  return weakly(body, [name](nb::handle results) { return arrays_from(name, results); });
}

/// The function returns its results, their axes and a tag.
detail::MappedBody mapped_body(const std::string& name, const nb::callable& body) {
  return weakly(body, [name](nb::handle given) {
    return detail::MappedResults{.arrays = arrays_from(name, given[0]),
                                 .axes = MappedAxes(from<AxisList>(given[1])),
                                 .tag = nb::cast<std::size_t>(given[2])};
  });
}

template <class Call>
struct NamedFunction {
  auto operator()(const nb::args& given) const {
    const auto operands = naming(name, [&] { return from<std::vector<Operand>>(given); });
    std::vector<Input> inputs;
    for (const Operand& operand : operands) inputs.push_back(operand.input());
    return call(inputs);
  }

  std::string name;
  Call call;
};
using FusedFunction = NamedFunction<detail::FusedCall>;
using MappedFunction = NamedFunction<detail::MappedCall>;

}  // namespace

nb::tuple values_of(std::span<const Array> arrays) {
  nb::list values;
  for (const Array& array : arrays) values.append(make_value(array));
  return nb::tuple(values);
}

Arrays arrays_from(std::string_view function, nb::handle sequence) {
  return naming(function, [&] { return from<Arrays>(sequence); });
}

detail::Inputs inputs_from(std::string_view function, nb::handle sequence) {
  const auto operands = naming(function, [&] { return from<std::vector<Operand>>(sequence); });
  return {operands.begin(), operands.end()};
}

void bind_tracing(nb::module_& module) {
  module.def("is_tracing", [] { return detail::current_scope() != 0; });

  module.def(
      "traced_gufunc",
      [](nb::handle signature, const std::string& name, const nb::callable& body) {
        const auto text = naming("gufunc", [&] { return from<std::string>(signature); });
        return Gufunc(detail::define_traced(text, traced_body(name, body), {.name = name}));
      },
      nb::arg().none(), nb::arg(), nb::arg());

  module.def("gufunc_for_item", [](const std::string& name, const nb::callable& body,
                                   const nb::tuple& item) {
    return Gufunc(detail::define_for_item(name, traced_body(name, body), inputs_from(name, item)));
  });
  module.def("compile", [](const Gufunc& gufunc, const nb::tuple& examples) {
    return Gufunc(detail::compile(gufunc, inputs_from("compile", examples)));
  });
  module.def("export_c", [](const Gufunc& gufunc, const nb::tuple& examples, nb::handle name,
                            nb::handle directory) {
    const auto options = naming("export_c", [&] {
      return ExportOptions{from<std::string>(name), from<std::string>(directory)};
    });
    detail::export_c(gufunc, inputs_from("export_c", examples), options);
  });

  nb::class_<FusedFunction>(module, "Fused")
      .def("__init__",
           [](FusedFunction* self, const std::string& name, const nb::callable& body) {
             new (self) FusedFunction{name, detail::fuse(name, traced_body(name, body))};
           })
      .def("__call__",
           [](const FusedFunction& self, const nb::args& given) { return values_of(self(given)); });

  nb::class_<MappedFunction>(module, "Mapped")
      .def("__init__",
           [](MappedFunction* self, const std::string& name, const nb::callable& body,
              const nb::tuple& in_axes) {
             const MappedAxes axes(from<AxisList>(in_axes));
             new (self) MappedFunction{name, detail::vmap(name, mapped_body(name, body), axes)};
           })
      .def("__call__", [](const MappedFunction& self, const nb::args& given) {
        const detail::MappedResults results = self(given);
        return nb::make_tuple(values_of(results.arrays), results.tag);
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
