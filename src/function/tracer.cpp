#include "function/tracer.hpp"

#include <algorithm>
#include <array>

#include "api/compose.hpp"
#include "operation/promotion.hpp"

namespace corewise::detail::function {
namespace {

constexpr std::int64_t most_steps = 100'000;

std::string_view bytes_of(const Array& dense) {
  return {static_cast<const char*>(dense.untyped_data()), static_cast<std::size_t>(dense.nbytes())};
}

/// As in Python, arithmetic on numbers gives a number.
bool gives_number(const Arguments& arguments) {
  static constexpr std::array operators{"add",          "subtract",  "multiply", "divide",
                                        "floor_divide", "remainder", "pow",      "negative",
                                        "positive",     "abs"};
  return std::ranges::count(operators, arguments.operation.primitive.function) != 0 &&
         arguments.operation.primitive.name == "map" &&
         std::ranges::all_of(arguments.inputs,
                             [](const Input& input) { return typed(input).weak; });
}

}  // namespace

Array Tracer::bind(ArrayState state, Storage storage) {
  state.buffer = std::make_shared<std::byte>();  // Only its address matters.
  state.offset = 0;
  state.block = {0, storage.bytes};
  if (state.traced == Traced::no) state.traced = Traced::array;
  const int scope = storage.kind == Storage::Kind::temporary ? scopes_.back().number : 0;
  bindings_[state.buffer.get()] = {state.buffer, static_cast<StorageId>(trace_.storages.size()), 0,
                                   scope};
  trace_.storages.push_back(std::move(storage));
  return make_array(std::move(state));
}

Array Tracer::add_input(ArrayState like) {
  ++trace_.inputs;
  like.writeable = true;  // So that `prepare_output` can say what is wrong with writing.
  return bind(like,
              {Storage::Kind::input, like.dtype, element_count(like.shape) * itemsize(like.dtype)});
}

Array Tracer::allocate(const Backend& backend, DType dtype, const Dims& shape,
                       const Dims& strides) {
  return bind(
      {.buffer = {}, .backend = &backend, .dtype = dtype, .shape = shape, .strides = strides},
      {Storage::Kind::temporary, dtype, element_count(shape) * itemsize(dtype)});
}

Array Tracer::copy_of(const Array& array, DType dtype, Traced as) {
  ArrayState made = allocate(*array.state().backend, dtype, array.shape(),
                             row_major_strides(array.shape(), dtype))
                        .state();
  made.traced = as;
  Array result = make_array(std::move(made));
  copyto(result, array, Casting::unsafe);
  return result;
}

bool Tracer::holds(const ArrayState& array) const {
  return array.traced != Traced::no || bindings_.contains(array.buffer.get());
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
    if (binding.scope != scopes_.back().number) {
      fail<ValueError>(
          name_, "a loop's body changes an array from outside; make it part of the loop's state");
    }
    if (!overwrites) return;
  } else if (!overwrites) {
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

Array Tracer::innermost_condition() const {
  const auto is_flag = [](const Scope& scope) {
    return scope.condition.defined() && scope.condition.ndim() == 0;
  };
  const auto loop = std::find_if(scopes_.rbegin(), scopes_.rend(), is_flag);
  return loop != scopes_.rend() ? loop->condition : Array{};
}

Step Tracer::step_for(const Arguments& arguments, const Plan& plan,
                      std::vector<Place> places) const {
  const Operation& given = arguments.operation;
  Operation operation = operation_on(std::span(places).first(given.operands()), given.inputs(),
                                     given.loops[plan.loop], given);
  if (!given.user_loops.empty()) operation.user_loops = {given.user_loops[plan.loop]};
  const bool raises =
      given.failure.kind == Failure::Kind::index ||
      (given.failure.kind == Failure::Kind::linalg && arguments.options.errors == Errors::raise);
  // Items that have left a loop go through its later rounds too, and must not fail there.
  if (const Array active = innermost_condition();
      raises && !plan.geometry.masked && active.defined()) {
    places.push_back(
        place_of(active.state(), {.loop_strides = Dims::filled(plan.loop_shape.size(), 0)}));
  }
  return {.operation = std::make_shared<const Operation>(std::move(operation)),
          .loop_shape = plan.loop_shape,
          .places = std::move(places),
          .raises = raises};
}

void Tracer::record(const Arguments& given, std::span<Array> results) {
  if (++recorded_ > most_steps) {
    fail<ValueError>(name_, "the body makes more than ", most_steps,
                     " calls; write long loops with fori_loop");
  }
  const Operation& operation = given.operation;
  std::vector<Array> arrays(operation.inputs());
  std::vector<Input> inputs(given.inputs.begin(), given.inputs.end());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].array() != nullptr) inputs[i] = arrays[i] = as_traced(*inputs[i].array());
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
      places[i].number.store(layouts[i].dtype, &element);  // Throws if it does not fit.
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
        prepare_output(results[i], !plan.geometry.masked && !operation.updates);
    } else {
      ArrayState made =
          allocate(backend, layout.dtype, plan.outputs[i].shape, plan.outputs[i].strides).state();
      if (gives_number(given)) made.traced = Traced::number;
      results[i] = make_array(std::move(made));
      if (plan.geometry.masked) copyto(results[i], false);
    }
    has_work = has_work || results[i].size() != 0;
  }
  if (!has_work || element_count(plan.loop_shape) == 0) return;
  for (std::size_t i = 0; i < results.size(); ++i) {
    places[inputs.size() + i] = place_of(as_traced(results[i]).state(), layouts[inputs.size() + i]);
  }
  scopes_.back().steps.push_back(step_for(arguments, plan, std::move(places)));
}

void Tracer::repeat(std::int64_t limit, const Array& condition, const std::vector<Array>& carried,
                    const std::function<std::vector<Array>()>& body) {
  Step step{.limit = limit};
  if (condition.defined()) {
    step.loop_shape = condition.shape();
    step.places = {place_of(condition.state(), {.loop_strides = condition.strides()})};
  }
  scopes_.push_back({.number = ++scopes_opened_, .condition = condition});
  const std::vector<Array> next = body();
  is_carrying_ = true;
  for (std::size_t i = 0; i < carried.size(); ++i) copyto(carried[i], next[i], Casting::unsafe);
  is_carrying_ = false;
  step.body = std::move(scopes_.back().steps);
  scopes_.pop_back();
  scopes_.back().steps.push_back(std::move(step));
}

Trace Tracer::finish(const std::vector<Array>& results) && {
  for (const Array& result : results) {
    const bool is_own =
        holds(result.state()) && result.writeable() &&
        trace_.storages[binding_of(result.state()).storage].kind == Storage::Kind::temporary;
    const Array own = is_own ? result : copy_of(result, result.dtype());
    trace_.results.push_back(
        place_of(own.state(),
                 {.dtype = own.dtype(), .core_shape = own.shape(), .core_strides = own.strides()}));
  }
  trace_.steps = std::move(scopes_[0].steps);
  return std::move(trace_);
}

}  // namespace corewise::detail::function
