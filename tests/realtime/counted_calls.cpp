// A compiled gufunc allocates nothing, takes no lock and starts no thread. This program of its own
// stands in for glibc's functions that do those things, and counts their calls.

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "support.hpp"

namespace {

thread_local std::int64_t system_calls = 0;

template <class Function>
Function* counted(const char* name) {
  ++system_calls;
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-include-cleaner)
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
void* malloc(std::size_t size) noexcept { return ++system_calls, __libc_malloc(size); }
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return ++system_calls, __libc_memalign(alignment, size);
}
void* mmap(void* at, std::size_t size, int rights, int flags, int file, off_t offset) noexcept {
  return counted<void*(void*, std::size_t, int, int, int, off_t)>("mmap")(at, size, rights, flags,
                                                                          file, offset);
}
int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  return counted<int(pthread_mutex_t*)>("pthread_mutex_lock")(mutex);
}
int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  return counted<int(pthread_mutex_t*)>("pthread_mutex_trylock")(mutex);
}
int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                   void* argument) noexcept {
  return counted<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)>("pthread_create")(
      thread, attributes, start, argument);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-include-cleaner)

namespace test {
namespace {

std::int64_t calls_in(const auto& work) {
  const std::int64_t before = system_calls;
  work();
  return system_calls - before;
}

/// Of the first call of `f` on the first `count` items, with `others` after them.
std::int64_t calls_for(std::int64_t count, const auto& f, const Array& in, const Array& out,
                       const auto&... others) {
  const Array items = in[Slice{0, count}];
  const np::Options options{.out = out[Slice{0, count}], .errors = np::Errors::nan};
  return calls_in([&] { f(items, others..., options); });
}

class RealTime : public testing::Test {
  ThreadCount one_{1};
};

TEST_F(RealTime, TheCounterSeesEachKindOfCall) {
  std::mutex mutex;
  EXPECT_GT(calls_in([] { np::empty(1000); }), 0);
  EXPECT_EQ(calls_in([&] { const std::scoped_lock lock(mutex); }), 1);
  EXPECT_GT(calls_in([] { std::thread([] {}).join(); }), 1);
}

TEST_F(RealTime, AnyLengthAndLayoutWithOrWithoutACompiler) {
  const auto body = [](const Array& a, const Array& shared, const Array& dt) {
    return np::sin(np::linalg::solve(a, shared)) * (1 / dt);
  };
  const Array a = random({3000, 3, 3});
  const Array out = np::zeros(a.shape());
  const Array shared = np::eye(3);
  for (const char* compiler : {"none", ""}) {
    np::set_compiler(compiler);
    const auto f =
        np::compile(np::gufunc("(n,n),(n,n),()->(n,n)", body), a[Slice{0, 5}], shared, 0.1);
    for (const std::int64_t count : {1, 0, 2, 7, 8, 47, 48, 64, 3000}) {
      EXPECT_EQ(calls_for(count, f, a, out, shared, 0.2), 0) << count;
      EXPECT_EQ(calls_for(count, f, a.mT(), out.mT(), shared.T(), 0.3), 0) << count;
      EXPECT_EQ(calls_for(count, f, out, out, shared, 0.4), 0) << count;
    }
    EXPECT_EQ(calls_for(64, f, np::zeros(a.shape()), out, shared, 0.1), 0);  // All are singular.

    // Two members of an array of structs.
    const Array pairs = random({64, 2, 3, 3});
    EXPECT_EQ(calls_for(64, f, pairs(Slice{}, 0), pairs(Slice{}, 1), shared, 0.1), 0);
    std::thread([&] {
      calls_for(1, f, a, out, shared, 0.1);
      EXPECT_EQ(calls_for(3000, f, a, out, shared, 0.1), 0);
    }).join();
  }
}

TEST_F(RealTime, DrawsLongLoopsAndLargerMatrices) {
  auto rng = np::random::default_rng(1);
  const Array x = np::zeros({2000, 2});
  const auto noisy =
      np::compile([&](const Array& item) { return item + rng.normal(0, 1, {2}); }, x[0]);
  EXPECT_EQ(calls_for(2000, noisy, x, x), 0);

  // Its workspace is larger than the scratch that a thread starts with.
  const Array series = random({9, 30000, 4});
  const auto backward = [](const Array& y) {
    return np::cumsum(np::flip(np::cumsum(y, {.axis = 0}), 0), {.axis = 0});
  };
  const auto smooth = np::compile(backward, series[0]);
  for (const std::int64_t count : {1, 9}) EXPECT_EQ(calls_for(count, smooth, series, series), 0);

  const Array a = positive_definite(9, 20, np::float64);
  EXPECT_EQ(calls_for(9, np::compile(np::linalg::cholesky, a), a, a), 0);
}

}  // namespace
}  // namespace test
