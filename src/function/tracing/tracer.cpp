#include "function/tracing/tracer.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/array_call.hpp"
#include "api/compose.hpp"
#include "operation/promotion.hpp"

namespace corewise::detail::function {
namespace {

constexpr std::int64_t most_steps = 100'000;

std::string_view bytes_of(const Array& dense) {
  return {static_cast<const char*>(dense.untyped_data()), static_cast<std::size_t>(dense.nbytes())};
}

/// Never 0, which stands for no scope.
std::uint32_t next_scope() {
  static std::atomic<std::uint32_t> count = 0;
  return (count++ * 2) + 1;
}

bool reports_failure(const Arguments& call) {
  const Failure::Kind kind = call.operation.failure.kind;
  return kind == Failure::Kind::index ||
         (kind == Failure::Kind::linalg && call.options.errors == Errors::raise);
}

/// See `Step::is_guarded`. Nothing is known of what a user's gufunc does.
bool needs_guard(const Arguments& call) {
  const Operation& operation = call.operation;
  if (reports_failure(call) || operation.compose || !operation.user_loops.empty()) return true;
  if (operation.computation.ufunc != UfuncId::pow) return false;
  const Input& exponent = call.inputs.back();
  const DTypes& loop = operation.loops[choose_loop(operation, call.inputs, call.options)];
  return kind(loop[call.inputs.size() - 1]) == 'i' &&
         (exponent.array() != nullptr || exponent.scalar().as<double>() < 0);
}

}  // namespace

Tracer::Tracer(std::string name, Subject subject)
    : name_(std::move(name)), subject_(subject), scopes_{{.number = next_scope()}} {}

Array Tracer::bind(ArrayState state, Storage storage) {
  state.buffer = std::make_shared<std::byte>();  // Only its address matters.
  state.offset = 0;
  state.block = {0, storage.bytes};
  state.traced = Traced::array;
  const Scope& scope = storage.kind == Storage::Kind::temporary ? scopes_.back() : scopes_[0];
  bindings_[state.buffer.get()] = {state.buffer, static_cast<StorageId>(trace_.storages.size()), 0,
                                   scope.number};
  trace_.storages.push_back(std::move(storage));
  return make_array(std::move(state));
}

Array Tracer::add_input(ArrayState like, std::optional<Range> range) {
  const std::size_t position = trace_.inputs++;
  like.writeable = true;  // So that `prepare_output` can say what is wrong with writing.
  const Array input = bind(
      like, {Storage::Kind::input, like.dtype, element_count(like.shape) * itemsize(like.dtype)});
  return like.traced == Traced::number ? numbers_.argument(input, position, range) : input;
}

Array Tracer::allocate(const Backend& backend, DType dtype, const Dims& shape,
                       const Dims& strides) {
  return bind(
      {.buffer = {}, .backend = &backend, .dtype = dtype, .shape = shape, .strides = strides},
      {Storage::Kind::temporary, dtype, element_count(shape) * itemsize(dtype)});
}

Array Tracer::copy_of(const Array& array, DType dtype) {
  Array result = allocate(*array.state().backend, dtype, array.shape(),
                          row_major_strides(array.shape(), dtype));
  copyto(result, array, Casting::unsafe);
  return result;
}

Array Tracer::number(const Scalar& value) {
  return numbers_.fixed(copy_of(backend("native").full({}, value), value.dtype()),
                        Range::of(value));
}

/// What an enclosing function has traced counts too, so that using it is refused. As a constant it
/// would have the elements that it had before.
bool Tracer::holds(const ArrayState& array) const {
  return array.traced != Traced::no || bindings_.contains(array.buffer.get()) ||
         (outer() != nullptr && outer()->holds(array));
}

const Tracer::Binding& Tracer::binding_of(const ArrayState& array) const {
  const auto found = bindings_.find(array.buffer.get());
  if (found == bindings_.end()) refuse_stray(name_);
  if (std::ranges::count(scopes_, found->second.scope, &Scope::number) == 0) {
    fail<ValueError>(name_, "an array that a loop's body made or changed is used after the loop; ",
                     "make it part of the loop's state");
  }
  return found->second;
}

bool Tracer::is_whole_temporary(const Array& array) const {
  if (!holds(array.state())) return false;
  const Storage& storage = trace_.storages[binding_of(array.state()).storage];
  return storage.kind == Storage::Kind::temporary && storage.dtype == array.dtype() &&
         storage.bytes == array.nbytes() && array.c_contiguous();
}

Array Tracer::as_traced(const Array& array) {
  if (holds(array.state())) return array;
  // What is broadcast is stored once.
  Dims distinct = array.shape();
  for (std::size_t axis = 0; axis < distinct.size(); ++axis) {
    if (array.strides()[axis] == 0) distinct[axis] = std::min<std::int64_t>(distinct[axis], 1);
  }
  Array values = view_of(array, distinct, array.strides()).copy(Order::K);
  const auto bound = [&] {
    return bind(values.state(), {Storage::Kind::constant, values.dtype(), values.nbytes(), values});
  };
  if (values.nbytes() > 1 << 16) return broadcast_to(bound(), array.shape());

  values = values.to_device("native");
  const std::size_t hash = std::hash<std::string_view>{}(bytes_of(values));
  for (auto [known, end] = constants_.equal_range(hash); known != end; ++known) {
    const Array& other = trace_.storages[binding_of(known->second.state()).storage].values;
    if (other.dtype() == values.dtype() && other.shape() == values.shape() &&
        other.strides() == values.strides() && bytes_of(other) == bytes_of(values)) {
      return broadcast_to(known->second, array.shape());
    }
  }
  return broadcast_to(constants_.emplace(hash, bound())->second, array.shape());
}

void Tracer::refuse_outside_write() const {
  if (scopes_.size() > 1) {
    fail<ValueError>(name_, "a loop's body changes an array from outside; ",
                     "make it part of the loop's state");
  }
  fail<ValueError>(name_, "the body changes an array that it did not make, or whose memory ",
                   "something else shares; return the values, or change a copy");
}

void Tracer::check_writable(const ArrayState& array) const {
  const auto* const owner = std::get_deleter<ForeignOwner>(array.buffer);
  if (array.scope != scope() || (owner != nullptr && owner->is_shared(owner->object)))
    refuse_outside_write();
}

/// An array that is overwritten gets a new storage, so that most storages are written only once.
void Tracer::prepare_output(const Array& out, bool overwrites) {
  const ArrayState& state = out.state();
  const std::int64_t bytes = state.block.end - state.block.begin;
  overwrites = overwrites && out.nbytes() == bytes;
  Array before;
  if (holds(state)) {
    const Binding& binding = binding_of(state);
    if (trace_.storages[binding.storage].kind == Storage::Kind::input) {
      fail<ValueError>(name_, "the body must not change argument ", binding.storage,
                       "; write x = x + y for x += y, or change a copy");
    }
    if (is_carrying_) return;
    if (binding.scope != scope()) refuse_outside_write();
    numbers_.forget(out);
    if (!overwrites) return;
  } else {
    check_writable(state);
  }
  if (!holds(state) && !overwrites) {
    ArrayState all = state;
    all.dtype = real_dtype(state.dtype);
    all.offset = state.block.begin;
    all.shape = bytes / itemsize(all.dtype);
    all.strides = itemsize(all.dtype);
    before = make_array(std::move(all));
  }
  const Array values = before.defined() ? as_traced(before) : Array{};
  bindings_[state.buffer.get()] = {state.buffer, static_cast<StorageId>(trace_.storages.size()),
                                   state.block.begin, scopes_.back().number};
  trace_.storages.push_back({Storage::Kind::temporary, state.dtype, bytes});
  if (!before.defined()) return;
  const bool was_carrying = std::exchange(is_carrying_, true);
  copyto(before, values);
  is_carrying_ = was_carrying;
}

Place Tracer::place_of(const ArrayState& array, Layout layout) const {
  const Binding& binding = binding_of(array);
  return {.storage = binding.storage,
          .offset = array.offset - binding.origin,
          .layout = std::move(layout)};
}

Array Tracer::is_active() const {
  const auto loop = std::find_if(scopes_.rbegin(), scopes_.rend(),
                                 [](const Scope& scope) { return scope.condition.defined(); });
  if (subject_ != Subject::item || loop == scopes_.rend()) return {};
  return loop->condition.ndim() == 0 ? loop->condition : any(loop->condition);
}

void Tracer::record(const Arguments& given, std::span<Array> results) {
  if (Array number = numbers_.operate(given); number.defined()) {
    results[0] = std::move(number);
    return;
  }
  const std::vector<Input> inputs = numbers_.adapted(given);
  Options options = given.options;
  // Items that have left a loop go through its later rounds too.
  Array active = needs_guard(given) ? is_active() : Array{};
  if (active.defined() && options.where.defined())
    options.where = options.where & std::exchange(active, {});
  add_step({given.operation, inputs, options}, results, active);
}

/// `active`, if it is defined, masks a call that has no mask of its own.
void Tracer::add_step(const Arguments& given, std::span<Array> results, const Array& active) {
  if (++recorded_ > most_steps) {
    fail<ValueError>(name_, "the body makes more than ", most_steps,
                     " calls; write long loops with fori_loop");
  }
  const Operation& operation = given.operation;
  std::vector<Input> inputs(given.inputs.begin(), given.inputs.end());
  for (Input& input : inputs) {
    if (input.array() != nullptr) input = as_traced(*input.array());
  }
  Options options = given.options;
  if (options.where.defined()) options.where = as_traced(options.where);
  const Arguments arguments(operation, inputs, options);
  const Plan plan = outline(arguments);
  const auto& layouts = plan.geometry.layouts;

  std::vector<Place> places(layouts.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (i >= inputs.size() && i < operation.operands()) continue;
    if (arguments.arrays[i] != nullptr) {
      places[i] = place_of(*arguments.arrays[i], layouts[i]);
    } else {
      places[i] = {.layout = layouts[i], .number = inputs[i].scalar()};
      std::array<double, 2> element;
      store_number(operation, places[i].number, layouts[i].dtype, &element);  // Only as a check.
    }
  }
  const Backend& backend = *(*std::ranges::find_if(given.arrays, [&](const ArrayState* array) {
                              return array != nullptr && holds(*array);
                            }))->backend;
  bool has_work = false;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Layout& layout = layouts[inputs.size() + i];
    if (arguments.arrays[inputs.size() + i] != nullptr) {
      results[i] = options.out[i];
      if (results[i].size() != 0)
        prepare_output(results[i], !plan.geometry.masked && !operation.updates());
    } else {
      results[i] = allocate(backend, layout.dtype, plan.outputs[i].shape, plan.outputs[i].strides);
      if (plan.geometry.masked) copyto(results[i], false);
    }
    has_work = has_work || results[i].size() != 0;
  }
  if (!has_work || element_count(plan.loop_shape) == 0) return;
  for (std::size_t i = 0; i < results.size(); ++i) {
    places[inputs.size() + i] = place_of(as_traced(results[i]).state(), layouts[inputs.size() + i]);
  }
  Operation exact = operation_on(core_ranks(std::span(places).first(operation.operands())),
                                 inputs.size(), operation.loops[plan.loop], operation);
  if (!operation.user_loops.empty()) exact.user_loops = {operation.user_loops[plan.loop]};
  if (active.defined()) {
    places.push_back(
        place_of(active.state(), {.loop_strides = Dims::filled(plan.loop_shape.size(), 0)}));
  }
  scopes_.back().steps.push_back({.operation = std::make_shared<const Operation>(std::move(exact)),
                                  .loop_shape = plan.loop_shape,
                                  .places = std::move(places),
                                  .raises = reports_failure(arguments),
                                  .is_guarded = needs_guard(arguments)});
}

