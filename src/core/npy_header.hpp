#pragma once

#include <corewise/dims.hpp>
#include <corewise/dtype.hpp>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/file.hpp"

namespace corewise::detail {

/// What a `.npy` file says about the data that follows.
struct NpyHeader {
  DType dtype = float64;
  bool swapped = false;  ///< Stored in the other byte order than this machine's.
  bool fortran_order = false;
  Dims shape = {};
};

/// Reads the header, leaving the file at the data, and checks that all of that is there.
/// Throws ValueError with the file's name and the cause.
NpyHeader read_npy_header(InputFile& file);

/// The bytes that go before the data, in this machine's byte order: a multiple of `alignment`,
/// which is one of 64.
std::string format_npy_header(const NpyHeader& header, std::int64_t alignment = 64);

}  // namespace corewise::detail
