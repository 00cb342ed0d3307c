#include "operation/engine.hpp"

#include <algorithm>
#include <array>
#include <corewise/backends.hpp>
#include <corewise/errors.hpp>
#include <utility>
#include <vector>

#include "core/counters.hpp"
#include "core/text.hpp"
#include "operation/plan.hpp"
#include "operation/promotion.hpp"

namespace corewise::detail {
namespace {

/// While set, calls on this thread are described there and not run.
thread_local std::string* explanation = nullptr;
struct ValuesNeeded {};

enum class Overlap : std::uint8_t { none, in_place, partial };

std::intptr_t start_of(const ArrayState& array) {
  return reinterpret_cast<std::intptr_t>(array.buffer.get()) + array.offset;
}

/// Judged by bounds alone: interleaved views count as overlapping, which only costs a copy.
bool bounds_meet(const Arguments& arguments, const Plan& plan, std::size_t i, std::size_t j) {
  const ArrayState* a = arguments.arrays[i];
  const ArrayState* b = arguments.arrays[j];
  if (a == nullptr || b == nullptr) return false;
  const bool meet = start_of(*a) + plan.extents[i].begin < start_of(*b) + plan.extents[j].end &&
                    start_of(*b) + plan.extents[j].begin < start_of(*a) + plan.extents[i].end;
  // Wrapped host memory can be the same bytes under different buffers.
  return meet && (a->buffer == b->buffer || plan.backend->memory->is_host());
}

/// Outputs may interleave, so this catches only the plain mistake of passing one array twice.
void check_outputs_apart(const Arguments& arguments, const Plan& plan) {
  for (std::size_t i = arguments.inputs.size() + 1; i < arguments.operation.operands(); ++i) {
    for (std::size_t j = arguments.inputs.size(); j < i; ++j) {
      if (bounds_meet(arguments, plan, i, j) &&
          start_of(*arguments.arrays[i]) == start_of(*arguments.arrays[j])) {
        fail<ValueError>(arguments.operation.name,
                         "outputs must not overlap, got the same elements twice");
      }
    }
  }
}

Overlap overlap_with_outputs(const Arguments& arguments, const Plan& plan, std::size_t read) {
  Overlap overlap = Overlap::none;
  for (std::size_t out = arguments.inputs.size(); out < arguments.operation.operands(); ++out) {
    if (!bounds_meet(arguments, plan, read, out)) continue;
    const Layout& a = plan.geometry.layouts[read];
    const Layout& b = plan.geometry.layouts[out];
    const bool same_items = read < arguments.inputs.size() && a.dtype == b.dtype &&
                            start_of(*arguments.arrays[read]) == start_of(*arguments.arrays[out]) &&
                            a.loop_strides == b.loop_strides && a.core_shape == b.core_shape &&
                            a.core_strides == b.core_strides;
    if (!same_items) return Overlap::partial;
    overlap = Overlap::in_place;
  }
  return overlap;
}

/// Runs the call again with one input, or the mask, replaced.
void execute_with(const Arguments& arguments, std::size_t replaced, const Array& replacement,
                  std::span<Array> results) {
  std::vector<Input> inputs(arguments.inputs.begin(), arguments.inputs.end());
  Options options = arguments.options;
  if (replaced < inputs.size()) {
    inputs[replaced] = replacement;
  } else {
    options.where = replacement;
  }
  execute(arguments.operation, inputs, options, results);
}

Array copy_of(const Input& input) { return execute(builtin("copy"), {input}); }

/// The input of a comparison that is a number too large for the integers it is compared with.
std::optional<std::size_t> number_out_of_range(std::span<const Input> inputs) {
  for (std::size_t i = 0; i < 2; ++i) {
    if (inputs[i].array() || !is_integer(inputs[i].scalar().dtype())) continue;
    if (!inputs[i].scalar().fits(typed(inputs[1 - i]).dtype)) return i;
  }
  return std::nullopt;
}

[[noreturn]] void report(const Operation& operation, const Plan& plan,
                         const std::vector<std::int64_t>& positions) {
  std::vector<Dims> indices;
  for (std::int64_t position : positions) {
    Dims& index = indices.emplace_back(plan.loop_shape);
    for (const std::int64_t axis : reversed(plan.loop_order)) {
      index[axis] = position % plan.loop_shape[axis];
      position /= plan.loop_shape[axis];
    }
  }
  std::ranges::sort(indices, std::ranges::lexicographical_compare);
  const std::string_view cause = operation.failure.cause;
  if (operation.failure.kind == Failure::Kind::index) {
    fail<IndexError>(operation.name, cause, " for an axis of size ",
                     plan.geometry.layouts[0].core_shape[0], ", at ", indices[0], " of the result");
  }
  const std::string message =
      plan.loop_shape.empty()
          ? text(operation.name, ": the matrix is ", cause)
          : text(operation.name, ": ", indices.size(), " of ", element_count(plan.loop_shape),
                 " matrices ", indices.size() == 1 ? "is " : "are ", cause, ", the first at ",
                 indices[0]);
  throw LinAlgError(message, std::move(indices));
}

void allocate_outputs(const Arguments& arguments, const Plan& plan, std::span<Array> results) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::size_t operand = arguments.inputs.size() + i;
    if (arguments.arrays[operand] != nullptr) {
      results[i] = arguments.options.out[i];
      continue;
    }
    results[i] = allocate(*plan.backend, plan.geometry.layouts[operand].dtype,
                          plan.outputs[i].shape, plan.outputs[i].strides);
    if (plan.geometry.masked) execute(builtin("copy"), {false}, {.out = results[i]});
  }
}