void Tracer::repeat(std::int64_t limit, const Array& condition, const std::vector<Array>& carried,
                    const std::function<std::vector<Array>()>& body) {
  Step step{.is_guarded = condition.defined(), .limit = limit};
  if (condition.defined()) {
    step.loop_shape = condition.shape();
    step.places = {place_of(condition.state(), {.loop_strides = condition.strides()})};
  }
  scopes_.push_back({.number = next_scope(), .condition = condition});
  const std::vector<Array> next = body();
  is_carrying_ = true;
  for (std::size_t i = 0; i < carried.size(); ++i) copyto(carried[i], next[i], Casting::unsafe);
  is_carrying_ = false;
  step.body = std::move(scopes_.back().steps);
  scopes_.pop_back();
  scopes_.back().steps.push_back(std::move(step));
}

Trace Tracer::finish(const std::vector<Array>& results) && {
  for (const Array& given : results) {
    const Array result = detail::as_strong(given);
    const bool is_own =
        holds(result.state()) && result.writeable() &&
        trace_.storages[binding_of(result.state()).storage].kind == Storage::Kind::temporary;
    const Array own = is_own ? result : copy_of(result, result.dtype());
    trace_.results.push_back(
        place_of(own.state(),
                 {.dtype = own.dtype(), .core_shape = own.shape(), .core_strides = own.strides()}));
  }
  trace_.steps = std::move(scopes_[0].steps);
  trace_.ranges = std::move(numbers_).finish();
  return std::move(trace_);
}

}  // namespace corewise::detail::function
