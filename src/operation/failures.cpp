#include "operation/failures.hpp"

#include <algorithm>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "ir/program.hpp"
#include "operation/engine.hpp"

namespace corewise::detail {
namespace {

/// A message names at most this many of the places where items failed.
constexpr std::size_t most_places = 4;

bool is_index_fault(std::uint8_t status) { return (status & ir::index_fault) != 0; }

/// The statuses lie in the order in which the kernel counted its positions.
Array statuses_of(const std::vector<FailedItem>& items, const Plan& plan) {
  Array all = allocate(Device("native").backend(), uint8, plan.loop_shape,
                       packed_strides(plan.loop_shape, uint8, plan.loop_order));
  auto* const statuses = all.data<std::uint8_t>();
  std::fill_n(statuses, all.size(), 0);
  for (const FailedItem& item : items) statuses[item.position] = item.status;
  return all;
}

Dims index_at(std::int64_t position, const Plan& plan) {
  Dims index = plan.loop_shape;
  for (const std::int64_t axis : reversed(plan.loop_order)) {
    index[axis] = position % plan.loop_shape[axis];
    position /= plan.loop_shape[axis];
  }
  return index;
}

struct Diagnosis {
  std::string place;  ///< "solve at filter.py:31: ", or nothing outside a traced function.
  std::string_view cause;
};

Diagnosis diagnose(const Operation& operation, std::uint8_t status) {
  if (!operation.faults) return {{}, operation.failure.cause};
  const bool is_lost = (status & ~ir::index_fault) == lost_status;
  Diagnosis found;
  for (std::size_t count = 0; const Fault& fault : operation.faults->all) {
    if (is_lost ? is_index_fault(fault.status) != is_index_fault(status) : fault.status != status)
      continue;
    if (++count <= most_places) found.place += text(count > 1 ? " or " : "", fault.place);
    if (count == most_places + 1) found.place += " or a later call";
    found.cause =
        count == 1 || found.cause == fault.cause ? fault.cause : "refused by one of these routines";
  }
  if (!found.place.empty()) found.place += ": ";
  return found;
}

std::string_view function_of(const Operation& operation) {
  return operation.faults ? operation.faults->function : operation.name;
}

/// It gives one example and no count, since a kernel may stop at the first bad index.
[[noreturn]] void refuse_index(const Operation& operation, const Plan& plan,
                               const std::vector<FailedItem>& items) {
  const FailedItem first = std::ranges::min(items, {}, &FailedItem::position);
  const Diagnosis found = diagnose(operation, first.status);
  const bool has_items = operation.trace && !plan.loop_shape.empty();
  fail<IndexError>(function_of(operation), found.place, found.cause,
                   has_items ? text(", for the item at ", index_at(first.position, plan)) : "");
}

/// The message has a clause for each place, in the order of their first items.
[[noreturn]] void refuse_matrices(const Operation& operation, const Plan& plan,
                                  const std::vector<FailedItem>& items) {
  using Located = std::pair<Dims, std::uint8_t>;
  std::vector<Located> located;
  located.reserve(items.size());
  for (const FailedItem& item : items)
    located.emplace_back(index_at(item.position, plan), item.status);
  std::ranges::sort(located, std::ranges::lexicographical_compare, &Located::first);

  std::string message = text(function_of(operation), ": ");
  std::vector<Dims> indices;
  std::vector<std::uint8_t> seen;
  for (const auto& [index, status] : located) {
    indices.push_back(index);
    if (seen.size() > most_places || std::ranges::count(seen, status) != 0) continue;
    if (!seen.empty()) message += "; ";
    seen.push_back(status);
    const auto [place, cause] = diagnose(operation, status);
    const auto count = std::ranges::count(items, status, &FailedItem::status);
    if (seen.size() > most_places) {
      message += "and more failed elsewhere";
    } else if (plan.loop_shape.empty()) {
      message += text(place, "the matrix is ", cause);
    } else {
      message += text(place, count, " of ", element_count(plan.loop_shape), " matrices ",
                      count == 1 ? "is " : "are ", cause, ", the first at ", index);
    }
  }
  throw LinAlgError(message, std::move(indices));
}

}  // namespace

void report_failures(const Operation& operation, Errors errors, const Plan& plan,
                     const FailureLog& log, Array* statuses) {
  std::vector<FailedItem> items = log.items();
  if (operation.computation.id != PrimitiveId::program) {
    const bool is_index = operation.failure.kind == Failure::Kind::index;
    for (FailedItem& item : items) item.status = is_index ? ir::index_fault | 1 : 1;
  }
  const auto is_matrix = [](const FailedItem& item) { return !is_index_fault(item.status); };
  const bool has_bad_index = !std::ranges::all_of(items, is_matrix);
  if (has_bad_index || errors == Errors::nan) std::erase_if(items, is_matrix);
  if (items.empty()) return;
  if (statuses != nullptr) {
    *statuses = statuses_of(items, plan);
    return;
  }
  if (has_bad_index) refuse_index(operation, plan, items);
  refuse_matrices(operation, plan, items);
}

}  // namespace corewise::detail
