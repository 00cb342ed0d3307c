#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "backend/blas/library.hpp"

namespace corewise::detail::blas {

/// A library has one thread count for the whole process, and room for only so many callers. So
/// calls take turns: either one with several threads, or several with one each. Between turns the
/// count is what the rest of the program set it to.
class Threads {
 public:
  /// There is one for the process, and it is never destroyed.
  explicit Threads(const Library& library);

  /// Whether the library is one of the tuned ones, all of which have a count to set.
  bool is_controlled() const { return set_count_ != nullptr; }

  /// While it lives, this thread may call the library.
  class Turn {
   public:
    explicit Turn(Threads& threads);
    Turn(const Turn&) = delete;
    ~Turn();

   private:
    Threads& threads_;
  };

 private:
  /// A child of fork starts with a new one, since the callers it inherits do not exist.
  struct Queue {
    std::mutex mutex;
    std::condition_variable changed;
    std::int64_t arrived = 0;
    std::int64_t admitted = 0;
    int inside = 0;
    int count = 0;        ///< Of the turns in progress.
    int outer_count = 0;  ///< To restore after them.
  };

  void (*set_count_)(int) = nullptr;
  int (*get_count_)() = nullptr;
  int most_callers_ = 32;
  bool uses_openmp_ = false;
  bool can_thread_ = true;
  Queue* queue_ = new Queue;
};

}  // namespace corewise::detail::blas
