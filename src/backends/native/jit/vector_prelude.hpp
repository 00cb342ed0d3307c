#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace corewise::detail::native {

/// C that defines what ir/emit.hpp asks for, and arithmetic, for this CPU. `widest` is the size of
/// the program's largest real. With one lane the types are plain numbers.
std::string vector_prelude(std::int64_t lanes, std::int64_t widest);

/// All that ties a compiled program to a CPU is in here.
std::vector<std::string> compiler_flags();

}  // namespace corewise::detail::native
