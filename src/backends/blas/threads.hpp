#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>

#include "backends/blas/library.hpp"

namespace corewise::detail::blas {

/// A library has one thread count for the whole process, and room for only so many callers. So
/// calls take turns: either one with several threads, or several with one each. Between turns the
/// count is what the rest of the program set it to.
class Threads {
 public:
  /// There is one for the process, and it is never destroyed.
  explicit Threads(const Library& library);

  /// Whether the library has a count to set, as all tuned ones but Accelerate do.
  bool is_controlled() const { return set_count_ != nullptr; }

  /// While it lives, this thread may call the library.
  class Turn {
   public:
    explicit Turn(Threads& threads);
    Turn(const Turn&) = delete;
    ~Turn();

   private:
    Threads& threads_;
    int own_outer_count_ = 0;  ///< OpenMP's for this thread, to restore.
  };

 private:
  /// A child of fork starts with a new one, since the callers it inherits do not exist.
  struct Queue {
    std::mutex mutex;
    std::condition_variable changed;
    std::int64_t arrived = 0;
    std::int64_t admitted = 0;
    int inside = 0;
    std::optional<std::thread::id> exiting;  ///< Then no other thread may call any more.
    int count = 0;                           ///< Of the turns in progress.
    int outer_count = 0;                     ///< To restore after them.
  };

  static void finish_before_exit();
  static Threads* instance;

  void (*set_count_)(int) = nullptr;
  int (*get_count_)() = nullptr;
  // Under OpenMP each calling thread has a count of its own, which overrides the library's.
  void (*set_own_count_)(int) = nullptr;
  int (*get_own_count_)() = nullptr;
  int most_callers_ = 32;
  bool survives_fork_ = false;  ///< Whether its threads are known to work in a child.
  bool can_thread_ = true;
  Queue* queue_ = new Queue;
};

}  // namespace corewise::detail::blas
