#pragma once

#include <corewise/function.hpp>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/draws.hpp"
#include "core/shape.hpp"
#include "function/trace.hpp"
#include "function/tracing/numbers.hpp"
#include "operation/recorder.hpp"

namespace corewise::detail::function {

/// What tracing a function gives.
struct Recording {
  Trace trace;
  Ranges ranges;  ///< Of its numbers. They tell which other arguments it serves.
  /// The traced arrays of enclosing functions that it uses, which are the trace's last inputs.
  std::vector<Array> captures;
  bool is_closure;  ///< It depends on an enclosing function, and so serves only the present call.
};

/// Records a Trace. It follows which value each array's buffer holds at present, so a write makes a
/// new value, and all views of the buffer see it.
///
/// What involves no traced array is computed on the spot, and becomes a constant when a step reads
/// it. An ordinary array that a step writes to is traced from then on. It must be one that the same
/// body made, since its own elements stay as they were.
class Tracer final : public Recorder {
 public:
  /// What the body is a function of. Only items can be at different stages of a loop.
  enum class Subject : std::uint8_t { item, whole_arrays };

  struct Loop {
    std::int64_t limit;
    std::int64_t first_index = 0;
    /// The last array of the state is a condition, and the loop ends once that is false everywhere.
    bool has_condition = false;
  };
  /// From a loop's index and its state to the next state, of the same shapes and dtypes. If it
  /// gives nothing, the loop is left out of the trace.
  using Round = std::function<std::optional<Arrays>(const Array&, const Arrays&)>;

  Tracer(std::string name, Subject subject);

  /// The one that is recording on this thread, or null.
  static Tracer* current() { return static_cast<Tracer*>(Recorder::current()); }

  /// What stands for the next argument, with its range if it is a number. All come before anything
  /// else.
  Array add_input(ArrayState like, std::optional<Range> range);
  /// Gives the arguments' values, if the trace is to serve only those.
  void set_point(Arrays arguments) { point_ = std::move(arguments); }
  /// A traced copy, row-major.
  Array copy_of(const Array& array, DType dtype);
  /// The same in effect, but it takes no step if the array is a whole temporary.
  Array changeable(const Array& array);
  /// A constant of another trace, as a traced vector.
  Array constant(const Variable& value);
  /// The literal as a traced number.
  Array number(const Scalar& value);
  Numbers& numbers() { return numbers_; }
  /// Whether the array is the whole of a value that the body made, row-major.
  bool is_whole_temporary(const Array& array);
  /// Whether it is such a value, and none of its elements is set.
  bool is_unset(const Array& array);

  /// Traces `round` once, and gives the state after the loop.
  Arrays repeat(const Loop& loop, const Arrays& initial, const Round& round);
  /// For a round: adds to the end of the loop's state an array that starts with no elements set.
  Array add_state(const Dims& shape, DType dtype);
  /// Traces `side`, which can be skipped where the scalar `condition` is false. There the results
  /// hold anything.
  Arrays branch(const Array& condition, const std::function<Arrays()>& side);

  /// Whether the item is in the innermost branch, or loop that it can leave. Undefined if there
  /// is none.
  Array is_active() const;
  /// The condition, but false for an item that is not active.
  Array while_active(const Array& condition) const;

  Recording finish(const std::vector<Array>& results) &&;

  std::string_view name() const override { return name_; }
  bool holds(const ArrayState& array) const override;
  Array values_of(const Array& array) override;
  void record(const Arguments& arguments, std::span<Array> results) override;
  Array allocate(const Backend& backend, DType dtype, const Dims& shape,
                 const Dims& strides) override;
  std::uint32_t scope() const override { return scopes_.back().number; }
  void check_writable(const ArrayState& array) const override;
  Array as_strong(const Array& number) override { return numbers_.as_array(number); }
  Array limited(const Array& number, DType dtype, bool upward) override {
    return numbers_.limited(number, dtype, upward);
  }
  Draws& draws_from(const SharedStream& stream) override;
  std::vector<Array> rounds_within(std::uint32_t scope) const override;

 private:
  /// What a buffer holds at present.
  struct Binding {
    Buffer buffer;  ///< Kept, so that no other gets its address.
    VariableId value;
    std::int64_t origin;  ///< The buffer's offset at which the value begins.
    Extent reach;         ///< The offsets that views of it can touch.
    std::uint32_t scope;
  };
  /// The function's body, a loop's, or a branch.
  struct Scope {
    std::uint32_t number;
    Array index = {};  ///< A loop's traced int64, which differs in each round.
    Array condition = {};
    std::vector<Carry> carries = {};
    std::vector<Step> steps = {};
  };

  /// Never 0, which stands for no scope.
  static std::uint32_t next_scope();
  Tracer* enclosing() const { return static_cast<Tracer*>(outer()); }
  VariableId add_value(Variable value);
  Array bind(ArrayState state, Variable value);
  Array new_temporary(const Array& like);
  Array add_carry(const Array& initial);
  Arrays record_scope(Step step, const std::function<std::optional<Arrays>(Step&)>& body);
  const Binding& binding_of(const ArrayState& array);
  const Binding& capture(const ArrayState& array);
  VariableId value_of(const Array& array) { return binding_of(array.state()).value; }
  Array as_traced(const Array& array);
  Place place_of(const ArrayState& array, Layout layout);
  VariableId rebind(const Array& out, bool overwrites);
  void add_outputs(std::span<const Array> results, bool overwrites, std::span<Place> places);
  void add_step(const Arguments& given, std::span<Array> results, const Array& active);
  [[noreturn]] void refuse_outside_write() const;
  bool learn_inputs();
  void run_new_steps();

  std::string name_;
  Subject subject_;
  Numbers numbers_;
  Trace trace_;
  std::vector<Array> captures_;
  std::deque<Draws> draws_;
  std::map<void*, Binding> bindings_;
  std::vector<Scope> scopes_;
  std::int64_t recorded_ = 0;
  std::multimap<std::size_t, Array> constants_;  ///< The small ones, by a hash of their elements.
  Arrays point_;
  std::map<VariableId, Array> known_;  ///< The values at that point, as far as steps have been run.
  std::size_t steps_run_ = 0;
};

}  // namespace corewise::detail::function
