#pragma once

// Calls of a traced function that has inputs which its caller does not know of.

#include <corewise/gufunc.hpp>
#include <span>
#include <vector>

#include "operation/operation.hpp"

namespace corewise::detail {

struct CompleteCall {
  std::vector<Input> inputs;
  Options options;
};

/// The caller's arguments, and after its inputs those of `Operation::hidden_inputs`.
CompleteCall with_hidden_inputs(const Operation& operation, std::span<const Input> inputs,
                                const Options& options);

}  // namespace corewise::detail
