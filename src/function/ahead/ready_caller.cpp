#include "function/ahead/ready_caller.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "core/counters.hpp"
#include "core/long_call.hpp"
#include "function/tracing/ranges.hpp"
#include "ir/program.hpp"
#include "operation/failures.hpp"

namespace corewise::detail::function {
namespace {

bool has_keywords(const Options& options) {
  return options.where.defined() || !options.axes.empty() || options.axis || options.keepdims ||
         options.dtype || !options.signature.empty() ||
         (options.order != Order::K && options.order != Order::C);
}

/// A number is weak, so it needs only to be of a kind that the dtype holds.
bool takes_number(DType dtype, const Scalar& number) {
  return can_cast(number.dtype(), dtype, Casting::same_kind) ||
         (is_integer(number.dtype()) && is_integer(dtype));
}

/// `==` would call memcmp.
bool are_equal(std::array<std::uint64_t, 2> a, std::array<std::uint64_t, 2> b) {
  return a[0] == b[0] && a[1] == b[1];
}

bool is_same_view(const Items& a, const Items& b) {
  bool is_same = a.data == b.data && a.step == b.step && a.dtype == b.dtype && a.rank == b.rank;
  for (std::size_t axis = 0; is_same && axis < a.rank; ++axis)
    is_same = a.shape[axis] == b.shape[axis] && a.strides[axis] == b.strides[axis];
  return is_same;
}

/// Whether items with these first cores and one step lie between each other, as two members of an
/// array of structs do.
bool take_turns(Extent a, Extent b, std::int64_t step) {
  const std::int64_t period = std::abs(step);
  if (period == 0) return false;
  const std::int64_t distance = (((b.begin - a.begin) % period) + period) % period;
  return distance >= a.end - a.begin && distance + (b.end - b.begin) <= period;
}

[[gnu::noinline]] void throw_for(std::span<const FailedItem> failures, const Operation& operation,
                                 Errors errors, const Dims& loop) {
  FailureLog log;
  FailureLog::append(log.positions, failures);
  Plan plan;
  plan.loop_shape = loop;
  plan.loop_order = axis_range(loop.size());
  report_failures(operation, errors, plan, log, nullptr);
}

[[gnu::noinline]] void explain_call(const Operation& operation, const Backend& backend,
                                    const Dims& loop, const ReadyProgram& program) {
  explain_step(text(operation.name, " on ", backend.name, ", loop ", loop,
                    "\n  its prepared kernel runs it: ", program.describe(), '\n'));
}

}  // namespace

/// A call's operands, with all the axes of its loop as one. For speed, its arrays start
/// uninitialised.
struct ReadyCaller::Stack {
  Extent first_core(std::size_t place) const { return {begins[place], ends[place]}; }
  Extent all_items(std::size_t place) const {
    const std::int64_t reach = (count - 1) * operands[place].step;
    return {begins[place] + std::min<std::int64_t>(reach, 0),
            ends[place] + std::max<std::int64_t>(reach, 0)};
  }

