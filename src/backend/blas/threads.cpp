#include "backend/blas/threads.hpp"

#include <pthread.h>

#include <array>
#include <utility>

#include "backend/native/thread_pool.hpp"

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
  if (void* threading = library.function("openblas_get_parallel")) {
    enum : std::uint8_t { serial, pthreads, openmp };
    const int kind = reinterpret_cast<int (*)()>(threading)();
    if (kind == serial) most_callers_ = 1;  // Such a build may have no locks.
    uses_openmp_ = kind == openmp;
  }
  static Threads* const self = this;
  pthread_atfork(nullptr, nullptr, [] {
    self->queue_ = new Queue;
    self->can_thread_ = !self->uses_openmp_;  // GNU OpenMP would wait for its lost threads.
  });
}

Threads::Turn::Turn(Threads& threads) : threads_(threads) {
  const int count =
      threads.is_controlled() && threads.can_thread_ ? native::available_threads() : 1;
  Queue& queue = *threads.queue_;
  std::unique_lock lock(queue.mutex);
  const std::int64_t ticket = queue.arrived++;
  queue.changed.wait(lock, [&] {
    const bool fits = count == 1 && queue.count == 1 && queue.inside < threads.most_callers_;
    return ticket == queue.admitted && (queue.inside == 0 || fits);
  });
  ++queue.admitted;
  if (queue.inside++ == 0) {
    queue.count = count;
    queue.outer_count = threads.is_controlled() ? threads.get_count_() : count;
    if (count != queue.outer_count) threads.set_count_(count);
  }
  queue.changed.notify_all();
}

Threads::Turn::~Turn() {
  Queue& queue = *threads_.queue_;
  const std::scoped_lock lock(queue.mutex);
  if (--queue.inside == 0 && queue.count != queue.outer_count) {
    threads_.set_count_(queue.outer_count);
  }
  queue.changed.notify_all();
}

}  // namespace corewise::detail::blas
