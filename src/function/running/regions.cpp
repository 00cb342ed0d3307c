#include "function/running/regions.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "api/array_call.hpp"
#include "function/running/parts.hpp"
#include "function/running/runnable.hpp"
#include "function/running/work.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::function {
namespace {

/// What runs `callee` on these operands, and is otherwise like `model`.
Operation operation_of(Trace callee, std::span<const Place> operands, const Operation& model) {
  DTypes dtypes;
  for (const VariableId input : callee.inputs) dtypes.push_back(callee.values[input].dtype);
  for (const Place& result : callee.results) dtypes.push_back(result.layout.dtype);
  Operation operation = operation_on(core_ranks(operands), callee.inputs.size(), dtypes, model);
  operation.trace = std::make_shared<const Trace>(std::move(callee));
  return operation;
}

struct Region {
  std::size_t end;  ///< Of its steps.
  std::vector<VariableId> inputs = {};
  std::set<VariableId> outputs = {};
};

/// Splits one list of steps: a function's, or the body of `loop`.
class Splitter {
 public:
  Splitter(const Trace& trace, const Step* loop, Processor processor,
           std::span<const StackAxes> groups = {})
      : trace_(trace),
        steps_(loop != nullptr ? loop->body : trace.steps),
        is_in_loop_(loop != nullptr),
        processor_(processor),
        groups_(groups),
        is_apart_(steps_apart(trace, steps_, processor)) {
    for (std::size_t i = 0; i < steps_.size(); ++i)
      for_each_use(steps_[i], [&](VariableId value) { last_use_[value] = i; });
    for (const Place& result : trace.results) last_use_[result.variable] = steps_.size();
    if (loop == nullptr) return;
    for (const Carry& carry : loop->carries) last_use_[carry.next] = steps_.size();
  }

  std::vector<Step> run() const {
    std::vector<Step> steps;
    for (std::size_t next = 0; next < steps_.size();) {
      const Region region = longest_region(next);
      // One call alone has a precompiled kernel.
      const std::span<const Step> run = steps_.subspan(next, region.end - next);
      if (run.size() > (steps_[next].is_loop() ? 0 : 1) && !is_only_streaming(run)) {
        steps.push_back(call_of(run, region));
        next = region.end;
      } else {
        steps.push_back(alone(steps_[next++]));
      }
    }
    return steps;
  }

 private:
  /// As many steps from `first` on as may be in one program, with the operands that a call can
  /// take.
  Region longest_region(std::size_t first) const {
    Region longest{first};
    Region growing{first};
    std::set<VariableId> known;
    for (std::size_t i = first; i < steps_.size() && !is_apart_[i]; ++i) {
      if (!groups_.empty() && groups_[i] != groups_[first]) break;
      for (const VariableId value : operands_of(trace_, steps_[i])) {
        if (known.insert(value).second) growing.inputs.push_back(value);
        if (last_use_.at(value) == i) growing.outputs.erase(value);
      }
      if (growing.inputs.size() >= max_operands || barely_touches(steps_[i], growing.inputs)) break;
      for_each_result(steps_[i], [&](VariableId value) {
        known.insert(value);
        const auto use = last_use_.find(value);
        if (use != last_use_.end() && use->second > i && is_passed(trace_.values[value]))
          growing.outputs.insert(value);
      });
      growing.end = i + 1;
      if (!growing.outputs.empty() &&
          growing.inputs.size() + growing.outputs.size() <= max_operands)
        longest = growing;
    }
    return longest;
  }

  /// Whether the call has little to do with a large one of these inputs. On its own it would update
  /// that in place, where a region must copy it. In a loop, even moving it into lanes is too much.
  bool barely_touches(const Step& step, std::span<const VariableId> inputs) const {
    return std::ranges::any_of(step.places, [&](const Place& place) {
      const VariableId value =
          place.base == no_variable && is_in_loop_ ? place.variable : place.base;
      return std::ranges::count(inputs, value) != 0 &&
             static_cast<double>(elements_in(trace_.values[value])) > 64 + (16 * work_of(step));
    });
  }

