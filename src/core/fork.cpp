#include "core/fork.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <fstream>
#include <mutex>
#include <sstream>
#include <string>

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

bool is_forked_child() {
  // The flags are the seventh field after the program's name, which is in parentheses.
  constexpr unsigned forked_without_exec = 0x40;
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  for (int i = 0; i < 6; ++i) fields >> skipped;
  unsigned flags = 0;
  fields >> flags;
  return is_child || (flags & forked_without_exec) != 0;
}

}  // namespace corewise::detail
