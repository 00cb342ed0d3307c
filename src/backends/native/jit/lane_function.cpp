#include "backends/native/jit/lane_function.hpp"

#include <algorithm>
#include <cstdint>

#include "backends/native/instruction_set.hpp"
#include "ir/program.hpp"

namespace corewise::detail::native {

LaneNeeds::LaneNeeds(const ir::Program& program, const Placement& placement)
    : placement(placement), inputs(program.inputs), can_fail(program.can_fail) {
  for (ir::Id i = 0; i < program.operands; ++i) {
    const std::int64_t size = itemsize(program.locals[i].dtype);
    if (placement.home_of(i) == Home::lanes && size >= 4)
      narrowest = std::max<std::int64_t>(narrowest, instruction_set().vector_bytes / size);
  }
}

LaneFunction::~LaneFunction() = default;

}  // namespace corewise::detail::native
