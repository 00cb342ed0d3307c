#include "function/running/parts.hpp"

#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "ir/program.hpp"

namespace corewise::detail::function {

bool is_table(const Variable& value) {
  return value.kind == Variable::Kind::constant && elements_in(value) > ir::largest_table;
}

std::vector<VariableId> tables_of(const Trace& trace) {
  std::set<VariableId> tables;
  for (const Step& step : trace.steps) {
    for_each_use(step, [&](VariableId value) {
      if (is_table(trace.values[value])) tables.insert(value);
    });
  }
  return {tables.begin(), tables.end()};
}

bool is_passed(const Variable& value) {
  if (value.kind == Variable::Kind::constant) return is_table(value);
  return value.kind != Variable::Kind::empty && value.bytes != 0;
}

std::vector<VariableId> operands_of(const Trace& trace, const Step& step) {
  std::set<VariableId> known;
  const std::span alone(&step, 1);
  for_each_step(alone, [&](const Step& inner) {
    for_each_result(inner, [&](VariableId value) { known.insert(value); });
    for (const Carry& carry : inner.carries) known.insert(carry.current);
    known.insert(inner.index);
  });
  std::vector<VariableId> operands;
  for_each_use(step, [&](VariableId value) {
    if (is_passed(trace.values[value]) && known.insert(value).second) operands.push_back(value);
  });
  return operands;
}

Place whole(const Trace& trace, VariableId value) {
  const Variable& all = trace.values[value];
  if (elements_in(all) == 1) return {.variable = value, .layout = {.dtype = all.dtype}};
  return {
      .variable = value,
      .layout = {
          .dtype = all.dtype, .core_shape = elements_in(all), .core_strides = itemsize(all.dtype)}};
}

Trace part_of(const Trace& trace, std::span<const Step> steps, std::span<const VariableId> inputs,
              std::vector<Place> results) {
  Trace part{.values = {},
             .inputs = {},
             .steps = {steps.begin(), steps.end()},
             .results = std::move(results)};
  std::map<VariableId, VariableId> renamed;
  for (const VariableId input : inputs) {
    part.inputs.push_back(renamed[input] = static_cast<VariableId>(part.values.size()));
    part.values.push_back(
        {Variable::Kind::input, trace.values[input].dtype, trace.values[input].bytes});
  }
  const auto rename = [&](VariableId& value) {
    if (value == no_variable) return;
    const auto [entry, is_new] = renamed.try_emplace(value, part.values.size());
    if (is_new) {
      Variable& own = part.values.emplace_back(trace.values[value]);
      if (own.kind == Variable::Kind::input)
        own.kind = Variable::Kind::empty;  // It has no elements.
    }
    value = entry->second;
  };
  for_each_step(part.steps, [&](Step& step) {
    for (Place& place : step.places) {
      rename(place.variable);
      rename(place.base);
    }
    rename(step.index);
    for (Carry& carry : step.carries) {
      for (VariableId* value : {&carry.initial, &carry.current, &carry.next, &carry.final})
        rename(*value);
    }
  });
  for (Place& result : part.results) rename(result.variable);
  return part;
}

}  // namespace corewise::detail::function
