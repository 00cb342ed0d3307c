// What the terms of an expression mean.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/compose.hpp"
#include "core/memo.hpp"
#include "function/expression.hpp"
#include "function/tracing/tracer.hpp"
#include "operation/promotion.hpp"

namespace corewise {
namespace detail::function {
namespace {

using Names = std::map<std::string, Input, std::less<>>;

/// A number stays one until it meets an array, so that it stays weak.
struct TermValue {
  Array array = {};
  Scalar number = {};

  Input input() const { return array.defined() ? Input(array) : Input(number); }
  Array as_array() const { return detail::as_array(input(), default_device()); }
};

std::optional<Scalar> constant_named(std::string_view name) {
  const std::map<std::string_view, Scalar> constants{
      {"pi", pi}, {"e", e}, {"inf", inf}, {"nan", nan}, {"True", true}, {"False", false}};
  return constants.contains(name) ? std::optional(constants.at(name)) : std::nullopt;
}

Scalar number_in(const Array& array) {
  switch (kind(array.dtype())) {
    case 'b': return array.item<bool>();
    case 'u': return array.item<std::uint64_t>();
    case 'f': return array.item<double>();
    case 'c': return array.item<std::complex<double>>();
    default: return array.item<std::int64_t>();
  }
}

/// An operator on literals gives a literal where it can, which can then be an axis or a known
/// exponent. Integers are left to the tracer, which knows Python's rules for them.
TermValue operate_on_literals(const Operation& ufunc, std::vector<Input> inputs) {
  const Scalar last = inputs.back().scalar();
  const UfuncId id = ufunc.computation.ufunc;
  const bool is_fraction =
      (id == UfuncId::divide && last.as<bool>()) || (id == UfuncId::pow && last.as<double>() < 0);
  Array result;
  if (is_inexact(result_type(inputs)) || is_fraction) {
    const Scalar first = inputs[0].scalar();
    if (!is_inexact(first.dtype())) inputs[0] = first.as<double>();
    execute(ufunc, inputs, {}, {&result, 1});
    return {.number = number_in(result)};
  }
  Tracer& tracer = *Tracer::current();
  inputs[0] = tracer.number(inputs[0].scalar());
  execute(ufunc, inputs, {}, {&result, 1});
  const Range range = tracer.numbers().range_of(result).value_or(Range{});
  if (!range.is_point()) return {result};
  if (result.dtype() == bool_) return {.number = range.low != 0};
  if (Range::of(int64).contains(range)) return {.number = static_cast<std::int64_t>(range.low)};
  return {result};
}

class Evaluation {
 public:
  explicit Evaluation(std::string_view text) : text_(text), terms_(parse_expression(text)) {
    for (const Term& term : terms_) {
      if (term.kind == Term::Kind::call) check_call(term);
      if (term.kind == Term::Kind::name) columns_.try_emplace(term.name, term.column);
    }
  }

  Array operator()(const Names& names) const {
    std::vector<Input> inputs;
    for (const auto& [name, column] : columns_) {
      if (const auto given = names.find(name); given != names.end()) {
        inputs.push_back(given->second);
      } else if (const std::optional<Scalar> constant = constant_named(name)) {
        inputs.emplace_back(*constant);
      } else {
        std::vector<std::string_view> known;
        for (const auto& entry : names) known.push_back(entry.first);
        refuse_expression(text_, column,
                          text("the name \"", name, "\" is unknown; given were: ",
                               known.empty() ? "none" : join(known)));
      }
    }
    return fused_(inputs)[0];
  }

 private:
  using Reduction = Array (*)(const Array&, const ReduceOptions&);
  using Unary = Array (*)(const Array&);

  static Reduction reduction_named(std::string_view name) {
    const std::map<std::string_view, Reduction> all_of_them{
        {"sum", sum},
        {"prod", prod},
        {"max", max},
        {"min", min},
        {"mean", mean},
        {"all", all},
        {"any", any},
        {"var", [](const Array& x, const ReduceOptions& options) { return var(x, options); }},
        {"std", [](const Array& x, const ReduceOptions& options) { return std(x, options); }}};
    return all_of_them.contains(name) ? all_of_them.at(name) : nullptr;
  }

  static Unary view_named(std::string_view name) {
    const std::map<std::string_view, Unary> views{
        {"real", real},
        {"imag", imag},
        {"matrix_transpose", matrix_transpose},
        {"transpose", [](const Array& x) { return x.T(); }}};
    return views.contains(name) ? views.at(name) : nullptr;
  }

