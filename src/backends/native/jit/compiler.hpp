#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace corewise::detail::native {

/// The system's C compiler.
struct Compiler {
  /// The one that was asked for, or else the first of cc, gcc and clang on the path, or else the
  /// one that a binding has offered. Throws BackendError with the reason if there is none.
  static Compiler find();

  static std::atomic<int> changes;  ///< How often `set_compiler` has been called.

  std::string path;
  std::string identity;  ///< Changes when it is replaced.
};

/// A compiler at work in a process and a folder of its own. No shell is involved.
class Compilation {
 public:
  /// Throws BackendError if it cannot be started.
  Compilation(const Compiler& compiler, const std::vector<std::string>& flags,
              const std::string& source);
  Compilation(const Compilation&) = delete;
  Compilation& operator=(const Compilation&) = delete;
  /// Stops it if it is still at work.
  ~Compilation();

  /// The compiler's output, if it has finished. Throws BackendError if it failed or is overdue.
  std::optional<std::string> poll();

  /// False in the child of a fork, whose parent still minds it.
  bool is_ours() const;

 private:
  std::string folder_;
  pid_t owner_;
  pid_t process_ = 0;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace corewise::detail::native
