#include "operation/engine.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <corewise/backends.hpp>
#include <corewise/detail/host_views.hpp>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/counters.hpp"
#include "core/long_call.hpp"
#include "core/text.hpp"
#include "operation/failures.hpp"
#include "operation/hidden_inputs.hpp"
#include "operation/plan.hpp"
#include "operation/promotion.hpp"
#include "operation/recorder.hpp"

namespace corewise::detail {
namespace {

/// While set, calls on this thread are described there and not run.
thread_local Explanation* explanation = nullptr;
thread_local Recorder* recorder = nullptr;
thread_local const std::string* given_line = nullptr;
LineHook line_hook = nullptr;

/// False if the call involves no traced array, and may just run.
[[gnu::noinline]] bool record(const Arguments& arguments, std::span<Array> results) {
  const auto is_held = [](const ArrayState* x) { return x != nullptr && recorder->holds(*x); };
  if (std::ranges::any_of(arguments.arrays, is_held) || !arguments.operation.captures.empty()) {
    recorder->record(arguments, results);
    return true;
  }
  for (const Array& out : arguments.options.out) {
    if (out.defined() && out.size() != 0) recorder->check_writable(out.state());
  }
  return false;
}

/// Goes back to the entry point that the call came by: `failed` is null for `execute`.
void run_again(const Operation& operation, std::span<const Input> inputs, const Options& options,
               std::span<Array> results, Array* failed) {
  if (failed == nullptr) return execute(operation, inputs, options, results);
  *failed = execute_with_flags(operation, inputs, options, results);
}

[[gnu::noinline]] void run_specialized(const Arguments& arguments, std::span<Array> results,
                                       Array* failed) {
  const std::shared_ptr<const Operation> operation = arguments.operation.specialize(arguments);
  if (operation->hidden_inputs.empty())
    return run_again(*operation, arguments.inputs, arguments.options, results, failed);
  const CompleteCall call = with_hidden_inputs(*operation, arguments.inputs, arguments.options);
  run_again(*operation, call.inputs, call.options, results, failed);
}

/// In a flat memory all blocks lie in one space, where wrapped ones may overlap.
std::intptr_t start_of(const Plan& plan, const ArrayState& array) {
  return (plan.is_flat ? reinterpret_cast<std::intptr_t>(array.buffer.get()) : 0) + array.offset;
}

[[gnu::noinline]] Sharing sharing_of(const Plan& plan, const ArrayState& a, const ArrayState& b) {
  if (a.buffer == b.buffer) return Sharing::same_bytes;
  return plan.backend->memory->sharing(a.buffer.get(), b.buffer.get());
}

/// Judged by bounds alone: interleaved views count as overlapping, which only costs a copy.
[[gnu::always_inline]] inline bool bounds_meet(const Arguments& arguments, const Plan& plan,
                                               std::size_t i, std::size_t j) {
  const ArrayState* a = arguments.arrays[i];
  const ArrayState* b = arguments.arrays[j];
  if (a == nullptr || b == nullptr) return false;
  const Sharing sharing = plan.is_flat ? Sharing::same_bytes : sharing_of(plan, *a, *b);
  if (sharing != Sharing::same_bytes) return sharing == Sharing::unknown;
  const std::intptr_t distance = start_of(plan, *b) - start_of(plan, *a);
  return plan.extents[i].begin < distance + plan.extents[j].end &&
         distance + plan.extents[j].begin < plan.extents[i].end;
}

struct Aliasing {
  bool in_place = false;
  std::optional<std::size_t> to_copy;  ///< An input, or the mask, that an output would spoil.
};

[[gnu::noinline]] void judge_overlap(const Arguments& arguments, const Plan& plan,
                                     std::size_t other, std::size_t out, Aliasing& overlap) {
  const ArrayState& x = *arguments.arrays[other];
  const ArrayState& y = *arguments.arrays[out];
  const bool same_start = start_of(plan, x) == start_of(plan, y) &&
                          (plan.is_flat || sharing_of(plan, x, y) == Sharing::same_bytes);
  const bool is_input = other < arguments.inputs.size();
  if (!is_input && other < arguments.operation.operands()) {
    // Outputs may interleave, so this catches only the plain mistake of passing one twice.
    if (!same_start) return;
    fail<ValueError>(arguments.operation.name,
                     "outputs must not overlap, got the same elements twice");
  }
  const Layout& a = plan.geometry.layouts[other];
  const Layout& b = plan.geometry.layouts[out];
  if (is_input && same_start && a.dtype == b.dtype && a.loop_strides == b.loop_strides &&
      a.core_shape == b.core_shape && a.core_strides == b.core_strides) {
    overlap.in_place = true;
  } else {
    overlap.to_copy = other;
  }
}

Aliasing find_overlap(const Arguments& arguments, const Plan& plan) {
  Aliasing overlap;
  for (std::size_t i = 0; i < arguments.options.out.size(); ++i) {
    const std::size_t out = arguments.inputs.size() + i;
    for (std::size_t other = 0; other < arguments.arrays.size(); ++other) {
      if (other != out && bounds_meet(arguments, plan, other, out))
        judge_overlap(arguments, plan, other, out, overlap);
    }
  }
  return overlap;
}

/// Runs the call again with one input, or the mask, replaced.
[[gnu::noinline]] void run_replacing(const Arguments& arguments, std::size_t replaced,
                                     const Array& replacement, std::span<Array> results,
                                     Array* failed) {
  std::vector<Input> inputs(arguments.inputs.begin(), arguments.inputs.end());
  Options options = arguments.options;
  if (replaced < inputs.size()) {
    inputs[replaced] = replacement;
  } else {
    options.where = replacement;
  }
  run_again(arguments.operation, inputs, options, results, failed);
}

[[gnu::noinline]] Array copy_of(const Input& input) { return execute(builtin("copy"), {input}); }

/// The input of a comparison that is a number too large for the integers it is compared with.
std::optional<std::size_t> number_out_of_range(std::span<const Input> inputs) {
  for (std::size_t i = 0; i < 2; ++i) {
    if (inputs[i].array() || !is_integer(inputs[i].scalar().dtype())) continue;
    if (!inputs[i].scalar().fits(typed(inputs[1 - i]).dtype)) return i;
  }
  return std::nullopt;
}

[[gnu::noinline]] void run_checked(const Arguments& arguments, const Plan& plan, Call call,
                                   Array* failed) {
  FailureLog log;
  call.failures = &log.positions;
  plan.kernel->run(call);
  if (!log.positions.empty())
    report_failures(arguments.operation, arguments.options.errors, plan, log, failed);
}

[[gnu::noinline]] Array new_output(const Plan& plan, std::size_t i) {
  const DType dtype = plan.geometry.layouts[plan.geometry.inputs + i].dtype;
  Array result = allocate(*plan.backend, dtype, plan.outputs[i].shape, plan.outputs[i].strides);
  if (plan.geometry.masked) execute(builtin("copy"), {false}, {.out = result});
  return result;
}

[[gnu::always_inline]] inline void launch(const Arguments& arguments, const Plan& plan,
                                          bool in_place, std::span<Array> results, bool running,
                                          Array* failed) {
  const Operation& operation = arguments.operation;
  const std::size_t inputs = arguments.inputs.size();
  const auto arrays = arguments.arrays;
  std::array<std::array<double, 2>, max_operands> numbers;  // Room for an element of any dtype.
  std::array<Address, max_operands + 1> addresses;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i] != nullptr) {
      addresses[i] = address_of(*arrays[i]);
    } else if (i < inputs) {
      store_number(operation, arguments.inputs[i].scalar(), plan.geometry.layouts[i].dtype,
                   &numbers[i]);
      addresses[i] = {.block = &numbers[i], .offset = 0};
    } else {
      results[i - inputs] = new_output(plan, i - inputs);
      addresses[i] = address_of(results[i - inputs].state());
    }
  }
  for (std::size_t i = 0; i < arguments.options.out.size(); ++i) {
    if (arrays[inputs + i] != nullptr) results[i] = arguments.options.out[i];
  }
  if (!plan.kernel || !(running || plan.is_composed)) return;

  totals.launches.fetch_add(plan.is_composed ? 0 : 1, std::memory_order_relaxed);
  std::optional<Unrecorded> unrecorded;
  if (recorder != nullptr) unrecorded.emplace();
  std::optional<LongCall> long_call;
  if (plan.is_long) {
    long_call.emplace();
    LongCall::poll();
  }
  const Call call{.geometry = plan.geometry,
                  .addresses = std::span(addresses).first(arrays.size()),
                  .in_place = in_place};
  can_raise(arguments) ? run_checked(arguments, plan, call, failed) : plan.kernel->run(call);
}

