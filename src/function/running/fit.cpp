#include "function/running/fit.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "api/npy.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "function/running/parts.hpp"
#include "function/running/work.hpp"
#include "ir/cores.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::function {
namespace {

// Where the two ways take the same time, as measured in float64. Sizes are in elements of one item.

/// Past this order a routine does better on one matrix at a time.
constexpr std::int64_t largest_order = 16;
/// Past these, a block of items in lanes no longer stays in the cache.
constexpr std::int64_t longest_row = 1 << 15;
constexpr std::int64_t largest_product = 1 << 12;
/// Short rows are faster in lanes at any size, but every lane needs room for its own arrays.
constexpr std::int64_t largest_in_lanes = 1 << 20;
/// From here on, an elementwise kernel spends little of its time on starting a row.
constexpr std::int64_t long_row = 256;
/// A GPU has threads to spare for the elements of an item.
constexpr std::int64_t largest_in_thread = 512;

/// How many elements of one item the call works on.
std::int64_t size_of(const Step& call) {
  const Operation& operation = *call.operation;
  std::int64_t core = 1;
  if (!operation.trace && operation.computation.row().family != Family::indexing &&
      operation.computation.id != PrimitiveId::search) {
    for (const Place& place : call.places)
      core = std::max(core, element_count(place.layout.core_shape));
  }
  return element_count(call.loop_shape) * core;
}

/// How many of them an elementwise call or a reduction takes in one row. Its kernel starts anew for
/// each.
std::int64_t row_length(const Step& call) {
  Dims shape = call.loop_shape;
  const Dims& core = call.places[0].layout.core_shape;
  shape.append(core);
  std::vector<Dims> strides;
  for (const Place& place : call.places) {
    const Layout& layout = place.layout;
    strides.push_back(layout.loop_strides);
    strides.back().append(layout.core_shape == core ? layout.core_strides
                                                    : Dims::filled(core.size(), 0));
  }
  const Dims order = memory_order(shape.size(), strides);
  shape = pick(shape, order);
  for (Dims& operand : strides) operand = pick(operand, order);
  collapse(shape, strides);
  return shape.empty() ? 1 : shape.back();
}

/// A loop uses its matrices again, so moving them into lanes pays for larger ones.
bool is_wide(const Step& call, bool is_in_loop, Processor processor) {
  const std::int64_t size = size_of(call);
  if (processor == Processor::gpu) return size > largest_in_thread;
  const Family family = call.operation->computation.row().family;
  if (!is_one_of(family, Family::elementwise, Family::fold))
    return size > (is_in_loop ? 4 : 1) * largest_product;
  return size > largest_in_lanes || (size > longest_row && row_length(call) > longest_row);
}

double wide_work_of(const Step& step, bool is_in_loop, Processor processor) {
  if (!step.is_loop()) return is_wide(step, is_in_loop, processor) ? work_of(step) : 0;
  double work = 0;
  for (const Step& inner : step.body)
    work += wide_work_of(inner, is_in_loop || step.limit > 1, processor);
  return rounds_of(step) * work;
}

/// A few wide steps cost less in a program than splitting it around them would.
bool is_mostly_wide(std::span<const Step> steps, Processor processor) {
  double wide = 0;
  for (const Step& step : steps) wide += wide_work_of(step, false, processor);
  return 2 * wide > work_of(steps);
}

/// The core that decides how a primitive is computed: the first, or the signal of a transform.
const Layout& deciding_core(const Step& call) {
  const Computation& computation = call.operation->computation;
  return call.places[computation.id == PrimitiveId::fft && computation.variant.inverse ? 1 : 0]
      .layout;
}

/// Why the call cannot be written in a program at all. It follows the call's name.
std::string missing_form_of(const Trace& trace, const Step& call) {
  for (const Place& place : call.places) {
    if (place.is_number()) continue;
    const Variable& value = trace.values[place.variable];
    if (itemsize(real_dtype(value.dtype)) != itemsize(real_dtype(place.layout.dtype)))
      return "views an array as a dtype of another size";
  }
  const Operation& operation = *call.operation;
  if (operation.trace) return {};
  const Layout& first = deciding_core(call);
  if (ir::has_primitive(operation.computation, operation.loops[0], first.core_shape)) return {};
  return text("has no form in lanes for ", first.dtype,
              first.core_shape.empty() ? "" : to_string(first.core_shape));
}

/// Why the call is in no program, whatever is around it.
std::string obstacle_in(const Trace& trace, const Step& call, Processor processor) {
  if (std::string missing = missing_form_of(trace, call); !missing.empty()) return missing;
  const Operation& operation = *call.operation;
  if (operation.trace) {
    const bool is_whole = operation.program && (processor == Processor::cpu ||
                                                is_one_program(*operation.trace, processor));
    return is_whole ? "" : "is not one program itself";
  }
  const PrimitiveId id = operation.computation.id;
  const Layout& first = deciding_core(call);
  // On a CPU a product has register tiles in lanes too, and is only ever wide.
  const bool has_limit =
      id == PrimitiveId::matmul ? processor == Processor::gpu : ir::has_routine(id);
  if (has_limit && std::ranges::min(first.core_shape) > largest_order)
    return text("is faster on its own for a matrix of shape ", first.core_shape);
  // Only a power that may be negative is guarded. A GPU's kernel could not refuse it.
  if (processor == Processor::gpu && operation.computation.ufunc == UfuncId::pow && call.is_guarded)
    return "must check the sign of its exponent";
  return {};
}

bool has_obstacle(const Trace& trace, const Step& step, Processor processor) {
  if (!step.is_loop()) return !obstacle_in(trace, step, processor).empty();
  return std::ranges::any_of(
      step.body, [&](const Step& inner) { return has_obstacle(trace, inner, processor); });
}

void add_reasons(const Trace& trace, std::span<const Step> steps, Processor processor,
                 std::vector<std::string>& reasons) {
  constexpr std::size_t most_reasons = 4;
  const std::vector<bool> is_apart = steps_apart(trace, steps, processor);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (!is_apart[i] || reasons.size() > most_reasons) continue;
    if (step.is_loop()) {
      add_reasons(trace, step.body, processor, reasons);
      continue;
    }
    std::string reason = obstacle_in(trace, step, processor);
    if (reason.empty())
      reason = text("fills the vectors with ", size_of(step), " elements of one item");
    reason = text(step.operation->name, step.line.empty() ? "" : " at ", step.line, ' ', reason);
    if (std::ranges::count(reasons, reason) == 0)
      reasons.push_back(reasons.size() < most_reasons ? reason : "and so on");
  }
}

}  // namespace

