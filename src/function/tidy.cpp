#include "function/tidy.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/text.hpp"

namespace corewise::detail::function {
namespace {

/// Equal for steps that put the same values at the same offsets of their outputs.
std::string signature_of(const Trace& trace, const Step& step) {
  const Operation& operation = *step.operation;
  const Variant variant = operation.computation.variant;
  std::string key =
      text(operation.computation.row().name, ' ', row_of(operation.computation.ufunc).name, ' ',
           join(operation.loops[0]), step.loop_shape, step.raises,
           reinterpret_cast<std::uintptr_t>(operation.program.get()));
  key.append(reinterpret_cast<const char*>(&variant), sizeof variant);
  for (std::size_t i = 0; const Place& place : step.places) {
    const Layout& layout = place.layout;
    key += text(' ', i++ < step.input_count() ? place.storage : trace.storages[place.storage].bytes,
                ' ', place.offset, layout.dtype, layout.loop_strides, layout.core_shape,
                layout.core_strides);
    std::array<char, 16> element{};
    if (place.is_number()) place.number.store(layout.dtype, element.data());
    key.append(element.data(), element.size());
  }
  return key;
}

void merge_repeats(Trace& trace) {
  const Usage usage(trace);
  std::vector<StorageId> stand_in(trace.storages.size());
  std::iota(stand_in.begin(), stand_in.end(), 0);
  const auto never_changes = [&](const Place& place) {
    return place.is_number() || usage.writes[place.storage] <= 1;
  };
  const auto is_result = [&](const Place& place) {
    return std::ranges::count(trace.results, place.storage, &Place::storage) != 0;
  };
  std::map<std::string, const Step*> seen;
  for (Step& step : trace.steps) {
    std::span own(&step, 1);
    for_each_step(own, [&](Step& inner) {
      for (Place& place : inner.places)
        place.storage = place.is_number() ? -1 : stand_in[place.storage];
    });
    const bool is_known = step.operation && step.operation->user_loops.empty() &&
                          (step.operation->program || !step.operation->compose);
    if (!is_known || step.keeps_outputs() || !std::ranges::all_of(step.places, never_changes))
      continue;
    const Step& first = *seen.try_emplace(signature_of(trace, step), &step).first->second;
    if (&first == &step || std::ranges::any_of(step.outputs(), is_result)) continue;
    for (std::size_t i = 0; i < step.outputs().size(); ++i) {
      stand_in[step.outputs()[i].storage] = first.outputs()[i].storage;
    }
    step.raises = false;  // Nothing reads it now, so it will go.
  }
}

void drop_unread(Trace& trace) {
  std::vector<bool> is_read(trace.storages.size());
  for (const Place& result : trace.results) is_read[result.storage] = true;
  std::vector<Step> kept;
  for (auto step = trace.steps.rbegin(); step != trace.steps.rend(); ++step) {
    bool matters = step->raises;
    for_each_write(*step, [&](StorageId storage) { matters = matters || is_read[storage]; });
    if (!matters) continue;
    for_each_read(*step, [&](StorageId storage) { is_read[storage] = true; });
    kept.push_back(std::move(*step));
  }
  trace.steps.assign(std::move_iterator(kept.rbegin()), std::move_iterator(kept.rend()));
}

}  // namespace

Usage::Usage(const Trace& trace) : writes(trace.storages.size()), reads(trace.storages.size()) {
  for (const Step& step : trace.steps) {
    for_each_write(step, [&](StorageId storage) { ++writes[storage]; });
    for_each_read(step, [&](StorageId storage) { ++reads[storage]; });
  }
  for (const Place& result : trace.results) ++reads[result.storage];
}

Trace tidied(Trace trace) {
  merge_repeats(trace);
  drop_unread(trace);
  return trace;
}

}  // namespace corewise::detail::function
