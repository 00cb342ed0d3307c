#include "function/passes/tidy.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/shape.hpp"
#include "core/text.hpp"
#include "function/passes/in_place.hpp"
#include "function/passes/index_ranges.hpp"
#include "function/passes/loop_bodies.hpp"
#include "function/passes/queries.hpp"

namespace corewise::detail::function {
namespace {

/// Replaces values by equal ones, and drops the steps that defined them.
class Replacements {
 public:
  explicit Replacements(const Trace& trace) : stand_in_(trace.values.size()) {
    std::iota(stand_in_.begin(), stand_in_.end(), 0);
    for (const Place& result : trace.results) results_.insert(result.variable);
    for_each_step(trace.steps, [&](const Step& step) {
      for (const VariableId value : updated_by(step)) updated_.insert(value);
    });
  }

  /// A result must stay, or the caller would get two arrays that share their elements.
  bool is_result(VariableId value) const { return results_.contains(value); }
  /// Whether a later value wants to take over its storage.
  bool is_updated(VariableId value) const { return updated_.contains(value); }
  void replace(VariableId value, VariableId by) { stand_in_[value] = by; }

  /// Brings each step up to date, and drops it if `is_replaced(step)`. That gets a loop's body
  /// after `enter(loop)`, and before `leave()`.
  void rewrite(std::vector<Step>& steps, const auto& is_replaced, const auto& enter,
               const auto& leave) {
    std::vector<Step> kept;
    for (Step& step : steps) {
      if (step.is_loop()) {
        enter(step);
        rewrite(step.body, is_replaced, enter, leave);
        leave();
      }
      for_each_use(step, [&](VariableId& value) { value = stand_in_[value]; });
      if (step.is_loop() || !is_replaced(step)) kept.push_back(std::move(step));
    }
    steps = std::move(kept);
  }

 private:
  std::vector<VariableId> stand_in_;
  std::set<VariableId> results_;
  std::set<VariableId> updated_;
};

/// Whether it assigns a view to itself, as Python does last in `x[1:] += y`.
bool is_self_assignment(const Step& step) {
  if (step.operation->computation.id != PrimitiveId::copy) return false;
  const Place& from = step.places[0];
  const Place& to = step.places[1];
  const DType dtype = step.operation->loops[0][0];
  return !from.is_number() && from.variable == to.base && from.offset == to.offset &&
         from.layout.dtype == dtype && to.layout.dtype == dtype &&
         from.layout.loop_strides == to.layout.loop_strides;
}

/// Equal for calls that put the same elements at the same offsets of their outputs.
std::string fingerprint(const Trace& trace, const Step& step) {
  const Operation& operation = *step.operation;
  const Computation& computation = operation.computation;
  std::string key =
      text(join(operation.loops[0]), step.loop_shape, step.raises, step.errors == Errors::nan,
           reinterpret_cast<std::uintptr_t>(operation.trace.get()), ' ',
           reinterpret_cast<std::uintptr_t>(operation.derivative.get()));
  key.append(reinterpret_cast<const char*>(&computation), sizeof computation);
  for (std::size_t i = 0; i < step.places.size(); ++i) {
    const Place& place = step.places[i];
    const Layout& layout = place.layout;
    key += text(' ', step.is_output(i) ? trace.values[place.variable].bytes : place.variable, ' ',
                place.offset, layout.dtype, layout.loop_strides, layout.core_shape,
                layout.core_strides);
    if (step.is_output(i)) key += text(trace.values[place.variable].dtype);
    std::array<char, 16> element{};
    if (place.is_number()) place.number.store(layout.dtype, element.data());
    key.append(element.data(), element.size());
  }
  return key;
}

/// Finds the values that the results, and the steps that can raise, depend on.
class Needs {
 public:
  explicit Needs(const Trace& trace) : is_needed_(trace.values.size()) {
    for (const Place& result : trace.results) need(result.variable);
    // A round needs state from the round before, so one pass backward may not be enough.
    while (std::exchange(has_grown_, false)) visit(trace.steps);
  }

  bool operator()(VariableId value) const { return is_needed_[value]; }

