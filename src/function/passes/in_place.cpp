#include "function/passes/in_place.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "api/array_call.hpp"
#include "core/shape.hpp"
#include "function/passes/queries.hpp"

namespace corewise::detail::function {
namespace {

using Steps = std::vector<Step>;

/// A single element is as cheap to copy as to update.
bool has_several_elements(const Variable& value) { return value.bytes > itemsize(value.dtype); }

std::int64_t count_uses(const Step& step, const std::set<VariableId>& values) {
  std::int64_t count = 0;
  for_each_use(step, [&](VariableId value) { count += values.contains(value) ? 1 : 0; });
  return count;
}

void rename_uses(std::span<Step> steps, VariableId value, VariableId to) {
  for (Step& step : steps)
    for_each_use(step, [&](VariableId& used) { used = used == value ? to : used; });
}

/// Within a loop, but not in what it starts from.
void rename_inside(Step& loop, VariableId value, VariableId to) {
  rename_uses(loop.body, value, to);
  for (Carry& carry : loop.carries) carry.next = carry.next == value ? to : carry.next;
}

/// Moves the first step, and those that depend on it, behind the others.
void move_first_back(std::span<Step> steps) {
  std::set<VariableId> waiting;
  std::vector<bool> waits;
  for (const Step& step : steps) {
    waits.push_back(waits.empty() || count_uses(step, waiting) != 0);
    if (!waits.back()) continue;
    if (!is_pure(step)) return;
    for_each_result(step, [&](VariableId value) { waiting.insert(value); });
  }
  Steps ordered;
  for (const bool late : {false, true}) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (waits[i] == late) ordered.push_back(std::move(steps[i]));
    }
  }
  std::ranges::move(ordered, steps.begin());
}

void postpone_among(const Trace& trace, Steps& steps) {
  std::set<VariableId> read_later;
  for (std::size_t i = steps.size(); i-- > 0;) {
    std::set<VariableId> contested;
    for (const VariableId old : updated_by(steps[i])) {
      const Variable& value = trace.values[old];
      if (read_later.contains(old) && value.kind == Variable::Kind::temporary &&
          has_several_elements(value)) {
        contested.insert(old);
      }
    }
    for_each_use(steps[i], [&](VariableId value) { read_later.insert(value); });
    if (contested.empty()) continue;
    std::size_t end = steps.size();
    while (count_uses(steps[end - 1], contested) == 0) --end;
    move_first_back(std::span(steps).subspan(i, end - i));
  }
}

/// A step that makes `value` from `earlier`, and leaves the elements that it does not update.
struct Link {
  std::size_t position;
  VariableId value;
  VariableId earlier;
  bool updates;  ///< If not, the two are equal.
};
/// From a value back toward the one that it began as.
using Lineage = std::vector<Link>;

VariableId origin(const Lineage& lineage, VariableId value) {
  return lineage.empty() ? value : lineage.back().earlier;
}

bool has_update(const Lineage& lineage) { return std::ranges::any_of(lineage, &Link::updates); }

bool is_where(const Step& step) {
  return !step.is_loop() && step.operation->computation.ufunc == UfuncId::where;
}

/// For each value, the first one that it may come from by updates. Comparing these spares most
/// `where` steps a search of the steps before them.
void find_roots(const Trace& trace, const Steps& steps, std::vector<VariableId>& roots) {
  for (const Step& step : steps) {
    for (const Carry& carry : step.carries) roots[carry.current] = roots[carry.initial];
    find_roots(trace, step.body, roots);
    for (const Carry& carry : step.carries) roots[carry.final] = roots[carry.next];
    if (step.is_loop()) continue;
    const Place& output = step.outputs()[0];
    const VariableId earlier = is_plain_copy(trace, step) ? step.places[0].variable
                               : is_where(step) && output.base == no_variable
                                   ? step.places[1].variable
                                   : output.base;
    if (earlier != no_variable) roots[output.variable] = roots[earlier];
  }
}

