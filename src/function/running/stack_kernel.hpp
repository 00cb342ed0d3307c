#pragma once

#include <memory>
#include <tuple>

#include "core/memo.hpp"
#include "function/running/stages.hpp"

namespace corewise::detail::function {

/// The trace of one item, and the stages made of it so far. Its inputs are row-major, and each
/// result is the whole of a value of its own.
class Staged {
 public:
  Staged(Trace trace, bool threaded);

  const Trace& trace() const { return trace_; }
  /// False if items must not run concurrently.
  bool is_threaded() const { return is_threaded_; }
  std::shared_ptr<const Stages> stages(const Variation& variation, bool hoists, bool fuses,
                                       Processor processor) const;

 private:
  Trace trace_;
  bool is_threaded_;
  mutable Memo<std::tuple<Variation, bool, bool, Processor>, Stages> stages_;
};

/// Replays the trace on one tile of the stack after another. Its operation owns `staged`: a cached
/// plan must not keep the constants alive.
std::shared_ptr<const Kernel> stack_kernel(std::weak_ptr<const Staged> staged,
                                           const Backend& backend);

}  // namespace corewise::detail::function