  const Backend* backend = nullptr;
  Dims loop;
  std::int64_t count = 0;
  std::uint32_t with_gaps = 0;
  std::uint32_t in_place = 0;
  std::array<Items, max_operands> operands;
  // The addresses that the first item of each touches.
  std::array<std::int64_t, max_operands> begins;
  std::array<std::int64_t, max_operands> ends;
  std::array<std::array<double, 2>, max_operands> numbers;  ///< Room for an element of any dtype.
};

ReadyCaller::ReadyCaller(Instance instance, std::shared_ptr<const ReadyProgram> program,
                         const Backend& backend)
    : instance_(std::move(instance)), program_(std::move(program)), backend_(&backend) {
  if (!program_) return;
  std::vector<PlainForm> forms;
  for (const Instance::Operand& operand : instance_.operands) {
    const auto without_elements = [&](const Dims& shape) {
      return make_array({.buffer = {},
                         .dtype = operand.dtype,
                         .shape = shape,
                         .strides = row_major_strides(shape, operand.dtype)});
    };
    const Array single = without_elements(operand.core);
    const Array stack = without_elements(splice(operand.core, 0, 0, 2));
    if (!stack.state().is_brief()) return;
    forms.push_back({single,
                     single.state().form(false),
                     stack.state().form(true),
                     {nullptr, single.nbytes(), operand.dtype, operand.core.size(),
                      single.shape().data(), single.strides().data()}});
  }
  plain_forms_ = std::move(forms);
}

[[gnu::noinline]] void ReadyCaller::refuse(const Input& input, std::size_t place) const {
  const Instance::Operand& wanted = instance_.operands[place];
  const Array* const array = input.array();
  const DType dtype = array != nullptr ? array->dtype() : input.scalar().dtype();
  const Operation& operation = *instance_.operation;
  const std::string message = text(
      "was compiled for ", wanted.dtype, wanted.refuses_stack ? " of shape " : " with the core ",
      wanted.core, " as ", operation.operand_name(place), ", got ", dtype, " of shape ",
      array != nullptr ? array->shape() : Dims{}, "; compile it again for that");
  if (dtype != wanted.dtype) fail<TypeError>(operation.name, message);
  fail<ValueError>(operation.name, message);
}

[[gnu::noinline]] bool ReadyCaller::meets_assumptions(std::span<const Input> inputs) const {
  std::array<std::optional<Range>, max_operands> ranges;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].array() == nullptr) ranges[i] = Range::of(inputs[i].scalar());
  }
  return instance_.operation->assumptions->answers_alike(ranges);
}

/// The short way, which compares summaries. False unless all operands are arrays in a plain form.
bool ReadyCaller::read_plainly(const Arguments& call, Stack& stack) const {
  if (plain_forms_.empty() || instance_.operation->assumptions) return false;
  constexpr std::int64_t no_stack = -1;
  std::int64_t count = no_stack;
  for (std::size_t i = 0; const ArrayState* const array : call.arrays) {
    const bool is_output = i >= given_;
    const std::size_t place = place_of(i++);
    if (array == nullptr || array->backend != backend_ || (is_output && !array->writeable))
      return false;
    const PlainForm& form = plain_forms_[place];
    // Member by member, since GCC would copy the whole with a slow string instruction.
    const Items& usual = form.items;
    Items& items = stack.operands[place];
    items = {
        address_of(*array).host(), usual.step, usual.dtype, usual.rank, usual.shape, usual.strides};
    if (are_equal(array->form(false), form.single)) {
      if (is_output && count != no_stack) return false;
      items.step = 0;
    } else {
      if (!are_equal(array->form(true), form.stacked) || instance_.operands[place].refuses_stack)
        return false;
      if (count == no_stack && !is_output) count = array->shape[0];
      if (array->shape[0] != count) return false;
    }
    stack.begins[place] = reinterpret_cast<std::intptr_t>(items.data);
    stack.ends[place] = stack.begins[place] + usual.step;
  }
  if (count != no_stack) stack.loop.push_back(count);
  stack.count = count == no_stack ? 1 : count;
  stack.backend = backend_;
  return true;
}

/// False unless the array has the dtype and the core of that operand.
bool ReadyCaller::read_core(const ArrayState& array, std::size_t place, Stack& stack) const {
  const Instance::Operand& wanted = instance_.operands[place];
  const std::size_t rank = wanted.core.size();
  if (array.dtype != wanted.dtype || array.shape.size() < rank) return false;
  const std::size_t leading = array.shape.size() - rank;
  const std::int64_t* const shape = array.shape.data() + leading;
  const std::int64_t* const strides = array.strides.data() + leading;
  const std::intptr_t address = reinterpret_cast<std::intptr_t>(array.buffer.get()) + array.offset;
  std::int64_t packed = itemsize(array.dtype);
  Extent bounds{address, address + packed};
  for (std::size_t axis = rank; axis-- > 0; packed *= shape[axis]) {
    if (shape[axis] != wanted.core[axis]) return false;
    const std::int64_t reach = (shape[axis] - 1) * strides[axis];
    bounds.begin += std::min<std::int64_t>(reach, 0);
    bounds.end += std::max<std::int64_t>(reach, 0);
    if (strides[axis] != packed && shape[axis] > 1) stack.with_gaps |= 1U << place;
  }
  stack.begins[place] = bounds.begin;
  stack.ends[place] = bounds.end;
  stack.operands[place] = {nullptr, 0, array.dtype, rank, shape, strides};
  return leading == 0 || !wanted.refuses_stack;
}

