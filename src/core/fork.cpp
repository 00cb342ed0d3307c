#include "core/fork.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <mutex>

#include "platform/system.hpp"

namespace corewise::detail {
namespace {

constinit std::mutex shared_mutex;
constinit std::atomic<std::int64_t> forks = 0;
constinit std::atomic<bool> is_child = false;

/// Being registered before our other handlers, these run closest to the fork itself. So the mutex
/// is taken last, as it is everywhere else.
[[gnu::constructor(101)]] void watch_forks() {
  static constexpr auto resume = [] {
    ++forks;
    shared_mutex.unlock();
  };
  pthread_atfork([] { shared_mutex.lock(); }, resume,
                 [] {
                   is_child = true;
                   resume();
                 });
}

}  // namespace

std::mutex& brief_mutex() { return shared_mutex; }

std::int64_t fork_count() { return forks; }

bool is_forked_child() { return is_child || platform::is_known_to_be_forked(); }

}  // namespace corewise::detail