Processor processor_of(const Backend& backend) {
  return backend.memory->is_host() || FileMemory::of(backend) != nullptr ? Processor::cpu
                                                                         : Processor::gpu;
}

std::vector<bool> steps_apart(const Trace& trace, std::span<const Step> steps,
                              Processor processor) {
  std::vector<bool> is_apart;
  for (const Step& step : steps) is_apart.push_back(has_obstacle(trace, step, processor));
  for (std::size_t first = 0, end = 0; first < steps.size(); first = ++end) {
    while (end < steps.size() && !is_apart[end]) ++end;
    if (!is_mostly_wide(steps.subspan(first, end - first), processor)) continue;
    for (std::size_t i = first; i < end; ++i)
      is_apart[i] = is_mostly_wide(steps.subspan(i, 1), processor);
  }
  return is_apart;
}

bool is_only_streaming(std::span<const Step> steps) {
  constexpr double work_of_short_step = 64;
  double gain = 0;
  for (const Step& step : steps) {
    if (step.is_loop()) return false;
    const bool streams = step.operation->computation.id == PrimitiveId::map &&
                         step.condition() == nullptr && row_length(step) >= long_row;
    if (!streams && work_of(step) >= long_row) return false;
    gain += streams ? work_of(step) : -work_of_short_step;
  }
  return gain > 0;
}

bool is_one_program(const Trace& trace, Processor processor) {
  const std::vector<bool> is_apart = steps_apart(trace, trace.steps, processor);
  return std::ranges::count(is_apart, true) == 0 && tables_of(trace).empty();
}

std::string missing_form(const Trace& trace) {
  std::string missing;
  for_each_step(trace.steps, [&](const Step& step) {
    if (step.is_loop() || !missing.empty()) return;
    missing = missing_form_of(trace, step);
    if (!missing.empty()) {
      missing =
          text(step.operation->name, step.line.empty() ? "" : " at ", step.line, ' ', missing);
    } else if (step.operation->trace) {
      missing = missing_form(*step.operation->trace);
    }
  });
  return missing;
}

bool is_tolerable_program(const Trace& trace) {
  constexpr std::int64_t largest_constant = 1 << 16;
  bool is_tolerable = std::ranges::all_of(tables_of(trace), [&](VariableId table) {
    return elements_in(trace.values[table]) <= largest_constant;
  });
  for_each_step(trace.steps, [&](const Step& step) {
    if (step.is_loop() || step.operation->program) return;
    is_tolerable =
        is_tolerable && (step.operation->trace ? is_tolerable_program(*step.operation->trace)
                                               : !is_wide(step, false, Processor::cpu));
  });
  return is_tolerable;
}

std::string reasons_to_split(const Trace& trace, Processor processor) {
  std::vector<std::string> reasons;
  add_reasons(trace, trace.steps, processor, reasons);
  std::string all;
  for (const std::string& reason : reasons) all += text(all.empty() ? "" : "; ", reason);
  return all;
}

}  // namespace corewise::detail::function
