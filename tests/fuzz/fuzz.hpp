#pragma once

// Each file here defines `check`, and `./dev fuzz` links it with libFuzzer. A parser may refuse its
// input with a ValueError; any other exception, a sanitizer's report or a broken `require` is a
// fault.

#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

void check(std::string_view input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    check({reinterpret_cast<const char*>(data), size});
  } catch (const corewise::ValueError& refusal) {
    require(*refusal.what() != '\0');
  }
  return 0;
}
