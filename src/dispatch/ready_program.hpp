#pragma once

// What `compile` needs of the host. Native supplies it at link time.

#include <corewise/detail/items.hpp>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "dispatch/backend.hpp"
#include "dispatch/failure_log.hpp"

namespace corewise::detail {

/// A stack with one axis, in the dtypes of the program.
struct ReadyCall {
  std::span<const Items> operands;
  std::int64_t count;
  std::uint32_t with_gaps;  ///< A bit for each operand whose core is not plainly row-major.
  /// A bit for each output that is the very same view as an input. No other overlap arrives.
  std::uint32_t in_place;
  std::uint8_t reported;  ///< A failed item counts if its status has any of these bits.
  std::vector<FailedItem>& failures;
};

/// A program that has nothing left to compile, for stacks of any length and layout.
class ReadyProgram {
 public:
  /// Waits for the compiler. An input whose loop stride is 0 is expected to be shared.
  static std::shared_ptr<const ReadyProgram> on_host(
      const std::shared_ptr<const ir::Program>& program, const Geometry& example, bool threaded);

  virtual ~ReadyProgram() = default;
  /// With one thread and no failures it allocates nothing and takes no lock, except on its first
  /// call from a thread other than the one that made it.
  virtual void run(const ReadyCall& call) const = 0;
  /// For `explain`.
  virtual std::string describe() const = 0;
};

/// While it lives, each program that this thread runs is compiled first, however short the call.
class CompilingAhead {
 public:
  CompilingAhead() { ++depth; }
  CompilingAhead(const CompilingAhead&) = delete;
  CompilingAhead& operator=(const CompilingAhead&) = delete;
  ~CompilingAhead() { --depth; }

  static bool is_active() { return depth != 0; }

 private:
  static inline thread_local int depth = 0;
};

}  // namespace corewise::detail
