#include "transform/custom_rule.hpp"

#include <algorithm>
#include <corewise/derivatives.hpp>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/array_call.hpp"
#include "operation/hidden_inputs.hpp"
#include "transform/values.hpp"

namespace corewise {
namespace detail {
namespace {

using Likes = std::vector<std::pair<Dims, DType>>;

Likes likes_of(std::span<const Array> arrays) {
  Likes likes;
  for (const Array& x : arrays) likes.emplace_back(x.shape(), x.dtype());
  return likes;
}

/// A user's rule gets zeros for what is not differentiated.
Arrays with_zeros(std::span<const Array> derivatives, std::span<const Array> like) {
  Arrays all(derivatives.begin(), derivatives.end());
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i] = transform::or_zeros(all[i], like[i].shape(), like[i].dtype());
  }
  return all;
}

/// What a user's rule gave. The number 0 stands for zeros of any shape.
Arrays checked_derivatives(const std::string& name, std::string_view what, const Inputs& given,
                           const Likes& likes) {
  if (given.size() != likes.size())
    fail<ValueError>(name, "its rule must give ", likes.size(), ' ', what, "s, got ", given.size());
  Arrays checked;
  for (std::size_t i = 0; const auto& [shape, dtype] : likes) {
    const Input& x = given[i++];
    if (!is_inexact(dtype) || (x.array() == nullptr && !x.scalar().as<bool>())) {
      checked.emplace_back();
      continue;
    }
    const Array array = as_array(x, Device("native"));
    if (array.shape() != shape) {
      fail<ValueError>(name, what, ' ', i - 1, " of its rule must have shape ", shape, ", got ",
                       array.shape());
    }
    checked.push_back(transform::packed(array, shape, dtype));
  }
  return checked;
}

}  // namespace

Arrays call_with_rule(const std::string& name, const TracedBody& function, CustomRule rule,
                      std::span<const Array> arguments) {
  if (function::Tracer::current() == nullptr || std::ranges::none_of(arguments, is_traced))
    return function(arguments);
  function::InputTypes types;
  std::vector<Dims> shapes;
  Inputs inputs;
  for (const Array& x : arguments) {
    types.add(inputs.emplace_back(as_strong(x)));
    shapes.push_back(x.shape());
  }
  Operation operation = function::specialized(name, types, shapes, function).operation;
  rule.arguments = arguments.size();
  operation.derivative = std::make_shared<const CustomRule>(std::move(rule));
  return function::call_traced(operation, inputs);
}

Arrays with_jvp(const std::string& name, const TracedBody& function, FlatRule rule,
                std::span<const Array> arguments) {
  using Span = CustomRule::Span;
  const auto push = [name, rule = std::move(rule)](Span x, Span y, Span dx) {
    return checked_derivatives(name, "tangent", rule(x, with_zeros(dx, x)), likes_of(y));
  };
  return call_with_rule(name, function, {.push = push}, arguments);
}

Arrays with_vjp(const std::string& name, const TracedBody& function, TracedBody forward,
                FlatRule backward, std::span<const Array> arguments) {
  using Span = CustomRule::Span;
  const auto pull = [name, backward = std::move(backward), likes = likes_of(arguments)](
                        Span y, Span kept, Span dy) {
    return checked_derivatives(name, "cotangent", backward(kept, with_zeros(dy, y)), likes);
  };
  return call_with_rule(name, function, {.keep = std::move(forward), .pull = pull}, arguments);
}

}  // namespace detail

Array stop_gradient(const Array& x) {
  using namespace detail;  // NOLINT(google-build-using-namespace)
  if (!is_inexact(x.dtype()) || !is_traced(x)) return x.copy();
  // As a ufunc it joins chains, where a plain copy would be dropped.
  static const Operation& stopping = *[] {
    auto* const operation = new Operation(builtin(UfuncId::positive));
    operation->name = "stop_gradient";
    operation->derivative = std::make_shared<const CustomRule>();
    operation->id = next_operation_id();
    return operation;
  }();
  return execute(stopping, {as_strong(x)});
}

}  // namespace corewise
