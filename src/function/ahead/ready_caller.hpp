#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "dispatch/ready_program.hpp"
#include "function/ahead/instance.hpp"
#include "operation/plan.hpp"

namespace corewise::detail::function {

/// The `Operation::run_ready` of a compiled gufunc. It does what the engine does for a plain call,
/// without a plan and without allocating. Any other call it leaves to the engine.
class ReadyCaller {
 public:
  /// Without a program it only refuses arguments that are not like the examples.
  ReadyCaller(Instance instance, std::shared_ptr<const ReadyProgram> program,
              const Backend& backend);

  bool operator()(const Arguments& call, std::span<Array> results) const;

 private:
  struct Stack;
  /// What an operand is like in the commonest calls: row-major, with one axis of the stack or none.
  struct PlainForm {
    Array model;  ///< Of one item. It has no elements.
    // As `ArrayState::form` gives them.
    std::array<std::uint64_t, 2> single;
    std::array<std::uint64_t, 2> stacked;
    Items items;  ///< Of a stack.
  };

  [[noreturn]] void refuse(const Input& input, std::size_t place) const;
  bool meets_assumptions(std::span<const Input> inputs) const;
  bool read_plainly(const Arguments& call, Stack& stack) const;
  bool read_fully(const Arguments& call, Stack& stack) const;
  bool read_core(const ArrayState& array, std::size_t place, Stack& stack) const;
  bool read_operands(const Arguments& call, Stack& stack) const;
  bool read_step(const ArrayState& array, std::size_t place, Stack& stack) const;
  bool find_overlap(const Arguments& call, Stack& stack) const;
  Array new_output(std::size_t place, Stack& stack) const;
  void run_with_keys(ReadyCall call, Stack& stack) const;
  void run(Stack& stack, Errors errors) const;
  /// Of one of `Arguments::arrays`, among the program's operands.
  std::size_t place_of(std::size_t argument) const {
    return argument < given_ ? argument : argument + keys_;
  }

  Instance instance_;
  std::shared_ptr<const ReadyProgram> program_;
  std::size_t keys_ = instance_.keys();
  std::size_t given_ = instance_.inputs() - keys_;
  const Backend* backend_;  ///< Of the examples.
  std::vector<PlainForm>
      plain_forms_;  ///< Of all operands, or of none if one has no brief summary.
};

}  // namespace corewise::detail::function
