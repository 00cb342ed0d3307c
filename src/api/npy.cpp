// `load` and `save`: between `.npy` files and arrays, on any back end.

#include "api/npy.hpp"

#include <atomic>
#include <cstddef>
#include <iterator>
#include <memory>
#include <string>
#include <utility>

#include "api/compose.hpp"
#include "core/byte_order.hpp"
#include "core/long_call.hpp"
#include "operation/recorder.hpp"

namespace corewise {
namespace detail {
namespace {

/// It is known by its address, since a user's memory may be compiled without what `dynamic_cast`
/// needs.
std::atomic<const FileMemory*> the_file_memory = nullptr;

Array read_to_native(InputFile& file) {
  const NpyHeader header = read_npy_header(file);
  const Array x = backend("native").empty(header.shape, header.dtype,
                                          header.fortran_order ? Order::F : Order::C);
  std::byte* const data = address_of(x.state()).host();
  file.read(data, x.nbytes());
  if (header.swapped) swap_words(data, x.nbytes(), itemsize(real_dtype(header.dtype)));
  // Any byte but 0 is true, and C++ allows only 1.
  if (header.dtype == bool_) not_equal(view_as(x, uint8), 0, {.out = x});
  return x;
}

}  // namespace

FileMemory::FileMemory() { the_file_memory = this; }

const FileMemory* FileMemory::of(const Backend& backend) {
  const FileMemory* const memory = the_file_memory;
  return memory == backend.memory ? memory : nullptr;
}

}  // namespace detail

Array Namespace::load(const std::string& path) const {
  const auto file = std::make_shared<detail::InputFile>("load", path);
  const detail::FileMemory* const files = detail::FileMemory::of(device_.backend());
  const Array in_place = files != nullptr ? files->load_in_place(file) : Array{};
  if (!in_place.defined()) return detail::read_to_native(*file).to_device(device_);
  detail::ArrayState own = in_place.state();
  own.backend = &device_.backend();
  own.scope = detail::current_scope();
  return detail::make_array(std::move(own));
}

void save(const std::string& path, const Array& x) {
  detail::require_values(x);
  const detail::Unrecorded unrecorded;
  const detail::NpyHeader header{.dtype = x.dtype(),
                                 .fortran_order = x.f_contiguous() && !x.c_contiguous(),
                                 .shape = x.shape()};
  const auto file = std::make_shared<detail::ReplacingFile>(
      "save", path.ends_with(".npy") ? path : path + ".npy");
  const detail::FileMemory* const files = detail::FileMemory::of(*x.state().backend);
  if (files != nullptr && files->save_by_naming(*file, header, x)) return;

  const std::string start = detail::format_npy_header(header);
  file->write_at(0, start.data(), std::ssize(start));
  if (files != nullptr) {
    files->write_elements(file, std::ssize(start), header, x);
  } else {
    Array packed = x.to_device("native");
    if (!header.fortran_order && !packed.c_contiguous()) packed = packed.copy();
    const detail::LongCall long_call;
    file->write_at(std::ssize(start), packed.untyped_data(), packed.nbytes());
  }
  file->commit();
}

}  // namespace corewise
