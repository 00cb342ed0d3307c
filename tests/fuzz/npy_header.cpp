#include "core/npy_header.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

#include "fuzz.hpp"

namespace {

using corewise::detail::NpyHeader;

/// The header and what follows it are one file, in memory.
NpyHeader read(std::string_view header, std::int64_t data_bytes) {
  static const int descriptor = memfd_create("npy", 0);
  require(ftruncate(descriptor, 0) == 0);
  require(pwrite(descriptor, header.data(), header.size(), 0) == std::ssize(header));
  require(ftruncate(descriptor, std::ssize(header) + data_bytes) == 0);
  corewise::detail::InputFile file("load", "/proc/self/fd/" + std::to_string(descriptor));
  return corewise::detail::read_npy_header(file);
}

}  // namespace

void check(std::string_view input) {
  constexpr std::int64_t data_bytes = 1 << 20;
  const NpyHeader parsed = read(input, input.size() % 2 == 0 ? data_bytes : 0);
  [&]() noexcept {
    const NpyHeader again = read(format_npy_header(parsed), 2 * data_bytes);
    require(again.dtype == parsed.dtype && again.shape == parsed.shape);
    require(again.fortran_order == parsed.fortran_order);
  }();
}
