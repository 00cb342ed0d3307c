#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "module.hpp"

namespace corewise::python {

void bind_backends(nb::module_& module) {
  const auto name_of = [](const Device& device) { return device.name(); };
  nb::class_<Device>(module, "Device", "The back end that holds an array and computes on it.")
      .def(
          "__init__", [](Device* self, nb::handle name) { new (self) Device(device_from(name)); },
          nb::arg("name").none() = nb::none())
      .def_prop_ro("name", name_of)
      .def_prop_ro("_is_host", is_host)
      .def("__str__", name_of)
      .def("__repr__",
           [](const Device& self) { return nb::str("Device({!r})").format(self.name()); })
      .def("__hash__", [](const Device& self) { return nb::hash(nb::cast(self.name())); })
      .def(
          "__eq__", [](const Device& a, const Device& b) { return a == b; }, nb::is_operator())
      .def(
          "__eq__",
          // Libraries that take our host arrays for NumPy's ask whether they are on "cpu".
          [](const Device& a, std::string_view b) {
            return a.name() == b || (b == "cpu" && is_host(a));
          },
          nb::is_operator())
      .def("__reduce__", [](const Device& self) {
        return nb::make_tuple(nb::type<Device>(), nb::make_tuple(self.name()));
      });

  // As `use`, for as long as a `with` block lasts.
  using Scope = std::optional<DeviceScope>;
  nb::class_<Scope>(module, "Scope")
      .def("__init__", [](Scope* self, const Device& device) { new (self) Scope(device); })
      .def("close", [](Scope& self) { self.reset(); });

  module.def("call_on", [](const Device& device, nb::handle function, const nb::tuple& arguments,
                           const nb::dict& keywords) {
    const auto scope = use(device);
    return call_python(function, arguments, keywords);
  });

  module.def("is_eager", detail::is_eager);

  module.def("backends", [] {
    nb::dict all;
    for (const auto& [name, info] : backends()) {
      all[name.c_str()] = nb::make_tuple(info.available, info.reason, info.details);
    }
    return all;
  });
  module.def("offer_cuda", [](const nb::bytes& folder) { detail::offer_cuda(folder.c_str()); });
  module.def("offer_blas", [](const nb::bytes& path) { detail::offer_blas(path.c_str()); });
  module.def("offer_compiler", [](const nb::bytes& path) { detail::offer_compiler(path.c_str()); });
  module.def("set_compiler", [](nb::handle name) { set_compiler(from<std::string>(name)); });
  module.def("set_cache_dir", [](nb::handle path) { set_cache_dir(from<std::string>(path)); });
  module.def(
      "set_cache_size",
      [](nb::handle bytes) {
        set_cache_size(naming("set_cache_size", [&] { return from<std::int64_t>(bytes); }));
      },
      nb::arg().none());
  module.def("counters", counters);
  module.def("free_cached_memory", free_cached_memory);
  module.def("get_num_threads", get_num_threads);
  module.def("set_num_threads", set_num_threads);
  module.def("explain", [](const nb::callable& calls, bool source) {
    return explain({.source = source}, [&] {
      try {
        call_python(calls, nb::tuple());
      } catch (const nb::python_error& error) {
        // NOLINTNEXTLINE(bugprone-std-exception-baseclass)
        if (is_values_needed(error)) throw detail::ValuesNeeded{};
        throw;
      }
    });
  });
}

}  // namespace corewise::python
