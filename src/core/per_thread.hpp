#pragma once

#include <utility>

namespace corewise::detail {

template <class T>
[[gnu::noinline]] T* create_until_thread_exit(T*& instance) {
  struct Release {
    T*& owned;
    ~Release() { delete std::exchange(owned, nullptr); }
  };
  thread_local const Release at_thread_exit{instance};
  return instance = new T;
}

/// This thread's own `T`. Unlike a plain thread_local it is safe to use from the destructor of a
/// static, which runs after the main thread's thread_locals are gone.
template <class T>
T& per_thread() {
  thread_local T* instance = nullptr;
  return *(instance != nullptr ? instance : create_until_thread_exit(instance));
}

}  // namespace corewise::detail
