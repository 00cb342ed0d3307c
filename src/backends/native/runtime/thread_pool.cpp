#include "backends/native/runtime/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <corewise/backends.hpp>
#include <corewise/errors.hpp>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "backends/native/runtime/run.hpp"
#include "core/environment.hpp"
#include "core/long_call.hpp"
#include "core/scanner.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "dispatch/threads.hpp"
#include "platform/system.hpp"

namespace corewise::detail::native {
namespace {

constexpr int most_threads = 1024;

std::atomic<int> thread_limit = 0;  // 0 until it is set or first needed.
struct Job;
thread_local const Job* current_job = nullptr;

int usable_cores() {
  return static_cast<int>(std::clamp<std::int64_t>(platform::usable_cores(), 1, most_threads));
}

int default_thread_limit() {
  const std::string_view setting = environment("COREWISE_NUM_THREADS");
  if (setting.empty()) {
    // Dask and joblib set this in their worker processes. It is not ours to complain about.
    const std::string_view shared = environment("OMP_NUM_THREADS");
    const std::int64_t share = whole_number(shared.substr(0, shared.find(','))).value_or(0);
    return share < 1 ? usable_cores()
                     : static_cast<int>(std::min<std::int64_t>(share, usable_cores()));
  }
  const std::int64_t count = whole_number(setting).value_or(0);
  if (count < 1 || count > most_threads) {
    fail<ValueError>("COREWISE_NUM_THREADS", "expected 1 to ", most_threads, ", got \"", setting,
                     '"');
  }
  return static_cast<int>(count);
}

struct Job {
  const std::function<void(std::int64_t)>& task;
  std::int64_t count;
  int vacancies;  ///< How many more workers may join. Guarded, like `workers`, by the pool's mutex.
  int threads_each = 1;  ///< How many a task may use for a job of its own.
  int workers = 0;
  std::atomic<std::int64_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr error = nullptr;

  /// `at_work` counts the threads in all jobs. A worker leaves when they outnumber the limit, so
  /// that callers on threads of their own, such as Dask's, do not oversubscribe the cores.
  void drain(std::atomic<int>& at_work, bool is_worker) {
    const Job* const outer = std::exchange(current_job, this);
    if (outer == nullptr) ++at_work;
    try {
      for (std::int64_t i = 0; !(is_worker && at_work > thread_limit) && (i = next++) < count;)
        task(i);
    } catch (...) {
      abandon();
    }
    if (outer == nullptr) --at_work;
    current_job = outer;
  }

  /// For a handler. The first exception is the one that the caller gets.
  void abandon() {
    next = count;
    if (!failed.exchange(true)) error = std::current_exception();
  }
};

/// The caller works on its own job, so it finishes even if every worker is busy elsewhere.
class Pool {
 public:
  static Pool& instance() {
    // A child of fork has none of the workers and perhaps a held mutex, so it starts afresh. No
    // pool is ever destroyed: its workers sleep until the process ends.
    static Pool* pool = [] {
      pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
      return new Pool;
    }();
    return *pool;
  }

  void run(Job& job) {
    std::unique_lock lock(mutex_);
    const int wanted = job.vacancies;
    grow_to(wanted);
    jobs_.push_back(&job);
    lock.unlock();
    for (int i = 0; i < wanted; ++i) job_posted_.notify_one();
    job.drain(at_work_, false);
    lock.lock();
    std::erase(jobs_, &job);
    while (
        !worker_left_.wait_for(lock, LongCall::poll_interval, [&] { return job.workers == 0; })) {
      lock.unlock();
      try {
        LongCall::poll();
      } catch (...) {
        job.abandon();
      }
      lock.lock();
    }
  }

 private:
  void grow_to(int count) {
    if (size_ >= count) return;
    // Workers inherit a mask that leaves the program's signals to the program's threads.
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    try {
      for (; size_ < count; ++size_) std::thread(&Pool::work, this).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // The system allows no more threads; those we have share the work.
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  [[noreturn]] void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      job_posted_.wait(lock, [&] { return !jobs_.empty(); });
      Job& job = *jobs_.front();
      if (--job.vacancies == 0) jobs_.erase(jobs_.begin());
      ++job.workers;
      lock.unlock();
      job.drain(at_work_, true);
      lock.lock();
      if (--job.workers == 0) worker_left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable job_posted_;
  std::condition_variable worker_left_;
  std::vector<Job*> jobs_;  ///< Those with vacancies.
  int size_ = 0;
  std::atomic<int> at_work_ = 0;
};

void run_job(std::int64_t count, const std::function<void(std::int64_t)>& task, int threads_each) {
  const auto threads = static_cast<int>(std::min<std::int64_t>(available_threads(), count));
  if (threads <= 1) {
    for (std::int64_t i = 0; i < count; ++i) task(i);
    return;
  }
  Job job{.task = task, .count = count, .vacancies = threads - 1, .threads_each = threads_each};
  Pool::instance().run(job);
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace

int available_threads() {
  return current_job != nullptr ? current_job->threads_each : get_num_threads();
}

std::int64_t spare_stack() {
  thread_local const Extent stack = [] {
    const std::span bytes = platform::thread_stack();
    const auto begin = reinterpret_cast<std::intptr_t>(bytes.data());
    return Extent{begin, begin + std::ssize(bytes)};
  }();
  constexpr std::int64_t for_callees = 24 << 10;
  constexpr std::int64_t on_a_fiber = 32 << 10;  // The size of its stack cannot be asked.
  const auto here = reinterpret_cast<std::intptr_t>(__builtin_frame_address(0));
  return stack.begin < here && here < stack.end ? here - stack.begin - for_callees : on_a_fiber;
}

void checkpoint() {
  if (current_job != nullptr && current_job->failed) throw Error("the call was abandoned");
  LongCall::poll();
}

void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& task) {
  run_job(count, task, 1);
}

}  // namespace corewise::detail::native

namespace corewise::detail {

void share_among_threads(std::int64_t count, const std::function<void(std::int64_t)>& task) {
  native::run_job(count, task, static_cast<int>(ceil_div(native::available_threads(), count)));
}

void stop_if_interrupted() { native::checkpoint(); }

}  // namespace corewise::detail

namespace corewise {

void set_num_threads(int count) {
  using detail::native::most_threads;
  if (count < 1 || count > most_threads) {
    detail::fail<ValueError>("set_num_threads", "expected 1 to ", most_threads, ", got ", count);
  }
  detail::native::thread_limit = count;
}

int get_num_threads() {
  using detail::native::thread_limit;
  if (int unset = 0; thread_limit == unset) {
    thread_limit.compare_exchange_strong(unset, detail::native::default_thread_limit());
  }
  return thread_limit;
}

}  // namespace corewise
