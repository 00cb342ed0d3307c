#pragma once

// How a failed item's status gets from a kernel to the engine. `Call::failures` holds only
// positions, since back ends outside the library fill and read it too.

#include <cstdint>
#include <span>
#include <vector>

namespace corewise::detail {

struct FailedItem {
  std::int64_t position;
  std::uint8_t status;  ///< A program's says which of its steps failed. A primitive's is 1.
};

/// Stands for a status that a back end did not pass on. No step has this number.
inline constexpr std::uint8_t lost_status = 0x7f;

/// The failed items of the kernel that this thread runs while it lives.
class FailureLog {
 public:
  FailureLog();
  FailureLog(const FailureLog&) = delete;
  FailureLog& operator=(const FailureLog&) = delete;
  ~FailureLog();

  /// Appends to a `Call::failures`, on the thread that got the call. If another back end has put a
  /// list of its own there, the statuses are lost, and so an index out of bounds is thrown at once.
  static void append(std::vector<std::int64_t>& failures, std::span<const FailedItem> items);

  std::vector<FailedItem> items() const;

  std::vector<std::int64_t> positions;  ///< For `Call::failures`.

 private:
  std::vector<FailedItem> appended_;
  FailureLog* outer_;
};

}  // namespace corewise::detail
