#pragma once

// A program as C with vector types, and the way back in from what the compiler makes of it.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backends/native/jit/lane_function.hpp"
#include "ir/program.hpp"

namespace corewise::detail::native {

struct VectorC {
  /// `uniform` has a bit for each input that is the same in all lanes.
  VectorC(const ir::Program& simple, std::uint32_t uniform);

  /// From the bytes of a shared library. Throws BackendError if they cannot be loaded.
  std::unique_ptr<const LaneFunction> load(std::string_view library) const;

  std::string source;
  std::vector<std::string> flags;  ///< All that ties the binary to a CPU is in here.
  std::vector<ir::Instruction> calls;
  std::int64_t granule;
  std::int64_t width;
  std::int64_t stack_bytes;
  std::size_t inputs;
  bool can_fail;
};

}  // namespace corewise::detail::native
