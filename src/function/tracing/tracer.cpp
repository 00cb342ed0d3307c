#include "function/tracing/tracer.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/array_call.hpp"
#include "api/compose.hpp"
#include "operation/failures.hpp"
#include "operation/promotion.hpp"

namespace corewise::detail::function {
namespace {

constexpr std::int64_t most_steps = 100'000;
/// In bytes. Equal constants up to this size become one value.
constexpr std::int64_t largest_merged_constant = 1 << 16;

std::string_view bytes_of(const Array& dense) {
  return {static_cast<const char*>(dense.untyped_data()), static_cast<std::size_t>(dense.nbytes())};
}

/// How a message begins: "track: a write at filter.py:31", or without a line "track".
std::string located(const Tracer& tracer, std::string_view operation) {
  const std::string line = tracer.line();
  return text(tracer.name(), line.empty() ? "" : text(": ", operation, " at ", line));
}

/// See `Step::is_guarded`. Nothing is known of what a user's gufunc does.
bool needs_guard(const Arguments& call) {
  const Operation& operation = call.operation;
  if (can_raise(call) || operation.compose || !operation.user_loops.empty()) return true;
  if (operation.computation.ufunc != UfuncId::pow) return false;
  const Input& exponent = call.inputs.back();
  const DTypes& loop = operation.loops[choose_loop(operation, call.inputs, call.options)];
  return kind(loop[call.inputs.size() - 1]) == 'i' &&
         (exponent.array() != nullptr || exponent.scalar().as<double>() < 0);
}

/// The dtypes of a call's operands, with those of what it closes over after the inputs.
DTypes with_captures(std::span<const DType> own, const Operation& operation) {
  DTypes dtypes;
  dtypes.append(own.first(operation.inputs()));
  for (const Array& whole : operation.captures) dtypes.push_back(whole.dtype());
  dtypes.append(own.subspan(operation.inputs()));
  return dtypes;
}

bool is_made_by_body(const Variable& value) {
  return value.kind == Variable::Kind::temporary || value.kind == Variable::Kind::empty;
}

/// All the elements of a buffer between two offsets, as a vector.
Array flat_view(ArrayState state, DType dtype, Extent reach) {
  const std::int64_t bytes = reach.end - reach.begin;
  state.dtype = bytes % itemsize(dtype) == 0 ? dtype : real_dtype(dtype);
  state.offset = reach.begin;
  state.shape = bytes / itemsize(state.dtype);
  state.strides = itemsize(state.dtype);
  if (state.traced == Traced::number) state.traced = Traced::array;
  return make_array(std::move(state));
}

}  // namespace

Tracer::Tracer(std::string name, Subject subject)
    : name_(std::move(name)),
      subject_(subject),
      numbers_(name_, enclosing() != nullptr ? &enclosing()->numbers_ : nullptr),
      scopes_{{.number = next_scope()}} {}

VariableId Tracer::add_value(Variable value) {
  const auto id = static_cast<VariableId>(trace_.values.size());
  if (value.kind == Variable::Kind::input) trace_.inputs.push_back(id);
  trace_.values.push_back(std::move(value));
  return id;
}

/// Gives the array a buffer of its own, which holds the value.
Array Tracer::bind(ArrayState state, Variable value) {
  state.buffer = std::make_shared<std::byte>();  // Only its address matters.
  state.offset = 0;
  state.block = {0, value.bytes};
  state.traced = Traced::array;
  const std::uint32_t owner = is_made_by_body(value) ? scope() : scopes_[0].number;
  bindings_[state.buffer.get()] = {.buffer = state.buffer,
                                   .value = add_value(std::move(value)),
                                   .origin = 0,
                                   .reach = extent_of(state.shape, state.strides, state.dtype),
                                   .scope = owner};
  return make_array(std::move(state));
}

Array Tracer::add_input(ArrayState like, std::optional<Range> range) {
  const std::size_t position = trace_.inputs.size();
  like.writeable = true;  // So that `rebind` can say what is wrong with writing.
  const Array input = bind(
      like, {Variable::Kind::input, like.dtype, element_count(like.shape) * itemsize(like.dtype)});
  return like.traced == Traced::number ? numbers_.argument(input, position, range) : input;
}

Array Tracer::allocate(const Backend& backend, DType dtype, const Dims& shape,
                       const Dims& strides) {
  return bind(
      {.buffer = {}, .backend = &backend, .dtype = dtype, .shape = shape, .strides = strides},
      {Variable::Kind::empty, dtype, element_count(shape) * itemsize(dtype)});
}

/// For a value that a loop defines.
Array Tracer::new_temporary(const Array& like) {
  return bind(like.state(), {Variable::Kind::temporary, like.dtype(), like.nbytes()});
}

Array Tracer::copy_of(const Array& array, DType dtype) {
  Array result = allocate(*array.state().backend, dtype, array.shape(),
                          row_major_strides(array.shape(), dtype));
  copyto(result, array, Casting::unsafe);
  return result;
}

Array Tracer::changeable(const Array& array) {
  if (!is_whole_temporary(array)) return copy_of(array, array.dtype());
  Binding binding = binding_of(array.state());
  ArrayState state = array.state();
  state.buffer = binding.buffer = std::make_shared<std::byte>();
  state.writeable = true;
  binding.scope = scope();
  bindings_[state.buffer.get()] = std::move(binding);
  return make_array(std::move(state));
}

Array Tracer::constant(const Variable& value) {
  const Array flat = view_of(value.values, value.values.size(), itemsize(value.dtype));
  return value.bytes > largest_merged_constant ? bind(flat.state(), value) : as_traced(flat);
}

bool Tracer::is_unset(const Array& array) {
  return is_whole_temporary(array) && trace_.values[value_of(array)].kind == Variable::Kind::empty;
}

Array Tracer::number(const Scalar& value) {
  return numbers_.fixed(copy_of(backend("native").full({}, value), value.dtype()),
                        Range::of(value));
}

bool Tracer::holds(const ArrayState& array) const {
  return array.traced != Traced::no || bindings_.contains(array.buffer.get()) ||
         (enclosing() != nullptr && enclosing()->holds(array));
}

const Tracer::Binding& Tracer::binding_of(const ArrayState& array) {
  const auto found = bindings_.find(array.buffer.get());
  if (found == bindings_.end()) return capture(array);
  if (std::ranges::count(scopes_, found->second.scope, &Scope::number) == 0) {
    fail<ValueError>(
        located(*this, "a use"),
        "an array that a loop's body or a side of cond made or changed is used after it; ",
        "make it part of the loop's state, or return it from that side");
  }
  return found->second;
}

/// Makes a value of an enclosing function an input. It is the whole value, so that all its views,
/// such as `p[0]` to `p[11]`, take one operand.
const Tracer::Binding& Tracer::capture(const ArrayState& array) {
  if (enclosing() == nullptr) refuse_stray(name_);
  const Binding& outside = enclosing()->binding_of(array);
  const Array& whole = captures_.emplace_back(
      flat_view(array, enclosing()->trace_.values[outside.value].dtype, outside.reach));
  return bindings_[array.buffer.get()] = {
             .buffer = array.buffer,
             .value = add_value({Variable::Kind::input, whole.dtype(), whole.nbytes()}),
             .origin = outside.reach.begin,
             .reach = outside.reach,
             .scope = scopes_[0].number};
}

bool Tracer::is_whole_temporary(const Array& array) {
  if (!holds(array.state())) return false;
  const Variable& value = trace_.values[value_of(array)];
  return is_made_by_body(value) && value.dtype == array.dtype() && value.bytes == array.nbytes() &&
         array.c_contiguous();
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
    return bind(values.state(),
                {Variable::Kind::constant, values.dtype(), values.nbytes(), values});
  };
  if (values.nbytes() > largest_merged_constant) return broadcast_to(bound(), array.shape());

