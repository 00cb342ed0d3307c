#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <vector>

#include "function/schedule.hpp"

namespace corewise::detail::function {

/// Steps that run as one. It grows backward from its last, by elementwise steps whose outputs it
/// reads element by element.
class Chain {
 public:
  explicit Chain(Step last);

  /// Takes the step as its first, if it can. The step must write a storage that nothing else does,
  /// of `bytes` bytes and `reads` readers in all.
  bool absorb(const Step& step, std::int64_t bytes, std::int64_t reads);

  Step finish() &&;

 private:
  std::size_t operand_count() const;

  Step last_;
  bool reduces_ = false;
  Dims shape_;              ///< What its elements range over: the loop, then any reduced axes.
  std::deque<Step> links_;  ///< Over that shape. None if the last step cannot be part of a chain.
  std::set<VariableId> passed_;  ///< Those that pass from link to link, and are never stored.
};

/// A step joins a chain that runs later, so its inputs must be kept until then.
enum class Delay : std::uint8_t {
  any,
  brief,  ///< Not past a product or another such step of its own size.
};

/// With each chain as one step.
Schedule chained(Schedule schedule, Delay delay = Delay::any);

}  // namespace corewise::detail::function
