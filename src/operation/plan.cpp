#include "operation/plan.hpp"

#include <algorithm>
#include <corewise/backends.hpp>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "operation/binding.hpp"
#include "operation/promotion.hpp"
#include "operation/recorder.hpp"

namespace corewise::detail {
namespace {

using StridesList = SmallVector<Dims, 4>;

void check_outputs_and_mask(const Arguments& arguments) {
  const Operation& operation = arguments.operation;
  for (std::size_t i = operation.inputs(); i < operation.operands(); ++i) {
    const ArrayState* out = arguments.arrays[i];
    if (out == nullptr) continue;
    if (!out->writeable) {
      fail<ValueError>(operation.name, operation.operand_name(i),
                       " must be writable, got a "
                       "read-only array");
    }
    for (std::size_t axis = 0; axis < out->shape.size(); ++axis) {
      if (out->shape[axis] <= 1 || out->strides[axis] != 0) continue;
      if (element_count(out->shape) == 0) continue;
      fail<ValueError>(operation.name, "the elements of ", operation.operand_name(i),
                       " must be distinct, got strides ", out->strides);
    }
  }
  const Array& mask = arguments.options.where;
  if (mask.defined() && mask.dtype() != bool_) {
    fail<TypeError>(operation.name, "where must be a bool array, got ", mask.dtype());
  }
}

Dims loop_strides_of(const Bound& bound, const Dims& strides, std::size_t loop_rank) {
  return broadcast_strides(pick(bound.shape, bound.loop_axes), pick(strides, bound.loop_axes),
                           loop_rank);
}

Order settled_order(const Arguments& arguments) {
  if (arguments.options.order != Order::A) return arguments.options.order;
  const bool all_f = std::ranges::all_of(arguments.arrays, [](const ArrayState* array) {
    return array == nullptr || is_column_major(array->shape, array->strides, array->dtype);
  });
  return all_f ? Order::F : Order::C;
}

/// The core lies innermost, inside the loop; order F reverses the whole.
Dims output_strides(const Bound& bound, DType dtype, Order order, const Dims& loop_order) {
  Dims nesting = order == Order::K ? pick(bound.loop_axes, loop_order) : bound.loop_axes;
  nesting.append(bound.core_axes);
  return packed_strides(bound.shape, dtype, order == Order::F ? reversed(nesting) : nesting);
}

/// The core as the primitive takes it, with size 1 for each dimension that the operand lacks.
void describe_core(const Operation& operation, const ShapeBinding& binding, std::size_t operand,
                   const Dims& strides, Layout& layout) {
  const Bound& bound = binding.operands[operand];
  const Signature& form = operation.lowered ? *operation.lowered : operation.signature;
  std::size_t taken = 0;
  for (const std::int64_t own : form.cores[operand]) {
    const std::int64_t place =
        operation.lowered ? operation.signature.find(form.dimensions[own].name) : own;
    const bool present = place != Signature::unknown && !binding.absent[place];
    layout.core_shape.push_back(present ? binding.sizes[place] : 1);
    layout.core_strides.push_back(present ? strides[bound.core_axes[taken++]] : 0);
  }
}

/// Puts the dimensions in `order` and merges what can be merged.
void simplify(Dims& shape, std::span<Dims> strides, const Dims& order) {
  shape = pick(shape, order);
  for (Dims& operand : strides) operand = pick(operand, order);
  collapse(shape, strides);
}

/// Lays out the outputs to allocate, then describes every operand to the back end.
void lay_out(const Arguments& arguments, const ShapeBinding& binding, const DTypes& dtypes,
             Plan& plan) {
  const Operation& operation = arguments.operation;
  const std::size_t loop_rank = binding.loop_shape.size();
  StridesList loop_strides =
      StridesList::filled(arguments.arrays.size(), Dims::filled(loop_rank, 0));
  for (std::size_t i = 0; i < arguments.arrays.size(); ++i) {
    const ArrayState* array = arguments.arrays[i];
    if (array == nullptr) continue;
    loop_strides[i] = i < operation.operands()
                          ? loop_strides_of(binding.operands[i], array->strides, loop_rank)
                          : broadcast_strides(array->shape, array->strides, loop_rank);
  }
  plan.loop_shape = binding.loop_shape;
  plan.loop_order = memory_order(loop_rank, loop_strides);

  Geometry& geometry = plan.geometry;
  for (std::size_t i = 0; i < operation.operands(); ++i) {
    const ArrayState* array = arguments.arrays[i];
    const Bound& bound = binding.operands[i];
    const bool is_output = i >= operation.inputs();
    Layout layout{.dtype = array ? array->dtype : dtypes[i], .on_host = !array && !is_output};
    Dims strides = array ? array->strides : Dims{};
    if (is_output && !array) {
      check_shape(operation.name, bound.shape, layout.dtype);
      strides = output_strides(bound, layout.dtype, settled_order(arguments), plan.loop_order);
      loop_strides[i] = loop_strides_of(bound, strides, loop_rank);
    }
    if (is_output) plan.outputs.push_back({.shape = bound.shape, .strides = strides});
    describe_core(operation, binding, i, strides, layout);
    geometry.layouts.push_back(std::move(layout));
  }
  geometry.inputs = operation.inputs();
  geometry.masked = arguments.options.where.defined();
  if (geometry.masked) geometry.layouts.push_back({.dtype = bool_});

  geometry.loop_shape = binding.loop_shape;
  for (std::size_t i = 0; i < loop_strides.size(); ++i) {
    geometry.layouts[i].loop_strides = loop_strides[i];
  }
}

void simplify(const Operation& operation, Plan& plan) {
  Geometry& geometry = plan.geometry;
  StridesList strides;
  for (const Layout& layout : geometry.layouts) strides.push_back(layout.loop_strides);
  simplify(geometry.loop_shape, strides, plan.loop_order);
  for (std::size_t i = 0; i < strides.size(); ++i) geometry.layouts[i].loop_strides = strides[i];
  if (!operation.is_unordered()) return;

  // The inputs that have a core all have the first one's.
  Dims shape = geometry.layouts[0].core_shape;
  StridesList core_strides;
  for (const Layout& layout : geometry.layouts) {
    if (!layout.core_shape.empty()) core_strides.push_back(layout.core_strides);
  }
  simplify(shape, core_strides, memory_order(shape.size(), core_strides));
  for (std::size_t next = 0; Layout& layout : geometry.layouts) {
    if (layout.core_shape.empty()) continue;
    layout.core_shape = shape;
    layout.core_strides = core_strides[next++];
  }
}

/// Judged by the largest operand, which need not fit in 64 bits once it is broadcast.
bool is_long(const Geometry& geometry) {
  const std::int64_t items = std::max<std::int64_t>(element_count(geometry.loop_shape), 1);
  return std::ranges::any_of(geometry.layouts, [&](const Layout& layout) {
    return element_count(layout.core_shape) > 2048 / items;
  });
}

std::string describe_call(const Request& request, const Arguments& arguments, const Plan& plan) {
  std::vector<std::string> operands;
  for (std::size_t i = 0; i < request.dtypes.size(); ++i) {
    const Layout& layout = plan.geometry.layouts[i];
    operands.push_back(
        text(layout.dtype, layout.core_shape.empty() ? "" : to_string(layout.core_shape)));
    if (layout.dtype != request.dtypes[i]) operands.back() += text(" as ", request.dtypes[i]);
  }
  const std::span all(operands);
  return text(arguments.operation.name, " on ", plan.backend->name, ", loop ", plan.loop_shape,
              ": ", join(all.first(arguments.inputs.size())), " -> ",
              join(all.subspan(arguments.inputs.size())), '\n');
}

}  // namespace

Arguments::Arguments(const Operation& operation, std::span<const Input> inputs,
                     const Options& options)
    : operation(operation), inputs(inputs), options(options) {
  const std::size_t outputs = operation.operands() - operation.inputs();
  if (inputs.size() != operation.inputs()) {
    fail<TypeError>(operation.name, "takes ", operation.inputs(), " inputs, got ", inputs.size());
  }
  if (!options.out.empty() && options.out.size() != outputs) {
    fail<ValueError>(operation.name, "out needs an entry for each of ", outputs, " outputs, got ",
                     options.out.size());
  }
  const ArrayState** next = storage_.data();
  for (const Input& input : inputs) *next++ = input.array() ? &input.array()->state() : nullptr;
  for (const Array& out : options.out) *next++ = out.defined() ? &out.state() : nullptr;
  for (std::size_t i = options.out.size(); i < outputs; ++i) *next++ = nullptr;
  if (options.where.defined()) *next++ = &options.where.state();
  arrays = {storage_.data(), next};
}

const Backend& backend_of(std::string_view function, std::span<const ArrayState* const> arrays) {
  const Backend* chosen = nullptr;
  for (const ArrayState* array : arrays) {
    if (array == nullptr) continue;
    if (array->traced != Traced::no) refuse_stray(function);
    if (chosen == nullptr) chosen = array->backend;
    if (chosen->memory != array->backend->memory) {
      fail<ValueError>(function, "operands must share one memory, got ", chosen->name, " and ",
                       array->backend->name, "; move one with to_device");
    }
    if (array->backend->precedence > chosen->precedence) chosen = array->backend;
  }
  return chosen != nullptr ? *chosen : default_device().backend();
}

Plan outline(const Arguments& arguments) {
  const Operation& operation = arguments.operation;
  Plan plan;
  check_outputs_and_mask(arguments);
  plan.loop = choose_loop(operation, arguments.inputs, arguments.options);
  const ShapeBinding binding =
      bind_shapes(operation, arguments.arrays.first(operation.operands()), arguments.options);
  lay_out(arguments, binding, operation.loops[plan.loop], plan);
  return plan;
}

[[gnu::noinline]] std::shared_ptr<const Plan> make_plan(const Arguments& arguments,
                                                        Explanation* log) {
  const Operation& operation = arguments.operation;
  const Backend& backend = backend_of(operation.name, arguments.arrays);
  auto plan = std::make_shared<Plan>(outline(arguments));
  const std::size_t loop = plan->loop;
  plan->backend = &backend;
  plan->is_flat = backend.memory->is_flat();
  simplify(operation, *plan);
  for (const ArrayState* array : arguments.arrays) {
    plan->extents.push_back(array ? extent_of(array->shape, array->strides, array->dtype)
                                  : Extent{});
  }

  const Request request{
      .primitive = spelled(operation.computation),
      .dtypes = operation.loops[loop],
      .geometry = plan->geometry,
      .user_loop = operation.user_loops.empty() ? nullptr : &operation.user_loops[loop],
      .threaded = operation.threaded,
      .program = operation.program,
      .has_alternative = operation.compose != nullptr};
  if (log) log->text += describe_call(request, arguments, *plan);
  const auto is_empty = [](const Plan::Output& output) { return element_count(output.shape) == 0; };
  if (element_count(plan->loop_shape) == 0 || std::ranges::all_of(plan->outputs, is_empty)) {
    if (log) log->text += "  nothing to compute\n";
    return plan;
  }
  plan->is_long = is_long(plan->geometry) || operation.program || operation.compose;
  const bool composes =
      operation.compose && (!operation.program || (operation.prefers_to_compose &&
                                                   operation.prefers_to_compose(backend, request)));
  if (!composes) plan->kernel = kernel_for(backend, request, log);
  if (!plan->kernel && operation.compose) {
    Accepted steps = operation.compose(backend);
    if (log) log->text += text("  ", steps.description, '\n');
    plan->kernel = std::move(steps.kernel);
    plan->is_composed = true;
  }
  if (!plan->kernel) {
    Explanation reasons{describe_call(request, arguments, *plan)};
    kernel_for(backend, request, &reasons);
    fail<BackendError>(operation.name, "no kernel for ", reasons.text);
  }
  return plan;
}

}  // namespace corewise::detail
