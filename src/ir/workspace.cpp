#include "ir/workspace.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ir/cooperation.hpp"

namespace corewise::detail::ir {

std::vector<bool> workspace_locals(const Program& program) {
  constexpr std::int64_t largest_variable = 64;
  std::int64_t room = 512;  // In elements, for arrays on the stack.
  std::vector<bool> is_placed = indexed_locals(program);
  for (Id id = 0; const Local& local : program.locals) {
    const bool is_indexed = is_placed[id];
    const bool fits = local.size <= (is_indexed ? std::min(room, largest_variable) : 1024);
    const bool is_own = !program.is_external(id) && !local.table;
    is_placed[id++] = is_own && !fits;
    if (is_own && fits && is_indexed) room -= local.size;
  }
  return is_placed;
}

}  // namespace corewise::detail::ir
