#include "function/faults.hpp"

namespace corewise::detail::function {

Failure failure_of(const Trace& trace) {
  Failure joint = never_fails;
  for_each_step(trace.steps, [&](const Step& step) {
    if (!step.raises) return;
    const Failure& own = step.operation->failure;
    if (joint.kind != Failure::Kind::linalg) joint = own;
    if (own.kind == joint.kind && own.cause != joint.cause)
      joint.cause = "refused by one of the body's routines";
  });
  return joint;
}

}  // namespace corewise::detail::function