/// Failed items get their statuses in `*failed`, or are thrown if that is null.
[[gnu::always_inline]] inline void run_call(const Operation& operation,
                                            std::span<const Input> inputs, const Options& options,
                                            std::span<Array> results, Array* failed) {
  const Arguments arguments(operation, inputs, options);
  if (operation.promotion == Promotion::comparison) {
    if (const auto number = number_out_of_range(inputs)) {
      const Array* other = inputs[1 - *number].array();
      const auto scope = use(other != nullptr ? other->device() : default_device());
      run_replacing(arguments, *number, copy_of(inputs[*number]), results, failed);
      return;
    }
  }
  if (operation.specialize) [[unlikely]] {
    run_specialized(arguments, results, failed);
    return;
  }
  if (recorder != nullptr && record(arguments, results)) [[unlikely]] {
    return;
  }
  Explanation* const log = explanation;
  const std::shared_ptr<const Plan> plan =
      log != nullptr ? make_plan(arguments, log) : cached_plan(arguments);
  const Aliasing overlap = find_overlap(arguments, *plan);
  if (overlap.to_copy) {
    const std::size_t i = *overlap.to_copy;
    if (log != nullptr) log->text += "  out overlaps an operand, so instead:\n";
    run_replacing(arguments, i, copy_of(i < inputs.size() ? inputs[i] : options.where), results,
                  failed);
    return;
  }
  launch(arguments, *plan, overlap.in_place, results, log == nullptr, failed);
}

}  // namespace

