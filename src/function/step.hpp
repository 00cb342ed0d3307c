#pragma once

// The parts of a traced function, which its two forms share: the Trace, in which a variable is a
// value, and the Schedule, in which it is storage. An operand is a strided view of a variable, so
// indexing, transposing and reshaping take no steps.

#include <corewise/array.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "operation/operation.hpp"

namespace corewise::detail::function {

using VariableId = std::int32_t;
inline constexpr VariableId no_variable = -1;

/// A block of elements.
struct Variable {
  enum class Kind : std::uint8_t {
    input,
    constant,
    temporary,  ///< Steps give it its elements.
    empty,      ///< Nothing does: it is what `empty` returns. Only in a Trace.
  };

  Kind kind;
  DType dtype;  ///< Of the array that it was made for.
  std::int64_t bytes;
  Array values = {};  ///< For a constant, all of it and without gaps.
};

/// One operand of a step: a view of a variable, or a number.
struct Place {
  VariableId variable = no_variable;
  std::int64_t offset = 0;
  Layout layout = {};
  Scalar number = {};
  /// In a Trace, for an output that is only partly written: the value that supplies the rest.
  VariableId base = no_variable;

  bool is_number() const { return variable == no_variable; }
};

/// One array of a loop's state, in a Trace.
struct Carry {
  VariableId initial;  ///< From before the loop.
  VariableId current;  ///< What a round starts with.
  VariableId next;     ///< What it ends with.
  VariableId final;    ///< What the loop gives.
};

/// A call of an operation, or a loop of steps.
struct Step {
  /// It has one loop of dtypes, and the ranks of the places' cores. Null for a loop of steps.
  std::shared_ptr<const Operation> operation = {};
  Dims loop_shape = {};
  /// Inputs, outputs, then the mask if there is one. A loop of steps has at most its condition.
  std::vector<Place> places = {};
  bool raises = false;  ///< Whether a failed item is an error.
  /// With `nan`, a traced function that it calls raises only for an index out of bounds.
  Errors errors = Errors::raise;
  /// The status of an item that fails here. The statuses of a program that it calls count on from
  /// this one. The first to be set stays, except that one with `ir::index_fault` replaces one
  /// without.
  std::uint8_t fault = 1;
  /// It can fail or run without end, so items that are masked or have left a loop must skip it.
  bool is_guarded = false;
  /// Where the user wrote it, as "filter.py:31", if that is known. It is only for messages.
  std::string line = {};

  /// A loop runs its body `limit` times, or until the condition is false everywhere.
  std::vector<Step> body = {};
  std::int64_t limit = 0;
  VariableId index = no_variable;  ///< An int64 that counts the rounds from `first_index`.
  std::int64_t first_index = 0;
  std::vector<Carry> carries = {};

  bool is_loop() const { return operation == nullptr; }
  std::size_t input_count() const { return operation ? operation->inputs() : 0; }
  std::size_t operand_count() const { return operation ? operation->operands() : 0; }
  bool is_output(std::size_t place) const {
    return place >= input_count() && place < operand_count();
  }
  std::span<const Place> inputs() const { return std::span(places).first(input_count()); }
  std::span<const Place> outputs() const {
    return std::span(places).subspan(input_count(), operand_count() - input_count());
  }
  /// The mask, or a loop's condition. Null if there is none.
  const Place* condition() const {
    return places.size() > operand_count() ? &places.back() : nullptr;
  }
};

Dims core_ranks(std::span<const Place> places);

Step copy_step(const Dims& shape, const Place& from, const Place& to);

/// Calls `visit(step)` on all of them in order, a loop before its body.
void for_each_step(auto& steps, const auto& visit) {
  for (auto& step : steps) {
    visit(step);
    for_each_step(step.body, visit);
  }
}

}  // namespace corewise::detail::function