/// Throws for an input that is not like its example. False if the operands do not broadcast, or an
/// output is not as the program writes it.
bool ReadyCaller::read_operands(const Arguments& call, Stack& stack) const {
  Dims& loop = stack.loop;
  bool is_plain = true;
  for (std::size_t i = 0; i < call.arrays.size(); ++i) {
    const ArrayState* const array = call.arrays[i];
    const std::size_t place = place_of(i);
    if (array == nullptr) {
      const Instance::Operand& wanted = instance_.operands[place];
      if (i < given_ &&
          !(wanted.core.empty() && takes_number(wanted.dtype, call.inputs[i].scalar())))
        refuse(call.inputs[i], i);
      continue;
    }
    if (!read_core(*array, place, stack)) {
      if (i < given_) refuse(call.inputs[i], i);
      return false;
    }
    const std::size_t rank = array->shape.size() - stack.operands[place].rank;
    while (loop.size() < rank) {
      loop.push_back(1);
      for (std::size_t axis = loop.size() - 1; axis > 0; --axis)
        std::swap(loop[axis], loop[axis - 1]);
    }
    for (std::size_t axis = 0; axis < rank; ++axis) {
      std::int64_t& extent = loop[loop.size() - rank + axis];
      if (extent == 1) extent = array->shape[axis];
      is_plain = is_plain && (array->shape[axis] == 1 || array->shape[axis] == extent);
    }
  }
  stack.count = element_count(loop);
  return is_plain;
}

/// False unless its items are evenly spaced, and for an output distinct and writable.
bool ReadyCaller::read_step(const ArrayState& array, std::size_t place, Stack& stack) const {
  Items& items = stack.operands[place];
  items.data = address_of(array).host();
  const std::size_t rank = array.shape.size() - items.rank;
  const bool is_output = place >= given_;
  if (rank == 0 && !is_output) return true;
  bool spans_loop = rank == stack.loop.size();
  std::int64_t inner_items = 1;
  for (std::size_t back = 1; back <= stack.loop.size(); ++back) {
    const std::int64_t extent = stack.loop[stack.loop.size() - back];
    const bool varies = back <= rank && array.shape[rank - back] == extent;
    spans_loop = spans_loop && varies;
    if (extent <= 1) continue;
    const std::int64_t stride = varies ? array.strides[rank - back] : 0;
    if (inner_items == 1) items.step = stride;
    if (stride != items.step * inner_items) return false;
    inner_items *= extent;
  }
  if (!is_output) return true;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    if (array.strides[axis] == 0 && array.shape[axis] > 1 && stack.count != 0) return false;
  }
  return spans_loop && array.writeable;
}

/// False for a call that is left to the engine.
[[gnu::noinline, gnu::flatten]] bool ReadyCaller::read_fully(const Arguments& call,
                                                             Stack& stack) const {
  const Operation& operation = *instance_.operation;
  if (!read_operands(call, stack) || !program_) return false;
  stack.backend = &backend_of(operation.name, call.arrays);
  if (stack.backend != backend_ &&
      (stack.backend->memory != backend_->memory || has_outside_providers(*stack.backend)))
    return false;
  if (operation.assumptions && !meets_assumptions(call.inputs)) return false;
  for (std::size_t i = 0; i < call.arrays.size(); ++i) {
    if (call.arrays[i] != nullptr) {
      if (!read_step(*call.arrays[i], place_of(i), stack)) return false;
    } else if (i < given_) {
      const DType dtype = instance_.operands[i].dtype;
      store_number(operation, call.inputs[i].scalar(), dtype, &stack.numbers[i]);
      stack.operands[i] = {
          reinterpret_cast<std::byte*>(&stack.numbers[i]), 0, dtype, 0, nullptr, nullptr};
    }
  }
  return true;
}

