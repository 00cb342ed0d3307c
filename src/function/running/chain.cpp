#include "function/running/chain.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "api/array_call.hpp"
#include "core/shape.hpp"
#include "function/running/lower.hpp"
#include "function/schedule.hpp"
#include "ir/cores.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::function {
namespace {

/// Numbers are operands, so that other values need no other kernel, until there are this many.
constexpr std::size_t most_operands_with_numbers = 12;
constexpr std::size_t most_links = 1000;

/// How often each storage is written and read. A result counts as a read.
struct Usage {
  explicit Usage(const Schedule& schedule)
      : writes(schedule.storages.size()), reads(schedule.storages.size()) {
    for (const Step& step : schedule.steps) {
      for_each_write(step, [&](VariableId storage) { ++writes[storage]; });
      for_each_read(step, [&](VariableId storage) { ++reads[storage]; });
    }
    for (const Place& result : schedule.results) ++reads[result.variable];
  }

  std::vector<std::int64_t> writes;
  std::vector<std::int64_t> reads;
};

bool is_elementwise(const Step& step) {
  if (!step.operation || step.condition() != nullptr || step.is_guarded) return false;
  const Operation& operation = *step.operation;
  return operation.computation.row().family == Family::elementwise &&
         ir::has_primitive(operation.computation, operation.loops[0], {});
}

bool is_same_view(const Place& a, const Place& b) {
  const auto bytes = [](const Place& number) {
    std::array<char, 16> element{};
    number.number.store(number.layout.dtype, element.data());
    return element;
  };
  return a.variable == b.variable && a.offset == b.offset && a.layout.dtype == b.layout.dtype &&
         a.layout.loop_strides == b.layout.loop_strides && (!a.is_number() || bytes(a) == bytes(b));
}

/// The step over `shape` in place of its own loop, such that its output is `view`. Nothing unless
/// that view holds each of the output's elements once, and reshapes only what the inputs allow.
std::optional<Step> rearranged(Step step, const Dims& shape, const Place& view) {
  const Place& out = step.places.back();
  if (view.offset != out.offset || view.layout.dtype != out.layout.dtype) return std::nullopt;
  const Dims& wanted = view.layout.loop_strides;
  if (step.loop_shape == shape && out.layout.loop_strides == wanted) return step;
  const Dims packed =
      packed_strides(shape, out.layout.dtype, memory_order(shape.size(), {&wanted, 1}));
  if (broadcast_strides(shape, packed, shape.size()) != wanted ||
      element_count(shape) != element_count(step.loop_shape)) {
    return std::nullopt;
  }

  const Dims order = memory_order(step.loop_shape.size(), {&out.layout.loop_strides, 1});
  Dims own = pick(step.loop_shape, order);
  std::vector<Dims> strides;
  for (const Place& place : step.places) strides.push_back(pick(place.layout.loop_strides, order));
  collapse(own, strides);
  for (Place& place : step.places) place.layout.loop_strides = Dims::filled(shape.size(), 0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const auto within = std::ranges::find_if(
        strides.back(), [&](std::int64_t stride) { return stride <= wanted[axis]; });
    const std::size_t k = within - strides.back().begin();
    if (k == own.size() || *within <= 0 || wanted[axis] % *within != 0 ||
        own[k] % (wanted[axis] / *within * shape[axis]) != 0) {
      return std::nullopt;
    }
    for (std::size_t i = 0; i < strides.size(); ++i) {
      step.places[i].layout.loop_strides[axis] = wanted[axis] / *within * strides[i][k];
    }
  }
  step.loop_shape = shape;
  return step;
}

/// The distinct places that the links read and none of them makes, arrays first.
std::vector<Place> inputs_of(const std::deque<Step>& links, std::size_t outputs) {
  std::vector<Place> inputs;
  std::set<VariableId> made;
  for (std::size_t i = 0; i + 1 < links.size(); ++i) made.insert(links[i].places.back().variable);
  for (const bool numbers : {false, true}) {
    for (const Step& link : links) {
      for (const Place& place : link.inputs()) {
        // The kernel does better for knowing an exponent.
        const bool is_exponent =
            link.operation->computation.ufunc == UfuncId::pow && &place == &link.places[1];
        if (place.is_number() != numbers || made.contains(place.variable)) continue;
        if (numbers && (is_exponent || inputs.size() + outputs >= most_operands_with_numbers))
          continue;
        if (std::ranges::none_of(inputs,
                                 [&](const Place& known) { return is_same_view(known, place); })) {
          inputs.push_back(place);
        }
      }
    }
  }
  return inputs;
}

/// The last output is that of the last link, and the others those of `stored` links before it.
std::shared_ptr<const ir::Program> program_of(const std::deque<Step>& links,
                                              std::span<const Place> places, std::size_t inputs) {
  ir::Builder builder({.locals = {},
                       .inputs = static_cast<ir::Id>(inputs),
                       .operands = static_cast<ir::Id>(places.size()),
                       .body = {}});
  std::vector<ir::Window> windows;
  for (const Place& place : places) windows.push_back(ir::new_window(place.layout.dtype, {}));
  std::map<VariableId, ir::Number> made;
  const auto value_at = [&](const Place& place) {
    if (made.contains(place.variable)) return made.at(place.variable);
    for (std::size_t i = 0; i < inputs; ++i) {
      if (is_same_view(places[i], place)) return windows[i].read(0);
    }
    return constant_at(place);
  };
  ir::Number latest;
  for (const Step& link : links) {
    const Operation& operation = *link.operation;
    std::vector<ir::Number> arguments;
    for (const Place& place : link.inputs()) {
      const bool is_exponent =
          operation.computation.ufunc == UfuncId::pow && place.is_number() && arguments.size() == 1;
      arguments.push_back(ir::convert(is_exponent ? constant_at(place) : value_at(place),
                                      operation.loops[0][arguments.size()]));
    }
    const Place& out = link.places.back();
    latest = ir::convert(ir::apply_ufunc(operation.computation.ufunc, arguments), out.layout.dtype);
    made[out.variable] = latest;
  }
  for (std::size_t i = inputs; i < places.size(); ++i) {
    windows[i].write(0, i + 1 == places.size() ? latest : made.at(places[i].variable));
  }
  return std::make_shared<const ir::Program>(std::move(builder.program()));
}

/// From the last step back. Each must run before the chains that use what it writes or overwrite
/// what it reads, so the earliest of those is the one that it may join.
std::vector<Step> chained(const Schedule& schedule, const Usage& usage,
                          const std::vector<Step>& steps, Delay delay) {
  std::vector<Chain> chains;                  // The last to run comes first.
  std::vector<std::int64_t> unchained_bytes;  // For each, what it writes if it is not elementwise.
  std::map<VariableId, std::size_t> next_reader;
  std::map<VariableId, std::size_t> next_writer;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    std::optional<std::size_t> bound;
    const auto heed = [&](const std::map<VariableId, std::size_t>& users, VariableId storage) {
      if (users.contains(storage)) bound = std::max(bound.value_or(0), users.at(storage));
    };
    for_each_read(*step, [&](VariableId storage) { heed(next_writer, storage); });
    for_each_write(*step, [&](VariableId storage) { heed(next_reader, storage); });

    std::size_t chain = bound.value_or(chains.size() - 1);
    const VariableId out = is_elementwise(*step) ? step->places.back().variable : -1;
    const auto is_in_the_way = [&](std::int64_t bytes) {
      return 2 * bytes > schedule.storages[out].bytes;
    };
    if (chains.empty() || out < 0 ||
        (delay == Delay::brief &&
         std::any_of(unchained_bytes.begin() + chain + 1, unchained_bytes.end(), is_in_the_way)) ||
        usage.writes[out] != 1 ||
        !chains[chain].absorb(*step, schedule.storages[out].bytes, usage.reads[out])) {
      chain = chains.size();
      Step own = *step;
      own.body = chained(schedule, usage, step->body, delay);
      chains.emplace_back(std::move(own));
      const bool is_plain = out >= 0 || step->is_loop();
      unchained_bytes.push_back(is_plain ? 0
                                         : schedule.storages[step->outputs()[0].variable].bytes);
    }
    for_each_read(*step, [&](VariableId storage) {
      next_reader[storage] = std::max(next_reader[storage], chain);
    });
    for_each_write(*step, [&](VariableId storage) {
      next_writer[storage] = std::max(next_writer[storage], chain);
    });
  }
  std::vector<Step> result;
  for (auto chain = chains.rbegin(); chain != chains.rend(); ++chain)
    result.push_back(std::move(*chain).finish());
  return result;
}

}  // namespace