void launch(const Arguments& arguments, const Plan& plan, bool in_place, std::span<Array> results) {
  const Operation& operation = arguments.operation;
  std::array<std::array<double, 2>, max_operands> numbers;  // Room for an element of any dtype.
  SmallVector<Address, 5> addresses;
  for (std::size_t i = 0; i < arguments.inputs.size(); ++i) {
    if (const ArrayState* array = arguments.arrays[i]) {
      addresses.push_back(address_of(*array));
      continue;
    }
    try {
      arguments.inputs[i].scalar().store(plan.geometry.layouts[i].dtype, &numbers[i]);
    } catch (const OverflowError& error) {
      fail<OverflowError>(operation.name, error.what());
    }
    addresses.push_back({.block = &numbers[i], .offset = 0});
  }
  allocate_outputs(arguments, plan, results);
  if (!plan.kernel || explanation != nullptr) return;
  for (const Array& result : results) addresses.push_back(address_of(result.state()));
  if (plan.geometry.masked) addresses.push_back(address_of(*arguments.arrays.back()));

  const bool raises = operation.failure.kind == Failure::Kind::index ||
                      (operation.failure.kind == Failure::Kind::linalg &&
                       arguments.options.errors == Errors::raise);
  std::vector<std::int64_t> failures;
  totals.launches.fetch_add(1, std::memory_order_relaxed);
  plan.kernel->run({.geometry = plan.geometry,
                    .addresses = addresses,
                    .in_place = in_place,
                    .failures = raises ? &failures : nullptr});
  if (!failures.empty()) report(operation, plan, failures);
}

}  // namespace

void execute(const Operation& operation, std::span<const Input> inputs, const Options& options,
             std::span<Array> results) {
  const Arguments arguments(operation, inputs, options);
  if (operation.promotion == Promotion::comparison) {
    if (const auto number = number_out_of_range(inputs)) {
      const Array* other = inputs[1 - *number].array();
      const auto scope = use(other != nullptr ? other->device() : default_device());
      execute_with(arguments, *number, copy_of(inputs[*number]), results);
      return;
    }
  }
  const std::shared_ptr<const Plan> plan =
      explanation != nullptr ? make_plan(arguments, explanation) : cached_plan(arguments);

  check_outputs_apart(arguments, *plan);
  bool in_place = false;
  for (std::size_t i = 0; !options.out.empty() && i < arguments.arrays.size(); ++i) {
    if (i >= inputs.size() && i < operation.operands()) continue;
    const Overlap overlap = overlap_with_outputs(arguments, *plan, i);
    if (overlap == Overlap::partial) {
      if (explanation != nullptr) *explanation += "  out overlaps an operand, so instead:\n";
      execute_with(arguments, i, copy_of(i < inputs.size() ? inputs[i] : options.where), results);
      return;
    }
    in_place = in_place || overlap == Overlap::in_place;
  }
  launch(arguments, *plan, in_place, results);
}

Array execute(const Operation& operation, std::initializer_list<Input> inputs,
              const Options& options) {
  Array result;
  execute(operation, std::span(inputs), options, std::span(&result, 1));
  return result;
}

Array allocate(const Backend& backend, DType dtype, const Dims& shape, const Dims& strides) {
  return make_array({.buffer = backend.memory->allocate(element_count(shape) * itemsize(dtype)),
                     .backend = &backend,
                     .dtype = dtype,
                     .shape = shape,
                     .strides = strides});
}

void require_values() {
  if (explanation != nullptr) throw ValuesNeeded{};  // NOLINT(hicpp-exception-baseclass)
}

std::string explain(const std::function<void()>& calls) {
  std::string log;
  struct Restore {
    std::string* outer;
    ~Restore() { explanation = outer; }
  } const restore{std::exchange(explanation, &log)};
  try {
    calls();
  } catch (const ValuesNeeded&) {
    log += "what follows depends on the values\n";
  }
  return log;
}

}  // namespace corewise::detail
