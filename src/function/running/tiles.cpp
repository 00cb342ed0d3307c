#include "function/running/tiles.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "core/shape.hpp"
#include "dispatch/limited_memory.hpp"
#include "function/running/work.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::function {
namespace {

constexpr double cache_bytes = 1 << 20;
/// For one thread's tile, when other needs make it outgrow the cache.
constexpr double most_host_bytes = 32 << 20;
/// For a back end from outside the library, whose memory may be of any size.
constexpr double usual_device_bytes = 256 << 20;
/// A call of an operation takes as long as so much work.
constexpr double work_of_call = 3000;
/// The most items that any kernel takes side by side.
constexpr std::int64_t most_lanes = 32;

/// A replay holds a temporary from the first step that uses it to the last.
double peak_bytes(const Schedule& schedule, const auto& counts) {
  std::vector<double> change(schedule.steps.size() + 1);
  std::vector<std::size_t> end(schedule.storages.size());
  for (std::size_t i = 0; i < schedule.steps.size(); ++i) {
    const auto hold = [&](VariableId storage) {
      if (!counts(storage)) return;
      const auto bytes = static_cast<double>(schedule.storages[storage].bytes);
      change[end[storage] == 0 ? i : end[storage]] += bytes;
      change[end[storage] = i + 1] -= bytes;
    };
    for_each_read(schedule.steps[i], hold);
    for_each_write(schedule.steps[i], hold);
  }
  double peak = 0;
  for (double bytes = 0; const double more : change) peak = std::max(peak, bytes += more);
  return peak;
}

void add_work(std::span<const Step> steps, double rounds, std::span<const StackAxes> axes,
              Demand& demand) {
  for (const Step& step : steps) {
    if (step.is_loop()) {
      add_work(step.body, rounds * rounds_of(step), axes, demand);
      continue;
    }
    demand.loads[axes[step.outputs()[0].variable]].work += rounds * work_of(step);
    demand.uses_lanes =
        demand.uses_lanes || step.operation->trace ||
        is_one_of(step.operation->computation.row().family, Family::direct, Family::iterative);
  }
}

/// What a tile of some shape takes.
struct TileCost {
  TileCost(const Demand& demand, const Dims& shape)
      : items(static_cast<double>(element_count(shape))) {
    for (const auto& [axes, load] : demand.loads) {
      const double count = items_along(axes, shape);
      held += axes != 0 ? count * load.held : 0;
      (count == items ? bytes_used_once : bytes_reused) += count * (load.held + load.read);
      work_each += count * load.work / items;
    }
  }

  /// A product packs what is reused anew for each tile, which enough items must repay.
  bool is_small_enough() const {
    return bytes_used_once <= std::max(cache_bytes, 4 * bytes_reused);
  }

  double items;
  double held = 0;  ///< What a smaller tile would have less of.
  double bytes_used_once = 0;
  double bytes_reused = 0;
  double work_each = 0;
};

/// Cut along the axis that repeats the least work, or else the longest.
Dims halved(const Dims& tile, const Demand& demand) {
  std::vector<std::tuple<double, std::int64_t, std::size_t>> cuts;
  const auto cut = [&](std::size_t axis) { return splice(tile, axis, 1, ceil_div(tile[axis], 2)); };
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    // Rounded, so that an odd extent does not decide.
    if (tile[axis] > 1)
      cuts.emplace_back(std::round(32 * std::log2(TileCost(demand, cut(axis)).work_each)),
                        -tile[axis], axis);
  }
  return cut(std::get<2>(std::ranges::min(cuts)));
}

double room_in(const Memory& memory) {
  if (memory.is_host()) return most_host_bytes;
  const auto* const limited = dynamic_cast<const LimitedMemory*>(&memory);
  return limited != nullptr ? static_cast<double>(limited->working_bytes()) : usual_device_bytes;
}

/// Where part i of an axis begins. Parts fill all lanes if they can, and the last takes the rest.
std::int64_t start_of(std::int64_t i, std::int64_t parts, std::int64_t extent) {
  if (i == parts) return extent;
  const std::int64_t unit = extent / parts >= most_lanes ? most_lanes : 1;
  const std::int64_t units = extent / unit;
  return unit * ((i * (units / parts)) + std::min(i, units % parts));
}

}  // namespace

Demand demand_of(const Schedule& unchained, const Schedule& chained, const Variation& variation) {
  Demand demand;
  add_work(unchained.steps, 1, variation.of_storages(unchained), demand);
  demand.loads[0].work += work_of_call * calls_in(chained.steps);

  const std::vector<StackAxes> axes = variation.of_storages(chained);
  std::vector<bool> is_held;
  for (const Variable& storage : chained.storages)
    is_held.push_back(storage.kind == Variable::Kind::temporary);
  for (const Place& result : chained.results) is_held[result.variable] = false;
  for (std::size_t i = 0; i < axes.size(); ++i)
    demand.loads[axes[i]].read += is_held[i] ? 0 : static_cast<double>(chained.storages[i].bytes);
  for (auto& entry : demand.loads)
    entry.second.held =
        peak_bytes(chained, [&](VariableId i) { return is_held[i] && axes[i] == entry.first; });
  return demand;
}

Tiles::Tiles(const Dims& stack, const Demand& demand, const Memory& memory)
    : stack_(stack), parts_(stack) {
  const double room = room_in(memory);
  Dims tile = stack;
  TileCost cost(demand, tile);
  // To fit the cache is worth a tenth more work, but not idle lanes.
  const double most_work = 1.1 * cost.work_each;
  const auto wants_cache = [&] {
    return memory.is_host() && cost.held > 0 && !cost.is_small_enough();
  };
  while (cost.items > 1 && (cost.held > room || wants_cache())) {
    const Dims half = halved(tile, demand);
    const TileCost less(demand, half);
    if (cost.held <= room &&
        (less.work_each > most_work || (demand.uses_lanes && less.items < most_lanes)))
      break;
    tile = half;
    cost = less;
  }
  for (std::size_t axis = 0; axis < stack.size(); ++axis)
    parts_[axis] = ceil_div(stack[axis], tile[axis]);
  suit_threads_ = memory.is_host() && cost.held <= room;
}

Box Tiles::operator[](std::int64_t i) const {
  Box box{.start = stack_, .shape = stack_};
  for (std::size_t axis = stack_.size(); axis-- > 0; i /= parts_[axis]) {
    const std::int64_t part = i % parts_[axis];
    box.start[axis] = start_of(part, parts_[axis], stack_[axis]);
    box.shape[axis] = start_of(part + 1, parts_[axis], stack_[axis]) - box.start[axis];
  }
  return box;
}

}  // namespace corewise::detail::function
