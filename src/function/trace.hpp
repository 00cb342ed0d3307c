#pragma once

// What a traced function did: calls of operations, in order, on views of numbered storages. Views
// cost nothing here either, so indexing, transposing and reshaping leave no steps.

#include <corewise/array.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "function/tracing/ranges.hpp"
#include "operation/operation.hpp"

namespace corewise::detail::function {

using StorageId = std::int32_t;

struct Storage {
  enum class Kind : std::uint8_t { input, constant, temporary };

  Kind kind;
  DType dtype;  ///< Of the array that it was made for.
  std::int64_t bytes;
  Array values = {};  ///< For a constant, all of it and without gaps.
};

/// One operand of a step: a view of a storage, or a number.
struct Place {
  StorageId storage = -1;
  std::int64_t offset = 0;
  Layout layout = {};
  Scalar number = {};

  bool is_number() const { return storage < 0; }
};

struct Step {
  /// It has one loop, and the ranks of the places' cores. Null for a loop of steps.
  std::shared_ptr<const Operation> operation = {};
  Dims loop_shape = {};
  /// Inputs, outputs, then the mask if there is one. A loop of steps has at most its condition.
  std::vector<Place> places = {};
  bool raises = false;  ///< Whether a failed item is an error.
  /// It can fail or run without end, so items that are masked or have left a loop must skip it.
  bool is_guarded = false;

  /// A loop runs its body so many times, or until the condition is false everywhere.
  std::vector<Step> body = {};
  std::int64_t limit = 0;

  std::size_t input_count() const { return operation ? operation->inputs() : 0; }
  std::size_t operand_count() const { return operation ? operation->operands() : 0; }
  std::span<const Place> inputs() const { return std::span(places).first(input_count()); }
  std::span<const Place> outputs() const {
    return std::span(places).subspan(input_count(), operand_count() - input_count());
  }
  /// The mask, or a loop's condition. Null if there is none.
  const Place* condition() const {
    return places.size() > operand_count() ? &places.back() : nullptr;
  }
  /// Whether what its outputs held before can still matter.
  bool keeps_outputs() const {
    return operation && (operation->updates() || condition() != nullptr);
  }
};

struct Trace {
  std::vector<Storage> storages;  ///< The first are the inputs.
  std::size_t inputs = 0;
  std::vector<Step> steps;
  /// Views of temporaries, with all their axes as the core.
  std::vector<Place> results;
  Ranges ranges = {};  ///< Of its numbers. They tell which other arguments it serves.
};

/// Calls `visit(step)` on all of them in order, a loop before its body.
void for_each_step(auto& steps, const auto& visit) {
  for (auto& step : steps) {
    visit(step);
    for_each_step(step.body, visit);
  }
}

/// Calls `visit(storage)` for each time that the step, or one in it, reads one.
void for_each_read(const Step& step, const auto& visit) {
  for (std::size_t i = 0; i < step.places.size(); ++i) {
    const bool is_output = i >= step.input_count() && i < step.operand_count();
    if (!step.places[i].is_number() && (!is_output || step.keeps_outputs()))
      visit(step.places[i].storage);
  }
  for (const Step& inner : step.body) for_each_read(inner, visit);
}

void for_each_write(const Step& step, const auto& visit) {
  for (const Place& output : step.outputs()) visit(output.storage);
  for (const Step& inner : step.body) for_each_write(inner, visit);
}

inline Dims core_ranks(std::span<const Place> places) {
  Dims ranks;
  for (const Place& place : places) ranks.push_back(std::ssize(place.layout.core_shape));
  return ranks;
}

}  // namespace corewise::detail::function
