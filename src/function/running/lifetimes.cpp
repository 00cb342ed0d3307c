#include "function/running/lifetimes.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/shape.hpp"

namespace corewise::detail::function {
namespace {

/// The loops around a step, outermost first, and then the step.
using Path = std::vector<const Step*>;

struct Uses {
  Path first;
  Path last;
  /// Its first use overwrites all of it, so no round of a loop needs it from the round before.
  bool starts_afresh = false;
};

bool overwrites(const Step& step, VariableId storage, std::int64_t bytes) {
  bool is_read = false;
  for_each_read(step, [&](VariableId other) { is_read = is_read || other == storage; });
  return !is_read && std::ranges::any_of(step.outputs(), [&](const Place& out) {
    const std::int64_t elements =
        element_count(step.loop_shape) * element_count(out.layout.core_shape);
    return out.variable == storage && elements * itemsize(out.layout.dtype) == bytes;
  });
}

void find_uses(const Schedule& schedule, const std::vector<Step>& steps, Path& path,
               std::vector<Uses>& all) {
  for (const Step& step : steps) {
    path.push_back(&step);
    const auto note = [&](VariableId storage) {
      if (storage == no_variable) return;
      Uses& uses = all[storage];
      if (uses.first.empty()) {
        uses.first = path;
        uses.starts_afresh =
            !step.is_loop() && overwrites(step, storage, schedule.storages[storage].bytes);
      }
      uses.last = path;
    };
    for (const Place& place : step.places) note(place.variable);
    note(step.index);
    find_uses(schedule, step.body, path, all);
    path.pop_back();
  }
}

}  // namespace

Lifetimes::Lifetimes(const Schedule& schedule) {
  std::vector<Uses> all(schedule.storages.size());
  Path path;
  find_uses(schedule, schedule.steps, path, all);
  for (VariableId storage = 0; const auto& [first, last, starts_afresh] : all) {
    std::size_t depth = 0;
    while (starts_afresh && depth + 1 < first.size() && first[depth] == last[depth]) ++depth;
    if (!first.empty()) {
      beginning[first[depth]].push_back(storage);
      ending[last[depth]].push_back(storage);
    }
    ++storage;
  }
}

}  // namespace corewise::detail::function