Chain::Chain(Step last) : last_(std::move(last)), shape_(last_.loop_shape) {
  if (is_elementwise(last_)) links_.push_back(last_);
  if (!last_.operation || last_.operation->computation.id != PrimitiveId::reduce) return;
  const DType dtype = last_.operation->loops[0][0];
  if (dtype == float16) return;  // It accumulates in another dtype.

  // Its elements are those of a copy over the loop and the core together.
  reduces_ = true;
  Place in = last_.places[0];
  shape_.append(in.layout.core_shape);
  in.layout.loop_strides.append(in.layout.core_strides);
  in.layout.core_shape = in.layout.core_strides = {};
  const Place element{.variable = last_.places[1].variable, .layout = {.dtype = dtype}};
  links_.push_back(copy_step(shape_, in, element));
}

bool Chain::absorb(const Step& step, std::int64_t bytes, std::int64_t reads) {
  const Place& out = step.places.back();
  if (links_.empty() || links_.size() == most_links ||
      element_count(step.loop_shape) * itemsize(out.layout.dtype) != bytes) {
    return false;
  }
  const Place* view = nullptr;
  for (const Step& link : links_) {
    for (const Place& place : link.inputs()) {
      if (place.variable != out.variable) continue;
      if (view != nullptr && !is_same_view(*view, place)) return false;
      view = &place;
      --reads;
    }
  }
  const bool is_stored = reads != 0 || view == nullptr;
  if ((is_stored && reduces_) || (view == nullptr && step.loop_shape != shape_)) return false;
  std::optional<Step> link = view != nullptr ? rearranged(step, shape_, *view) : step;
  if (!link) return false;
  // At worst it adds three inputs and an output.
  if (links_.size() > 4 && operand_count() + 4 > max_operands) return false;
  links_.push_front(std::move(*link));
  // A reduction takes its shape from an array among its inputs.
  if (reduces_ && std::ranges::all_of(step.inputs(), &Place::is_number) &&
      std::ranges::all_of(inputs_of(links_, 1), &Place::is_number)) {
    links_.pop_front();
    return false;
  }
  if (!is_stored) passed_.insert(out.variable);
  return true;
}

