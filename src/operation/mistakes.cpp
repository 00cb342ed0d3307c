#include "core/text.hpp"
#include "operation/engine.hpp"
#include "operation/recorder.hpp"

namespace corewise::detail {

void require_values(const Array& array) {
  // NOLINTNEXTLINE(bugprone-std-exception-baseclass): the caller's handlers must let it pass
  if (is_explaining()) throw ValuesNeeded{};
  if (!is_traced(array)) return;
  if (Recorder::current() == nullptr) refuse_stray("item");
  fail<TypeError>(
      Recorder::current()->name(),
      "a traced array has no values yet, so it cannot steer `if` or `while`, ",
      "become a number or a NumPy array, or select by a mask. Write where(condition, a, b) ",
      "for a branch, while_loop for a loop, and Corewise's functions for those of math");
}

}  // namespace corewise::detail
