// vmap: a traced gufunc whose signature follows from its arguments and results.

#include <algorithm>
#include <corewise/vmap.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "core/memo.hpp"
#include "function/passes/queries.hpp"
#include "function/specialized.hpp"
#include "operation/hidden_inputs.hpp"

namespace corewise::detail {
namespace function {
namespace {

using Axis = MappedAxes::Axis;

/// Whether the body is only another vmap or gufunc, over so many items that those fill the lanes.
/// Steps that make the keys of its draws may come first.
bool is_one_long_call(const Trace& trace) {
  constexpr std::int64_t enough_items = 32;
  const auto makes_keys = [](const Step& step) {
    return !step.is_loop() && step.outputs()[0].layout.dtype == uint64;
  };
  if (trace.steps.empty()) return false;
  const Step& last = trace.steps.back();
  return !last.is_loop() && last.operation->trace &&
         element_count(last.loop_shape) >= enough_items &&
         std::all_of(trace.steps.begin(), trace.steps.end() - 1, makes_keys);
}

/// Run as a step on the stack, the inner call gets one loop with the axes of both.
void join_loops(Operation& outer) {
  outer.prefers_to_compose = [](const auto&...) { return true; };
  outer.compose = [in_steps = std::move(outer.compose)](const Backend& backend) {
    return Accepted{.kernel = in_steps(backend).kernel,
                    .description = "its loop joins that of the function that it calls:"};
  };
}

struct MappedTrace : Specialized {
  std::vector<Axis> out_axes;
  std::size_t tag;
};

class Mapped {
 public:
  Mapped(std::string name, MappedBody body, MappedAxes in_axes)
      : name_(std::move(name)), body_(std::move(body)), in_axes_(std::move(in_axes)) {}

  MappedResults operator()(std::span<const Input> arguments) {
    const Items items = items_of(arguments);
    std::vector<std::int64_t> key;
    items.types.append_to(key);
    for (const Dims& shape : items.shapes) {
      key.push_back(std::ssize(shape));
      key.insert(key.end(), shape.begin(), shape.end());
    }
    const std::shared_ptr<const MappedTrace> found =
        find_or_trace(traces_, key, items.types, items.inputs, [&] { return traced(items); });
    return {.arrays = run(*found, items), .tag = found->tag};
  }

 private:
  /// The arguments as a gufunc takes them, with the mapped axes first.
  struct Items {
    std::int64_t count = 0;
    std::vector<Input> inputs;
    std::vector<bool> is_mapped;
    std::vector<Dims> shapes;  ///< Of one item.
    InputTypes types;
  };

  std::vector<Axis> for_each(const MappedAxes& axes, std::size_t count, std::string_view keyword,
                             std::string_view things) const {
    if (!axes.listed) return {std::vector<Axis>(count, axes.for_all)};
    if (axes.listed->size() != count) {
      fail<ValueError>(name_, keyword, " needs an entry for each of ", count, ' ', things, ", got ",
                       axes.listed->size());
    }
    return *axes.listed;
  }

  Items items_of(std::span<const Input> arguments) const {
    const std::vector<Axis> axes = for_each(in_axes_, arguments.size(), "in_axes", "arguments");
    Items items;
    std::optional<std::size_t> first;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      Input input = arguments[i];
      Dims shape = input.array() != nullptr ? input.array()->shape() : Dims{};
      if (const Axis& asked = axes[i]) {
        if (*asked < -std::ssize(shape) || *asked >= std::ssize(shape)) {
          fail<AxisError>(name_, "argument ", i, " of shape ", shape, " has no axis ", *asked,
                          " to map; if all items share it, give it no axis in in_axes");
        }
        const std::size_t axis = normalize_axis(name_, *asked, shape.size());
        if (first && shape[axis] != items.count) {
          fail<ValueError>(name_, "the mapped axes must have one size, got ", items.count,
                           " in argument ", *first, " and ", shape[axis], " in argument ", i);
        }
        first = first.value_or(i);
        items.count = shape[axis];
        if (axis != 0) input = moveaxis(*input.array(), *asked, 0);
        shape = splice(shape, axis, 1, {});
      }
      items.types.add(input);
      items.inputs.push_back(std::move(input));
      items.is_mapped.push_back(axes[i].has_value());
      items.shapes.push_back(std::move(shape));
    }
    if (!first) fail<ValueError>(name_, "in_axes must map at least one argument, got none");
    return items;
  }

  MappedTrace traced(const Items& items) const {
    MappedResults results;
    MappedTrace made{specialized(name_, items.types, items.shapes,
                                 [&](std::span<const Array> arguments) {
                                   results = body_(arguments);
                                   return results.arrays;
                                 }),
                     for_each(results.axes, results.arrays.size(), "out_axes", "results"),
                     results.tag};
    const Trace& trace = *made.operation.trace;
    std::vector<bool> differs = items.is_mapped;
    differs.resize(made.operation.inputs(), true);  // The keys of draws.
    const std::vector<bool> varies = varying_values(trace, differs);
    for (std::size_t i = 0; i < made.out_axes.size(); ++i) {
      const Place& result = trace.results[i];
      if (Axis& axis = made.out_axes[i]) {
        axis = normalize_axis(name_, *axis, result.layout.core_shape.size() + 1);
      } else if (varies[result.variable]) {
        fail<ValueError>(name_, "result ", i, " differs from item to item, so it needs an axis in ",
                         "out_axes, got none");
      }
    }
    if (is_one_long_call(trace)) join_loops(made.operation);
    return made;
  }

  /// In a trace, results are written where they belong, since the function that returns a view
  /// would have to copy it.
  static Outputs traced_outputs(const MappedTrace& found, std::int64_t count) {
    Outputs outputs;
    for (std::size_t i = 0; const Place& result : found.operation.trace->results) {
      const std::int64_t axis = found.out_axes[i++].value_or(0);
      const Dims shape = splice(result.layout.core_shape, axis, 0, count);
      const DType dtype = result.layout.dtype;
      outputs.push_back(
          axis == 0 ? Array{}
                    : moveaxis(Tracer::current()->allocate(Device("native").backend(), dtype, shape,
                                                           row_major_strides(shape, dtype)),
                               axis, 0));
    }
    return outputs;
  }

  Arrays run(const MappedTrace& found, const Items& items) const {
    Options options;
    if (Tracer::current() != nullptr) options.out = traced_outputs(found, items.count);
    Arrays results(found.out_axes.size());
    const CompleteCall call = with_hidden_inputs(found.operation, items.inputs, options);
    execute(found.operation, call.inputs, call.options, results);
    for (std::size_t i = 0; Array& result : results) {
      const Axis axis = found.out_axes[i++];
      if (!axis && items.count == 0)
        fail<ValueError>(name_, "a result with no axis in out_axes needs an item, got none");
      if (axis != 0) result = axis ? moveaxis(result, 0, *axis) : result[0].copy();
    }
    return results;
  }

  std::string name_;
  MappedBody body_;
  MappedAxes in_axes_;
  Memo<std::vector<std::int64_t>, MappedTrace> traces_;
};

}  // namespace
}  // namespace function

MappedCall vmap(std::string name, MappedBody body, MappedAxes in_axes) {
  return [mapped = std::make_shared<function::Mapped>(std::move(name), std::move(body),
                                                      std::move(in_axes))](
             std::span<const Input> inputs) { return (*mapped)(inputs); };
}

}  // namespace corewise::detail