std::size_t Chain::operand_count() const {
  const std::size_t outputs = links_.size() - passed_.size();
  return inputs_of(links_, outputs).size() + outputs;
}

Step Chain::finish() && {
  if (links_.size() < 2) return std::move(last_);
  std::vector<Place> places = inputs_of(links_, links_.size() - passed_.size());
  // A reduction goes by its first input, so that is the one that is broadcast least.
  std::ranges::stable_sort(places, {}, [](const Place& place) {
    return place.is_number() ? INT64_MAX : std::ranges::count(place.layout.loop_strides, 0);
  });
  const std::size_t inputs = places.size();
  std::string name;
  for (const Step& link : links_) {
    if (&link == &links_.back() || !passed_.contains(link.places.back().variable))
      places.push_back(link.places.back());
    const std::string& own = (reduces_ && &link == &links_.back() ? last_ : link).operation->name;
    if (name.size() < 200) name += (name.empty() ? "" : ", ") + own;
  }
  DTypes dtypes;
  for (const Place& place : places) dtypes.push_back(place.layout.dtype);
  const auto program = program_of(links_, places, inputs);

  if (reduces_) {
    const std::size_t rank = last_.loop_shape.size();
    for (Place& place : std::span(places).first(inputs)) {
      Layout& layout = place.layout;
      if (!place.is_number()) {
        layout.core_shape = splice(shape_, 0, rank, {});
        layout.core_strides = splice(layout.loop_strides, 0, rank, {});
      }
      layout.loop_strides = splice(layout.loop_strides, rank, shape_.size() - rank, {});
    }
    places.back() = last_.places[1];
  }
  Operation operation = operation_on(core_ranks(places), inputs, dtypes, *last_.operation);
  operation.name = "fused(" + name + ")";
  operation.program = program;
  if (!reduces_) operation.computation = {PrimitiveId::program};
  return {.operation = std::make_shared<const Operation>(std::move(operation)),
          .loop_shape = last_.loop_shape,
          .places = std::move(places)};
}

Schedule chained(Schedule schedule, Delay delay) {
  schedule.steps = chained(schedule, Usage(schedule), schedule.steps, delay);
  return schedule;
}

}  // namespace corewise::detail::function
