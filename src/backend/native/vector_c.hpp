#pragma once

// A program as C with vector types, and the way back in from what the compiler makes of it.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backend/native/block_function.hpp"
#include "kernel/program.hpp"

namespace corewise::detail::native {

struct VectorC {
  /// `uniform` has a bit for each input that is the same in all lanes.
  VectorC(const kernel::Program& program, std::uint32_t uniform);

  /// From the bytes of a shared library. Throws BackendError if they cannot be loaded.
  std::unique_ptr<const BlockFunction> load(std::string_view library) const;

  std::string source;
  std::vector<std::string> flags;  ///< All that ties the binary to a CPU is in here.
  std::vector<kernel::Instruction> calls;
  std::int64_t granule;
  std::int64_t width;
  std::int64_t stack_bytes;
  std::size_t inputs;
  bool can_fail;
};

}  // namespace corewise::detail::native
