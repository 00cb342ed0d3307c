#pragma once

// A program as a C99 source and header that need only libm.

#include <corewise/dims.hpp>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.hpp"

namespace corewise::detail::ir {

struct COperand {
  enum class Role : std::uint8_t { input, key, output };

  Role role;
  DType dtype;
  Dims core;
  bool is_shared;  ///< The entry for stacks takes one core for all items.
};

/// What the header says of a program.
struct CInterface {
  std::string name;  ///< The only text of the user's. It must have passed `check_c_name`.
  std::vector<COperand> operands;
  std::map<std::uint8_t, std::set<std::string_view>> causes;  ///< Of each status.
};

struct CFiles {
  std::string header;
  std::string source;
};

CFiles c_files(const Program& program, const CInterface& interface);

}  // namespace corewise::detail::ir