[[gnu::flatten]] void execute(const Operation& operation, std::span<const Input> inputs,
                              const Options& options, std::span<Array> results) {
  run_call(operation, inputs, options, results, nullptr);
}

Array execute_with_flags(const Operation& operation, std::span<const Input> inputs,
                         const Options& options, std::span<Array> results) {
  Array failed;
  run_call(operation, inputs, options, results, &failed);
  return failed;
}

Array execute(const Operation& operation, std::initializer_list<Input> inputs,
              const Options& options) {
  Array result;
  execute(operation, std::span(inputs), options, std::span(&result, 1));
  return result;
}

[[gnu::noinline]] void store_number(const Operation& operation, const Scalar& number, DType dtype,
                                    void* element) {
  try {
    number.store(dtype, element);
  } catch (const OverflowError& error) {
    fail<OverflowError>(operation.name, error.what());
  }
}

Array allocate(const Backend& backend, DType dtype, const Dims& shape, const Dims& strides) {
  const std::int64_t bytes = element_count(shape) * itemsize(dtype);
  return make_array({.buffer = backend.memory->allocate(bytes),
                     .backend = &backend,
                     .dtype = dtype,
                     .scope = current_scope(),
                     .block = {0, bytes},
                     .shape = shape,
                     .strides = strides});
}

Array allocate_beside(const Array& x, DType dtype, const Dims& shape, const Dims& strides) {
  const Backend& backend = *x.state().backend;
  if (recorder != nullptr && recorder->holds(x.state()))
    return recorder->allocate(backend, dtype, shape, strides);
  return allocate(backend, dtype, shape, strides);
}

void set_line_hook(LineHook hook) { line_hook = hook; }

Recorder::Recorder()
    : find_line_(line_hook != nullptr ? line_hook() : nullptr),
      outer_(std::exchange(recorder, this)),
      suspended_(std::exchange(explanation, nullptr)) {}

Recorder::~Recorder() {
  recorder = outer_;
  explanation = suspended_;
}

Recorder* Recorder::current() { return recorder; }

std::string Recorder::line() const {
  if (given_line != nullptr) return *given_line;
  return find_line_ ? find_line_() : std::string();
}

AtLine::AtLine(const std::string& line) : outer_(std::exchange(given_line, &line)) {}
AtLine::~AtLine() { given_line = outer_; }

Unrecorded::Unrecorded() : suspended_(std::exchange(recorder, nullptr)) {}
Unrecorded::~Unrecorded() { recorder = suspended_; }

std::uint32_t current_scope() { return recorder != nullptr ? recorder->scope() : 0; }

bool is_traced_number(const Array& array) { return array.state().traced == Traced::number; }

Array as_strong(const Array& array) {
  return is_traced_number(array) && recorder != nullptr ? recorder->as_strong(array) : array;
}

void refuse_stray(std::string_view function) {
  fail<TypeError>(function, "got a traced array outside the function that it belongs to; ",
                  "pass it in as an argument, or out as a result");
}

bool is_traced(const Array& array) {
  return array.state().traced != Traced::no ||
         (recorder != nullptr && recorder->holds(array.state()));
}

bool is_eager() { return recorder == nullptr && explanation == nullptr; }

bool is_explaining() { return explanation != nullptr; }

void explain_step(const std::string& lines) { explanation->text += lines; }

void explain_source(const std::function<std::string()>& source) {
  if (explanation != nullptr && explanation->with_source) explanation->text += source();
}

std::string explain(const std::function<void()>& calls, ExplainOptions options) {
  Explanation log{.text = {}, .with_source = options.source};
  struct Restore {
    Explanation* outer;
    ~Restore() { explanation = outer; }
  } const restore{std::exchange(explanation, &log)};
  try {
    calls();
  } catch (const ValuesNeeded&) {
    log.text += "what follows depends on the values\n";
  }
  return log.text;
}

}  // namespace corewise::detail
