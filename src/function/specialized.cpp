#include "function/specialized.hpp"

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "api/array_call.hpp"
#include "api/compose.hpp"
#include "api/draws.hpp"
#include "function/passes/tidy.hpp"
#include "function/running/runnable.hpp"
#include "operation/hidden_inputs.hpp"
#include "operation/promotion.hpp"

namespace corewise::detail::function {
namespace {

std::optional<Range> range_of(const Input& number) {
  if (number.array() == nullptr) return Range::of(number.scalar());
  return Tracer::current() != nullptr ? Tracer::current()->numbers().range_of(number)
                                      : std::nullopt;
}

void check_operand_count(const std::string& name, const Trace& trace) {
  const std::size_t count = trace.inputs.size() + trace.results.size();
  if (count <= max_operands) return;
  fail<ValueError>(name, "a gufunc takes at most ", max_operands, " operands, counting the ",
                   "generators and traced arrays that it closes over, got ", count,
                   "; stack some of them");
}

/// The signature's text stays the user's.
void add_keys_of(const SharedStream& stream, Operation& operation) {
  Signature& signature = operation.signature;
  signature.cores.emplace(signature.cores.begin() +
                          static_cast<std::ptrdiff_t>(signature.inputs++));
  operation.hidden_inputs.emplace_back([stream](const Dims& loop, const Backend& backend) {
    return next_keys(stream, loop, backend);
  });
}

}  // namespace

void InputTypes::add(const Input& input, std::optional<DType> asked) {
  Typed type = asked ? Typed{*asked} : typed(input);
  const std::optional<Range> range = type.weak ? range_of(input) : std::nullopt;
  // As a literal does, a traced integer past int64 travels as uint64.
  if (range && type.dtype == int64 && range->high > Range::of(int64).high) type.dtype = uint64;
  types.push_back(type);
  ranges.push_back(range);
}

void InputTypes::append_to(std::vector<std::int64_t>& key) const {
  for (std::size_t i = 0; const Typed& type : types) {
    const int weakness = ranges[i++] ? 2 : type.weak ? 1 : 0;
    key.push_back((3 * static_cast<int>(type.dtype)) + weakness);
  }
}

Recording record_item(const std::string& name, const InputTypes& inputs,
                      std::span<const Dims> shapes, const TracedBody& body) {
  Tracer tracer(name, Tracer::Subject::item);
  Arrays arguments;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const auto [dtype, is_number] = inputs.types[i];
    arguments.push_back(tracer.add_input({.buffer = {},
                                          .backend = &Device("native").backend(),
                                          .dtype = dtype,
                                          .traced = is_number ? Traced::number : Traced::array,
                                          .shape = shapes[i],
                                          .strides = row_major_strides(shapes[i], dtype)},
                                         inputs.ranges[i]));
  }
  Arrays results = body(arguments);
  std::set<const void*> taken;
  for (Array& result : results) {
    result = as_strong(result);
    if (!tracer.is_whole_temporary(result) || !taken.insert(result.state().buffer.get()).second)
      result = tracer.copy_of(result, result.dtype());
  }
  Recording recording = std::move(tracer).finish(results);
  check_operand_count(name, recording.trace);
  return recording;
}

Specialized specialized(Operation operation, Recording item) {
  operation.id = next_operation_id();
  operation.specialize = {};
  operation.promotion = Promotion::exact;
  for (const SharedStream& stream : item.trace.streams) add_keys_of(stream, operation);
  make_runnable(operation, tidied(std::move(item.trace)));
  operation.captures = std::move(item.captures);
  if (item.ranges.has_guards()) operation.assumptions = std::make_shared<const Ranges>(item.ranges);
  const Trace& trace = *operation.trace;
  DTypes dtypes;
  for (const VariableId input : std::span(trace.inputs).first(operation.inputs()))
    dtypes.push_back(trace.values[input].dtype);
  for (const Place& result : trace.results) dtypes.push_back(result.layout.dtype);
  operation.loops = {dtypes};
  return {std::move(operation), std::move(item.ranges), item.is_closure};
}

Specialized specialized(const std::string& name, const InputTypes& inputs,
                        std::span<const Dims> shapes, const TracedBody& body) {
  Recording item = record_item(name, inputs, shapes, body);
  std::vector<Dims> cores(shapes.begin(), shapes.end());
  for (const Place& result : item.trace.results) cores.push_back(result.layout.core_shape);
  if (cores.size() == shapes.size()) fail<ValueError>(name, "the body must return an array");
  Dims ranks;
  for (const Dims& core : cores) ranks.push_back(std::ssize(core));
  Operation operation = operation_on(ranks, shapes.size(), {},
                                     {.name = name,
                                      .signature = Signature("->()"),
                                      .loops = {},
                                      .computation = {PrimitiveId::program}});
  CoreSizes sizes;
  for (std::size_t i = 0; i < cores.size(); ++i) {
    for (std::size_t axis = 0; const std::int64_t place : operation.signature.cores[i])
      sizes[operation.signature.dimensions[place].name] = cores[i][axis++];
  }
  operation.output_sizes = [sizes](CoreSizes& all) { all = sizes; };
  return specialized(std::move(operation), std::move(item));
}

Arrays call_traced(const Operation& operation, const Inputs& inputs, const Options& options) {
  Arrays results(operation.trace->results.size());
  const CompleteCall call = with_hidden_inputs(operation, inputs, options);
  execute(operation, call.inputs, call.options, results);
  return results;
}

Arrays run_as_one_item(const std::string& name, const TracedBody& function,
                       const Inputs& operands) {
  struct NoGufunc : std::exception {};
  constexpr std::size_t room_for_generators = 4;
  const auto of_item = [&](std::span<const Array> arguments) {
    Arrays results = function(arguments);
    if (results.empty() || operands.size() + results.size() + room_for_generators > max_operands)
      throw NoGufunc{};
    return results;
  };
  InputTypes types;
  std::vector<Dims> shapes;
  for (const Input& operand : operands) {
    types.add(operand);
    shapes.push_back(operand.array() != nullptr ? operand.array()->shape() : Dims{});
  }
  try {
    const Specialized item = specialized(name, types, shapes, of_item);
    note_use(item, operands);
    return call_traced(item.operation, operands);
  } catch (const NoGufunc&) {
    return fuse(name, function)(operands);
  }
}

void note_use(const Specialized& used, std::span<const Input> inputs) {
  explain_source([&] { return print(*used.operation.trace); });
  if (Tracer* const outer = Tracer::current(); outer && used.ranges.has_guards()) {
    for (const Input& input : inputs) outer->numbers().rely_on_range(input);
  }
}

}  // namespace corewise::detail::function
