// A view prints as `%value(shape)`, followed by what is unusual about it: `by` its strides, `at`
// its offset, both in elements, and `as` another dtype.

#include <complex>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/shape.hpp"
#include "core/text.hpp"
#include "function/trace.hpp"

namespace corewise::detail::function {
namespace {

std::string spelling_of(const Scalar& number) {
  switch (kind(number.dtype())) {
    case 'b': return number.as<bool>() ? "true" : "false";
    case 'i': return text(number.as<std::int64_t>());
    case 'u': return text(number.as<std::uint64_t>());
    case 'f': return text(number.as<double>());
    default: break;
  }
  const auto z = number.as<std::complex<double>>();
  return text("complex(", z.real(), ", ", z.imag(), ')');
}

/// The primitive with its attributes, such as "reduce[add]" or "cholesky[upper]".
std::string spelling_of(const Operation& operation) {
  const auto& [id, ufunc, variant] = operation.computation;
  if (id == PrimitiveId::map) return std::string(row_of(ufunc).name);
  if (row_of(id).family == Family::opaque) return text("call ", operation.name);
  std::vector<std::string> attributes;
  if (ufunc != UfuncId::none) attributes.emplace_back(row_of(ufunc).name);
  for (const auto& [is_set, name] : {std::pair{variant.upper, "upper"},
                                     {variant.conjugate, "conjugate"},
                                     {variant.transposed, "transposed"},
                                     {variant.unit_diagonal, "unit_diagonal"},
                                     {variant.cholesky, "cholesky"},
                                     {variant.raw, "raw"},
                                     {variant.inverse, "inverse"},
                                     {variant.scaling == Scaling::root, "over the length's root"},
                                     {variant.scaling == Scaling::length, "over the length"}}) {
    if (is_set) attributes.emplace_back(name);
  }
  return text(row_of(id).name, attributes.empty() ? "" : text('[', join(attributes), ']'));
}

class TracePrinter {
 public:
  TracePrinter(const Trace& trace, std::string indent)
      : trace_(trace), indent_(std::move(indent)) {}

  std::string run() && {
    std::vector<std::string> parts;
    for (const VariableId input : trace_.inputs) parts.push_back(declared(input));
    line("function(", join(parts), ')');
    indent_ += "  ";
    add(trace_.steps);
    parts.clear();
    for (const Place& result : trace_.results) parts.push_back(operand(result, {}));
    line("return ", join(parts));
    return std::move(listing_);
  }

 private:
  void line(const auto&... parts) { listing_ += text(indent_, parts..., '\n'); }

  /// Values are numbered as they appear, since passes leave gaps among their ids. One that no step
  /// defines gets a line before its first use.
  std::string name(VariableId id) {
    const auto [entry, is_new] = numbers_.try_emplace(id, numbers_.size());
    const std::string spelled = text('%', entry->second);
    const Variable::Kind kind = trace_.values.at(id).kind;
    if (is_new && kind == Variable::Kind::constant) line(declared(id), " = constant");
    if (is_new && kind == Variable::Kind::empty) line(declared(id), " = empty");
    return spelled;
  }

  std::string declared(VariableId id) {
    const Variable& value = trace_.values.at(id);
    return text(name(id), ": ", value.dtype, '[', value.bytes / itemsize(value.dtype), ']');
  }

  static std::string view(const Place& place, Dims shape) {
    const Layout& layout = place.layout;
    Dims strides = layout.loop_strides;
    shape.append(layout.core_shape);
    strides.append(layout.core_strides);
    const bool is_usual =
        shape.size() == strides.size() && is_row_major(shape, strides, layout.dtype);
    for (std::int64_t& stride : strides) stride /= itemsize(layout.dtype);
    return text(shape, is_usual ? "" : text(" by ", strides),
                place.offset == 0 ? "" : text(" at ", place.offset / itemsize(layout.dtype)));
  }

  std::string operand(const Place& place, const Dims& loop_shape) {
    if (place.is_number()) return spelling_of(place.number);
    const DType dtype = place.layout.dtype;
    return text(name(place.variable), view(place, loop_shape),
                dtype == trace_.values[place.variable].dtype ? "" : text(" as ", dtype));
  }

  void add_call(const Step& call) {
    std::vector<std::string> inputs;
    for (const Place& input : call.inputs()) inputs.push_back(operand(input, call.loop_shape));
    std::string rest;
    for (Place output : call.outputs()) {
      output.variable = output.base;
      if (!output.is_number()) rest += text(" into ", operand(output, call.loop_shape));
    }
    if (call.condition()) rest += text(" where ", operand(*call.condition(), call.loop_shape));
    std::vector<std::string> outputs;
    for (const Place& output : call.outputs()) {
      outputs.push_back(output.base != no_variable
                            ? declared(output.variable)
                            : text(name(output.variable), ": ", output.layout.dtype,
                                   view(output, call.loop_shape)));
    }
    line(join(outputs), " = ", spelling_of(*call.operation), '(', join(inputs), ')', rest,
         call.raises ? " or raise" : "");
    if (const auto& callee = call.operation->trace)
      listing_ += TracePrinter(*callee, indent_ + "  ").run();
  }

  void add_loop(const Step& loop) {
    std::string head = text("loop ", loop.limit, " times");
    if (loop.index != no_variable)
      head += text(", counting ", name(loop.index), " from ", loop.first_index);
    for (const Carry& carry : loop.carries) {
      const std::string initial = name(carry.initial);
      head += text(", ", name(carry.current), " = ", initial);
    }
    if (loop.condition()) head += text(", while ", operand(*loop.condition(), loop.loop_shape));
    line(head);
    indent_ += "  ";
    add(loop.body);
    std::vector<std::string> next;
    for (const Carry& carry : loop.carries) next.push_back(name(carry.next));
    line("next ", join(next));
    indent_.resize(indent_.size() - 2);
    std::vector<std::string> finals;
    for (const Carry& carry : loop.carries) finals.push_back(declared(carry.final));
    line(join(finals), " = end of loop");
  }

  void add(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      if (step.is_loop()) {
        add_loop(step);
      } else {
        add_call(step);
      }
    }
  }

  const Trace& trace_;
  std::string indent_;
  std::string listing_;
  std::map<VariableId, std::size_t> numbers_;
};

}  // namespace

std::string print(const Trace& trace) { return TracePrinter(trace, "").run(); }

}  // namespace corewise::detail::function
