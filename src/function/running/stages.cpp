#include "function/running/stages.hpp"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "function/passes/tidy.hpp"
#include "function/running/chain.hpp"
#include "function/running/parts.hpp"
#include "function/running/regions.hpp"
#include "function/running/work.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::function {
namespace {

/// Less work than this costs no more in each item's lane than passing its results would.
constexpr double least_hoisted = 64;

bool is_copy(const Step& step) {
  return !step.is_loop() && step.operation->computation.id == PrimitiveId::copy;
}

bool is_fill(const Step& step) {
  return is_copy(step) && step.places[0].is_number() && step.places[1].base == no_variable;
}

/// What would be saved for an item if the steps whose axes `count` ran on their own. A copy saves
/// nothing, and nor do steps that all vary alike, since each item needs their results.
double savings(const Trace& trace, std::span<const StackAxes> axes, const auto& count) {
  if (!axes.empty() && axes[0] != 0 && std::ranges::count(axes, axes[0]) == std::ssize(axes))
    return 0;
  double work = 0;
  for (std::size_t i = 0; const Step& step : trace.steps)
    work += count(axes[i++]) && !is_copy(step) ? work_of(step) : 0;
  return work;
}

/// Moves the steps that `is_shared` marks out of `trace`, which takes what it needs of their
/// results, and its tables, as further inputs. Returns the function that gives those.
Trace hoist(Trace& trace, const std::vector<bool>& is_shared) {
  std::vector<Step> shared;
  std::vector<Step> own;
  std::set<VariableId> hoisted;
  for (std::size_t i = 0; const Step& step : trace.steps) {
    if (is_shared[i]) shared.push_back(step);
    // Both stages do a fill, which is quicker than a copy of its result.
    if (!is_shared[i++] || is_fill(step)) {
      own.push_back(step);
    } else {
      for_each_result(step, [&](VariableId value) { hoisted.insert(value); });
    }
  }
  for (Place& result : trace.results) {
    if (!hoisted.contains(result.variable)) continue;
    const Variable value = trace.values[result.variable];
    const Place from{.variable = result.variable,
                     .layout = {.dtype = value.dtype, .loop_strides = itemsize(value.dtype)}};
    Place to = from;
    result.variable = to.variable = static_cast<VariableId>(trace.values.size());
    trace.values.push_back(value);
    if (value.bytes != 0) own.push_back(copy_step(elements_in(value), from, to));
  }

  std::vector<VariableId> inputs = trace.inputs;
  std::vector<Place> passed;
  std::set<VariableId> known;
  for (const Step& step : own) {
    for (const VariableId value : operands_of(trace, step)) {
      if (!(hoisted.contains(value) || is_table(trace.values[value])) ||
          !known.insert(value).second)
        continue;
      inputs.push_back(value);
      passed.push_back(whole(trace, value));
    }
  }
  Trace once = part_of(trace, shared, trace.inputs, std::move(passed));
  trace = part_of(trace, own, inputs, trace.results);
  drop_unused(once);
  drop_unused(trace);
  return once;
}

/// Brings the steps that vary alike together, and returns the axes of each. A step varies along all
/// the axes of those that it needs, so they still come before it.
std::vector<StackAxes> group_by_axes(Trace& trace, const std::vector<StackAxes>& axes) {
  std::multimap<StackAxes, Step> grouped;
  for (std::size_t i = 0; Step& step : trace.steps) grouped.emplace(axes[i++], std::move(step));
  std::vector<StackAxes> groups;
  for (auto& [own, step] : grouped) {
    trace.steps[groups.size()] = std::move(step);
    groups.push_back(own);
  }
  return groups;
}

}  // namespace

bool repeats_much(const Trace& trace, const Geometry& geometry) {
  const Variation variation(geometry);
  if (std::ranges::count(variation.inputs, variation.all) == std::ssize(variation.inputs))
    return false;
  // A few items side by side repeat nothing.
  const double most = items_along(variation.all, geometry.loop_shape) / 32;
  const double repeated = savings(trace, variation.of_steps(trace), [&](StackAxes axes) {
    return items_along(axes, geometry.loop_shape) < most;
  });
  return repeated > std::max(2048.0, work_of(trace.steps) / 5);
}

Stages::Stages(Trace trace, const Variation& variation, bool hoists, bool fuses,
               Processor processor) {
  // If it would be one region, it is here because a back end has declined that program.
  const bool splits = !is_one_program(trace, processor);
  std::vector<StackAxes> axes = variation.of_steps(trace);
  hoists = hoists && savings(trace, axes, [](StackAxes own) { return own == 0; }) >= least_hoisted;
  std::vector<bool> is_shared(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) is_shared[i] = hoists && axes[i] == 0;
  const Trace shared = hoist(trace, is_shared);
  once = fuses ? chained(assign_storage(with_regions(shared, processor))) : assign_storage(shared);

  axes = variation.of_steps(trace);
  const auto is_partial = [&](StackAxes own) { return own != 0 && own != variation.all; };
  std::vector<StackAxes> groups;
  if (savings(trace, axes, is_partial) >= least_hoisted) groups = group_by_axes(trace, axes);
  if (fuses && (splits || hoists || !groups.empty()))
    trace = with_regions(std::move(trace), processor, groups);
  const Schedule unchained = assign_storage(trace);
  each = fuses ? chained(unchained) : unchained;
  demand = demand_of(unchained, each, variation);
}

}  // namespace corewise::detail::function