  /// Its steps keep their faults, so an item's status is the same as in the whole function.
  Step call_of(std::span<const Step> steps, const Region& region) const {
    Step call;
    Operation model{.name = {},
                    .signature = Signature("->()"),
                    .loops = {},
                    .computation = {PrimitiveId::program}};
    for_each_step(steps, [&](const Step& step) {
      call.is_guarded = call.is_guarded || step.is_guarded;
      call.raises = call.raises || step.raises;
      if (step.raises && model.failure.kind != Failure::Kind::index)
        model.failure = step.operation->failure;
      if (model.name.size() < 200)
        model.name +=
            (model.name.empty() ? "" : ", ") + (step.is_loop() ? "loop" : step.operation->name);
    });
    model.name = "region(" + model.name + ")";

    std::vector<Place> results;
    for (const VariableId value : region.outputs) results.push_back(whole(trace_, value));
    for (const VariableId value : region.inputs) call.places.push_back(whole(trace_, value));
    call.places.insert(call.places.end(), results.begin(), results.end());
    Operation operation =
        operation_of(part_of(trace_, steps, region.inputs, results), call.places, model);
    give_ways_to_run(operation);
    call.operation = std::make_shared<const Operation>(std::move(operation));
    return call;
  }

  Step alone(Step step) const {
    if (step.is_loop()) {
      step.body = Splitter(trace_, &step, processor_).run();
    } else if (step.operation->computation.row().family == Family::indexing) {
      step.is_guarded = true;  // A region gives no indices for the items that it skips.
    }
    return step;
  }

  const Trace& trace_;
  std::span<const Step> steps_;
  bool is_in_loop_;
  Processor processor_;
  std::span<const StackAxes> groups_;
  std::vector<bool> is_apart_;
  std::map<VariableId, std::size_t> last_use_;  ///< The count of steps for what outlasts them.
};

/// A traced function that takes its tables, values of its caller, after its other inputs.
struct WithTables {
  std::shared_ptr<const Operation> operation;
  std::vector<VariableId> tables;
};

std::vector<Place> places_with(const Trace& caller, const Step& call,
                               std::span<const VariableId> tables) {
  std::vector<Place> places = call.places;
  auto at = places.begin() + std::ssize(call.inputs());
  for (const VariableId table : tables) {
    at = places.insert(at, whole(caller, table));
    (at++)->layout.loop_strides = Dims::filled(call.loop_shape.size(), 0);
  }
  return places;
}

WithTables lift_tables(Trace& caller, const Step& call) {
  Trace callee = with_own_tables(*call.operation->trace);
  const std::vector<VariableId> own = tables_of(callee);
  const std::size_t operands = call.operand_count() + own.size();
  if (own.empty() || operands > max_operands) return {call.operation, {}};
  std::vector<VariableId> tables;
  for (const VariableId table : own) {
    Variable& value = callee.values[table];
    tables.push_back(static_cast<VariableId>(caller.values.size()));
    caller.values.push_back(
        std::exchange(value, {Variable::Kind::input, value.dtype, value.bytes}));
    callee.inputs.push_back(table);
  }
  const std::vector<Place> places = places_with(caller, call, tables);
  Operation operation =
      operation_of(std::move(callee), std::span(places).first(operands), *call.operation);
  give_ways_to_run(operation);
  return {std::make_shared<const Operation>(std::move(operation)), std::move(tables)};
}

}  // namespace

Trace with_regions(Trace trace, Processor processor, std::span<const StackAxes> groups) {
  trace.steps = Splitter(trace, nullptr, processor, groups).run();
  return trace;
}

Trace with_own_tables(Trace trace) {
  std::map<std::shared_ptr<const Trace>, WithTables> lifted;
  for_each_step(trace.steps, [&](Step& step) {
    if (step.is_loop() || !step.operation->trace || step.operation->program) return;
    const auto [callee, is_new] = lifted.try_emplace(step.operation->trace);
    if (is_new) callee->second = lift_tables(trace, step);
    step.places = places_with(trace, step, callee->second.tables);
    step.operation = callee->second.operation;
  });
  return trace;
}

}  // namespace corewise::detail::function
