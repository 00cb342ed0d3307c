#include <algorithm>
#include <corewise/backends.hpp>
#include <corewise/creation.hpp>
#include <span>

#include "backend/backend.hpp"
#include "core/npy_header.hpp"
#include "operation/engine.hpp"

namespace corewise {
namespace {

std::span<std::byte> bytes_of(const Array& packed) {
  return {detail::address_of(packed.state()).host(), static_cast<std::size_t>(packed.nbytes())};
}

}  // namespace

Array Namespace::load(const std::string& path) const {
  detail::InputFile file("load", path);
  const detail::NpyHeader header = detail::read_npy_header(file);
  const Array x = backend("native").empty(header.shape, header.dtype,
                                          header.fortran_order ? Order::F : Order::C);
  const std::span<std::byte> bytes = bytes_of(x);
  file.read(bytes.data(), x.nbytes());

  const std::size_t word = itemsize(detail::real_dtype(header.dtype));
  for (std::size_t at = 0; header.swapped && at < bytes.size(); at += word) {
    std::ranges::reverse(bytes.subspan(at, word));
  }
  // Any byte but 0 is true, and C++ allows only 1.
  if (header.dtype == bool_) {
    for (std::byte& flag : bytes) flag = std::byte{flag != std::byte{0}};
  }
  return x.to_device(device_);
}

void save(const std::string& path, const Array& x) {
  detail::require_values(x);
  Array packed = x.to_device("native");
  const bool fortran_order = packed.f_contiguous() && !packed.c_contiguous();
  if (!fortran_order && !packed.c_contiguous()) packed = packed.copy();
  const std::string header = detail::format_npy_header(
      {.dtype = x.dtype(), .fortran_order = fortran_order, .shape = x.shape()});

  detail::ReplacingFile file("save", path.ends_with(".npy") ? path : path + ".npy");
  file.write(header.data(), std::ssize(header));
  file.write(bytes_of(packed).data(), packed.nbytes());
  file.commit();
}

}  // namespace corewise
