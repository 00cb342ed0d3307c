#pragma once

#include <corewise/gufunc.hpp>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "function/trace.hpp"

namespace corewise::detail::function {

/// A gufunc, traced for the dtypes and core sizes of some examples.
struct Instance {
  struct Operand {
    DType dtype;
    Dims core;
    Dims strides;            ///< Of the example's core. Row-major for an output.
    bool is_shared = false;  ///< The example has no axis of the stack, though another has.
    /// It does without an optional dimension, which a further axis would bring back.
    bool refuses_stack = false;
  };

  /// `function` is the one that the user called, for messages.
  Instance(std::string_view function, const Gufunc& gufunc, std::span<const Input> examples);

  const Trace& trace() const { return *operation->trace; }
  std::size_t inputs() const { return operation->inputs(); }
  std::size_t keys() const { return trace().streams.size(); }
  /// All of the trace as one program, which `missing_form` must allow.
  std::shared_ptr<const ir::Program> whole_program() const;

  std::shared_ptr<const Operation> operation;
  /// The gufunc's inputs, a key for each generator that it draws from, and the outputs.
  std::vector<Operand> operands;
};

}  // namespace corewise::detail::function