  values = values.to_device("native");
  const std::size_t hash = std::hash<std::string_view>{}(bytes_of(values));
  for (auto [known, end] = constants_.equal_range(hash); known != end; ++known) {
    const Array& other = trace_.values[value_of(known->second)].values;
    if (other.dtype() == values.dtype() && other.shape() == values.shape() &&
        other.strides() == values.strides() && bytes_of(other) == bytes_of(values)) {
      return broadcast_to(known->second, array.shape());
    }
  }
  return broadcast_to(constants_.emplace(hash, bound())->second, array.shape());
}

void Tracer::refuse_outside_write() const {
  if (scopes_.size() > 1 && !scopes_.back().index.defined()) {
    fail<ValueError>(located(*this, "a write"), "a side of cond changes an array from outside; ",
                     "pass it to cond as an operand, and return it");
  }
  if (scopes_.size() > 1) {
    fail<ValueError>(located(*this, "a write"), "a loop's body changes an array from outside; ",
                     "make it part of the loop's state");
  }
  fail<ValueError>(located(*this, "a write"),
                   "the body changes an array that it did not make, or whose memory ",
                   "something else shares, as NumPy does that of its arrays; return the values, ",
                   "change a copy, or make the array with Corewise's zeros");
}

void Tracer::check_writable(const ArrayState& array) const {
  const auto* const owner = std::get_deleter<ForeignOwner>(array.buffer);
  if (array.scope != scope() || (owner != nullptr && owner->is_shared(owner->object)))
    refuse_outside_write();
}

