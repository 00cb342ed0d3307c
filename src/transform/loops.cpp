// Loops and branches in reverse mode.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "api/dynamic_slices.hpp"
#include "function/passes/queries.hpp"
#include "operation/families.hpp"
#include "transform/sweeps.hpp"

namespace corewise::detail::transform {
namespace {

/// A loop that may end early keeps about so many elements, whatever its limit. If it makes more
/// rounds than that holds, it runs again for each further block of them.
constexpr std::int64_t most_kept_elements = 1 << 18;
constexpr std::int64_t fewest_kept_rounds = 64;

std::set<VariableId> defined_in(const Step& loop) {
  std::set<VariableId> inside{loop.index};
  for (const Carry& carry : loop.carries) inside.insert(carry.current);
  for_each_step(loop.body, [&](const Step& step) {
    for_each_result(step, [&](VariableId value) { inside.insert(value); });
    for (const Carry& carry : step.carries) inside.insert(carry.current);
    inside.insert(step.index);
  });
  return inside;
}

/// The state, and what is gathered from it, so that a round which reads `y[i - 1]` need not keep
/// all of y. Tidying drops those that no rule turns out to need.
std::vector<VariableId> worth_keeping(const Step& loop) {
  const std::set<VariableId> inside = defined_in(loop);
  std::vector<VariableId> values;
  for (const Carry& carry : loop.carries) values.push_back(carry.current);
  for (const Step& step : loop.body) {
    if (!step.is_loop() && step.operation->computation.id == PrimitiveId::gather &&
        inside.contains(step.places[0].variable))
      values.push_back(step.outputs()[0].variable);
  }
  return values;
}

/// `stack[row] = value`, if the mask allows.
Array with_row(const Array& stack, const Array& row, const Array& value, const Array& mask) {
  const Array updated = tracer().changeable(stack);
  execute(scatter_of("a loop's history", 1, nullptr, Bounds::kept), {row, value},
          {.out = updated.mT(), .where = mask});
  return updated;
}

Inputs as_inputs(const Arrays& arrays) { return {arrays.begin(), arrays.end()}; }

}  // namespace

/// Records the loop, with rows for the rounds from `first_round` on, or from 0 if that is
/// undefined. Gives the stacks, and then the count of rounds.
Arrays Sweeps::run_keeping(const Step& loop, const History& history, const Array& first_round) {
  Arrays extra;
  for (const VariableId id : history.values) {
    const Variable& value = frame_.trace.values[id];
    extra.push_back(unset({history.rows, size_of(value)}, value.dtype));
  }
  extra.push_back(traced_full({}, 0, int64));
  return frame_.repeat(loop, extra, [&](const Array& index, const Arrays& current) {
    frame_.run(loop.body);
    Array row = loop.first_index != 0 ? index - loop.first_index : index;
    Array is_kept;
    if (first_round.defined()) {
      row = row - first_round;
      is_kept = (row >= 0) & (row < history.rows);
      row = clip(row, 0, history.rows - 1);
    }
    Arrays next;
    for (std::size_t i = 0; const VariableId value : history.values)
      next.push_back(with_row(current[i++], row, frame_.values[value], is_kept));
    next.push_back(loop.condition() != nullptr ? current.back() + frame_.enters(loop)
                                               : current.back());
    return next;
  });
}

Sweeps::History Sweeps::run_loop(const Step& loop) {
  if (function::is_branch(loop)) {
    frame_.run({&loop, 1});
    return {};
  }
  History history{.values = worth_keeping(loop), .stacks = {}, .rows = loop.limit};
  std::erase_if(history.values, [&](VariableId id) { return frame_.trace.values[id].bytes == 0; });
  if (loop.condition() != nullptr) {
    std::int64_t elements = 1;
    for (const VariableId value : history.values) elements += size_of(frame_.trace.values[value]);
    history.rows =
        std::min(loop.limit, std::max(most_kept_elements / elements, fewest_kept_rounds));
  }
  const bool fits = history.rows == loop.limit;
  history.stacks = run_keeping(loop, fits ? history : History{}, {});
  history.rounds = history.stacks.back();
  history.stacks.pop_back();
  return history;
}

/// The active values from outside that the body uses.
std::vector<VariableId> Sweeps::with_cotangents(const Step& loop) const {
  std::set<VariableId> seen = defined_in(loop);
  std::vector<VariableId> values;
  const auto note = [&](VariableId value) {
    if (is_active_(value) && seen.insert(value).second) values.push_back(value);
  };
  for (const Step& step : loop.body) for_each_use(step, note);
  for (const Carry& carry : loop.carries) note(carry.next);
  return values;
}

/// Sets the sums of `outside` from the end of `state`, and adds its start to the carries' `stage`.
void Sweeps::take_state(const Step& loop, std::span<const VariableId> outside, const Arrays& state,
                        VariableId Carry::* stage) {
  auto given = state.end() - std::ssize(outside);
  for (const VariableId value : outside) cotangents[value] = *given++;
  given = state.begin();
  for (const Carry& carry : loop.carries) {
    if (!is_active_(carry.current)) continue;
    if (is_active_(carry.*stage)) cotangents.add(carry.*stage, *given);
    ++given;
  }
}

/// `state` has the cotangents of the active state after the round, and then the sums of
/// `with_cotangents`. Gives the same for before it.
Arrays Sweeps::pull_round(const Step& loop, const std::map<VariableId, Array>& known,
                          const Arrays& state) {
  const Purpose purpose = std::exchange(frame_.purpose, std::max(frame_.purpose, Purpose::again));
  const std::vector<VariableId> outside = with_cotangents(loop);
  for (const Carry& carry : loop.carries) {
    const auto kept = known.find(carry.current);
    frame_.values[carry.current] =
        kept != known.end() ? kept->second : frame_.values[carry.initial];
  }
  const Tape tape = forward(loop.body, known);
  take_state(loop, outside, state, &Carry::next);
  backward(tape);
  Arrays before;
  for (const Carry& carry : loop.carries) {
    if (is_active_(carry.current)) before.push_back(cotangents.dense(carry.current));
  }
  for (const Carry& carry : loop.carries) cotangents[carry.current] = Array{};
  for (const VariableId value : outside) before.push_back(cotangents[value]);
  frame_.purpose = purpose;
  return before;
}

/// Goes back through the rounds that the history has rows for.
Arrays Sweeps::pull_rounds(const Step& loop, const History& history, const Input& first_round,
                           const Input& rounds, const Arrays& state) {
  const auto round = [&](const Array& done, const Arrays& current) {
    const Array row = subtract(rounds, as_strong(done) + 1);
    if (loop.index != no_variable)
      frame_.values[loop.index] = (add(row, first_round) + loop.first_index).reshape(1);
    std::map<VariableId, Array> known;
    for (std::size_t i = 0; const VariableId value : history.values)
      known[value] = get_in_bounds("a loop's history", history.stacks[i++], {row});
    return as_inputs(pull_round(loop, known, current));
  };
  return fori_loop(0, rounds, round, as_inputs(state));
}

void Sweeps::pull_loop(const Step& loop, const History& history) {
  const std::vector<VariableId> outside = with_cotangents(loop);
  Arrays state;
  bool moves = false;
  for (const Carry& carry : loop.carries) {
    moves = moves || cotangents[carry.final].defined();
    if (is_active_(carry.current)) state.push_back(cotangents.dense(carry.final));
  }
  if (!moves) return;
  for (const VariableId value : outside) state.push_back(cotangents.dense(value));

  if (function::is_branch(loop)) {
    const auto taken = [&](const Arrays& own) { return as_inputs(pull_round(loop, {}, own)); };
    state = cond(frame_.enters(loop), taken, as_inputs, as_inputs(state));
  } else if (history.rows == loop.limit) {
    state = pull_rounds(loop, history, 0,
                        loop.condition() != nullptr ? Input(history.rounds) : loop.limit, state);
  } else {
    const Arrays outer_values = frame_.values;
    const Purpose purpose = std::exchange(frame_.purpose, std::max(frame_.purpose, Purpose::again));
    const auto block = [&](const Array& done, const Arrays& current) {
      const Array end = history.rounds - (as_strong(done) * history.rows);
      const Array first = maximum(end - history.rows, 0);
      History own = history;
      own.stacks = run_keeping(loop, history, first);
      return as_inputs(pull_rounds(loop, own, first, end - first, current));
    };
    const Array blocks = floor_divide(history.rounds + (history.rows - 1), history.rows);
    state = fori_loop(0, blocks, block, as_inputs(state));
    frame_.values = outer_values;
    frame_.purpose = purpose;
  }

  take_state(loop, outside, state, &Carry::initial);
}

}  // namespace corewise::detail::transform