  bool operator()(const Step& step) const {
    const auto is_needed = [&](const auto& part) { return (*this)(part); };
    return step.raises || std::ranges::any_of(step.outputs(), is_needed, &Place::variable) ||
           std::ranges::any_of(step.carries, is_needed, &Carry::final) ||
           std::ranges::any_of(step.body, is_needed);
  }

 private:
  void need(VariableId value) {
    has_grown_ = has_grown_ || !is_needed_[value];
    is_needed_[value] = true;
  }

  void visit(const std::vector<Step>& steps) {
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
      if (!(*this)(*step)) continue;
      if (!step->is_loop()) {
        for_each_use(*step, [&](VariableId value) { need(value); });
        continue;
      }
      if (const Place* const condition = step->condition()) need(condition->variable);
      for (const Carry& carry : step->carries) {
        if (!is_needed_[carry.final] && !is_needed_[carry.current]) continue;
        for (const VariableId value : {carry.initial, carry.current, carry.next}) need(value);
      }
      visit(step->body);
    }
  }

  std::vector<bool> is_needed_;
  bool has_grown_ = true;
};

void drop_unused(std::vector<Step>& steps, const Needs& is_needed) {
  std::erase_if(steps, [&](const Step& step) { return !is_needed(step); });
  for (Step& step : steps) {
    std::erase_if(step.carries, [&](const Carry& carry) { return !is_needed(carry.current); });
    if (step.index != no_variable && !is_needed(step.index)) step.index = no_variable;
    drop_unused(step.body, is_needed);
  }
}

}  // namespace

void forward_copies(Trace& trace) {
  Replacements values(trace);
  std::set<VariableId> state;  // Of loops, and what is computed from that.
  const auto is_replaced = [&](const Step& step) {
    for_each_use(step, [&](VariableId value) {
      if (state.contains(value)) state.insert(step.outputs()[0].variable);
    });
    const bool is_idle = is_self_assignment(step);
    if (!is_idle && !is_plain_copy(trace, step)) return false;
    const VariableId original = step.places[0].variable;
    const VariableId copy = step.places[1].variable;
    // Updated in place, an original that all items share would be computed once for each of them.
    // A loop's state is each item's own already.
    if (values.is_result(copy) ||
        (!is_idle && values.is_updated(copy) && !state.contains(original)))
      return false;
    values.replace(copy, original);
    return true;
  };
  const auto enter = [&](const Step& loop) {
    for (const Carry& carry : loop.carries) state.insert({carry.current, carry.final});
  };
  values.rewrite(trace.steps, is_replaced, enter, [] {});
}

void merge_repeats(Trace& trace) {
  Replacements values(trace);
  // For each loop that is open, the outputs of its steps so far.
  std::vector<std::map<std::string, std::vector<VariableId>>> scopes(1);
  const auto is_replaced = [&](const Step& step) {
    std::vector<VariableId> outputs;
    for (const Place& output : step.outputs()) {
      if (output.base != no_variable || values.is_updated(output.variable)) return false;
      outputs.push_back(output.variable);
    }
    if (!is_pure(step)) return false;
    const std::string key = fingerprint(trace, step);
    const auto scope = std::ranges::find_if(scopes, [&](auto& seen) { return seen.contains(key); });
    if (scope == scopes.end()) {
      scopes.back()[key] = outputs;
      return false;
    }
    if (std::ranges::any_of(outputs, [&](VariableId x) { return values.is_result(x); }))
      return false;
    for (std::size_t i = 0; i < outputs.size(); ++i) values.replace(outputs[i], scope->at(key)[i]);
    return true;
  };
  values.rewrite(
      trace.steps, is_replaced, [&](const Step&) { scopes.emplace_back(); },
      [&] { scopes.pop_back(); });
}

void drop_unused(Trace& trace) { drop_unused(trace.steps, Needs(trace)); }

Trace tidied(Trace trace) {
  drop_index_checks(trace);
  forward_copies(trace);
  drop_unused(trace);  // An idle reader would keep an update from being in place.
  mask_updates(trace);
  forward_copies(trace);
  drop_constant_state(trace);
  drop_unused(trace);
  inline_cheap_branches(trace);
  hoist_invariants(trace);
  forward_copies(trace);
  merge_repeats(trace);
  drop_unused(trace);
  postpone_updates(trace);
  verify(trace);
  return trace;
}

}  // namespace corewise::detail::function
