#include "function/faults.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "core/text.hpp"
#include "ir/program.hpp"
#include "operation/failures.hpp"

namespace corewise::detail::function {
namespace {

int number_in(std::uint8_t status) { return status & ~ir::index_fault; }

/// Where the step can fail, with the statuses that its operation gives.
std::vector<Fault> faults_of(const Step& step) {
  const Operation& operation = *step.operation;
  // A step without a name is a part of a built-in, such as a check of its input.
  const bool has_line = !step.line.empty() && !operation.name.empty();
  const std::string place = has_line ? text(operation.name, " at ", step.line) : operation.name;
  if (!operation.trace) {
    const bool is_index = operation.failure.kind == Failure::Kind::index;
    const std::uint8_t status = is_index ? ir::index_fault | 1 : 1;
    return {{status, place, operation.failure.cause}};
  }
  std::vector<Fault> faults;
  for (const Fault& inner : operation.faults->all) {
    if (step.errors == Errors::raise || (inner.status & ir::index_fault) != 0)
      faults.push_back({inner.status,
                        text(place, place.empty() || inner.place.empty() ? "" : ": ", inner.place),
                        inner.cause});
  }
  return faults;
}

}  // namespace

void number_faults(Trace& trace, Operation& gufunc) {
  Faults faults{.function = gufunc.name, .all = {}};
  std::map<std::string, int> offsets;  // The rounds of an unrolled loop share their numbers.
  int taken = 0;
  gufunc.failure = never_fails;
  for_each_step(trace.steps, [&](Step& step) {
    if (!step.raises) return;
    std::vector<Fault> own = faults_of(step);
    std::string key;
    int count = 0;
    for (const Fault& fault : own) {
      key += text(fault.status, ' ', fault.place, ' ', fault.cause, '\n');
      count = std::max(count, number_in(fault.status));
    }
    const auto [offset, is_new] = offsets.try_emplace(std::move(key));
    if (is_new) {
      // When the numbers run out they are used again, and a message names each call that has one.
      offset->second = taken + count < lost_status ? taken : 0;
      taken = offset->second + count;
      for (Fault& fault : own) {
        fault.status += offset->second;
        faults.all.push_back(std::move(fault));
      }
    }
    const Failure& failure = step.operation->failure;
    const bool is_index = failure.kind == Failure::Kind::index;
    step.fault = (offset->second + 1) | (is_index && !step.operation->trace ? ir::index_fault : 0);
    if (gufunc.failure.kind != Failure::Kind::index) gufunc.failure = failure;
  });
  gufunc.faults = std::make_shared<const Faults>(std::move(faults));
}

void name_faults(Trace& trace, std::string_view function) {
  for_each_step(trace.steps, [&](Step& step) {
    if (!step.raises) return;
    Operation named = *step.operation;
    named.faults = std::make_shared<const Faults>(Faults{std::string(function), faults_of(step)});
    step.operation = std::make_shared<const Operation>(std::move(named));
  });
}

Array status_at(const Step& step, const Array& own) {
  return where((own & lost_status) == lost_status, own, own + (number_in(step.fault) - 1));
}

}  // namespace corewise::detail::function