  static const Operation* gufunc_named(const std::string& name) {
    static const auto& named = *new std::map(public_builtins());
    if (name == "where") return &builtin(name);
    const auto found = named.contains(name) ? named.find(name) : named.find("linalg." + name);
    return found != named.end() && found->second->operands() == found->second->inputs() + 1
               ? found->second
               : nullptr;
  }

  void check_call(const Term& call) const {
    const auto refuse = [&](const auto&... parts) {
      refuse_expression(text_, call.column, text(parts...));
    };
    const Operation* const gufunc = gufunc_named(call.name);
    const bool reduces = reduction_named(call.name) != nullptr;
    if (gufunc == nullptr && !reduces && view_named(call.name) == nullptr && call.name != "clip") {
      refuse("the function \"", call.name, "\" is unknown");
    }
    const std::size_t wanted = gufunc != nullptr ? gufunc->inputs() : call.name == "clip" ? 3 : 1;
    const bool axis_by_position = reduces && !call.axis && call.arguments.size() == 2;
    if (call.arguments.size() != wanted && !axis_by_position) {
      refuse(call.name, " takes ", wanted, wanted == 1 ? " argument" : " arguments", ", got ",
             call.arguments.size());
    }
    if (call.axis && !reduces) refuse(call.name, " takes no axis");
  }

  TermValue apply(const Term& term, const std::vector<TermValue>& values) const {
    const TermValue& first = values[term.arguments[0]];
    if (const Unary view = view_named(term.name)) return {view(first.as_array())};
    if (const Reduction reduce = reduction_named(term.name)) {
      if (!term.axis && term.arguments.size() == 1) return {reduce(first.as_array(), {})};
      const std::size_t place = term.axis.value_or(term.arguments.back());
      if (values[place].array.defined() || values[place].number.dtype() != int64) {
        refuse_expression(text_, terms_[place].column, "expected an axis, written as an integer");
      }
      return {reduce(first.as_array(), {.axis = values[place].number.as<std::int64_t>()})};
    }
    std::vector<Input> inputs;
    for (const std::size_t argument : term.arguments) inputs.push_back(values[argument].input());
    if (term.name == "clip") return {clip(first.as_array(), inputs[1], inputs[2])};
    const Operation& gufunc = *gufunc_named(term.name);
    const UfuncId id = gufunc.computation.ufunc;
    const bool is_operator = term.kind == Term::Kind::operation;
    const Typed operand = typed(inputs[0]);
    if (is_operator && id == UfuncId::bitwise_invert && operand.weak && operand.dtype == bool_) {
      refuse_expression(text_, term.column,
                        "in Python ~ of a plain bool is -1 or -2; write logical_not");
    }
    if (is_operator && std::ranges::none_of(inputs, &Input::array))
      return operate_on_literals(gufunc, inputs);
    // With a keyword, even an open signature, a call on numbers follows NumPy and not Python.
    Options options;
    if (!is_operator && id != UfuncId::abs && id != UfuncId::pow)
      options.signature.resize(gufunc.operands());
    TermValue result;
    execute(gufunc, inputs, options, {&result.array, 1});
    return result;
  }

  Arrays trace(std::span<const Array> arguments) const {
    std::vector<TermValue> values;
    for (const Term& term : terms_) {
      if (term.kind == Term::Kind::name) {
        values.push_back({arguments[std::distance(columns_.begin(), columns_.find(term.name))]});
      } else {
        values.push_back(term.kind == Term::Kind::number ? TermValue{.number = term.number}
                                                         : apply(term, values));
      }
    }
    const Array& last = values.back().array;
    const bool is_huge = last.defined() && !Tracer::current()->numbers().fits_a_dtype(last);
    return {is_huge ? as_strong(last * 1.0) : values.back().as_array()};
  }

  std::string text_;
  std::vector<Term> terms_;
  std::map<std::string, std::size_t> columns_;  ///< Of each name's first use.
  FusedCall fused_ = detail::fuse(
      "evaluate", [this](std::span<const Array> arguments) { return trace(arguments); });
};

}  // namespace
}  // namespace detail::function

Array evaluate(std::string_view text, const std::map<std::string, Input, std::less<>>& names) {
  using detail::function::Evaluation;
  static auto& parsed = *new detail::Memo<std::string, Evaluation>;
  return (*parsed.get(std::string(text), [&] { return std::make_shared<const Evaluation>(text); }))(
      names);
}

}  // namespace corewise
