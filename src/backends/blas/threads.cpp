#include "backends/blas/threads.hpp"

#include <pthread.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

#include "backends/native/runtime/thread_pool.hpp"
#include "core/fork.hpp"

namespace corewise::detail::blas {

Threads::Threads(const Library& library) {
  constexpr auto controls = std::to_array<std::pair<const char*, const char*>>(
      {{"flexiblas_set_num_threads", "flexiblas_get_num_threads"},
       {"openblas_set_num_threads", "openblas_get_num_threads"},
       {"MKL_Set_Num_Threads", "MKL_Get_Max_Threads"}});
  for (const auto& [setter, getter] : controls) {
    if (is_controlled() || library.function(getter) == nullptr) continue;
    set_count_ = reinterpret_cast<void (*)(int)>(library.function(setter));
    get_count_ = reinterpret_cast<int (*)()>(library.function(getter));
  }
  set_own_count_ = reinterpret_cast<void (*)(int)>(library.dependency("omp_set_num_threads"));
  get_own_count_ = reinterpret_cast<int (*)()>(library.dependency("omp_get_max_threads"));
  if (void* threading = library.function("openblas_get_parallel")) {
    enum : std::uint8_t { serial, pthreads, openmp };
    const int kind = reinterpret_cast<int (*)()>(threading)();
    if (kind == serial) most_callers_ = 1;  // Such a build may have no locks.
    survives_fork_ = kind == pthreads;
  }
  // In a child, GNU OpenMP waits for the threads that the parent had. MKL and FlexiBLAS choose
  // their threading at run time, and any other part of the parent may have started those threads.
  can_thread_ = survives_fork_ || !is_forked_child();
  instance = this;
  pthread_atfork(nullptr, nullptr, [] {
    instance->queue_ = new Queue;
    instance->can_thread_ = instance->survives_fork_;
  });
  std::atexit(finish_before_exit);
}

Threads* Threads::instance = nullptr;

/// The library's destructors free its buffers, which a daemon thread's call may still be using.
void Threads::finish_before_exit() {
  Queue& queue = *instance->queue_;
  std::unique_lock lock(queue.mutex);
  queue.exiting = std::this_thread::get_id();
  // With a limit, since it may be the library itself that is ending the process from a call.
  queue.changed.wait_for(lock, std::chrono::seconds(30), [&] { return queue.inside == 0; });
}

Threads::Turn::Turn(Threads& threads) : threads_(threads) {
  const int count =
      threads.is_controlled() && threads.can_thread_ ? native::available_threads() : 1;
  Queue& queue = *threads.queue_;
  std::unique_lock lock(queue.mutex);
  const std::int64_t ticket = queue.arrived++;
  queue.changed.wait(lock, [&] {
    if (queue.exiting) return queue.exiting == std::this_thread::get_id();
    const bool fits = count == 1 && queue.count == 1 && queue.inside < threads.most_callers_;
    return ticket == queue.admitted && (queue.inside == 0 || fits);
  });
  ++queue.admitted;
  if (threads.get_own_count_ != nullptr) own_outer_count_ = threads.get_own_count_();
  if (queue.inside++ == 0) {
    queue.count = count;
    queue.outer_count = threads.is_controlled() ? threads.get_count_() : count;
    if (count != queue.outer_count) threads.set_count_(count);
  }
  if (own_outer_count_ != 0) threads.set_own_count_(count);
  queue.changed.notify_all();
}

Threads::Turn::~Turn() {
  Queue& queue = *threads_.queue_;
  const std::scoped_lock lock(queue.mutex);
  const bool has_count = threads_.is_controlled();
  if (--queue.inside == 0 && has_count && threads_.get_count_() != queue.outer_count)
    threads_.set_count_(queue.outer_count);
  if (own_outer_count_ != 0) threads_.set_own_count_(own_outer_count_);
  queue.changed.notify_all();
}

}  // namespace corewise::detail::blas
