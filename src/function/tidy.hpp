#pragma once

#include <cstdint>
#include <vector>

#include "function/trace.hpp"

namespace corewise::detail::function {

/// How often each storage is written and read. A result counts as a read.
struct Usage {
  explicit Usage(const Trace& trace);

  std::vector<std::int64_t> writes;
  std::vector<std::int64_t> reads;
};

/// Without the steps that repeat an earlier one, and those whose outputs nothing reads.
Trace tidied(Trace trace);

}  // namespace corewise::detail::function
