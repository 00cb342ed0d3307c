#pragma once

#include <corewise/function.hpp>
#include <cstddef>
#include <functional>
#include <span>
#include <string>

namespace corewise::detail {

/// The derivative of a traced function, for one item and one direction. With no function in it, the
/// derivative is zero.
struct CustomRule {
  using Span = std::span<const Array>;
  using Push = std::function<Arrays(Span x, Span y, Span dx)>;

  /// From the inputs, the outputs and the inputs' tangents, to the outputs' tangents. An input that
  /// is not differentiated has an undefined one. Without `pull`, this is transposed.
  Push push = {};
  /// From the inputs to the outputs, followed by what `pull` needs. By default that is the inputs.
  TracedBody keep = {};
  /// From that and the outputs' cotangents, to those of the inputs. Complex ones are as in JAX.
  std::function<Arrays(Span y, Span kept, Span dy)> pull = {};
  /// How many inputs it knows of. The trace may take more, for what the function closes over.
  std::size_t arguments = 0;

  bool stops() const { return !push && !pull; }
};

/// Calls the function, and in a trace makes that one step with this derivative.
Arrays call_with_rule(const std::string& name, const TracedBody& function, CustomRule rule,
                      std::span<const Array> arguments);

}  // namespace corewise::detail
