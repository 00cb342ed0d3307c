#pragma once

// What becomes of the items that a kernel reports as failed: an exception, or statuses.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dispatch/failure_log.hpp"
#include "operation/plan.hpp"

namespace corewise::detail {

/// A call in a traced function that can raise.
struct Fault {
  std::uint8_t status;     ///< Of an item that fails there. Several calls may share one.
  std::string place;       ///< "solve at filter.py:31"
  std::string_view cause;  ///< As `Failure::cause`.
};

struct Faults {
  std::string function;
  std::vector<Fault> all;
};

/// Whether a failed item of this call can be an error.
inline bool can_raise(const Arguments& call) {
  const Failure::Kind kind = call.operation.failure.kind;
  return kind == Failure::Kind::index ||
         (kind == Failure::Kind::linalg && call.options.errors == Errors::raise);
}

/// Throws for the items in the log; or, if `statuses` is not null, sets that as
/// `execute_with_flags` returns it. Under `Errors::nan` only an index out of bounds counts.
void report_failures(const Operation& operation, Errors errors, const Plan& plan,
                     const FailureLog& log, Array* statuses);

}  // namespace corewise::detail
