#include "backends/disk/job.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "backends/disk/settings.hpp"
#include "backends/native/runtime/host_memory.hpp"

namespace corewise::detail::disk {
namespace {

/// The lock that a job holds. It is no mutex, since a wait for it must be interruptible, and the
/// child of a fork must be able to free it.
std::atomic<bool> budget_is_taken = false;

struct Running {
  std::string name;
  std::function<void(const corewise::disk::Progress&)> report = progress_report();
  int exceptions = std::uncaught_exceptions();
  double done = 0;
  bool has_reported = false;
  JobPart* part = nullptr;
};

thread_local Running* running = nullptr;

}  // namespace

DiskJob::DiskJob(std::string_view name) : is_outermost_(running == nullptr) {
  if (!is_outermost_) return;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { budget_is_taken = running != nullptr; });
  auto own = std::make_unique<Running>(Running{.name = std::string(name)});
  while (budget_is_taken.exchange(true)) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    LongCall::poll();
  }
  running = own.release();
  native::limit_host_growth(room());
}

DiskJob::~DiskJob() {
  if (!is_outermost_) return;
  const std::unique_ptr<const Running> own(std::exchange(running, nullptr));
  native::limit_host_growth({});
  budget_is_taken = false;
  try {
    const bool failed = std::uncaught_exceptions() > own->exceptions;
    if (own->has_reported)
      own->report({.name = own->name, .done = failed ? own->done : 1, .ended = true});
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is no work left to stop
  }
}

JobPart::JobPart(double share) : outer_(std::exchange(running->part, this)) {
  width_ = share * (outer_ != nullptr ? outer_->width_ : 1);
  end_ = std::min(running->done + width_, outer_ != nullptr ? outer_->end_ : 1);
}

JobPart::~JobPart() { running->part = outer_; }

void JobPart::finish() const {
  running->done = end_;
  if (running->report && end_ < 1 - 1e-9) {
    running->has_reported = true;
    running->report({.name = running->name, .done = end_, .ended = false});
  }
  LongCall::poll();
}

}  // namespace corewise::detail::disk
