#include "function/passes/loop_bodies.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "function/passes/queries.hpp"
#include "function/running/work.hpp"

namespace corewise::detail::function {
namespace {

/// In simple operations on one element.
constexpr double most_inlined_work = 64;
/// A larger result of a ufunc is better computed again, within its chain, than kept in memory.
constexpr std::int64_t most_hoisted_bytes = 4096;

using Renames = std::map<VariableId, VariableId>;

void rename_all(Trace& trace, const Renames& renames) {
  for (Step& step : trace.steps) {
    for_each_use(step, [&](VariableId& value) {
      while (renames.contains(value)) value = renames.at(value);
    });
  }
}

bool is_result(const Trace& trace, VariableId value) {
  return std::ranges::count(trace.results, value, &Place::variable) != 0;
}

/// Replaces each list of steps, inner ones first, by what `emit(step, list)` adds for its steps.
void rebuild(std::vector<Step>& steps, const auto& emit) {
  std::vector<Step> rebuilt;
  for (Step& step : steps) {
    rebuild(step.body, emit);
    emit(step, rebuilt);
  }
  steps = std::move(rebuilt);
}

bool is_worth_inlining(const Trace& trace, const Step& branch) {
  double work = 0;
  for (const Step& step : branch.body) {
    if (step.is_loop()) return false;
    // In a function of whole arrays no mask guards a step, only the branch around it.
    const Place* const mask = step.condition();
    if (step.is_guarded && (mask == nullptr || mask->variable != branch.condition()->variable))
      return false;
    work +=
        work_of(step) * (row_of(step.operation->computation.ufunc).cost == Cost::heavy ? 32 : 1);
  }
  const auto is_returned = [&](const Carry& carry) { return is_result(trace, carry.final); };
  return work <= most_inlined_work && std::ranges::none_of(branch.carries, is_returned);
}

bool may_be_hoisted(const Trace& trace, const Step& step) {
  if (step.is_loop() || step.is_guarded || !is_pure(step)) return false;
  return step.operation->computation.id != PrimitiveId::map ||
         trace.values[step.outputs()[0].variable].bytes <= most_hoisted_bytes;
}

/// For each step of the loop's body, whether it must stay there.
std::vector<bool> steps_that_stay(const Trace& trace, const Step& loop) {
  std::set<VariableId> inside{loop.index};
  for (const Carry& carry : loop.carries) inside.insert({carry.current, carry.next});
  std::vector<bool> stays(loop.body.size());
  const auto keep_if_tied = [&](std::size_t i) {
    const Step& step = loop.body[i];
    if (stays[i]) return false;
    bool is_tied = !may_be_hoisted(trace, step);
    const auto heed = [&](VariableId value) { is_tied = is_tied || inside.contains(value); };
    for_each_use(step, heed);
    for_each_result(step, heed);
    if (!is_tied) return false;
    for_each_result(step, [&](VariableId value) { inside.insert(value); });
    // What it updates stays too, or each round would have to copy that.
    for (const VariableId value : updated_by(step)) {
      if (trace.values[value].kind == Variable::Kind::temporary) inside.insert(value);
    }
    stays[i] = true;
    return true;
  };
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (std::size_t i = 0; i < stays.size(); ++i) has_changed = keep_if_tied(i) || has_changed;
    for (std::size_t i = stays.size(); i-- > 0;) has_changed = keep_if_tied(i) || has_changed;
  }
  return stays;
}

}  // namespace

void drop_constant_state(Trace& trace) {
  Renames renames;
  rebuild(trace.steps, [&](Step& step, std::vector<Step>& steps) {
    std::erase_if(step.carries, [&](const Carry& carry) {
      VariableId next = carry.next;
      while (renames.contains(next)) next = renames.at(next);
      const bool is_condition = step.condition() != nullptr && step.condition()->variable == next;
      if (next != carry.current || is_condition || is_result(trace, carry.final)) return false;
      renames[carry.current] = renames[carry.final] = carry.initial;
      return true;
    });
    steps.push_back(std::move(step));
  });
  rename_all(trace, renames);
}

void inline_cheap_branches(Trace& trace) {
  Renames renames;
  rebuild(trace.steps, [&](Step& step, std::vector<Step>& steps) {
    if (!is_branch(step) || !is_worth_inlining(trace, step))
      return steps.push_back(std::move(step));
    for (const Carry& carry : step.carries) {
      renames[carry.current] = carry.initial;
      renames[carry.final] = carry.next;
    }
    std::ranges::move(step.body, std::back_inserter(steps));
  });
  rename_all(trace, renames);
}

void hoist_invariants(Trace& trace) {
  rebuild(trace.steps, [&](Step& step, std::vector<Step>& steps) {
    if (step.limit > 1) {
      const std::vector<bool> stays = steps_that_stay(trace, step);
      std::vector<Step> body = std::exchange(step.body, {});
      for (std::size_t i = 0; i < body.size(); ++i)
        (stays[i] ? step.body : steps).push_back(std::move(body[i]));
    }
    steps.push_back(std::move(step));
  });
}

}  // namespace corewise::detail::function