/// Makes the buffer of `out` hold a new value. Returns the one before it, unless `out` overwrites
/// all of that.
VariableId Tracer::rebind(const Array& out, bool overwrites) {
  const ArrayState& state = out.state();
  const std::int64_t bytes = state.block.end - state.block.begin;
  overwrites = overwrites && out.nbytes() == bytes;
  VariableId base = no_variable;
  if (holds(state)) {
    const Binding& binding = binding_of(state);
    const auto input = std::ranges::find(trace_.inputs, binding.value);
    if (trace_.inputs.end() - input > std::ssize(captures_)) {
      fail<ValueError>(located(*this, "a write"), "the body must not change argument ",
                       input - trace_.inputs.begin(),
                       "; write x = x + y for x += y, or change a copy");
    }
    if (input != trace_.inputs.end() || binding.scope != scope()) refuse_outside_write();
    numbers_.forget(out);
    if (!overwrites) base = binding.value;
  } else {
    check_writable(state);
    if (!overwrites) base = value_of(as_traced(flat_view(state, state.dtype, state.block)));
  }
  const DType dtype = overwrites ? state.dtype : trace_.values[base].dtype;
  bindings_[state.buffer.get()] = {.buffer = state.buffer,
                                   .value = add_value({Variable::Kind::temporary, dtype, bytes}),
                                   .origin = state.block.begin,
                                   .reach = state.block,
                                   .scope = scope()};
  return base;
}

/// Completes the places, which have only their layouts.
void Tracer::add_outputs(std::span<const Array> results, bool overwrites, std::span<Place> places) {
  std::map<void*, VariableId> bases;  // Outputs that are views of one array define one value.
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Array& out = results[i];
    if (out.size() == 0) {
      places[i].variable = add_value({Variable::Kind::temporary, out.dtype(), 0});
      continue;
    }
    const auto [base, is_first] = bases.try_emplace(out.state().buffer.get());
    if (is_first) base->second = rebind(out, overwrites);
    if (!is_first && base->second == no_variable)
      fail<ValueError>(name_, "outputs must not overlap, got the same elements twice");
    places[i] = place_of(out.state(), places[i].layout);
    places[i].base = base->second;
  }
}

Place Tracer::place_of(const ArrayState& array, Layout layout) {
  const Binding& binding = binding_of(array);
  return {.variable = binding.value,
          .offset = array.offset - binding.origin,
          .layout = std::move(layout)};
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

  std::vector<Place> places;
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    Place& place = places.emplace_back(Place{.layout = layouts[i]});
    if (i >= inputs.size() && i < operation.operands()) continue;
    if (arguments.arrays[i] != nullptr) {
      place = place_of(*arguments.arrays[i], layouts[i]);
    } else {
      place.number = inputs[i].scalar();
      std::array<double, 2> element;
      store_number(operation, place.number, layouts[i].dtype, &element);  // Only as a check.
    }
  }
  const Dims everywhere = Dims::filled(plan.loop_shape.size(), 0);
  if (active.defined()) places.push_back(place_of(active.state(), {.loop_strides = everywhere}));
  std::vector<Place> captured;
  for (const Array& whole : operation.captures) {
    captured.push_back(place_of(whole.state(), {.dtype = whole.dtype(),
                                                .loop_strides = everywhere,
                                                .core_shape = whole.shape(),
                                                .core_strides = whole.strides()}));
  }

  const auto held = std::ranges::find_if(
      given.arrays, [&](const ArrayState* array) { return array != nullptr && holds(*array); });
  const Backend& backend =
      *(held != given.arrays.end() ? **held : operation.captures[0].state()).backend;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (arguments.arrays[inputs.size() + i] != nullptr) {
      results[i] = options.out[i];
      continue;
    }
    const DType dtype = layouts[inputs.size() + i].dtype;
    results[i] = allocate(backend, dtype, plan.outputs[i].shape, plan.outputs[i].strides);
    if (plan.geometry.masked) copyto(results[i], false);
  }
  if (element_count(plan.loop_shape) == 0 ||
      std::ranges::all_of(results, [](const Array& out) { return out.size() == 0; })) {
    return;
  }
  add_outputs(results, !plan.geometry.masked && !operation.updates(),
              std::span(places).subspan(inputs.size()));

  places.insert(places.begin() + std::ssize(inputs), captured.begin(), captured.end());
  const DTypes dtypes = with_captures(operation.loops[plan.loop], operation);
  Operation exact = operation_on(core_ranks(std::span(places).first(dtypes.size())),
                                 inputs.size() + captured.size(), dtypes, operation);
  if (!operation.user_loops.empty()) exact.user_loops = {operation.user_loops[plan.loop]};
  scopes_.back().steps.push_back({.operation = std::make_shared<const Operation>(std::move(exact)),
                                  .loop_shape = plan.loop_shape,
                                  .places = std::move(places),
                                  .raises = can_raise(arguments),
                                  .errors = options.errors,
                                  .is_guarded = needs_guard(arguments),
                                  .line = line()});
}

Recording Tracer::finish(const Arrays& results) && {
  for (const Array& given : results) {
    const Array result = detail::as_strong(given);
    const bool is_own = holds(result.state()) && result.writeable() &&
                        is_made_by_body(trace_.values[value_of(result)]);
    const Array own = is_own ? result : copy_of(result, result.dtype());
    trace_.results.push_back(
        place_of(own.state(),
                 {.dtype = own.dtype(), .core_shape = own.shape(), .core_strides = own.strides()}));
  }
  trace_.steps = std::move(scopes_[0].steps);
  const bool is_closure = !captures_.empty() || numbers_.has_captures();
  return {std::move(trace_), std::move(numbers_).finish(), std::move(captures_), is_closure};
}

}  // namespace corewise::detail::function
