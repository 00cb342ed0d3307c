#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "transform/values.hpp"

namespace corewise::detail::transform {

/// Why a trace is gone through.
enum class Purpose : std::uint8_t {
  function,   ///< For its own results, so its steps raise as they did.
  forgiving,  ///< The same, but a matrix that fails gives NaN.
  again,      ///< The function has been computed before. Nothing raises, so what is unused can go.
  own_rule,   ///< As `again`, for one of our rules, which is being transposed.
  users_rule,
};

/// One use of a trace: records its steps anew, on other arrays.
class Frame {
 public:
  /// From a loop's index and further state to the next such state. It must run the loop's body.
  using Round = std::function<Arrays(const Array&, const Arrays&)>;

  Frame(const Trace& trace, std::span<const Array> inputs, Purpose purpose);

  void run(std::span<const Step> steps);
  void call(const Step& step);
  /// Gives the step's outputs these elements, without calling it.
  void give_outputs(const Step& step, std::span<const Array> outputs);
  /// Records the loop with `extra` beside its own state, and gives what that ends as.
  Arrays repeat(const Step& loop, const Arrays& extra, const Round& round);

  Array operand(const Step& step, const Place& place) const {
    return view(values[place.variable], place, step.loop_shape);
  }
  /// Undefined if the step has none.
  Array mask_of(const Step& step) const;
  /// Whether the item takes a branch, or goes round a loop that has a condition.
  Array enters(const Step& loop) const { return any(mask_of(loop)); }
  /// How a call in the place of this step is to treat failed matrices.
  Errors errors_of(const Step& step) const;
  Arrays results() const;

  const Trace& trace;
  Purpose purpose;
  Arrays values;

 private:
  Arrays new_outputs(const Step& step);
  Arrays branch(const Step& loop, const Arrays& extra, const Round& round);
};

/// The results of the trace for these inputs.
Arrays evaluate(const Trace& trace, std::span<const Array> inputs, Purpose purpose);

}  // namespace corewise::detail::transform
