#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "module.hpp"

namespace corewise::python {
namespace {

disk::Mode mode_of(bool writable) { return writable ? disk::Mode::update : disk::Mode::read; }

/// Calls a function that `shared_owner` keeps. The GIL must be held.
void call_owned(const std::shared_ptr<const void>& function, const auto&... arguments) {
  call_python(static_cast<const PyObject*>(function.get()), nb::make_tuple(arguments...));
}

}  // namespace

void bind_disk(nb::module_& module) {
  module.def("open_file", [](nb::handle path, bool writable) {
    return make_ndarray(disk::open(from<std::string>(path), mode_of(writable)));
  });
  module.def("open_sliceable", [](nb::handle shape, nb::handle dtype, bool writable,
                                  const nb::callable& access, const std::string& identity,
                                  nb::handle chunks) {
    const auto through_python = [access = shared_owner(access)](std::span<const Slice> box,
                                                                const Array& host, bool writing) {
      with_gil([&] {
        nb::list slices;
        for (const Slice& slice : box)
          slices.append(nb::slice(slice.start.value_or(0), slice.stop.value_or(0), slice.step));
        call_owned(access, nb::tuple(slices), make_ndarray(host), writing);
      });
    };
    const auto [extents, type] = naming("open", [&] {
      return std::pair(from<Dims>(shape),
                       from<DType>(numpy().attr("dtype")(dtype).attr("newbyteorder")("=")));
    });
    return make_ndarray(detail::open_sliceable(extents, type, mode_of(writable), through_python,
                                               identity, from<Dims>(chunks)));
  });
  module.def("flush", [](nb::handle x) { disk::flush(from<Held>(x).array); });
  module.def(
      "set_memory_limit",
      [](nb::handle bytes) {
        disk::set_memory_limit(
            naming("set_memory_limit", [&] { return from<std::int64_t>(bytes); }));
      },
      nb::arg().none());
  module.def("get_memory_limit", disk::get_memory_limit);
  module.def("set_scratch_folder",
             [](nb::handle path) { disk::set_scratch_folder(from<std::string>(path)); });
  module.def("get_scratch_folder", [] { return nb::bytes(disk::get_scratch_folder().c_str()); });
  module.def("set_tile_device", disk::set_tile_device);
  module.def("get_tile_device", disk::get_tile_device);
  module.def(
      "set_progress",
      [](nb::handle report) {
        if (report.is_none()) {
          disk::set_progress({});
          return;
        }
        disk::set_progress([report = shared_owner(report)](const disk::Progress& progress) {
          with_gil([&] { call_owned(report, progress.name, progress.done, progress.ended); });
        });
      },
      nb::arg().none());
}

}  // namespace corewise::python