/// False if a given output overlaps an operand, other than by being that very input.
bool ReadyCaller::find_overlap(const Arguments& call, Stack& stack) const {
  for (std::size_t i = given_; i < call.arrays.size(); ++i) {
    if (call.arrays[i] == nullptr) continue;
    const std::size_t out = place_of(i);
    const Extent written = stack.all_items(out);
    for (std::size_t k = 0; k < i; ++k) {
      if (call.arrays[k] == nullptr) continue;
      const std::size_t other = place_of(k);
      const Extent used = stack.all_items(other);
      if (used.begin >= written.end || written.begin >= used.end) continue;
      const std::int64_t step = stack.operands[out].step;
      if (k < given_ && is_same_view(stack.operands[out], stack.operands[other])) {
        stack.in_place |= 1U << out;
      } else if (step != stack.operands[other].step ||
                 !take_turns(stack.first_core(out), stack.first_core(other), step)) {
        return false;
      }
    }
  }
  return true;
}

[[gnu::noinline]] Array ReadyCaller::new_output(std::size_t place, Stack& stack) const {
  const Instance::Operand& wanted = instance_.operands[place];
  Array output =
      Namespace(Device(*stack.backend)).empty(splice(wanted.core, 0, 0, stack.loop), wanted.dtype);
  read_core(output.state(), place, stack);
  read_step(output.state(), place, stack);
  return output;
}

/// In batches whose keys fit on the stack; or in larger ones, if threads are to share them.
[[gnu::noinline]] void ReadyCaller::run_with_keys(ReadyCall call, Stack& stack) const {
  std::array<std::uint64_t, max_operands> first_keys;
  for (std::size_t i = 0; i < keys_; ++i)
    first_keys[i] = first_key(*instance_.trace().streams[i], stack.count);
  std::array<std::uint64_t, 512> few_keys;
  std::vector<std::uint64_t> many_keys;
  std::span<std::uint64_t> keys = few_keys;
  if (stack.count > 64 && get_num_threads() > 1) {
    many_keys.resize(keys_ * std::min<std::int64_t>(stack.count, 1 << 18));
    keys = many_keys;
  }
  const auto batch = static_cast<std::int64_t>(keys.size() / keys_);
  for (std::int64_t first = 0;; first += batch) {
    call.count = std::min(batch, stack.count - first);
    for (std::size_t i = 0; i < keys_; ++i) {
      const std::span own = keys.subspan(i * batch, call.count);
      std::iota(own.begin(), own.end(), first_keys[i] + first);
      stack.operands[given_ + i] = {
          reinterpret_cast<std::byte*>(own.data()), sizeof own[0], uint64, 0, nullptr, nullptr};
    }
    const std::size_t failed_before = call.failures.size();
    program_->run(call);
    for (FailedItem& item : std::span(call.failures).subspan(failed_before)) item.position += first;
    if (first + batch >= stack.count) return;
    for (Items& items : std::span(stack.operands).first(call.operands.size()))
      items.data += batch * items.step;
    LongCall::poll();
  }
}

void ReadyCaller::run(Stack& stack, Errors errors) const {
  totals.launches.fetch_add(1, std::memory_order_relaxed);
  const LongCall long_call;
  std::vector<FailedItem> failures;
  const ReadyCall call{.operands = std::span(stack.operands).first(instance_.operands.size()),
                       .count = stack.count,
                       .with_gaps = stack.with_gaps,
                       .in_place = stack.in_place,
                       .reported = errors == Errors::raise ? std::uint8_t{0xff} : ir::index_fault,
                       .failures = failures};
  keys_ == 0 ? program_->run(call) : run_with_keys(call, stack);
  if (!failures.empty()) throw_for(failures, *instance_.operation, errors, stack.loop);
}

[[gnu::flatten, gnu::hot]] bool ReadyCaller::operator()(const Arguments& call,
                                                        std::span<Array> results) const {
  if (has_keywords(call.options) || current_scope() != 0) return false;
  Stack stack;
  if (!read_plainly(call, stack) && !read_fully(call, stack)) return false;
  if (stack.count != 0 && !find_overlap(call, stack)) return false;
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = call.arrays[given_ + i] != nullptr ? call.options.out[i]
                                                    : new_output(place_of(given_ + i), stack);
  }
  if (is_explaining()) {
    explain_call(*instance_.operation, *stack.backend, stack.loop, *program_);
  } else if (stack.count != 0) {
    run(stack, call.options.errors);
  }
  return true;
}

}  // namespace corewise::detail::function
