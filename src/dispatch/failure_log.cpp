#include "dispatch/failure_log.hpp"

#include <algorithm>
#include <corewise/errors.hpp>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "ir/program.hpp"

namespace corewise::detail {
namespace {

thread_local FailureLog* innermost_log = nullptr;

}  // namespace

FailureLog::FailureLog() : outer_(std::exchange(innermost_log, this)) {}
FailureLog::~FailureLog() { innermost_log = outer_; }

void FailureLog::append(std::vector<std::int64_t>& failures, std::span<const FailedItem> items) {
  FailureLog* const log = innermost_log;
  const bool keeps_statuses = log != nullptr && &log->positions == &failures;
  for (const FailedItem& item : items) {
    failures.push_back(item.position);
    if (keeps_statuses) {
      log->appended_.push_back(item);
    } else if ((item.status & ir::index_fault) != 0) {
      fail<IndexError>("gufunc", "an index is out of bounds");
    }
  }
}

std::vector<FailedItem> FailureLog::items() const {
  if (std::ranges::equal(positions, appended_, {}, {}, &FailedItem::position)) return appended_;
  // Another back end has added or moved some. Only whether an index failed is still certain.
  const bool by_index = std::ranges::any_of(
      appended_, [](const FailedItem& item) { return (item.status & ir::index_fault) != 0; });
  std::vector<FailedItem> items;
  items.reserve(positions.size());
  const std::uint8_t status = by_index ? lost_status | ir::index_fault : lost_status;
  for (const std::int64_t position : positions) items.push_back({position, status});
  return items;
}

}  // namespace corewise::detail
