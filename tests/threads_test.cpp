#include <sys/wait.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <latch>
#include <mutex>
#include <set>
#include <stop_token>
#include <thread>
#include <vector>

#include "support.hpp"

namespace test {
namespace {

/// The threads that a slow body runs on.
std::size_t threads_used(bool threaded) {
  std::mutex mutex;
  std::set<std::thread::id> seen;
  const auto body = [&](double x, double& y) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const std::scoped_lock lock(mutex);
    seen.insert(std::this_thread::get_id());
    y = x;
  };
  np::gufunc("()->()", body, {.threaded = threaded})(np::ones({150}));
  return seen.size();
}

TEST(Threads, UserGufuncsUseAsManyAsAllowed) {
  const ThreadCount three(3);
  EXPECT_EQ(threads_used(true), 3);
  EXPECT_EQ(threads_used(false), 1);
  np::set_num_threads(2);
  EXPECT_EQ(threads_used(true), 2);
  EXPECT_ERROR(ValueError, "expected 1 to 1024, got 0", np::set_num_threads(0));
}

TEST(Threads, ExceptionsReachTheCaller) {
  const ThreadCount three(3);
  const auto picky = np::gufunc("()->()", [](std::int64_t x, std::int64_t& y) {
    if (x > 900'000) throw np::ValueError("too large");
    y = x;
  });
  EXPECT_ERROR(ValueError, "too large", picky(np::arange(1'000'000)));
  EXPECT_IDENTICAL(picky(np::arange(500'000)), np::arange(500'000));
}

TEST(Threads, CountChangesNoBitOfSumsOrProducts) {
  const Array x = random({1500, 403}, np::float32);
  const auto results = [&](int threads) {
    const ThreadCount count(threads);
    return np::concat({np::sum(x)[newaxis], np::sum(x, {.axis = 0}), np::sum(x, {.axis = 1}),
                       np::sum(x.reshape({-1, 13}), {.axis = 0}),
                       np::sum(x.reshape({3, -1}), {.axis = 1}),
                       np::matmul(x, x[Slice{0, 403}]).reshape({-1})});
  };
  EXPECT_IDENTICAL(results(5), results(1));
}

TEST(Threads, ConcurrentCallers) {
  const ThreadCount three(3);
  const Array a = random({20000, 3, 3});
  const Array wanted = np::linalg::inv(a);
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int round = 0; round < 10; ++round) EXPECT_TRUE(np::all(np::linalg::inv(a) == wanted));
    });
  }
}

/// Starts them all at the same moment.
void race(const std::function<void()>& work) {
  std::latch start(4);
  std::vector<std::jthread> racers(4);
  for (std::jthread& racer : racers) {
    racer = std::jthread([&] {
      start.arrive_and_wait();
      work();
    });
  }
}

// This runs in a process of its own too, where nothing has been opened before.
TEST(Threads, RaceToTheFirstUseOfEachBackEnd) {
  race([] {
    for (const char* name : {"disk", "blas", "native"}) {
      if (!np::backends()[name].available) continue;
      const Array twice = 2 * np::backend(name).eye(200);
      EXPECT_EQ(np::trace(np::linalg::inv(twice)).item<double>(), 100) << name;
    }
  });
}

TEST(Threads, RaceToCompileAndToFillTheCache) {
  const Array x = random({20'000});
  const auto compile = [&](double salt) {
    const auto shifted =
        np::gufunc("()->()", [&](const Array& v) { return np::sin(v * v) + salt; });
    while (np::explain(shifted, x).find("until") != std::string::npos) shifted(x);
    EXPECT_IDENTICAL(shifted(x), np::sin(x * x) + salt);
  };
  std::atomic<int> racers = 0;
  race([&] {
    compile(getpid());  // One kernel for all, which no earlier run has cached.
    compile(getpid() + (0.125 * ++racers));
  });
}

// Neither the sanitizers nor qemu survive this themselves.
#if !defined(COREWISE_SANITIZE) && !defined(EMULATED)
TEST(Threads, TheChildOfAForkInMidCallComputesOnThreads) {
  const ThreadCount three(3);
  const Array a = random({20000, 3, 3});
  const Array wanted = np::linalg::inv(a);
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) np::linalg::inv(a);
  });
  for (int round = 0; round < 20; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      const bool right =
          np::all(np::linalg::inv(a) == wanted) && (round > 0 || threads_used(true) == 3);
      _exit(right ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    ASSERT_EQ(status, 0);
  }
}
#endif

}  // namespace
}  // namespace test