/// The items for which a scalar flag has this value.
struct Side {
  VariableId flag;
  bool value;
};

/// It relies on how loops are traced: what a body computes for an item whose condition is false
/// reaches no result.
class UpdateMasker {
 public:
  explicit UpdateMasker(Trace& trace) : trace_(trace), roots_(trace.values.size()) {
    std::iota(roots_.begin(), roots_.end(), 0);
    find_roots(trace, trace.steps, roots_);
    for_each_step(trace.steps, [&](const Step& step) { note_logic(step); });
  }

  /// Inner steps come first, since a `where` among them would end a lineage.
  void rewrite(Steps& steps, VariableId loop_condition) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (!steps[i].is_loop()) continue;
      const Place* const condition = steps[i].condition();
      rewrite(steps[i].body, condition != nullptr ? condition->variable : no_variable);
      if (is_branch(steps[i])) start_from_origins(steps[i], std::span(steps).subspan(i + 1));
    }
    postpone_among(trace_, steps);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const std::size_t before = steps.size();
      if (is_where(steps[i])) rewrite_where(steps, i, loop_condition);
      i += steps.size() - before;
    }
  }

 private:
  bool is_flag(const Place& place) const {
    return !place.is_number() && place.layout.dtype == bool_ &&
           trace_.values[place.variable].bytes == 1;
  }

  /// Remembers the flags that are the negation of another, or the conjunction of two.
  void note_logic(const Step& step) {
    using enum UfuncId;
    if (step.is_loop() || step.operation->computation.id != PrimitiveId::map ||
        step.condition() != nullptr ||
        !std::ranges::all_of(step.places, [&](const Place& place) { return is_flag(place); })) {
      return;
    }
    const UfuncId ufunc = step.operation->computation.ufunc;
    const VariableId result = step.places.back().variable;
    if (ufunc == logical_not) negations_[result] = step.places[0].variable;
    if (ufunc == bitwise_and)
      conjunctions_[result] = {step.places[0].variable, step.places[1].variable};
  }

  /// Whether the mask can be true only on that side.
  bool implies(VariableId mask, Side side) const {
    if (mask == side.flag) return side.value;
    if (const auto found = negations_.find(mask); found != negations_.end())
      return found->second == side.flag && !side.value;
    const auto found = conjunctions_.find(mask);
    return found != conjunctions_.end() &&
           (implies(found->second.first, side) || implies(found->second.second, side));
  }

  bool runs_only_on(const Step& step, Side side) const {
    return step.condition() != nullptr && (!step.is_loop() || is_branch(step)) &&
           implies(step.condition()->variable, side);
  }

  std::optional<Link> link_at(const Steps& steps, std::size_t position, VariableId value) const {
    const Step& step = steps[position];
    if (step.is_loop()) {
      const Carry& carry = *std::ranges::find(step.carries, value, &Carry::final);
      const Lineage round = lineage_of(step.body, step.body.size(), carry.next);
      if (origin(round, carry.next) != carry.current) return std::nullopt;
      return Link{position, value, carry.initial, has_update(round)};
    }
    if (is_plain_copy(trace_, step)) return Link{position, value, step.places[0].variable, false};
    const Computation& computation = step.operation->computation;
    const VariableId base = step.outputs()[0].base;
    if (base == no_variable ||
        (computation.row().family != Family::elementwise && computation.id != PrimitiveId::scatter))
      return std::nullopt;
    return Link{position, value, base, true};
  }

  static bool defines(const Step& step, VariableId value) {
    return std::ranges::count(step.outputs(), value, &Place::variable) != 0 ||
           std::ranges::count(step.carries, value, &Carry::final) != 0;
  }

  /// Among the steps before `end`.
  Lineage lineage_of(const Steps& steps, std::size_t end, VariableId value) const {
    Lineage lineage;
    for (std::size_t i = end; i-- > 0;) {
      if (!defines(steps[i], value)) continue;
      const std::optional<Link> link = link_at(steps, i, value);
      if (!link) break;
      lineage.push_back(*link);
      value = link->earlier;
    }
    return lineage;
  }

  /// A result of a branch starts empty. If the branch makes it by updating a value from outside, it
  /// can start as that value instead; and if it is that very value, the `later` steps can read
  /// that.
  void start_from_origins(Step& branch, std::span<Step> later) const {
    const auto is_inside = [&](VariableId value) {
      return std::ranges::count(branch.carries, value, &Carry::current) != 0 ||
             std::ranges::any_of(branch.body, [&](const Step& x) { return defines(x, value); });
    };
    for (std::size_t i = branch.carries.size(); i-- > 0;) {
      Carry& carry = branch.carries[i];
      const Variable& start = trace_.values[carry.initial];
      if (start.kind != Variable::Kind::empty || !has_several_elements(start)) continue;
      const Lineage lineage = lineage_of(branch.body, branch.body.size(), carry.next);
      const VariableId old = origin(lineage, carry.next);
      if (is_inside(old) || trace_.values[old].kind == Variable::Kind::empty) continue;
      if (has_update(lineage)) {
        carry.initial = old;
        rename_inside(branch, old, carry.current);
      } else {
        rename_uses(later, carry.final, old);
        branch.carries.erase(branch.carries.begin() + static_cast<std::ptrdiff_t>(i));
      }
    }
  }

  std::int64_t all_uses(const std::set<VariableId>& values) const {
    std::int64_t count = 0;
    for (const Step& step : trace_.steps) count += count_uses(step, values);
    for (const Place& result : trace_.results) count += values.contains(result.variable) ? 1 : 0;
    return count;
  }

  /// Whether only the `where` could tell if the links skipped the items of the other side.
  bool is_hidden(const Steps& steps, const Lineage& links, const Step& where, Side side) const {
    std::set<VariableId> values;
    for (const Link& link : links) values.insert(link.value);
    std::int64_t own_uses = count_uses(where, values);
    for (const Link& link : links) {
      const Step& step = steps[link.position];
      if ((step.is_loop() || step.is_guarded) && !runs_only_on(step, side)) return false;
      own_uses += count_uses(step, values);
    }
    const auto is_flag_source = [&](const Step& step) { return defines(step, side.flag); };
    return own_uses == all_uses(values) &&
           std::ranges::none_of(std::span(steps).subspan(links.back().position), is_flag_source);
  }

  /// Adds a step before `position`, which moves on past it, and gives a view of its output.
  Place add_logic(Steps& steps, std::size_t& position, UfuncId ufunc, const Dims& shape,
                  std::vector<Place> places) {
    const std::size_t inputs = places.size();
    Place output{.variable = static_cast<VariableId>(trace_.values.size()),
                 .layout = {.loop_strides = row_major_strides(shape, bool_)}};
    trace_.values.push_back({Variable::Kind::temporary, bool_, element_count(shape)});
    places.push_back(output);
    for (Place& place : places) {
      if (is_flag(place)) place.layout.loop_strides = Dims::filled(shape.size(), 0);
    }
    Step step{.operation = std::make_shared<const Operation>(operation_on(
                  core_ranks(places), inputs, DTypes::filled(inputs + 1, bool_), builtin(ufunc))),
              .loop_shape = shape,
              .places = std::move(places)};
    note_logic(step);
    steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(position++), std::move(step));
    return output;
  }

  void mask_call(Steps& steps, std::size_t position, Side side) {
    const Dims shape = steps[position].loop_shape;
    Place mask{.variable = side.flag};
    if (!side.value) mask = add_logic(steps, position, UfuncId::logical_not, {}, {mask});
    if (steps[position].condition() != nullptr) {
      const Place own = *steps[position].condition();
      steps[position].places.pop_back();
      mask = add_logic(steps, position, UfuncId::bitwise_and, is_flag(own) ? Dims{} : shape,
                       {own, mask});
    }
    if (is_flag(mask)) mask.layout.loop_strides = Dims::filled(shape.size(), 0);
    steps[position].places.push_back(mask);
  }

  /// The last link comes first, so the steps that this adds move none that is yet to come.
  void mask_links(Steps& steps, const Lineage& links, Side side) {
    for (const Link& link : links) {
      Step& step = steps[link.position];
      if (!link.updates) continue;
      if (step.is_loop()) {
        const VariableId next = std::ranges::find(step.carries, link.value, &Carry::final)->next;
        mask_links(step.body, lineage_of(step.body, step.body.size(), next), side);
      } else if (!runs_only_on(step, side)) {
        mask_call(steps, link.position, side);
      }
    }
  }

  /// On the other side `updated` now equals `old`. So that side's branches among `later` read it
  /// instead, which frees the storage of `old`; and one of them may go on to make `other` from it.
  void hand_on(std::span<Step> later, VariableId old, VariableId updated, VariableId other,
               Side side) const {
    for (Step& step : later) {
      if (!step.is_loop() || !runs_only_on(step, {side.flag, !side.value})) continue;
      rename_inside(step, old, updated);
      for (Carry& carry : step.carries) {
        if (carry.final == other && carry.initial == old && all_uses({other}) == 1)
          carry.initial = updated;
      }
    }
  }

  /// Masks the updates that make one choice of a `where` out of a value that both choices come
  /// from. Says whether that choice is then the result.
  bool mask_choice(Steps& steps, std::size_t& position, bool choice, VariableId loop_condition) {
    const Step& where = steps[position];
    const Side side{where.places[0].variable, choice};
    const VariableId chosen = where.places[choice ? 1 : 2].variable;
    const VariableId other = where.places[choice ? 2 : 1].variable;
    Lineage links = lineage_of(steps, position, chosen);
    Lineage others = lineage_of(steps, position, other);
    if (origin(links, chosen) != origin(others, other)) return false;
    for (; !links.empty() && !others.empty() && links.back().value == others.back().value;
         links.pop_back()) {
      others.pop_back();
    }
    if (!has_update(links)) return !has_update(others);
    const bool is_loops_own = choice && side.flag == loop_condition;
    if (!is_loops_own && !is_hidden(steps, links, where, side)) return false;

    const std::size_t after = links[0].position + 1;
    hand_on(std::span(steps).subspan(after, position - after), links.back().earlier, chosen, other,
            side);
    const std::size_t before = steps.size();
    mask_links(steps, links, side);
    position += steps.size() - before;
    return !has_update(others);
  }

  void rewrite_where(Steps& steps, std::size_t position, VariableId loop_condition) {
    const std::vector<Place> places = steps[position].places;
    if (!is_aligned_with_output(trace_, steps[position], places[1]) ||
        !is_aligned_with_output(trace_, steps[position], places[2])) {
      return;
    }
    const auto take = [&](bool choice) {
      steps[position] = copy_step(steps[position].loop_shape, places[choice ? 1 : 2], places[3]);
    };
    if (places[1].variable == places[2].variable) return take(true);
    if (roots_[places[1].variable] != roots_[places[2].variable]) return;
    if (!is_flag(places[0]) || !has_several_elements(trace_.values[places[3].variable])) return;
    // If both sides update, the earlier hands its value on, and the later is then the result.
    for (const bool choice : {true, false, true}) {
      if (mask_choice(steps, position, choice, loop_condition)) return take(choice);
    }
  }

  Trace& trace_;
  std::vector<VariableId> roots_;
  std::map<VariableId, VariableId> negations_;
  std::map<VariableId, std::pair<VariableId, VariableId>> conjunctions_;
};

}  // namespace

void postpone_updates(Trace& trace) {
  postpone_among(trace, trace.steps);
  for_each_step(trace.steps, [&](Step& step) { postpone_among(trace, step.body); });
}

void mask_updates(Trace& trace) { UpdateMasker(trace).rewrite(trace.steps, no_variable); }

}  // namespace corewise::detail::function
